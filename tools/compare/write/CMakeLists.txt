compare_library(write -O1
  SOURCES json.cc junit.cc output.cc short_names.cc
  PUBLIC rankbench::compare_gate rankbench::report nlohmann_json::nlohmann_json)
