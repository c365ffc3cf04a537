if(RANKBENCH_WITH_TORCH_CUDA)
  set(torch_cuda torch_cuda.cc)
else()
  set(torch_cuda torch_cuda_absent.cc)
endif()

rankbench_library(torch_support
  SOURCES
    models/catalogue.cc
    models/layers.cc
    models/model.cc
    optimizers.cc
    runtime.cc
    ${torch_cuda}
  PUBLIC rankbench::fixtures LibTorch::LibTorch
  PRIVATE fmt::fmt)

add_subdirectory(ddp)
add_subdirectory(pinning)

if(RANKBENCH_TESTS)
  rankbench_mpi_test(models_test RANKS 1 SOURCES tests/models_test.cc LINK rankbench::torch_support)
  target_compile_definitions(models_test PRIVATE "TESTS_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/tests\"")
endif()
