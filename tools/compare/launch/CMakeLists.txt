compare_library(launch -O1
  SOURCES process.cc recorder.cc
  PUBLIC rankbench::compare_write)
