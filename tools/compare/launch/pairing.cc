#include "rankbench/tools/compare/launch/pairing.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/pair/meeting.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/write/output.h"

namespace rankbench::compare {
namespace {

constexpr auto kBothSides = std::to_array({Side::kFirst, Side::kSecond});

std::string PairOf(const Launch& launch) { return ValueOf(launch.context, kPairIdKey); }

// The process that starts second can differ, as in how fast it pins memory. So that side starts
// first which has done so less often, and a coin breaks a tie.
bool StartsFirst(const Recorder& recorder, std::mt19937& random) {
  const auto firsts = std::ranges::count_if(recorder.launches(), [](const Launch& launch) {
    return ValueOf(launch.context, kPairOrderKey) == kSideNames.front();
  });
  const auto seconds = std::ssize(recorder.launches()) - firsts;
  return firsts == seconds ? random() % 2 == 0 : firsts < seconds;
}

// The two processes of one pair.
class RunningPair {
 public:
  RunningPair(Recorder& first, Recorder& second, const Meeting& meeting)
      : sides_{{{&first}, {&second}}}, meeting_(meeting) {}

  // Returns once both have ended. The second is started only if the first can pair.
  void Run() {
    // Otherwise a second step of srun waits until the first has ended.
    std::map<std::string, std::string> variables;
    if (std::getenv("SLURM_OVERLAP") == nullptr) variables["SLURM_OVERLAP"] = "1";
    Member& first = Of(Side::kFirst);
    Member& second = Of(Side::kSecond);
    Say("launching " + first.recorder->result().string());
    first.process = first.recorder->Start(variables);
    WaitUntil([&] { return first.process->Poll() || meeting_.Arrived(Side::kFirst); });
    if (!first.process->Poll() && !SignalRelay::Signalled()) {
      Say(Format("launching {} beside it", second.recorder->result().string()));
      second.process = second.recorder->Start(variables);
    }
    WaitUntil([&] { return Poll(); });
  }

  // Files each side's result. Returns whether a side crashed.
  bool File(const PairOutcome& outcome) {
    const auto is_own = [&](Side side) {
      return Of(side).process && outcome.FateOf(side) == Fate::kOwn;
    };
    const auto broke = [&](Side side) { return is_own(side) && !Of(side).went_well; };
    const bool interrupted = SignalRelay::Signalled();
    const bool any_broke = std::ranges::any_of(kBothSides, broke);
    const bool whole = std::ranges::all_of(sides_, &Member::went_well);
    for (const Side side : kBothSides) {
      const auto& [recorder, process, ending, went_well] = Of(side);
      // Half a pair is no sample. If neither side is to blame for the end of a pair, those that
      // left are.
      const bool is_half =
          !whole && outcome.obstacle.empty() && (went_well || (any_broke && !is_own(side)));
      if (!process || (outcome.FateOf(side) == Fate::kWithdrawn && !interrupted)) {
        recorder->Discard();
      } else if (is_half || (interrupted && !went_well)) {
        recorder->SetAsideAsInterrupted();
      } else {
        recorder->Finish(*ending);
      }
    }
    return any_broke;
  }

 private:
  struct Member {
    Recorder* recorder;
    std::unique_ptr<Process> process;
    std::optional<Ending> ending;
    bool went_well = false;
  };

  Member& Of(Side side) { return sides_.at(static_cast<std::size_t>(side)); }

  // Whether all that were started have ended.
  bool Poll() {
    // A side leaves at once when the other has broken. One that does not is frozen.
    constexpr double kSecondsToFollow = 15;
    if (SignalRelay::Signalled() && !broken_) broken_.emplace();
    bool running = false;
    for (const Side side : kBothSides) {
      auto& [recorder, process, ending, went_well] = Of(side);
      if (!process || ending) continue;
      if (broken_ && broken_->Seconds() > kSecondsToFollow) process->Stop();
      ending = process->Poll();
      running |= !ending;
      if (!ending) continue;
      meeting_.NoteEnded(side);
      went_well = recorder->WentWell(*ending);
      if (!went_well && !broken_ && meeting_.Outcome().obstacle.empty()) broken_.emplace();
    }
    return !running;
  }

  std::array<Member, 2> sides_;
  const Meeting& meeting_;
  std::optional<Stopwatch> broken_;
};

}  // namespace

void Pairing::GoOnFrom(const Recorder& recorder) {
  if (!recorder.launches().empty() && PairOf(recorder.launches().back()).empty()) {
    GiveUp(Format("the launches in {} were not paired", recorder.folder().string()));
  }
}

void Pairing::LaunchPair(Recorder& baseline, Recorder& contender, std::mt19937& random) {
  const bool baseline_first = !StartsFirst(contender, random);
  Recorder& first = baseline_first ? baseline : contender;
  Recorder& second = baseline_first ? contender : baseline;
  const SignalRelay relay;  // It outlives the meeting, which has to clear up.
  first.Reserve();
  second.Reserve();
  std::optional<Meeting> meeting;
  try {
    meeting.emplace(folder_, first.result(), second.result());
  } catch (const InputError& error) {
    first.Discard();
    second.Discard();
    GiveUp(error.what());
    return;
  }
  RunningPair pair(first, second, *meeting);
  pair.Run();
  const PairOutcome outcome = meeting->Outcome();
  const bool crashed = pair.File(outcome);
  if (SignalRelay::Signalled()) {
    SayInterrupted();
    return;
  }
  // A side that crashes before it arrives only looks like one that cannot pair.
  if (outcome.obstacle.empty() || crashed) return;
  if (outcome.may_retry && !std::exchange(retried_, true)) return;
  GiveUp(outcome.obstacle);
}

void Pairing::GiveUp(const std::string& obstacle) {
  if (!std::exchange(possible_, false)) return;
  why_not_ = Format("The sides take turns launch by launch, since {}.", obstacle);
  Say("the sides take turns launch by launch, since " + obstacle);
}

std::vector<Launch> PartnersOf(const std::vector<Launch>& contender,
                               const std::vector<Launch>& baseline) {
  std::vector<Launch> partners;
  for (const Launch& launch : contender) {
    const auto partner = std::ranges::find(baseline, PairOf(launch), PairOf);
    if (PairOf(launch).empty() || partner == baseline.end()) return baseline;
    partners.push_back(*partner);
  }
  return partners;
}

}  // namespace rankbench::compare
