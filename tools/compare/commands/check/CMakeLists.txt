compare_library(check -O2
  SOURCES check.cc equipment.cc health.cc maps.cc newest.cc placement.cc report.cc runs.cc
  PUBLIC rankbench::compare_cli rankbench::compare_plot)
