rankbench_library(compare
  SOURCES
    commands/check/health.cc commands/check/placement.cc commands/check/settings.cc
    commands/ab/ab.cc cli/commands.cc cli/options.cc write/output.cc launch/process.cc launch/recorder.cc
    commands/sweep/sweep.cc main/arguments.cc
    document/document.cc document/escape.cc document/html.cc document/markdown.cc document/text.cc
    document/terminal_table.cc
    commands/export/csv.cc commands/export/prometheus.cc
    gate/comparison.cc gate/context.cc gate/fleet.cc gate/forecast.cc gate/launch_checks.cc
    gate/limits.cc gate/outcome.cc gate/rules.cc
    commands/history/columns.cc commands/history/notices.cc commands/history/series.cc
    read/aggregates.cc read/copies.cc read/descriptions.cc read/gbench_json.cc
    read/json_entries.cc read/json_mender.cc read/json_parser.cc read/json_results.cc
    read/load.cc read/log_lines.cc read/nccl_collective.cc read/nccl_json.cc read/nccl_log.cc
    read/nccl_output.cc read/nccl_results.cc read/nccl_run.cc read/nccl_table.cc
    read/text_file.cc
    model/date.cc model/format.cc model/parallel.cc model/pattern.cc model/rate.cc model/sweep.cc
    model/table.cc
    plot/axis.cc plot/bar_chart.cc plot/heat_map.cc plot/line_chart.cc plot/svg.cc
    commands/history/breakdown_report.cc commands/calibrate/calibrate.cc plot/chapters.cc
    commands/compare/plots.cc commands/compare/report.cc commands/compare/findings.cc
    commands/check/report.cc
    commands/history/history_notices.cc commands/history/plots.cc commands/history/report.cc commands/compare/json.cc
    commands/compare/junit.cc commands/show/plots.cc commands/show/report.cc commands/history/wording.cc
    commands/sweep/report.cc write/short_names.cc commands/compare/wording.cc
    stats/calibration.cc stats/distributions.cc stats/host_drift.cc stats/judge.cc
    stats/launch_effect.cc stats/levels.cc stats/outliers.cc stats/partition.cc
    stats/plain_change.cc stats/steps.cc stats/variance.cc
    commands/sweep/tuning.cc
  PUBLIC rankbench::report rankbench::verdict fmt::fmt-header-only
  PRIVATE Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
# Only reading and statistics run for long. The rest compiles in half the time like this, but a
# unity build would not join files that have options of their own.
if(NOT CMAKE_UNITY_BUILD)
  get_target_property(cold rankbench_compare SOURCES)
  list(FILTER cold INCLUDE REGEX "^(cli|commands|document|launch|main|plot|write)/")
  set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endif()
target_compile_options(rankbench_compare PRIVATE $<$<CONFIG:Release>:-O2>)

rankbench_program(rankbench-compare SOURCES main/main.cc LINK rankbench::compare)

if(RANKBENCH_TESTS)
  add_subdirectory(tests)
endif()
