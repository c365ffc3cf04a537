#include "rankbench/tools/compare/write/output.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "rankbench/common/base/descriptor.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/report/escape.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

struct Spelling {
  std::string_view name;
  std::string_view extension;
};

// In the order of OutputFormat.
constexpr auto kSpellings = std::to_array<Spelling>({{"text", ".txt"},
                                                     {"markdown", ".md"},
                                                     {"html", ".html"},
                                                     {"json", ".json"},
                                                     {"junit", ".xml"},
                                                     {"hostlist", ".hosts"},
                                                     {"reruns", ".reruns"},
                                                     {"csv", ".csv"},
                                                     {"prometheus", ".prom"}});

std::optional<OutputFormat> FindFormat(std::string_view text, std::string_view Spelling::* member) {
  const auto* found = std::ranges::find(kSpellings, text, member);
  return found == kSpellings.end()
             ? std::nullopt
             : std::optional(static_cast<OutputFormat>(found - kSpellings.begin()));
}

bool Has(const OutputFormats& formats, std::optional<OutputFormat> format) {
  return format && std::ranges::count(formats, *format) > 0;
}

Output ParseOutput(const OutputFormats& formats, const std::string& file) {
  const std::size_t colon = file.find(':');
  const auto named = colon == std::string::npos
                         ? std::nullopt
                         : FindFormat(std::string_view(file).substr(0, colon), &Spelling::name);
  const auto format = named ? named
                      : formats.size() == 1
                          ? formats.front()
                          : FindFormat(fs::path(file).extension().string(), &Spelling::extension);
  const std::string path = named ? file.substr(colon + 1) : file;
  if (!Has(formats, format) || path.empty()) {
    throw InputError(Format(
        "--output={} is no file in a format of this command. Write FORMAT:FILE, with one of {}",
        file, DescribeFormats(formats)));
  }
  return {*format, path};
}

std::string Render(OutputFormat format, const Writers& writers) {
  switch (format) {
    case OutputFormat::kText:
      return WriteText(writers.document(Medium::kText));
    case OutputFormat::kMarkdown:
      return WriteMarkdown(writers.document(Medium::kMarkdown));
    case OutputFormat::kHtml:
      return WriteHtml(writers.document(Medium::kHtml));
    case OutputFormat::kJson:
      return writers.json();
    case OutputFormat::kHostList:
      return writers.host_list();
    case OutputFormat::kReruns:
      return writers.reruns();
    case OutputFormat::kCsv:
      return writers.csv();
    case OutputFormat::kPrometheus:
      return writers.prometheus();
    default:
      return writers.junit();
  }
}

// Closes `file`. Returns 0, or the error: a full disk may show at any of these steps.
int WriteAndClose(std::FILE* file, const std::string& text, bool to_disk) {
  if (file == nullptr) return errno;
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
                       std::fflush(file) == 0 && (!to_disk || fsync(fileno(file)) == 0);
  const int error = written ? 0 : errno;
  return std::fclose(file) != 0 && written ? errno : error;
}

int Replace(const fs::path& target, const std::string& text) {
  const fs::path draft = target.parent_path() / Format(".rankbench-{}.tmp", getpid());
  std::error_code ignored;
  fs::remove(draft, ignored);
  std::FILE* file = std::fopen(draft.c_str(), "wxe");
  if (file == nullptr) return errno;
  if (const fs::file_status old = fs::status(target, ignored); fs::exists(old)) {
    fs::permissions(draft, old.permissions(), ignored);
  }
  int error = WriteAndClose(file, text, /*to_disk=*/true);
  if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) fs::remove(draft, ignored);
  return error;
}

void Print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError(Format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

}  // namespace

OutputFormats DocumentFormats(const OutputFormats& more) {
  OutputFormats formats = {OutputFormat::kText, OutputFormat::kMarkdown, OutputFormat::kHtml};
  formats.insert(formats.end(), more.begin(), more.end());
  return formats;
}

std::string DescribeFormats(const OutputFormats& formats) {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const OutputFormat format : formats) {
    names.emplace_back(kSpellings.at(static_cast<std::size_t>(format)).name);
  }
  return Join(names, ", ");
}

std::vector<Output> ChooseOutputs(const OutputFormats& formats, const std::string& format,
                                  const std::vector<std::string>& files) {
  std::vector<Output> outputs;
  outputs.reserve(files.size() + 1);
  for (const std::string& file : files) outputs.push_back(ParseOutput(formats, file));
  if (format.empty() && !files.empty() && formats.front() != OutputFormat::kText) return outputs;
  const auto chosen = format.empty() ? formats.front() : FindFormat(format, &Spelling::name);
  if (!Has(formats, chosen)) {
    throw InputError(Format("--format={} is not one of {}", format, DescribeFormats(formats)));
  }
  outputs.push_back({*chosen});  // Last, since a closed pipe ends the program.
  return outputs;
}

void WriteOutputs(const std::vector<Output>& outputs, const Writers& writers) {
  for (const auto& [format, path] : outputs) {
    const std::string text = Render(format, writers);
    path.empty() ? Print(text) : WriteFile(path, text);
  }
}

void WriteFile(const std::string& path, const std::string& text) {
  const int error = IsReplaceable(path)
                        ? Replace(FollowLinks(path), text)
                        : WriteAndClose(OpenToWrite(path, "we"), text, /*to_disk=*/false);
  if (error != 0) throw InputError(Format("cannot write {}: {}", path, std::strerror(error)));
}

Tone ToneOf(Verdict verdict) {
  if (verdict <= Verdict::kMissing) return Tone::kBad;
  if (verdict == Verdict::kImproved) return Tone::kGood;
  return verdict == Verdict::kInconclusive ? Tone::kUnsure : Tone::kPlain;
}

void Say(std::string_view line) {
  std::fputs(Format("rankbench-compare: {}\n", EscapeTerminal(line)).c_str(), stderr);
}

}  // namespace rankbench::compare
