#include "rankbench/tools/compare/write/output.h"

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
#include <vector>

#include "rankbench/common/base/descriptor.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/document/escape.h"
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
    case OutputFormat::kCsv:
      return writers.csv();
    case OutputFormat::kPrometheus:
      return writers.prometheus();
    default:
      return writers.junit();
  }
}

void Write(const std::string& text, const std::string& path) {
  std::FILE* file = path.empty() ? stdout : OpenToWrite(path, "we");
  bool written = file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file != nullptr) written &= (path.empty() ? std::fflush(file) : std::fclose(file)) == 0;
  if (!written) {
    throw InputError(Format("cannot write {}: {}", path.empty() ? "to standard output" : path,
                            std::strerror(errno)));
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
  for (const Output& output : outputs) Write(Render(output.format, writers), output.path);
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
