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
#include <system_error>

#include "rankbench/common/base/descriptor.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/document/escape.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"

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

bool Has(Command command, OutputFormat format) {
  if (command == Command::kConvert) return format == OutputFormat::kJson;
  const bool is_export = format == OutputFormat::kCsv || format == OutputFormat::kPrometheus;
  if (command == Command::kExport || is_export) return command == Command::kExport && is_export;
  if (command == Command::kCheck) return true;
  if (format == OutputFormat::kHostList) return false;
  if (format == OutputFormat::kJunit) return command <= Command::kAb;
  return format != OutputFormat::kJson || command != Command::kShow;
}

std::optional<OutputFormat> FindFormat(std::string_view text, std::string_view Spelling::* member) {
  const auto* found = std::ranges::find(kSpellings, text, member);
  return found == kSpellings.end()
             ? std::nullopt
             : std::optional(static_cast<OutputFormat>(found - kSpellings.begin()));
}

Output ParseOutput(Command command, const std::string& file) {
  const std::size_t colon = file.find(':');
  const auto named = colon == std::string::npos
                         ? std::nullopt
                         : FindFormat(std::string_view(file).substr(0, colon), &Spelling::name);
  const auto format = named ? named
                      : command == Command::kConvert
                          ? OutputFormat::kJson
                          : FindFormat(fs::path(file).extension().string(), &Spelling::extension);
  const std::string path = named ? file.substr(colon + 1) : file;
  if (!format || !Has(command, *format) || path.empty()) {
    throw InputError(Format(
        "--output={} is no file in a format of this command. Write FORMAT:FILE, with one of {}",
        file, FormatsOf(command)));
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

fs::path AsFolder(const fs::path& path) { return (fs::absolute(path) / "").lexically_normal(); }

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

std::string FormatsOf(Command command) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < kSpellings.size(); ++i) {
    if (Has(command, static_cast<OutputFormat>(i))) names.emplace_back(kSpellings[i].name);
  }
  return Join(names, ", ");
}

std::vector<Output> ChooseOutputs(Command command, const std::string& format,
                                  const std::vector<std::string>& files) {
  std::vector<Output> outputs;
  outputs.reserve(files.size() + 1);
  for (const std::string& file : files) outputs.push_back(ParseOutput(command, file));
  if (command == Command::kConvert || (command == Command::kExport && format.empty())) {
    const auto usual = command == Command::kConvert ? OutputFormat::kJson : OutputFormat::kCsv;
    return outputs.empty() ? std::vector<Output>{{usual}} : outputs;
  }
  const auto chosen = format.empty() ? OutputFormat::kText : FindFormat(format, &Spelling::name);
  if (!chosen || !Has(command, *chosen)) {
    throw InputError(Format("--format={} is not one of {}", format, FormatsOf(command)));
  }
  outputs.push_back({*chosen});  // Last, since a closed pipe ends the program.
  return outputs;
}

void CheckOutputs(const Options& options) {
  for (const Output& output : options.outputs) {
    if (output.path.empty() || DescriptorAt(output.path)) continue;
    std::error_code ignored;
    const fs::path folder = fs::absolute(output.path, ignored).parent_path();
    const bool exists = fs::exists(output.path, ignored);
    if (fs::is_directory(output.path, ignored)) {
      throw InputError(Format("cannot write {}: it is a folder", output.path));
    }
    const bool ab_makes_it = !options.ab.folder.empty() && !fs::exists(folder, ignored) &&
                             AsFolder(folder) == AsFolder(options.ab.folder);
    if (!ab_makes_it && access(exists ? output.path.c_str() : folder.c_str(), W_OK) != 0) {
      throw InputError(Format("cannot write {}: {}", output.path, std::strerror(errno)));
    }
    for (const std::string& input :
         {options.baseline, options.contender, options.noise, options.rules}) {
      if (fs::equivalent(input, output.path, ignored)) {
        throw InputError(Format("--output would overwrite the input {}", input));
      }
    }
    if (!fs::is_regular_file(output.path, ignored)) continue;
    const Contents contents = ContentsOf(output.path);
    if (contents == Contents::kResult ||
        (contents == Contents::kConversion && options.command != Command::kConvert)) {
      throw InputError(Format("--output would overwrite the result {}", output.path));
    }
  }
}

void WriteOutputs(const std::vector<Output>& outputs, const Writers& writers) {
  for (const Output& output : outputs) Write(Render(output.format, writers), output.path);
}

void Say(std::string_view line) {
  std::fputs(Format("rankbench-compare: {}\n", EscapeTerminal(line)).c_str(), stderr);
}

}  // namespace rankbench::compare
