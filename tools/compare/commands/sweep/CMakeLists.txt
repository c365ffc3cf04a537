compare_library(sweep -O1
  SOURCES report.cc sweep.cc tuning.cc
  PUBLIC rankbench::compare_cli)
