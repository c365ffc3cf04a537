compare_library(read -O2
  SOURCES
    copies.cc
    descriptions.cc
    gbench_json.cc
    json_entries.cc
    json_parser.cc
    json_results.cc
    load.cc
    log_lines.cc
    lost_launches.cc
    nccl_collective.cc
    nccl_json.cc
    nccl_log.cc
    nccl_output.cc
    nccl_results.cc
    nccl_run.cc
    nccl_table.cc
    text_file.cc
  PUBLIC rankbench::compare_model
  PRIVATE Boost::headers nlohmann_json::nlohmann_json)
