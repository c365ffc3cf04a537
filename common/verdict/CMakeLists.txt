rankbench_library(verdict
  SOURCES shares.cc verdict.cc
  PUBLIC rankbench::result
  PRIVATE fmt::fmt-header-only)
