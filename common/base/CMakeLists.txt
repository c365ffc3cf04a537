rankbench_library(base
  SOURCES descriptor.cc layout.cc spelling.cc statistics.cc temporary_folder.cc text.cc units.cc
    variables.cc
  PRIVATE fmt::fmt-header-only)
target_compile_definitions(rankbench_base PUBLIC RANKBENCH_VERSION="${PROJECT_VERSION}")
