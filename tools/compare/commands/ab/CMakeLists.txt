compare_library(ab -O1
  SOURCES ab.cc
  PUBLIC rankbench::compare_compare)
