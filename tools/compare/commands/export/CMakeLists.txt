compare_library(export -O1
  SOURCES csv.cc export.cc prometheus.cc
  PUBLIC rankbench::compare_cli)
