rankbench_library(traffic OBJECT
  SOURCES
    overlap.cc
    fsdp_traffic.cc
    replay.cc

    engine.cc
    schedule.cc
    schedule_fixture.cc
    trace/events.cc
    trace/job_trace.cc
    trace/load.cc
    trace/rank_trace.cc
    transfers.cc
  PUBLIC rankbench::fixtures
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)

if(RANKBENCH_TESTS)
  rankbench_process_test(traffic.host tests/test_traffic.py)
  if(RANKBENCH_WITH_CUDA)
    rankbench_process_test(traffic.cuda tests/test_traffic.py RANKBENCH_TEST_BACKEND=cuda)
  endif()
endif()
