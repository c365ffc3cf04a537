rankbench_library(base
  SOURCES csv.cc descriptor.cc duration.cc json_mender.cc layout.cc regex.cc spelling.cc
    statistics.cc temporary_folder.cc text.cc units.cc variables.cc
  PRIVATE fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_compile_definitions(rankbench_base PUBLIC RANKBENCH_VERSION="${PROJECT_VERSION}")

if(RANKBENCH_TESTS)
  rankbench_unit_test(text_forms_test SOURCES tests/json_mender_test.cc tests/text_forms_test.cc
    LINK rankbench::base)
  set_tests_properties(text_forms_test PROPERTIES LABELS sanitize)
endif()
