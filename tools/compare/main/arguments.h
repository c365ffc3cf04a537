#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rankbench/tools/compare/cli/command.h"

namespace rankbench::compare {

struct Program {
  std::string description;
  std::string examples;
  std::vector<std::unique_ptr<Command>> commands;  // The first runs if none is named.
};

// Gives the options of the chosen command their values, and returns it. Null once it has printed
// the help or the version. Throws InputError.
Command* ParseArguments(const Program& program, std::vector<std::string> arguments);

}  // namespace rankbench::compare
