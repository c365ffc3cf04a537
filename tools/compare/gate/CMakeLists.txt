compare_library(gate -O2
  SOURCES
    comparison.cc
    context.cc
    fleet.cc
    forecast.cc
    launch_checks.cc
    limits.cc
    outcome.cc
    rules.cc
  PUBLIC rankbench::compare_read rankbench::compare_stats rankbench::verdict
  PRIVATE rankbench::report)
