rankbench_library(judge
  SOURCES peers.cc shares.cc verdict.cc
  PUBLIC rankbench::result
  PRIVATE fmt::fmt-header-only)
