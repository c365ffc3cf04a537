rankbench_library(judge
  SOURCES evidence.cc peers.cc shares.cc verdict.cc
  PUBLIC rankbench::result
  PRIVATE fmt::fmt-header-only)
