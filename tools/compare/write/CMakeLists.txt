compare_library(write -O1
  SOURCES json.cc junit.cc output.cc short_names.cc
  PUBLIC rankbench::compare_document rankbench::compare_gate nlohmann_json::nlohmann_json)
