#pragma once

#include <memory>
#include <string>

#include "rankbench/tools/compare/cli/command.h"

namespace rankbench::compare {

// A command that ends in a comparison, with the gate's options and its report.
class GateCommand : public Command {
 protected:
  GateCommand(std::string name, std::string summary, std::string footer = "");

  // Writes the report in every format that is asked for, and returns the exit status.
  int Report(const Comparison& comparison) const;

 private:
  bool all_rows_ = false;
};

// The three modes of Google Benchmark's compare.py.
std::unique_ptr<Command> MakeBenchmarksCommand();
std::unique_ptr<Command> MakeFiltersCommand();
std::unique_ptr<Command> MakeBenchmarksFilteredCommand();

}  // namespace rankbench::compare
