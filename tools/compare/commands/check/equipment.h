// What each host has, held against what is expected and against what the other hosts have.

#pragma once

#include <string>
#include <utility>
#include <vector>

#include "rankbench/common/judge/verdict.h"

namespace rankbench::compare {

// The options --hosts and --expect.
struct Expectations {
  std::vector<std::string> hosts;
  std::vector<std::pair<std::string, std::string>> context;

  // Each of `host_lists` is "a,b,c", and each of `assignments` "KEY=VALUE". Throws InputError.
  static Expectations Parse(const std::vector<std::string>& host_lists,
                            const std::vector<std::string>& assignments);
};

// Reasons against hosts, by their names. The launches of a host are newest first. Throws
// InputError.
std::vector<std::pair<std::string, Symptom>> ExamineEquipment(const std::vector<Launch>& launches,
                                                              const Expectations& expected);

}  // namespace rankbench::compare
