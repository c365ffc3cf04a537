# Finds what the enabled parts need, and names all that is missing at once. The same list goes to
# missing.txt, as lines of "<part>: <explanation>", from which tools/setup learns what to install.

set(rankbench_missing "")
file(REMOVE "${PROJECT_BINARY_DIR}/missing.txt")

macro(rankbench_lack part explanation)
  string(APPEND rankbench_missing "${part}: ${explanation}\n")
endmacro()

# rankbench_need(<what to ask for> <package> [<argument of find_package>...])
macro(rankbench_need description package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    rankbench_lack(${package} "${description}")
  endif()
endmacro()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  rankbench_lack(toolchain "GCC 12 or later, not ${CMAKE_CXX_COMPILER_VERSION}")
endif()

find_package(Threads REQUIRED)
rankbench_need("fmt 9 or later" fmt 9)
rankbench_need("nlohmann-json 3.10 or later" nlohmann_json 3.10)
rankbench_need("CLI11 2.1 or later" CLI11 2.1)

if(RANKBENCH_COMPARE)
  rankbench_need("the headers of Boost 1.74 or later" Boost 1.74 CONFIG)
endif()

if(RANKBENCH_TESTS)
  rankbench_need("GoogleTest with GoogleMock" GTest)
  if(GTest_FOUND AND NOT TARGET GTest::gmock)
    rankbench_lack(GTest "GoogleMock")
  endif()
  rankbench_need("Python 3.10 or later" Python3 3.10 COMPONENTS Interpreter)
  enable_testing()
endif()

if(RANKBENCH_BENCHMARKS)
  include(Launcher)
  set(MPI_CXX_SKIP_MPICXX ON)
  rankbench_need("an MPI, such as MPICH or Open MPI, with its mpicxx on PATH" MPI COMPONENTS CXX)
  rankbench_match_launcher()
  rankbench_need("Google Benchmark 1.7.1 or later" benchmark 1.7.1)
  rankbench_need("hwloc 2" hwloc)
  rankbench_need("zlib 1.2.9 or later" ZLIB 1.2.9)
  include(Optional)
endif()

if(rankbench_missing)
  file(WRITE "${PROJECT_BINARY_DIR}/missing.txt" "${rankbench_missing}")
  string(REGEX REPLACE "([^\n]+)" "  \\1" rankbench_missing "${rankbench_missing}")
  message(FATAL_ERROR "rankbench needs these. Add them to CMAKE_PREFIX_PATH, or let tools/run "
                      "install them.\n${rankbench_missing}")
endif()
