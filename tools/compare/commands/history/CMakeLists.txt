compare_library(history -O2
  SOURCES
    breakdown_report.cc
    columns.cc
    history.cc
    json.cc
    notices.cc
    plots.cc
    report.cc
    series.cc
    wording.cc
  PUBLIC rankbench::compare_cli rankbench::compare_plot)
