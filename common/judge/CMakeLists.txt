rankbench_library(judge
  SOURCES shares.cc verdict.cc
  PUBLIC rankbench::result
  PRIVATE fmt::fmt-header-only)
