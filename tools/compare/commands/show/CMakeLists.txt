compare_library(show -O1
  SOURCES plots.cc report.cc show.cc
  PUBLIC rankbench::compare_cli rankbench::compare_plot)
