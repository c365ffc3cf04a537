compare_library(check -O2
  SOURCES check.cc health.cc placement.cc report.cc
  PUBLIC rankbench::compare_cli rankbench::compare_plot)
