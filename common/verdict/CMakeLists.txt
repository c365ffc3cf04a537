rankbench_library(verdict
  SOURCES shares.cc verdict.cc
  PUBLIC rankbench::report
  PRIVATE fmt::fmt-header-only)
