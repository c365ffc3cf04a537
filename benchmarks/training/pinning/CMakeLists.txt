# Apart from the families, so that a unit test can link it.
rankbench_library(batch_tensors
  SOURCES check.cc cpu_resize.cc tensors.cc
  PUBLIC rankbench::data rankbench::torch_support
  PRIVATE fmt::fmt)

rankbench_library(pinning OBJECT
  SOURCES memory_pinning.cc source.cc sweep.cc
  PRIVATE fmt::fmt rankbench::batch_tensors rankbench::machine)

if(RANKBENCH_WITH_NVJPEG)
  target_sources(rankbench_pinning PRIVATE
                 gpu_resize.cc nvjpeg_batch.cc nvjpeg_decoder.cc)
  target_link_libraries(rankbench_pinning PRIVATE CUDA::nvjpeg)
else()
  target_sources(rankbench_pinning PRIVATE nvjpeg_decoder_absent.cc)
endif()

if(RANKBENCH_TESTS)
  rankbench_unit_test(pinning_unit_tests
    SOURCES tests/pinning_unit_test.cc
    LINK rankbench::batch_tensors rankbench::deferring_device rankbench::report)
  set(helpers
      "PYTHONPATH=${PROJECT_SOURCE_DIR}/fixtures/tests:${PROJECT_SOURCE_DIR}/benchmarks/training/data/tests")
  rankbench_process_test(pinning.host tests/test_pinning.py "${helpers}")
  if(RANKBENCH_WITH_TORCH_CUDA)
    rankbench_process_test(pinning.cuda tests/test_pinning.py "${helpers}"
                           RANKBENCH_TEST_BACKEND=cuda)
  endif()
  if(RANKBENCH_WITH_NVJPEG)
    add_library(no_jpeg_engines MODULE tests/no_jpeg_engines.cc)
    target_link_libraries(no_jpeg_engines PRIVATE CUDA::nvjpeg ${CMAKE_DL_LIBS})
    rankbench_compile_options(no_jpeg_engines)
    set_target_properties(no_jpeg_engines PROPERTIES
                          LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-bin")
  endif()
endif()
