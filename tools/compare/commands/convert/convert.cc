#include "rankbench/tools/compare/commands/convert/convert.h"

#include <memory>
#include <string>

#include "rankbench/common/base/error.h"
#include "rankbench/common/result/json_writer.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"

namespace rankbench::compare {
namespace {

class ConvertCommand : public Command {
 public:
  ConvertCommand()
      : Command({.name = "convert",
                 .summary = "Write a log or the JSON of nccl-tests as rankbench's JSON",
                 .formats = {OutputFormat::kJson},
                 .replaces_conversions = true}) {
    AddInput("FILE", "", path_, "The output of nccl-tests");
  }

 private:
  int Run(Warnings& warnings) override {
    Launch file = LoadFile(path_, read());
    if (!file.from_nccl_tests) {
      throw InputError(Format("{}: it is Google Benchmark's JSON already", path_));
    }
    if (file.results.empty()) {
      throw InputError(Format("{}: it has no complete row; {}", path_, file.incomplete));
    }
    file.path = path_;
    AddWarnings(file, warnings);
    const auto write = [&] { return rankbench::WriteJson(file, {"us", 1e6}).Whole(); };
    Write({.json = write});
    return kExitOk;
  }

  std::string path_;
};

}  // namespace

std::unique_ptr<Command> MakeConvertCommand() { return std::make_unique<ConvertCommand>(); }

}  // namespace rankbench::compare
