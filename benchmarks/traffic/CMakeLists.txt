rankbench_library(schedules
  SOURCES schedule.cc trace/events.cc trace/job_trace.cc trace/left_out.cc trace/rank_trace.cc
    trace/record.cc
  PUBLIC rankbench::device
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)

rankbench_library(traffic OBJECT
  SOURCES
    overlap.cc
    fsdp_traffic.cc
    replay.cc

    schedule_fixture.cc
    transfers.cc
  PUBLIC rankbench::fixtures
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json rankbench::schedules ZLIB::ZLIB)

if(RANKBENCH_TESTS)
  rankbench_program(join_traces FOR_TESTS SOURCES tests/join_traces.cc LINK rankbench::schedules)
  rankbench_process_test(traces tests/test_traces.py)
  set_tests_properties(traces PROPERTIES LABELS sanitize)
  rankbench_process_test(traffic.host tests/test_traffic.py)
  if(RANKBENCH_WITH_CUDA)
    rankbench_process_test(traffic.cuda tests/test_traffic.py RANKBENCH_TEST_BACKEND=cuda)
  endif()
endif()
