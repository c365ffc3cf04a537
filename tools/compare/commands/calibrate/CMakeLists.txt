compare_library(calibrate -O2
  SOURCES calibrate.cc calibration.cc
  PUBLIC rankbench::compare_cli)
