compare_library(cli -O1
  SOURCES command.cc
  PUBLIC rankbench::compare_launch)
