include(GNUInstallDirs)

if(TARGET rankbench)
  include(Library.cmake)

  # The built and the installed program share one search path. CMake by itself would leave out the
  # libraries inside the checkout, where tools/run puts them, and would pad the built program's path
  # with empty entries, which mean the current folder. A toolkit may hold another NCCL, so the
  # order matters.
  set(libraries "")
  if(RANKBENCH_WITH_CUDA)
    list(APPEND libraries NCCL::NCCL CUDA::cudart)
  endif()
  if(RANKBENCH_WITH_CUBLAS)
    list(APPEND libraries CUDA::cublasLt)
  endif()
  if(RANKBENCH_WITH_NVRTC)
    list(APPEND libraries CUDA::nvrtc)
  endif()
  if(RANKBENCH_WITH_NVJPEG)
    list(APPEND libraries CUDA::nvjpeg)
  endif()
  if(RANKBENCH_WITH_TORCH)
    list(APPEND libraries LibTorch::LibTorch)
  endif()
  foreach(library ${libraries} benchmark::benchmark hwloc::hwloc)
    get_target_property(file ${library} LOCATION)
    cmake_path(GET file PARENT_PATH folder)
    if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      set_property(TARGET rankbench APPEND PROPERTY INSTALL_RPATH "${folder}")
    endif()
  endforeach()
  set_target_properties(rankbench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS rankbench COMPONENT benchmarks)

  set(data_folder "${CMAKE_INSTALL_DATADIR}/rankbench")
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_DATADIR BASE_DIRECTORY "${CMAKE_INSTALL_FULL_BINDIR}"
             OUTPUT_VARIABLE data_from_bin)
  configure_file(rankbench-run.in rankbench-run @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/rankbench-run" TYPE BIN COMPONENT benchmarks)
  install(FILES ../setup/common.sh ../setup/gpus.sh ../setup/launch.sh ../setup/run.sh
          DESTINATION "${data_folder}/setup" COMPONENT benchmarks)
  install(DIRECTORY ../recipes DESTINATION "${data_folder}" USE_SOURCE_PERMISSIONS
          COMPONENT benchmarks PATTERN tests EXCLUDE)
endif()

if(TARGET rankbench-compare)
  install(TARGETS rankbench-compare COMPONENT compare)
endif()

include(Packages.cmake)

if(RANKBENCH_TESTS AND TARGET rankbench AND TARGET rankbench-compare)
  rankbench_process_test(packaging_tests tests/packaging_test.py
                         "CMAKE=${CMAKE_COMMAND}" "CPACK=${CMAKE_CPACK_COMMAND}")
endif()
