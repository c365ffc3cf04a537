rankbench_unit_test(compare_unit_test SOURCES fuzz_test.cc stats_test.cc
                    LINK rankbench::compare_calibrate rankbench::compare_compare
                         rankbench::compare_show)
rankbench_unit_test(compare_history_unit_test SOURCES plumbing_test.cc steps_test.cc
                    LINK rankbench::compare_gate)

foreach(subject ab check check_hosts choices descriptions export fleet formats gate gbench golden history history_fleet launches names nccl nccl_wild pages recipes sweep verdicts)
  rankbench_process_test(compare_${subject}_test test_${subject}.py)
endforeach()
if(TARGET rankbench::fixtures)
  rankbench_process_test(compare_paired_test test_paired.py)
  rankbench_process_test(compare_upgrade_recipe_test test_upgrade_recipe.py)
  rankbench_process_test(check_recipe_test test_check_recipe.py)
  rankbench_program(print_console FOR_TESTS SOURCES print_console.cc
                    LINK rankbench::fixtures_output rankbench::compare_read)
  set_property(TEST compare_golden_test APPEND PROPERTY ENVIRONMENT
               "PRINT_CONSOLE=$<TARGET_FILE:print_console>")
endif()
