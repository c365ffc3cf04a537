add_subdirectory(support)

rankbench_unit_test(common_test
  SOURCES base_test.cc choice_test.cc machine_test.cc pattern_test.cc report_test.cc
  LINK rankbench::backend rankbench::deferring_device rankbench::machine)

if(RANKBENCH_WITH_NVRTC)
  rankbench_unit_test(kernel_compiler_test SOURCES kernel_compiler_test.cc LINK rankbench::backend)
endif()

rankbench_mpi_test(contract_test RANKS 1 2 3 BACKENDS host deferring cuda
  SOURCES abilities_test.cc contract_test.cc)
