rankbench_library(result
  SOURCES
    axis.cc family.cc inventory.cc json_writer.cc known_families.cc line_rates.cc name.cc
    part_counter.cc result.cc summarize.cc
  PUBLIC rankbench::base
  PRIVATE nlohmann_json::nlohmann_json)
