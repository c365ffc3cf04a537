#pragma once

#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "rankbench/tools/compare/launch/recorder.h"

namespace rankbench::compare {

// Launches two commands at the same time, so that rankbench's ranks can take turns slice by slice
// and see the same host. See common/pair/meeting.h. Once that has proved impossible it says why,
// and the caller launches the commands one after the other.
class Pairing {
 public:
  explicit Pairing(const LaunchOptions& options)
      : folder_(options.folder), possible_(options.pairs && !options.capture) {}

  bool possible() const { return possible_; }

  // Why it is not, as a sentence. Empty if the user asked for that.
  const std::string& why_not() const { return why_not_; }

  // `obstacle` is a phrase, such as "the command is another program".
  void GiveUp(const std::string& obstacle);

  // Gives up if `recorder` holds launches that were not paired, since one side should not mix both.
  void GoOnFrom(const Recorder& recorder);

  // Adds a launch to both recorders, or a crash to one. Where the commands cannot pair, one of them
  // may gain an ordinary launch. Signals are handled as by Recorder::LaunchAlone.
  void LaunchPair(Recorder& baseline, Recorder& contender, std::mt19937& random);

 private:
  std::filesystem::path folder_;
  bool possible_;
  bool retried_ = false;
  std::string why_not_;
};

// The launches among `baseline` that were paired with those of `contender`, or all of them if some
// of `contender` has no partner there.
std::vector<Launch> PartnersOf(const std::vector<Launch>& contender,
                               const std::vector<Launch>& baseline);

}  // namespace rankbench::compare
