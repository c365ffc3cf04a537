rankbench_library(host_speed OBJECT SOURCES compute/host_speed.cc PRIVATE rankbench::fixtures)

# What a user's program links: main, and the reference rows for its comparisons.
add_library(rankbench_main INTERFACE)
add_library(rankbench::main ALIAS rankbench_main)
set_target_properties(rankbench_main PROPERTIES EXPORT_NAME main)
target_link_libraries(rankbench_main INTERFACE rankbench::entry
  $<LINK_ONLY:rankbench::host_speed> $<TARGET_OBJECTS:rankbench::host_speed>)

# The order of the files is the order in which their families run.
rankbench_library(transfers OBJECT
  SOURCES
    driver/start_up.cc  # Before all that use the GPU.
    transfers/copy.cc
    transfers/bidirectional_copy.cc
    transfers/pinning_cost.cc
    transfers/kernel_copy.cc
    transfers/memory_latency.cc
    transfers/hbm.cc
    compute/gemm.cc
    compute/kernel_launch.cc
    driver/driver_call.cc
    collectives/collectives.cc
    collectives/communicator_init.cc
    links/send_recv_chain.cc
    links/pair_bandwidth.cc
    links/peer_copy.cc

    collectives/measure.cc
    collectives/sweep.cc
  PUBLIC rankbench::fixtures
  PRIVATE fmt::fmt)
# CMake links the batches of a unity build last first, so these files make one batch.
set_target_properties(rankbench_transfers PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(traffic)

if(RANKBENCH_WITH_TORCH OR (RANKBENCH_TESTS AND JPEG_FOUND AND PNG_FOUND))
  add_subdirectory(training/data)
endif()

rankbench_library(no_training OBJECT SOURCES training/no_training.cc PUBLIC rankbench::fixtures)
set(training rankbench::no_training)
if(RANKBENCH_WITH_TORCH)
  add_subdirectory(training)
  set(training rankbench::ddp rankbench::pinning)
endif()

rankbench_program(rankbench
  LINK rankbench::host_speed rankbench::transfers rankbench::traffic ${training} rankbench::entry)

if(RANKBENCH_TESTS)
  add_subdirectory(tests)
endif()
