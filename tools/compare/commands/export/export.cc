#include "rankbench/tools/compare/commands/export/export.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/tools/compare/commands/export/formats.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"

namespace rankbench::compare {
namespace {

class ExportCommand : public Command {
 public:
  ExportCommand()
      : Command({.name = "export",
                 .summary = "Write saved runs as CSV, or for Prometheus",
                 .formats = {OutputFormat::kCsv, OutputFormat::kPrometheus}}) {
    AddFleet(paths_);
    AddText("--context", "KEY,...", context_, "More context keys, as columns or labels");
    AddFlag("--all", all_rows_, "The counters of each rank, group and pair too");
  }

 private:
  int Run(Warnings& warnings) override {
    read().all_counters = true;
    std::vector<UnusableFile> unusable;
    std::vector<Launch> launches = LoadFleet(paths_, read(), unusable, warnings);
    for (const UnusableFile& file : unusable) {
      const std::string text = Format("{}: {}", file.path, file.why);
      if (std::ranges::count(paths_, file.path) > 0) throw InputError(text);
      warnings.push_back("left out " + text);
    }
    if (launches.empty()) {
      throw InputError(Format("{}: the folder holds no usable result file", paths_.front()));
    }
    SortByDate(launches, warnings);
    const std::vector<std::string> keys = SplitKeys(context_);
    Select(keys, launches, warnings);
    Write({.csv = [&] { return WriteTidyCsv(launches, keys); },
           .prometheus = [&] { return WritePrometheus(launches, keys, warnings); }});
    return kExitOk;
  }

  void Select(const std::vector<std::string>& keys, std::vector<Launch>& launches,
              Warnings& warnings) {
    std::size_t before = 0;
    std::size_t after = 0;
    for (Launch& launch : launches) {
      if (!launch.incomplete.empty()) warnings.push_back(launch.path + ": " + launch.incomplete);
      before += launch.rows.size();
      std::erase_if(launch.rows,
                    [&](const Row& result) { return !gate().filter.Admits(result.name.text()); });
      after += launch.rows.size();
      if (all_rows_) continue;
      for (Row& result : launch.rows) {
        std::erase_if(result.counters, [](const auto& counter) {
          return PartCounter::Parse(counter.first).has_value();
        });
      }
    }
    if (before > 0 && after == 0) throw InputError("--filter matches no benchmark");
    for (const std::string& key : keys) {
      if (std::ranges::none_of(launches,
                               [&](const Launch& run) { return run.context.contains(key); })) {
        warnings.push_back(Format("no run has the context key '{}'", key));
      }
    }
  }

  std::vector<std::string> paths_;
  std::string context_;
  bool all_rows_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeExportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace rankbench::compare
