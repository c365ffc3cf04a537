rankbench_library(report
  SOURCES
    calls_table.cc
    choice_table.cc
    document.cc
    escape.cc
    header.cc
    html.cc
    layouts.cc
    markdown.cc
    modes_table.cc
    scaling_table.cc
    summary.cc
    sweep_table.cc
    tables.cc
    terminal_table.cc
    text.cc
  PUBLIC rankbench::result
  PRIVATE fmt::fmt-header-only)
