// replay: the collectives of one step of a PyTorch profiler trace.

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <zlib.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "rankbench/benchmarks/traffic/schedule_fixture.h"
#include "rankbench/benchmarks/traffic/trace/job_trace.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/result/call_counter.h"
#include "rankbench/fixtures/suite.h"

namespace rankbench::traffic {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transfer, kind, type, bytes, group, from, to)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracedCall, transfer, sends, receives, start_seconds,
                                   kernel_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessGroup, name, ranks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LeftOut, kernels, microseconds, all_microseconds, names)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankTrace, path, rank, ranks, step, groups, calls, left_out)

namespace {

std::vector<std::string> TraceFiles(const std::string& path, const Suite& suite) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && (name.ends_with(".json") || name.ends_with(".json.gz"))) {
      files.push_back(entry.path());
    } else {
      suite.Warn(Printable(entry.path().string()) + " is left out: it is no .json or .json.gz");
    }
  }
  if (files.empty()) {
    throw InputError(Printable(path) + ": " + (error ? error.message() : "it holds no trace"));
  }
  std::ranges::sort(files);
  return files;
}

// Reads a trace, or a folder of one for each rank, for a replay on all ranks of the suite. Every
// rank must call it, and they share the files out. Throws InputError on all of them alike.
JobTrace LoadJobTrace(const std::string& path, std::optional<int> step, const Suite& suite) {
  const World& world = suite.world();
  std::string list;
  world.Together([&] {
    if (world.rank() == 0) list = Join(TraceFiles(path, suite), {"\0", 1});
  });
  list = world.group().Broadcast(list);
  const std::vector<std::string_view> files = Split(list, '\0');

  std::vector<RankTrace> own;
  world.Together([&] {
    for (std::size_t i = world.rank(); i < files.size(); i += world.size()) {
      own.push_back(ReadRankTrace(std::string(files[i]), step,
                                  [&] { suite.Progress("reading " + Printable(files[i])); }));
    }
  });
  std::string packed;
  nlohmann::json::to_cbor(own, packed);
  std::vector<RankTrace> all;
  for (const std::string& theirs : world.group().AllGather(packed)) {
    for (const auto& trace : nlohmann::json::from_cbor(theirs)) all.push_back(trace);
  }
  try {
    return JoinTraces(std::move(all), world.size());
  } catch (const InputError& error) {
    throw InputError(Printable(error.what()));
  }
}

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
    Case replay = registered;
    replay.left_out = job_.caveat;
    Add(suite, replay.With("back_to_back").With(DigestOf(back_to_back)), back_to_back);
    Add(suite, replay.With("recorded_times").With(DigestOf(job_.schedule)), job_.schedule);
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
    if (job_.left_out.kernels == 0) return;
    state.counters[kLeftOutCount] = static_cast<double>(job_.left_out.kernels);
    state.counters[kLeftOutTraceMs] = job_.left_out.microseconds / 1e3;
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
