rankbench_program(rigged FOR_TESTS
  SOURCES rigged.cc
  LINK rankbench::host_speed rankbench::transfers rankbench::traffic rankbench::deferring_device)

rankbench_unit_test(pairing_test SOURCES pairing_test.cc
  LINK rankbench::transfers rankbench::fixtures_findings)

rankbench_process_test(families.host test_families.py)
rankbench_process_test(acceptance.host test_acceptance.py)
rankbench_process_test(driver.host test_driver.py)
rankbench_process_test(culprits test_culprits.py)
rankbench_process_test(health test_health.py)
if(RANKBENCH_WITH_CUDA)
  rankbench_process_test(families.cuda test_families.py RANKBENCH_TEST_BACKEND=cuda)
  rankbench_process_test(nccl_paths.cuda test_nccl_paths.py RANKBENCH_TEST_BACKEND=cuda)
endif()
if(RANKBENCH_WITH_CUBLAS AND RANKBENCH_WITH_NVRTC)
  rankbench_process_test(acceptance.cuda test_acceptance.py RANKBENCH_TEST_BACKEND=cuda)
  if(RANKBENCH_WITH_NVML)
    rankbench_process_test(driver.cuda test_driver.py RANKBENCH_TEST_BACKEND=cuda)
  endif()
endif()
