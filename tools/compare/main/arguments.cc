#include "rankbench/tools/compare/main/arguments.h"

#include <unistd.h>

#include <algorithm>
#include <cstddef>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/spelling.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

void RefuseMistypedCommand(const std::string& word, const std::vector<const CLI::App*>& commands) {
  std::vector<std::string> names(commands.size());
  std::ranges::transform(commands, names.begin(), &CLI::App::get_name);
  const std::string hint = DidYouMean(word, names);
  if (!hint.empty() && access(word.c_str(), F_OK) != 0) {
    throw InputError(Format("{} is no command, file or folder{}", word, hint));
  }
}

}  // namespace

void PutCommandFirst(const CLI::App& app, std::vector<std::string>& arguments) {
  if (arguments.empty()) {
    throw InputError("give a BASELINE and a CONTENDER, or a command; see --help");
  }
  if (arguments[0] == "--version" || arguments[0] == "--help" || arguments[0] == "-h") return;
  const std::vector<const CLI::App*> commands = app.get_subcommands({});
  const auto takes_value = [&](const std::string& word) {
    return std::ranges::any_of(commands, [&](const CLI::App* command) {
      const CLI::Option* option = command->get_option_no_throw(word);
      return option != nullptr && option->get_items_expected_max() > 0;
    });
  };
  std::size_t at = 0;
  while (at < arguments.size() && arguments[at].starts_with('-') && arguments[at] != "--") {
    at += takes_value(arguments[at]) ? 2 : 1;
  }
  std::string name = "benchmarks";
  if (at < arguments.size() &&
      std::ranges::count(commands, arguments[at], &CLI::App::get_name) > 0) {
    name = arguments[at];
    arguments.erase(arguments.begin() + static_cast<std::ptrdiff_t>(at));
  } else if (at < arguments.size()) {
    RefuseMistypedCommand(arguments[at], commands);
  }
  arguments.insert(arguments.begin(), name);
}

void RespellOptions(const CLI::App& command, std::vector<std::string>& arguments) {
  std::vector<std::string> known;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  for (std::size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    if (!arguments[i].starts_with("--")) continue;
    const std::string& argument = arguments[i] = Respell(arguments[i], known);
    const std::string name = argument.substr(0, argument.find('='));
    const CLI::Option* option = command.get_option_no_throw(name);
    if (option == nullptr) {
      const std::string hint = DidYouMean(name, known);
      throw InputError(Format("{} has no option {}{}", command.get_name(), name,
                              hint.empty() ? "; see --help" : hint));
    }
    // CLI11 would give `--threshold=` the next argument as its value.
    if (argument.size() == name.size() + 1) throw InputError(Format("{} needs a value", argument));
    if (argument == name && option->get_items_expected_max() > 0) ++i;
  }
}

}  // namespace rankbench::compare
