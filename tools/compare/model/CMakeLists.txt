compare_library(model -O2
  SOURCES
    date.cc
    format.cc
    parallel.cc
    rate.cc
    sweep.cc
    table.cc
  PUBLIC rankbench::result fmt::fmt-header-only
  PRIVATE Boost::headers Threads::Threads)
