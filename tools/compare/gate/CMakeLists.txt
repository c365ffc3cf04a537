compare_library(gate -O2
  SOURCES
    comparison.cc
    context.cc
    decision.cc
    fleet.cc
    forecast.cc
    launch_checks.cc
    limits.cc
    outcome.cc
    pairs.cc
    rules.cc
    stalls.cc
    status.cc
  PUBLIC rankbench::compare_read rankbench::compare_stats rankbench::judge)
