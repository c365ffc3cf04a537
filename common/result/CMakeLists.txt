rankbench_library(result
  SOURCES name.cc part_counter.cc result.cc
  PUBLIC rankbench::base)
