rankbench_unit_test(loader_thread_tests
  SOURCES loader_thread_test.cc
  LINK rankbench::data rankbench::deferring_device)

rankbench_program(dump_data_set FOR_TESTS
  SOURCES dump_data_set.cc
  LINK fmt::fmt rankbench::data)
rankbench_program(pickle_fuzzer FOR_TESTS SOURCES pickle_fuzzer.cc LINK rankbench::data)
rankbench_process_test(cifar_tests test_cifar.py)
rankbench_process_test(image_folder_tests test_image_folder.py)
set_tests_properties(loader_thread_tests cifar_tests image_folder_tests PROPERTIES LABELS sanitize)
