#include "rankbench/tools/compare/commands/history/history.h"

#include <memory>
#include <string>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/commands/history/report.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"

namespace rankbench::compare {
namespace {

class HistoryCommand : public Command {
 public:
  HistoryCommand()
      : Command({.name = "history",
                 .summary = "Find when benchmarks changed in a folder of results",
                 .formats = DocumentFormats({OutputFormat::kJson}),
                 .threshold = FormatShare(kDefaultThreshold)}) {
    AddInput("DIR", "", path_, "Results, in subfolders too");
    AddFullNames();
    AddText("--series", "KEY,...", series_,
            "The context keys that tell series apart (GPU, CPU and layout)");
    AddText("--by", "KEY", history_.by,
            "A column for each value of this context key, instead of steps");
  }

 private:
  int Run(Warnings& warnings) override {
    history_.series_keys = SplitKeys(series_);
    history_.filter = gate().filter;
    history_.threshold = gate().defaults.threshold;
    std::vector<Launch> launches = LoadArchive(path_, read(), warnings);
    if (UseRankMeansIfMixed({&launches})) {
      warnings.emplace_back("some runs are of nccl-tests, so all times are means over ranks");
    }

    const Notices notices = NoticesOf(launches);
    if (history_.by.empty()) {
      const std::vector<Launch> runs = MergeNights(launches, path_);
      const std::vector<Series> all = SplitIntoSeries(runs, history_);
      Histories histories;
      for (const Series& series : all) histories.emplace_back(series, history_.threshold);
      Write({.document =
                 [&](Medium medium) {
                   return ReportHistory(histories, notices, medium, name_style());
                 },
             .json = [&] { return WriteJson(histories, notices); }});
    } else {
      const std::vector<Series> all = SplitIntoSeries(launches, history_);
      std::vector<Breakdown> breakdowns;
      breakdowns.reserve(all.size());
      for (const Series& series : all) breakdowns.push_back(BreakDown(series, history_));
      Write({.document =
                 [&](Medium medium) {
                   return ReportBreakdowns(breakdowns, notices, medium, name_style());
                 },
             .json = [&] { return WriteJson(breakdowns, notices); }});
    }
    return kExitOk;
  }

  std::string path_;
  std::string series_;
  HistoryOptions history_;
};

}  // namespace

std::unique_ptr<Command> MakeHistoryCommand() { return std::make_unique<HistoryCommand>(); }

}  // namespace rankbench::compare
