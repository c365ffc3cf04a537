compare_library(convert -O1
  SOURCES convert.cc
  PUBLIC rankbench::compare_cli)
