#include "rankbench/tools/compare/cli/command.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "rankbench/common/base/descriptor.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"
#include "rankbench/tools/compare/read/nccl_collective.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

fs::path AsFolder(const fs::path& path) { return (fs::absolute(path) / "").lexically_normal(); }

}  // namespace

Command::Command(Usage usage) : usage_(std::move(usage)) {
  if (usage_.formats.size() > 1) {
    AddText("--format", "FORMAT", format_,
            "Of standard output: " + DescribeFormats(usage_.formats));
    AddText("--filter", "REGEX", filter_,
            "Only the benchmarks that match; with a leading -, the others");
  }
  Add({"--output", "[FORMAT:]FILE",
       "Write a file too; its format is FORMAT or follows its extension", &output_files_});
  if (!usage_.threshold.empty()) {
    AddText("--threshold", "PERCENT", threshold_,
            Format("{} ({})", usage_.threshold_help, usage_.threshold));
  }
  AddText("--operation", "NAME", read_.operation,
          "For logs of nccl-tests that do not name it, such as all_reduce");
  AddNumber("--ranks", read_.ranks, 1, 1 << 20,
            "For logs of nccl-tests that do not list their devices");
}

int Command::Execute(Warnings& warnings) {
  outputs_ = ChooseOutputs(usage_.formats, format_, output_files_);
  if (threshold_.empty()) threshold_ = usage_.threshold;
  if (!threshold_.empty()) gate_.defaults.threshold = ParseThreshold(threshold_);
  gate_.filter = Filter(filter_);
  if (!read_.operation.empty()) read_.operation = OperationNamed(read_.operation);
  if (!rules_.empty()) gate_.rules = Rules::Load(rules_);
  read_.counters = gate_.rules.counters();
  for (const Output& output : outputs_) CheckOutput(output.path);
  return Run(warnings);
}

void Command::AddFlag(std::string name, bool& value, std::string description) {
  Add({std::move(name), "", std::move(description), &value});
}

void Command::AddText(std::string name, std::string type, std::string& value,
                      std::string description) {
  Add({std::move(name), std::move(type), std::move(description), &value});
}

void Command::AddInput(std::string name, std::string type, std::string& path,
                       std::string description) {
  AddText(std::move(name), std::move(type), path, std::move(description));
  inputs_.push_back(&path);
}

void Command::AddRules(std::string description) {
  AddInput("--rules", "FILE", rules_, std::move(description));
}

void Command::AddFullNames() {
  AddFlag("--full-names", full_names_, "Name benchmarks as --filter and rules do");
}

void Command::AddFleet(std::vector<std::string>& paths) {
  Add({"FILE|DIR", "", "Results of one host or of many, in subfolders too", &paths});
}

int Command::WholeNumber(const std::string& name, const std::string& text, int least, int most) {
  const int number = ParseNumber<int>(text).value_or(least - 1);
  if (number < least || number > most) {
    throw InputError(
        Format("{} takes a whole number from {} to {}, not '{}'", name, least, most, text));
  }
  return number;
}

void Command::CheckOutput(const std::string& path) const {
  if (path.empty() || DescriptorAt(path)) return;
  std::error_code ignored;
  const fs::path folder = FollowLinks(fs::absolute(path, ignored)).parent_path();
  const bool exists = fs::exists(path, ignored);
  if (fs::is_directory(path, ignored)) {
    throw InputError(Format("cannot write {}: it is a folder", path));
  }
  const bool will_be_made = !FolderToBeMade().empty() && !fs::exists(folder, ignored) &&
                            AsFolder(folder) == AsFolder(FolderToBeMade());
  // The new file is written beside the old one.
  if ((exists && access(path.c_str(), W_OK) != 0) ||
      (!will_be_made && IsReplaceable(path) && access(folder.c_str(), W_OK) != 0)) {
    throw InputError(Format("cannot write {}: {}", path, std::strerror(errno)));
  }
  for (const std::string* input : inputs_) {
    if (fs::equivalent(*input, path, ignored)) {
      throw InputError(Format("--output would overwrite the input {}", *input));
    }
  }
  if (!fs::is_regular_file(path, ignored)) return;
  const Contents contents = ContentsOf(path);
  if (contents == Contents::kResult ||
      (contents == Contents::kConversion && !usage_.replaces_conversions)) {
    throw InputError(Format("--output would overwrite the result {}", path));
  }
}

std::vector<std::string> SplitKeys(std::string_view list) {
  std::vector<std::string> keys;
  for (const std::string_view key : Split(list, ',')) {
    if (!key.empty()) keys.emplace_back(Trim(key));
  }
  return keys;
}

}  // namespace rankbench::compare
