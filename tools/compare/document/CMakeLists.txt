compare_library(document -O1
  SOURCES
    document.cc
    escape.cc
    html.cc
    markdown.cc
    terminal_table.cc
    text.cc
  PUBLIC rankbench::compare_model rankbench::report
  PRIVATE rankbench::compare_read)
