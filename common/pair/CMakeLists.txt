rankbench_library(pair SOURCES meeting.cc PUBLIC rankbench::base)
