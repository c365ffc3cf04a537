#include "rankbench/tools/compare/read/lost_launches.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iterator>
#include <set>
#include <string_view>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/log_lines.h"
#include "rankbench/tools/compare/read/text_file.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

// Of the files in which a job's output ends up.
constexpr auto kOutputExtensions =
    std::to_array<std::string_view>({"", ".log", ".out", ".err", ".txt", ".stderr", ".stdout"});

bool IsOutput(const fs::path& path) {
  return std::ranges::count(kOutputExtensions, InLowerCase(path.extension().native())) > 0;
}

bool ReadsLikeAnError(const std::string& line) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"error", "fail", "fatal", "abort", "not found", "no such", "denied", "refused", "unable",
       "cannot", "could not", "timed out"});
  const std::string lower = InLowerCase(line);
  return Contains(line, " ") &&
         std::ranges::any_of(kWords, [&](std::string_view word) { return Contains(lower, word); });
}

// Where nccl-tests, srun, Open MPI, MPICH or ssh name the host on which something failed.
std::string_view FailedHostIn(std::string_view line, bool is_error) {
  const std::vector<std::string_view> words = Words(line);
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view next = words[i + 1];
    const std::string_view after = i + 2 < words.size() ? words[i + 2] : "";
    if (word == "RUNNING" && next == "AT") return after;
    if (!is_error) continue;
    if ((word == "on" && next == "node") || (word == "to" && next == "host")) return after;
    if (word == "Node" && next == "failure" && i + 3 < words.size()) return words[i + 3];
    if (word == ".." && after == "pid") return next;
    if (word.ends_with(':') && (next == "Test" || next == "task" || next == "tasks") &&
        word != "error:" && !IsDigit(word.front())) {
      return word;
    }
  }
  return "";
}

// Notes and reports quote errors too.
bool IsWrittenAbout(const fs::path& path) {
  const std::string name = InLowerCase(path.stem().native());
  if (Contains(name, "note") || Contains(name, "readme")) return true;
  std::string first;
  std::ifstream(path) >> std::setw(16) >> first;
  return first.starts_with('{') || first == "PASS:" || first == "FAIL:" || first == "UNDECIDED:";
}

}  // namespace

Remains Remains::Read(const std::string& path) {
  constexpr std::string_view kBlanks(" \t\r\n\0", 5);
  Remains remains;
  std::set<std::string> hosts;
  bool has_ended = false;
  int lines_read = 0;
  LogLines lines([&](const std::string& line, std::size_t /*number*/) {
    remains.is_blank &= line.find_first_not_of(kBlanks) == std::string::npos;
    // After rankbench's last line, a launcher only passes on the exit status of its verdict.
    has_ended |= Contains(line, " measured, ") && Contains(line, " skipped, ");
    if (has_ended) return;
    const bool is_crash = WhoReportsACrash(line) != Reporter::kNobody;
    // Further down, such words are as likely those of a listing, such as nvidia-smi's "ECC Errors".
    const bool is_early = ++lines_read <= 3 && remains.error.empty();
    const bool is_error = is_crash || (is_early && ReadsLikeAnError(line));
    if (is_error && !remains.has_crash) remains.error = Excerpt(Trim(line), 200);
    remains.has_crash |= is_crash;
    const std::string_view host = FailedHostIn(line, is_error);
    if (!host.empty()) hosts.emplace(host.substr(0, host.find_last_not_of(":.,") + 1));
  });
  std::ifstream file = OpenFile(path);
  TextStream text(file);
  for (std::string piece = text.Next(); !piece.empty(); piece = text.Next()) lines.Add(piece);
  lines.Flush();
  hosts.erase("");
  remains.hosts.assign(hosts.begin(), hosts.end());
  return remains;
}

std::string Remains::Describe() const {
  if (is_blank) return "it is empty";
  return error.empty() ? "it holds no result" : Format("it holds no result, but: {}", error);
}

std::vector<std::string> FindLostLaunches(std::span<const Launch> launches,
                                          std::span<const std::string> other_paths) {
  std::set<std::string> names;
  std::set<fs::path> extensions;
  for (const Launch& launch : launches) {
    const fs::path path = launch.path;
    names.insert(WithoutNumbers(path.filename().native()));
    extensions.insert(path.extension());
  }
  const auto is_lost = [&](const fs::path& path) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored) || path.filename().string().starts_with('.')) {
      return false;
    }
    if (names.contains(WithoutNumbers(path.filename().native()))) return true;
    const bool like_results = extensions.contains(path.extension());
    const bool like_output =
        IsOutput(path) && (path.has_extension() || access(path.c_str(), X_OK) != 0);
    if ((!like_results && !like_output) || fs::file_size(path, ignored) > kMaxFileBytes ||
        IsWrittenAbout(path)) {
      return false;
    }
    const Remains remains = Remains::Read(path);
    return remains.has_crash || (like_results && (remains.is_blank || !remains.error.empty()));
  };
  std::vector<std::string> lost;
  std::ranges::copy_if(other_paths, std::back_inserter(lost), is_lost);
  return lost;
}

std::vector<std::string> FindOrphans(std::span<const Launch> launches,
                                     std::span<const std::string> other_paths) {
  const auto stem_of = [](const fs::path& path) {
    const std::string name = path.filename();
    return name.substr(0, name.find('.'));
  };
  std::set<std::string> stems;
  std::set<fs::path> extensions;
  for (const Launch& launch : launches) {
    const fs::path path = launch.path;
    stems.insert({stem_of(path), stem_of(path.parent_path())});
    extensions.insert(path.extension());
  }
  std::set<std::string> shapes;
  for (const std::string& stem : stems) shapes.insert(WithoutNumbers(stem));
  std::vector<std::string> orphans;
  std::ranges::copy_if(other_paths, std::back_inserter(orphans), [&](const fs::path& path) {
    const std::string stem = stem_of(path);
    return !stem.empty() && !stems.contains(stem) && shapes.contains(WithoutNumbers(stem)) &&
           (IsOutput(path) ||
            (path.stem().has_extension() && extensions.contains(path.stem().extension())));
  });
  return orphans;
}

std::string WithoutNumbers(std::string_view name) {
  std::string shape;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (!IsDigit(name[i])) {
      shape += name[i];
    } else if (i == 0 || !IsDigit(name[i - 1])) {
      shape += '#';
    }
  }
  return shape;
}

void MarkCutLogs(std::span<Launch> launches) {
  const auto text = [](const Row& row) { return row.name.text(); };
  for (Launch& launch : launches) {
    if (std::ranges::count(launch.warnings, kNoFooter) == 0) continue;
    const std::size_t rows = launch.rows.size();
    const auto longer = std::ranges::find_if(launches, [&](const Launch& other) {
      return other.rows.size() > rows &&
             std::ranges::equal(launch.rows, std::span(other.rows).first(rows), {}, text, text);
    });
    if (longer == launches.end()) continue;
    launch.incomplete = Format("it is cut short: it has no footer, and {} goes on", longer->path);
  }
}

}  // namespace rankbench::compare
