rankbench_program(rankbench-compare
  SOURCES arguments.cc main.cc
  LINK
    CLI11::CLI11
    rankbench::compare_ab
    rankbench::compare_calibrate
    rankbench::compare_check
    rankbench::compare_compare
    rankbench::compare_convert
    rankbench::compare_export
    rankbench::compare_history
    rankbench::compare_show
    rankbench::compare_sweep)
rankbench_expose_headers(rankbench-compare)
target_compile_options(rankbench-compare PRIVATE $<$<CONFIG:Release>:-O1>)
