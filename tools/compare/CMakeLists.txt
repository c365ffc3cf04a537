rankbench_library(compare
  SOURCES
    check/health.cc check/placement.cc check/settings.cc
    cli/ab.cc cli/commands.cc cli/options.cc cli/output.cc cli/process.cc cli/recorder.cc
    cli/sweep_command.cc cli/typed_arguments.cc
    document/document.cc document/escape.cc document/html.cc document/markdown.cc document/text.cc
    document/terminal_table.cc
    export/csv.cc export/prometheus.cc
    gate/comparison.cc gate/context.cc gate/fleet.cc gate/forecast.cc gate/launch_checks.cc
    gate/limits.cc gate/outcome.cc gate/rules.cc
    history/columns.cc history/notices.cc history/series.cc
    input/aggregates.cc input/copies.cc input/descriptions.cc input/gbench_json.cc
    input/json_entries.cc input/json_mender.cc input/json_parser.cc input/json_results.cc
    input/load.cc input/log_lines.cc input/nccl_collective.cc input/nccl_json.cc input/nccl_log.cc
    input/nccl_output.cc input/nccl_results.cc input/nccl_run.cc input/nccl_table.cc
    input/text_file.cc
    model/date.cc model/format.cc model/parallel.cc model/pattern.cc model/rate.cc model/sweep.cc
    model/table.cc
    plot/axis.cc plot/bar_chart.cc plot/heat_map.cc plot/line_chart.cc plot/svg.cc
    report/breakdown_report.cc report/calibration_report.cc report/chapters.cc
    report/comparison_plots.cc report/comparison_report.cc report/findings.cc
    report/health_report.cc
    report/history_notices.cc report/history_plots.cc report/history_report.cc report/json.cc
    report/junit.cc report/launch_plots.cc report/launch_report.cc report/series_wording.cc
    report/tuning_report.cc report/short_names.cc report/wording.cc
    stats/calibration.cc stats/distributions.cc stats/host_drift.cc stats/judge.cc
    stats/launch_effect.cc stats/levels.cc stats/outliers.cc stats/partition.cc
    stats/plain_change.cc stats/steps.cc stats/variance.cc
    tuning/tuning.cc
  PUBLIC rankbench::report rankbench::verdict fmt::fmt-header-only
  PRIVATE Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
# Only reading and statistics run for long. The rest compiles in half the time like this, but a
# unity build would not join files that have options of their own.
if(NOT CMAKE_UNITY_BUILD)
  get_target_property(cold rankbench_compare SOURCES)
  list(FILTER cold INCLUDE REGEX "^(cli|document|export|plot|report)/")
  set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endif()
target_compile_options(rankbench_compare PRIVATE $<$<CONFIG:Release>:-O2>)

rankbench_program(rankbench-compare SOURCES cli/main.cc LINK rankbench::compare)

if(RANKBENCH_TESTS)
  add_subdirectory(tests)
endif()
