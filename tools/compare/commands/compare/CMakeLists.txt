compare_library(compare -O1
  SOURCES
    compare.cc
    findings.cc
    json.cc
    junit.cc
    plots.cc
    report.cc
    wording.cc
  PUBLIC rankbench::compare_cli rankbench::compare_plot)
