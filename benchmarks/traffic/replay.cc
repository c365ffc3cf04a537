// replay: the collectives of one step of a PyTorch profiler trace.

#include <fmt/format.h>
#include <zlib.h>

#include <climits>
#include <map>
#include <set>
#include <tuple>

#include "rankbench/benchmarks/traffic/schedule_fixture.h"
#include "rankbench/benchmarks/traffic/trace/load.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/result/call_counter.h"

namespace rankbench::traffic {
namespace {

// A table of more lines than this is not read. Sizes then share a line.
constexpr std::size_t kMostLines = 24;

// The collectives that share a line of the table.
struct Line {
  std::string title;
  std::set<std::size_t> tasks;
};

std::vector<Line> LinesOf(const Schedule& schedule, bool by_size) {
  std::map<std::tuple<Kind, DataType, std::size_t, std::size_t>, Line> by_key;
  for (std::size_t i = 0; i < schedule.tasks.size(); ++i) {
    const Transfer& call = *schedule.tasks[i].transfer;
    const std::size_t ranks = schedule.RanksOf(call).size();
    Line& line = by_key[{call.kind, call.type, ranks, by_size ? call.bytes : 0}];
    line.title = fmt::format("{} {}", InfoOf(call.kind).name, NameOf(call.type));
    if (ranks < schedule.groups.front().size()) {
      line.title += fmt::format(" in groups of {}", ranks);
    }
    line.tasks.insert(i);
  }
  if (by_size && by_key.size() > kMostLines) return LinesOf(schedule, false);
  std::vector<Line> lines;
  lines.reserve(by_key.size());
  for (auto& [key, line] : by_key) lines.push_back(std::move(line));
  return lines;
}

// The same in every build, so that results can be compared for years.
std::string DigestOf(const Schedule& schedule) {
  const std::string text = schedule.Text();
  return fmt::format("{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

class Replay : public ScheduleFixture {
 public:
  void DeclareFlags(Flags& flags) override {
    ScheduleFixture::DeclareFlags(flags);
    Flags own = flags.Under(kFlagsHeading);
    own.Value("trace", "FILE|DIR", "A PyTorch profiler trace to replay, or one for each rank",
              [this](const std::string& path) {
                if (path.empty()) throw InputError("the path is empty");
                path_ = path;
              });
    own.Integer("trace_step", step_, 0, INT_MAX, "Its ProfilerStep; by default the middle one");
  }

  FamilyInfo Describe() const override {
    FamilyInfo family = ScheduleFixture::Describe();
    family.table = TableLayout::kCalls;
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      family.counters.push_back(
          {CallCounter(i, "ms"), "ms", Better::kLower, false, lines_[i].title});
    }
    return family;
  }

  void AddCases(Suite& suite, const Case& registered) override {
    if (path_.empty()) {
      if (step_) throw InputError("--trace_step needs --trace");
      const std::string filter = suite.options().filter.value_or("");
      if (!filter.starts_with('-') && filter.find("replay") != std::string::npos) {
        suite.Warn("replay has no benchmarks without --trace=FILE|DIR");
      }
      return;
    }
    job_ = LoadJobTrace(path_, step_, suite);
    lines_ = LinesOf(job_.schedule, /*by_size=*/true);
    Schedule back_to_back = job_.schedule;
    for (Task& task : back_to_back.tasks) task.start_seconds = 0;
    Add(suite, registered.With("back_to_back").With(DigestOf(back_to_back)), back_to_back);
    Add(suite, registered.With("recorded_times").With(DigestOf(job_.schedule)), job_.schedule);
  }

 protected:
  void CountLines(benchmark::State& state, const std::vector<double>& seconds) const {
    const auto bytes_of = [&](std::size_t i) { return schedule().tasks[i].transfer->bytes; };
    const auto is_traced = [&](std::size_t i) { return job_.kernel_seconds[i] > 0; };
    for (std::size_t number = 0; number < lines_.size(); ++number) {
      const std::set<std::size_t>& tasks = lines_[number].tasks;
      const auto count = [&](std::string_view metric, const auto& value) {
        state.counters[CallCounter(number, metric)] =
            MostOnAnyRank([&](std::size_t i) { return tasks.contains(i) ? value(i) : 0; });
      };
      count("count", [](std::size_t /*task*/) { return 1; });
      count("bytes", bytes_of);
      count("ms", [&](std::size_t i) { return seconds[i] * 1e3; });
      if (!std::ranges::all_of(tasks, is_traced)) continue;
      count("trace_ms", [&](std::size_t i) { return job_.kernel_seconds[i] * 1e3; });
    }
  }

  JobTrace job_;

 private:
  std::string path_;
  std::optional<int> step_;
  std::vector<Line> lines_;
};

BENCHMARK_DEFINE_F(Replay, Step)(benchmark::State& state) {
  CountLines(state, Measure(state));
  CountCollectives(state);
  Label(state, job_.origin);
}
BENCHMARK_REGISTER_F(Replay, Step)->Name("replay");

}  // namespace
}  // namespace rankbench::traffic
