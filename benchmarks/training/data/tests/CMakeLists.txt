rankbench_unit_test(loader_thread_tests
  SOURCES loader_thread_test.cc
  LINK rankbench::data rankbench::deferring_device)

rankbench_program(dump_data_set FOR_TESTS
  SOURCES dump_data_set.cc
  LINK fmt::fmt rankbench::data)
rankbench_process_test(cifar_tests test_cifar.py)
rankbench_process_test(image_folder_tests test_image_folder.py)

# Only compiled, so that it keeps up with the reader.
add_library(pickle_fuzzer OBJECT pickle_fuzzer.cc)
target_link_libraries(pickle_fuzzer PRIVATE rankbench::data)
rankbench_compile_options(pickle_fuzzer)
