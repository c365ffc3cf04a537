rankbench_library(base
  SOURCES layout.cc statistics.cc temporary_folder.cc text.cc units.cc variables.cc
  PRIVATE fmt::fmt-header-only)
target_compile_definitions(rankbench_base PUBLIC RANKBENCH_VERSION="${PROJECT_VERSION}")
