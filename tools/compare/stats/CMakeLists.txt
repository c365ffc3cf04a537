compare_library(stats -O2
  SOURCES
    distributions.cc
    host_drift.cc
    judge.cc
    launch_effect.cc
    levels.cc
    outliers.cc
    plain_change.cc
    steps.cc
    variance.cc
  PUBLIC rankbench::compare_model
  PRIVATE Boost::headers)
