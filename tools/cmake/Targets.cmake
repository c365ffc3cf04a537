# How every target of the project is declared.

function(rankbench_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Designated initializers that leave members at their defaults are the style of the API.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         $<$<BOOL:${RANKBENCH_WERROR}>:-Werror>)
endfunction()

# Makes the current folder, and no other, includable as "rankbench/<folder>/..." by `target` and
# by what links it. An include that runs against the links between targets does not compile.
# A folder whose subfolders are targets of their own lists its headers, so as to expose only those.
function(rankbench_expose_headers target)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  if(ARGN)
    set(root "${PROJECT_BINARY_DIR}/include/${target}.headers")
    file(MAKE_DIRECTORY "${root}/rankbench/${folder}")
    foreach(header IN LISTS ARGN)
      file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${header}"
           "${root}/rankbench/${folder}/${header}" SYMBOLIC)
    endforeach()
  else()
    string(MAKE_C_IDENTIFIER "${folder}" root)
    set(root "${PROJECT_BINARY_DIR}/include/${root}")
    get_filename_component(parent "${root}/rankbench/${folder}" DIRECTORY)
    file(MAKE_DIRECTORY "${parent}")
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/rankbench/${folder}" SYMBOLIC)
  endif()
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${root}>")
endfunction()

# rankbench_library(<name> [OBJECT] SOURCES <file>... [HEADERS <file>...]
#                   [PUBLIC <target>...] [PRIVATE <target>...])
# Declares rankbench_<name>, also known as rankbench::<name>. Sources that only register
# benchmarks need OBJECT, since the linker leaves them out of an archive.
function(rankbench_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OBJECT" "" "SOURCES;HEADERS;PUBLIC;PRIVATE")
  set(kind STATIC)
  if(arg_OBJECT)
    set(kind OBJECT)
  endif()
  add_library(rankbench_${name} ${kind} ${arg_SOURCES})
  add_library(rankbench::${name} ALIAS rankbench_${name})
  set_target_properties(rankbench_${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(rankbench_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  rankbench_compile_options(rankbench_${name})
  rankbench_expose_headers(rankbench_${name} ${arg_HEADERS})
endfunction()

# rankbench_program(<name> [FOR_TESTS] SOURCES <file>... LINK <target>...)
# Builds bin/<name>, or with FOR_TESTS test-bin/<name>.
function(rankbench_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FOR_TESTS" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  rankbench_compile_options(${name})
  set(folder bin)
  if(arg_FOR_TESTS)
    set(folder test-bin)
    rankbench_expose_headers(${name})
    # Tests run for milliseconds and compile for seconds.
    target_compile_options(${name} PRIVATE -O0)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
endfunction()

# Lets Open MPI start more ranks than there are cores, as root too, and keeps tests on loopback.
# MPICH 5's shared-memory collectives take a time slice per chunk there, so they never switch on.
set(RANKBENCH_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo HYDRA_IFACE=lo
    NCCL_SOCKET_IFNAME=lo MPIR_CVAR_POSIX_NUM_COLLS_THRESHOLD=1000000000)

# rankbench_add_test(<name> COMMAND <argument>...)
# A test that exits with status 77 is reported as skipped.
function(rankbench_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
                       ENVIRONMENT "${RANKBENCH_TEST_ENVIRONMENT}")
endfunction()

# rankbench_unit_test(<name> SOURCES <file>... LINK <target>...)
# A GoogleTest program that runs as one process.
function(rankbench_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  rankbench_program(${name} FOR_TESTS SOURCES ${arg_SOURCES}
                    LINK ${arg_LINK} GTest::gmock GTest::gtest_main)
  rankbench_add_test(${name} COMMAND ${name})
endfunction()

# rankbench_process_test(<name> <script> [<NAME=value>...])
# A Python unittest script that starts the built programs. It finds them under $RANKBENCH_BUILD,
# the launcher at $RANKBENCH_MPIEXEC, and may import the helpers in fixtures/tests.
function(rankbench_process_test name script)
  rankbench_add_test(${name} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/${script}" -v)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
               "RANKBENCH_BUILD=${PROJECT_BINARY_DIR}" "RANKBENCH_MPIEXEC=${MPIEXEC_EXECUTABLE}"
               "PYTHONPATH=${PROJECT_SOURCE_DIR}/fixtures/tests" ${ARGN})
endfunction()

# rankbench_include_order_test(<name> <library>...)
# Shows that none of the libraries can include a header from the folder of a later one.
function(rankbench_include_order_test name)
  set(lines "")
  foreach(library IN LISTS ARGN)
    string(APPEND lines "$<TARGET_PROPERTY:rankbench_${library},SOURCE_DIR>;"
                        "$<TARGET_PROPERTY:rankbench_${library},INCLUDE_DIRECTORIES>\n")
  endforeach()
  file(GENERATE OUTPUT ${name}.txt CONTENT "${lines}")
  rankbench_add_test(${name} COMMAND Python3::Interpreter
    "${PROJECT_SOURCE_DIR}/tools/cmake/tests/include_order.py" "${CMAKE_CXX_COMPILER}"
    "${CMAKE_CURRENT_BINARY_DIR}/${name}.txt")
endfunction()
