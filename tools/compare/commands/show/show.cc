#include "rankbench/tools/compare/commands/show/show.h"

#include <memory>
#include <string>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/commands/show/report.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"

namespace rankbench::compare {
namespace {

class ShowCommand : public Command {
 public:
  ShowCommand()
      : Command({.name = "show",
                 .summary = "Print a result's tables again, or plot it",
                 .formats = DocumentFormats()}) {
    AddInput("FILE", "", path_, "One launch");
    AddFlag("--all", all_rows_, "List the skipped rows and local copies one by one");
  }

 private:
  int Run(Warnings& warnings) override {
    read().all_counters = true;
    std::vector<Launch> launches = LoadLaunches(path_, read(), warnings);
    if (launches.size() > 1) {
      throw InputError(Format("{} holds {}. show takes one, and history many", path_,
                              Count(launches.size(), "launch")));
    }
    Launch& launch = launches.front();
    std::erase_if(launch.rows,
                  [&](const Row& result) { return !gate().filter.Admits(result.name.text()); });
    if (launch.rows.empty()) throw InputError("--filter matches no benchmark");
    Write({.document = [&](Medium medium) { return ReportLaunch(launch, medium, all_rows_); }});
    return kExitOk;
  }

  std::string path_;
  bool all_rows_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeShowCommand() { return std::make_unique<ShowCommand>(); }

}  // namespace rankbench::compare
