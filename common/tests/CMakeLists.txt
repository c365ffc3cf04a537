add_subdirectory(support)

rankbench_unit_test(common_test
  SOURCES adapters_test.cc base_test.cc choice_test.cc machine_test.cc nccl_test.cc pattern_test.cc
          peers_test.cc report_test.cc verdict_test.cc
  LINK rankbench::backend rankbench::deferring_device rankbench::judge rankbench::machine
       rankbench::report)

if(RANKBENCH_WITH_NVRTC)
  rankbench_unit_test(kernel_compiler_test SOURCES kernel_compiler_test.cc LINK rankbench::backend)
endif()

if(RANKBENCH_WITH_NVML)
  # In a folder of its own, where no other program finds it.
  add_library(stand_in_nvml SHARED support/stand_in_nvml.cc)
  rankbench_compile_options(stand_in_nvml)
  target_link_libraries(stand_in_nvml PRIVATE NVML::headers)
  set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY stand_in_nvml)
  add_dependencies(common_test stand_in_nvml)
  target_sources(common_test PRIVATE gpu_monitor_test.cc)
  target_link_libraries(common_test PRIVATE ${CMAKE_DL_LIBS})
  set_source_files_properties(gpu_monitor_test.cc PROPERTIES
    COMPILE_DEFINITIONS RANKBENCH_STAND_IN_NVML="$<TARGET_FILE:stand_in_nvml>")
endif()

rankbench_mpi_test(contract_test RANKS 1 2 3 BACKENDS host deferring cuda
  SOURCES abilities_test.cc contract_test.cc)
