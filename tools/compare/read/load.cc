#include "rankbench/tools/compare/read/load.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <map>
#include <set>
#include <string_view>
#include <system_error>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/parallel.h"
#include "rankbench/tools/compare/read/copies.h"
#include "rankbench/tools/compare/read/json_results.h"
#include "rankbench/tools/compare/read/log_lines.h"
#include "rankbench/tools/compare/read/lost_launches.h"
#include "rankbench/tools/compare/read/nccl_log.h"
#include "rankbench/tools/compare/read/text_file.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNoResult =
    "it is neither Google Benchmark's JSON nor output of nccl-tests";
constexpr std::string_view kEmpty =
    "it is empty; a benchmark program leaves that when its filter matches nothing";

constexpr auto kLogExtensions = std::to_array<std::string_view>({".log", ".out", ".txt"});

template <typename Read>
auto Naming(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(Format("{}: {}", path, error.what()));
  }
}

std::optional<Launch> ReadFile(const fs::path& path, ReadOptions options, bool must_have_content) {
  std::ifstream file = OpenFile(path);
  options.file_name = path.filename();
  return ParseFile(file, options, must_have_content);
}

void RequireBenchmarks(const Launch& launch) {
  if (!launch.rows.empty()) return;
  throw NoResult("it has no benchmarks" +
                 (launch.incomplete.empty() ? "" : "; " + launch.incomplete));
}

Warnings WarningsAbout(const Launch& launch, bool with_incomplete = true) {
  Warnings warnings = launch.warnings;
  if (with_incomplete && !launch.incomplete.empty()) warnings.push_back(launch.incomplete);
  return warnings;
}

// What became of one entry of a folder.
struct Entry {
  std::string path;
  std::optional<Launch> launch;
  std::optional<UnusableFile> unusable;
  Warnings warnings;
};

void Load(Entry& entry, const ReadOptions& options, bool is_archive) {
  std::error_code ignored;
  const fs::path path = entry.path;
  const bool is_json = path.extension() == ".json";
  // A pipe would block, and a broken link that is named like a result is an error.
  if (fs::exists(path, ignored) ? !fs::is_regular_file(path, ignored) : !is_json) return;
  if (path.filename().string().starts_with('.')) return;
  // Only a log may be larger. Going through an archive or a checkpoint would take long.
  const bool is_text = is_json || std::ranges::count(kLogExtensions, path.extension().native()) > 0;
  if (!is_text && fs::file_size(path, ignored) > kMaxFileBytes) return;
  auto file = ReadFile(path, options, /*must_have_content=*/is_json);
  if (!file) return;
  Launch launch = WithRows(std::move(*file), entry.path);
  // A crash before the first row is all that some hosts of a fleet have to show.
  const bool names_crashed_hosts =
      !launch.incomplete.empty() && launch.context.contains("host_names");
  if (!is_archive || !names_crashed_hosts) RequireBenchmarks(launch);
  entry.launch = std::move(launch);
}

std::vector<Entry> ListFolder(const std::string& folder, bool recursive) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator next(folder, error), end; !error && next != end;
       next.increment(error)) {
    std::error_code ignored;
    const bool descend = recursive && !next->is_symlink(ignored) && next->is_directory(ignored) &&
                         !next->path().filename().string().starts_with('.') &&
                         access(next->path().c_str(), R_OK | X_OK) == 0;
    const bool holds_logs = next->path().filename() == kLogFolder;
    if (descend && !holds_logs) continue;
    next.disable_recursion_pending();
    if (!holds_logs) paths.push_back(next->path());
  }
  if (error) throw InputError(Format("{}: {}", folder, error.message()));
  std::ranges::sort(paths, NaturalLess);
  std::vector<Entry> entries;
  entries.reserve(paths.size());
  for (std::string& path : paths) entries.push_back({std::move(path)});
  return entries;
}

// Years of runs of one program would repeat its warning for each file.
void MergeRepeatedWarnings(std::vector<Entry>& entries, bool with_incomplete) {
  std::map<std::string, std::vector<Entry*>> by_text;
  for (Entry& entry : entries) {
    if (!entry.launch) continue;  // Each file that is left out is named.
    for (const std::string& warning : WarningsAbout(*entry.launch, with_incomplete)) {
      by_text[warning].push_back(&entry);
    }
  }
  for (const auto& [text, files] : by_text) {
    const std::string others =
        files.size() > 1 ? " and " + Count(files.size() - 1, "other file") : "";
    files.front()->warnings.push_back(Format("{}{}: {}", files.front()->path, others, text));
  }
}

// Takes note of a file that cannot be used, where `load` would throw.
template <typename Loader>
void TryToLoad(Entry& entry, const Loader& load) {
  try {
    load();
  } catch (const NoResult& error) {
    entry.unusable = {entry.path, error.what(), /*is_lost=*/true};
  } catch (const InputError& error) {
    entry.unusable = {entry.path, error.what()};
  }
}

std::vector<Entry> LoadEntries(const std::string& folder, const ReadOptions& options,
                               bool is_archive) {
  std::vector<Entry> entries = ListFolder(folder, is_archive);
  ForEachInParallel(entries.size(), [&](std::size_t index) {
    TryToLoad(entries[index], [&] { Load(entries[index], options, is_archive); });
  });
  return entries;
}

void WarnOfOthers(const std::string& folder, std::vector<std::string> others, Warnings& warnings) {
  if (others.empty()) return;
  for (std::string& other : others) other = fs::path(other).lexically_relative(folder);
  warnings.push_back(Format("{}: left out what is not a result file: {}", folder,
                            Excerpt(Join(others, ", "), 2000)));
}

std::vector<Launch> LoadFolder(const std::string& folder, const ReadOptions& options,
                               bool is_archive, Warnings& warnings) {
  std::vector<Entry> entries = LoadEntries(folder, options, is_archive);
  if (is_archive) MergeRepeatedWarnings(entries, /*with_incomplete=*/true);

  std::vector<Launch> launches;
  std::vector<std::string> others;
  for (Entry& entry : entries) {
    warnings.insert(warnings.end(), entry.warnings.begin(), entry.warnings.end());
    if (entry.launch) {
      if (!is_archive) AddWarnings(*entry.launch, warnings);
      launches.push_back(std::move(*entry.launch));
    } else if (!entry.unusable) {
      others.push_back(entry.path);
    } else if (is_archive) {
      warnings.push_back(Format("left out {}: {}", entry.path, entry.unusable->why));
    } else {
      throw InputError(Format("{}: {}", entry.path, entry.unusable->why));
    }
  }
  if (!is_archive) {
    if (const auto lost = FindLostLaunches(launches, others); !lost.empty()) {
      throw InputError(
          Format("{}: it looks like a launch that left no result. If it is none, move it out of "
                 "the folder",
                 lost.front()));
    }
    MarkCutLogs(launches);
  }
  WarnOfOthers(folder, std::move(others), warnings);
  if (launches.empty()) {
    throw InputError(Format("{}: the folder holds no usable result file", folder));
  }
  DropCopies(launches, warnings);
  return launches;
}

// A file that the user has named. It may be a pipe.
Entry LoadNamed(const std::string& path, const ReadOptions& options) {
  Entry entry{path};
  TryToLoad(entry, [&] {
    auto file = ReadFile(path, options, /*must_have_content=*/true);
    if (!file) return;
    Launch launch = WithRows(std::move(*file), path);
    if (launch.incomplete.empty()) RequireBenchmarks(launch);
    entry.launch = std::move(launch);
  });
  return entry;
}

// Those of the `others` that stand for a launch, whose paths it returns.
std::set<std::string> AddUnusable(const std::vector<Launch>& launches,
                                  const std::vector<std::string>& others,
                                  std::vector<UnusableFile>& unusable) {
  const auto read = [](const std::string& path) {
    return Naming(path, [&] { return Remains::Read(path); });
  };
  std::set<std::string> paths;
  for (const std::string& path : FindLostLaunches(launches, others)) {
    paths.insert(path);
    unusable.push_back({path, read(path).Describe(), /*is_lost=*/true});
  }
  for (const std::string& path : FindOrphans(launches, others)) {
    if (!paths.insert(path).second) continue;
    std::error_code ignored;
    const Remains remains =
        fs::is_regular_file(path, ignored) ? read(path) : Remains{.is_blank = false};
    const bool is_lost = remains.is_blank || !remains.error.empty();
    unusable.push_back(
        {path,
         is_lost ? remains.Describe() : "it is named as the results are, but none was read from it",
         is_lost});
  }
  return paths;
}

[[noreturn]] void Refuse(const Entry& entry) {
  throw InputError(Format("{}: {}", entry.path, entry.unusable ? entry.unusable->why : kNoResult));
}

}  // namespace

std::optional<Launch> ParseFile(std::istream& bytes, const ReadOptions& options,
                                bool must_have_content) {
  TextStream text(bytes);
  NcclLog log;
  LogLines lines([&](std::string line, std::size_t number) { log.Read(std::move(line), number); });
  // A log is read as it comes, but JSON is needed whole. It may have begun in the piece before the
  // one that has its key, so that piece is held back.
  std::string held;
  for (std::string piece = text.Next(); !piece.empty(); piece = text.Next()) {
    held += piece;
    if (MayHoldJsonResult(held)) {
      std::string json = std::string(lines.finished_lines(), '\n') + held;  // For line numbers.
      text.AppendRest(json);
      json = ValidUtf8(std::move(json));
      if (auto file = ReadJsonResults(json, options)) return file;
      held = json.substr(lines.finished_lines());
      break;
    }
    lines.Add(std::string_view(held).substr(0, held.size() - piece.size()));
    held = std::move(piece);
  }
  if (must_have_content && lines.finished_lines() == 0 && Trim(held).empty()) {
    throw NoResult(std::string(kEmpty));
  }
  lines.Add(held);
  lines.Flush();
  return log.Finish(options);
}

Launch WithRows(Launch launch, std::string path) {
  launch.path = std::move(path);
  launch.rows = launch.Summarize();
  launch.results = std::vector<Result>();
  launch.date = ParseDate(ValueOf(launch.context, "date"));
  return launch;
}

void AddWarnings(const Launch& launch, Warnings& warnings) {
  for (const std::string& warning : WarningsAbout(launch)) {
    warnings.push_back(Format("{}: {}", launch.path, warning));
  }
}

Contents ContentsOf(const std::string& path) {
  try {
    const auto file = ReadFile(path, {}, /*must_have_content=*/false);
    if (!file) return Contents::kOther;
    const bool converted =
        !file->from_nccl_tests && ValueOf(file->context, std::string(kSourceKey)) == kNcclTests;
    return converted ? Contents::kConversion : Contents::kResult;
  } catch (const InputError&) {
    return Contents::kResult;
  }
}

Launch LoadFile(const std::string& path, const ReadOptions& options) {
  return Naming(path, [&] {
    auto file = ReadFile(path, options, /*must_have_content=*/true);
    if (!file) throw InputError(std::string(kNoResult));
    return std::move(*file);
  });
}

std::vector<Launch> LoadLaunches(const std::string& path, const ReadOptions& options,
                                 Warnings& warnings) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return LoadFolder(path, options, false, warnings);
  std::vector<Launch> launches;
  launches.push_back(WithRows(LoadFile(path, options), path));
  Naming(path, [&] { RequireBenchmarks(launches.front()); });
  AddWarnings(launches.front(), warnings);
  return launches;
}

std::vector<Launch> LoadArchive(const std::string& folder, const ReadOptions& options,
                                Warnings& warnings) {
  std::vector<Launch> launches = LoadFolder(folder, options, true, warnings);
  SortByDate(launches, warnings);
  return launches;
}

std::vector<Launch> LoadFleet(const std::vector<std::string>& paths, const ReadOptions& options,
                              std::vector<UnusableFile>& unusable, Warnings& warnings) {
  std::vector<Entry> entries;
  std::vector<std::pair<std::string, std::size_t>> sources;  // Each with the end of its entries.
  for (const std::string& path : paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      std::ranges::move(LoadEntries(path, options, true), std::back_inserter(entries));
    } else if (const Entry& entry = entries.emplace_back(LoadNamed(path, options));
               entry.unusable && !entry.unusable->is_lost) {
      Refuse(entry);
    }
    sources.emplace_back(path, entries.size());
  }
  MergeRepeatedWarnings(entries, /*with_incomplete=*/false);

  std::vector<Launch> launches;
  std::vector<std::string> others;
  for (Entry& entry : entries) {
    warnings.insert(warnings.end(), entry.warnings.begin(), entry.warnings.end());
    if (entry.launch) {
      launches.push_back(std::move(*entry.launch));
    } else if (entry.unusable) {
      unusable.push_back(*entry.unusable);
    } else {
      others.push_back(entry.path);
    }
  }
  const std::set<std::string> lost = AddUnusable(launches, others, unusable);
  for (std::size_t next = 0; const auto& [source, end] : sources) {
    others.clear();
    for (; next < end; ++next) {
      const Entry& entry = entries[next];
      if (entry.launch || entry.unusable || lost.contains(entry.path)) continue;
      if (entry.path == source) Refuse(entry);
      others.push_back(entry.path);
    }
    WarnOfOthers(source, others, warnings);
  }
  MarkCutLogs(launches);
  DropCopies(launches, warnings);
  return launches;
}

void SortByDate(std::vector<Launch>& launches, Warnings& warnings) {
  std::vector<std::string> undated;
  for (Launch& launch : launches) {
    if (!launch.date) launch.date = DateInPath(launch.path);
    if (launch.date) continue;
    struct stat status{};
    launch.date =
        stat(launch.path.c_str(), &status) == 0 ? static_cast<double>(status.st_mtime) : 0;
    undated.push_back(launch.path);
  }
  if (!undated.empty()) {
    warnings.push_back(
        Format("{} with no date inside or in the name, such as {}, placed by time of writing",
               Count(undated.size(), "file"), undated.front()));
  }
  std::ranges::stable_sort(launches, {}, &Launch::date);
}

}  // namespace rankbench::compare
