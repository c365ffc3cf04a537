compare_library(launch -O1
  SOURCES pairing.cc process.cc recorder.cc recording.cc
  PUBLIC rankbench::compare_write
  PRIVATE rankbench::pair)
