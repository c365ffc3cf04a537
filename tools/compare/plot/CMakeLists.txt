compare_library(plot -O1
  SOURCES
    axis.cc
    bar_chart.cc
    chapters.cc
    heat_map.cc
    line_chart.cc
    svg.cc
  PUBLIC rankbench::compare_model rankbench::report)
