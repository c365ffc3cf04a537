#include "rankbench/tools/compare/read/nccl_log.h"

#include <algorithm>
#include <span>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/variables.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/nccl_results.h"

namespace rankbench::compare {
namespace {

using Prefix = std::span<const std::string_view>;

// "node7:" names a host, and "10:04:05:" does not.
std::string_view HostIn(Prefix prefix) {
  const std::string_view last = prefix.empty() ? "" : prefix.back();
  return !last.empty() && last.find(':') == last.size() - 1 ? last : "";
}

// "2026-08-06T09:30:28.57-07:00", or "[2026-08-06 09:30:28]" in two words.
std::string DateIn(Prefix prefix) {
  for (std::size_t i = 0; i < prefix.size(); ++i) {
    std::string date(prefix[i].substr(prefix[i].starts_with('[') ? 1 : 0));
    if (!Contains(date, ":") && i + 1 < prefix.size()) date.append(" ").append(prefix[i + 1]);
    date.erase(std::min(date.find(']'), date.size()));
    if (Contains(date, ":") && date.find_first_of("-/") == 4 && ParseDate(date)) return date;
  }
  return "";
}

}  // namespace

void NcclLog::Read(std::string line, std::size_t number) {
  // NCCL's own messages are most of a large log. One with a run of blanks may have a row in it.
  constexpr std::string_view kInfo = "NCCL INFO ";
  const std::size_t info = line.find(kInfo);
  const std::string_view message =
      Trim(std::string_view(line).substr(info == std::string::npos ? 0 : info + kInfo.size()));
  ReadLibraryMessage(message);
  if (info != std::string::npos && !Contains(message, "  ")) line.resize(info + kInfo.size());

  // The marks of a comment and the bars of a Markdown table are no words.
  std::ranges::replace_if(line, [](char c) { return c == '#' || c == '|'; }, ' ');
  const std::vector<std::string_view> all = Words(line);
  const std::span words(all);
  std::size_t start = 0;
  while (start < words.size() && !NcclOutput::BeginsComment(words.subspan(start)) &&
         !NcclTable::BeginsLikeRow(words.subspan(start))) {
    ++start;
  }
  const bool is_known = start < words.size();
  if (is_known && info == std::string::npos) prefix_words_ = start;
  if (!is_known) start = std::min(prefix_words_, words.size());

  const Prefix prefix = words.first(start);
  SelectJob(HostIn(prefix), is_known && info == std::string::npos &&
                                NcclOutput::BeginsComment(words.subspan(start)));
  jobs_[job_].Read(words.subspan(start), number, is_known ? DateIn(prefix) : "");
  if (info == std::string::npos) jobs_[job_].WatchForCrash(line);
}

void NcclLog::SelectJob(std::string_view host, bool may_be_new) {
  if (const auto known = job_of_host_.find(host); known != job_of_host_.end()) {
    job_ = known->second;
  } else if (may_be_new && !host.empty()) {
    job_of_host_.emplace(host, job_ = jobs_.size());
    jobs_.emplace_back();
  }
}

void NcclLog::ReadLibraryMessage(std::string_view message) {
  constexpr std::string_view kSetting = " set by environment to ";
  const auto first_word = [](std::string_view text) { return text.substr(0, text.find(' ')); };
  if (const std::size_t at = message.find("CCL version "); at != std::string_view::npos && at > 0) {
    std::string_view version = TextAfter(message, "CCL version ");
    if (version.starts_with(':')) version = Trim(version.substr(1));
    if (version.empty() || !IsDigit(version.front())) return;
    library_.emplace(message[at - 1] == 'R' ? "rccl_version" : "nccl_version",
                     version.substr(0, version.find_first_of("+- ")));
    const std::string_view cuda = TextAfter(version, "+cuda");
    if (!cuda.empty()) library_.emplace("cuda_version", first_word(cuda));
  } else if (message.starts_with("Using network ")) {
    library_.emplace("nccl_network", TextAfter(message, "network "));
  } else if (message.starts_with("cudaDriverVersion ")) {
    library_.emplace("cuda_driver_version", first_word(TextAfter(message, " ")));
  } else if (const std::string_view name = first_word(message);
             message.substr(name.size()).starts_with(kSetting) && IsRecordedVariable(name)) {
    std::string_view value = TextAfter(message, kSetting);
    if (value.ends_with('.')) value.remove_suffix(1);  // It ends the sentence after a number.
    library_.emplace(Format("env.{}", name), value);
  }
}

std::optional<Launch> NcclLog::Finish(const ReadOptions& options) {
  std::vector<NcclRun> runs;
  Warnings warnings;
  for (NcclOutput& job : jobs_) job.Finish(runs, warnings);
  if (runs.empty()) return std::nullopt;
  runs.front().context.merge(library_);
  return ToResults(runs, options, std::move(warnings));
}

}  // namespace rankbench::compare
