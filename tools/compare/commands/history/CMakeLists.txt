compare_library(history -O2
  SOURCES
    across_hosts.cc
    breakdown_plots.cc
    breakdown_report.cc
    columns.cc
    events.cc
    history.cc
    hosts.cc
    json.cc
    notices.cc
    plots.cc
    report.cc
    series.cc
    wording.cc
  PUBLIC rankbench::compare_cli rankbench::compare_plot)
