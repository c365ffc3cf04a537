#include "rankbench/benchmarks/traffic/trace/load.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench::traffic {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transfer, kind, type, bytes, group, from, to)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracedCall, transfer, sends, receives, start_seconds,
                                   kernel_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessGroup, name, ranks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankTrace, path, rank, ranks, step, groups, calls)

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

}  // namespace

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

}  // namespace rankbench::traffic
