if(RANKBENCH_WITH_TORCH_CUDA)
  set(cuda_platform cuda_platform.cc)
  set(cuda_backend cuda)
else()
  set(cuda_platform cuda_platform_absent.cc)
endif()

rankbench_library(ddp_trainer
  SOURCES
    check.cc
    data_parallel.cc
    funnel.cc
    host_platform.cc
    sweep.cc
    trainer.cc
    ${cuda_platform}
  PUBLIC rankbench::machine rankbench::torch_support)

rankbench_library(ddp OBJECT
  SOURCES ddp_step.cc training.cc
  PRIVATE rankbench::ddp_trainer fmt::fmt)

if(RANKBENCH_TESTS)
  rankbench_unit_test(ddp_unit_tests SOURCES tests/funnel_test.cc tests/layout_test.cc
                      LINK rankbench::ddp_trainer rankbench::deferring_device rankbench::report)
  rankbench_mpi_test(ddp_trainer_test RANKS 1 2 BACKENDS host ${cuda_backend}
                     SOURCES tests/trainer_test.cc LINK rankbench::ddp_trainer)
  rankbench_process_test(ddp_step.host tests/test_ddp_step.py)
  if(RANKBENCH_WITH_TORCH_CUDA)
    rankbench_process_test(ddp_step.cuda tests/test_ddp_step.py RANKBENCH_TEST_BACKEND=cuda)
  endif()
endif()
