#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/cli/commands.h"
#include "rankbench/tools/compare/write/output.h"

namespace rankbench::compare {
namespace {

// The same file may be on both sides, and both stages of `ab` warn alike.
void SayOnce(const Warnings& warnings) {
  std::unordered_set<std::string_view> said;
  for (const std::string& warning : warnings) {
    if (said.insert(warning).second) Say("warning: " + warning);
  }
}

int Main(std::vector<std::string> arguments) {
  Warnings warnings;
  try {
    std::optional<Options> options = ParseArguments(std::move(arguments));
    const int status = options ? RunCommand(std::move(*options), warnings) : kExitOk;
    SayOnce(warnings);
    return status;
  } catch (const std::exception& error) {
    SayOnce(warnings);
    Say(std::string("error: ") + error.what());
    return kExitBadInput;
  }
}

}  // namespace
}  // namespace rankbench::compare

int main(int argc, char** argv) { return rankbench::compare::Main({argv + 1, argv + argc}); }
