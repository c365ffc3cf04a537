#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// A number that was rounded to be printed. "1.0e+07" stands for all within 5e5 of it.
struct Printed {
  double value = kAbsent;
  double rounding = 0;

  static Printed Parse(std::string_view cell, double unit = 1);

  double RelativeRounding() const { return rounding / value; }
};

// One size of a table of nccl-tests, either in place or out of place.
struct NcclMeasurement {
  std::size_t bytes = 0;
  std::string type;
  std::string reduction;  // Empty or "none" where there is none.
  int root = -1;
  bool in_place = false;
  Printed seconds;
  bool timed_on_cpu = false;  // With -C 1 the time is that to enqueue, and is left absent.
  Printed algbw;              // In GB/s.
  Printed busbw;
  double wrong = 0;  // The number of wrong elements.
  double error = 0;  // Before 2.13, the largest difference from the right value.

  // Whether `bytes` over the time, times `factor`, gives `bandwidth`, but for rounding and a share
  // `slack`.
  bool Yields(const Printed& bandwidth, double factor, double slack) const;
};

struct NcclDevice {
  int group = 0;
  std::string host;
  std::string number;
  std::string bus;
  std::string model;
};

// One run of one program of nccl-tests, from its log or its JSON.
struct NcclRun {
  std::string program;  // Such as "all_reduce_perf". Empty where the log does not say.
  std::map<int, NcclDevice> devices;  // By rank in the job.
  Context context;
  int iterations = 1;
  int aggregated = 1;
  bool blocking = false;
  bool graph = false;
  std::vector<NcclMeasurement> measurements;
  bool has_footer = false;
  bool wrong_data = false;     // The footer says so.
  bool too_slow = false;       // The footer says so.
  std::string crash;           // The message with which it ended early.
  std::string launcher_error;  // Means the same where there is no footer.

  bool ListsAllDevices() const;
};

// "2.28.3" for 22803, and "2.8.4" for 2804.
std::string FormatNcclVersion(int code);

}  // namespace rankbench::compare
