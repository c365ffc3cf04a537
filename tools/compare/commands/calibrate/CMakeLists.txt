compare_library(calibrate -O1
  SOURCES calibrate.cc
  PUBLIC rankbench::compare_cli)
