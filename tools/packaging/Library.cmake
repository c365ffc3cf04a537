# Installs rankbench::main with all that it links, the public headers, and the CMake package.
include(CMakePackageConfigHelpers)

foreach(header
    common/backend/backend.h
    common/backend/communicator.h
    common/backend/cost.h
    common/backend/data_type.h
    common/backend/device.h
    common/backend/gpu_health.h
    common/backend/gpu_monitor.h
    common/backend/gpu_program.h
    common/backend/graph_memory.h
    common/backend/host_memory.h
    common/backend/kernels.h
    common/backend/matrix_products.h
    common/backend/pattern.h
    common/backend/reduction_patterns.h
    common/backend/ring.h
    common/backend/select.h
    common/base/error.h
    common/base/json_mender.h
    common/base/layout.h
    common/base/statistics.h
    common/base/temporary_folder.h
    common/base/text.h
    common/base/units.h
    common/machine/memory.h
    common/mpi/group.h
    common/mpi/pulse.h
    common/mpi/world.h
    common/result/axis.h
    common/result/call_counter.h
    common/result/choice.h
    common/result/family.h
    common/result/known_families.h
    common/result/line_rates.h
    common/result/name.h
    common/result/part_counter.h
    common/result/result.h
    common/result/row.h
    common/result/table_info.h
    fixtures/fixture.h
    fixtures/flags.h
    fixtures/main.h
    fixtures/options.h
    fixtures/suite.h
    fixtures/timing.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES "${PROJECT_SOURCE_DIR}/${header}" COMPONENT benchmarks
          DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/rankbench/${folder}")
endforeach()

# Exports a library and those of ours that it links. Of its private dependencies, a user of
# the package needs no headers, and exactly the library files that it was compiled for.
function(rankbench_export target)
  get_target_property(exported ${target} RANKBENCH_EXPORTED)
  if(exported)
    return()
  endif()
  get_property(links TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  set(exported_links "")
  foreach(link IN LISTS links)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" name "${link}")
    if(name MATCHES "^rankbench::(.*)")
      rankbench_export(rankbench_${CMAKE_MATCH_1})
    elseif(TARGET "${name}" AND NOT name MATCHES "^(MPI|Threads)::")
      set(link "$<BUILD_INTERFACE:${link}>")
      get_target_property(type ${name} TYPE)
      if(NOT type STREQUAL "INTERFACE_LIBRARY")
        get_target_property(file ${name} LOCATION)
        list(APPEND link "$<INSTALL_INTERFACE:${file}>")
      endif()
    endif()
    list(APPEND exported_links ${link})
  endforeach()
  list(APPEND exported_links ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES RANKBENCH_EXPORTED ON
                        INTERFACE_LINK_LIBRARIES "${exported_links}")
  install(TARGETS ${target} EXPORT rankbench COMPONENT benchmarks
          OBJECTS DESTINATION "${CMAKE_INSTALL_LIBDIR}/rankbench" COMPONENT benchmarks
          INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endfunction()
rankbench_export(rankbench_main)

# For the package's configuration. CMake exports no folder inside the checkout, where these may be.
get_property(benchmark_folders TARGET benchmark::benchmark PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
get_property(benchmark_definitions TARGET benchmark::benchmark PROPERTY INTERFACE_COMPILE_DEFINITIONS)
if(RANKBENCH_WITH_CUDA)
  get_target_property(cudart_file CUDA::cudart LOCATION)
  cmake_path(GET nccl_header PARENT_PATH nccl_folder)
endif()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/rankbench")
install(EXPORT rankbench NAMESPACE rankbench:: FILE rankbench-targets.cmake
        DESTINATION "${package_folder}" COMPONENT benchmarks)
configure_file(rankbench-config.cmake.in rankbench-config.cmake @ONLY)
write_basic_package_version_file(rankbench-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(APPEND "${CMAKE_CURRENT_BINARY_DIR}/rankbench-config-version.cmake" [[

# A benchmark that was written for 0.1 does not compile with this version.
if(NOT PACKAGE_FIND_VERSION_RANGE AND PACKAGE_FIND_VERSION_COUNT GREATER 0
   AND PACKAGE_FIND_VERSION VERSION_LESS 0.2)
  set(PACKAGE_VERSION_COMPATIBLE FALSE)
endif()
]])
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/rankbench-config.cmake"
              "${CMAKE_CURRENT_BINARY_DIR}/rankbench-config-version.cmake"
        DESTINATION "${package_folder}" COMPONENT benchmarks)
