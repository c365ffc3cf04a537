// The command line, from the way that people type it to CLI11. No other file compiles that library.

#include "rankbench/tools/compare/main/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/spelling.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// Keeps the lines of a footer, which CLI11 may otherwise break anew in the middle of an example.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    return Formatter::make_help(app, std::move(name), mode) + Formatter::make_footer(app);
  }
  std::string make_footer(const CLI::App* /*app*/) const override { return {}; }
};

void Declare(const Option& option, CLI::App& app) {
  const auto& [name, type, description, target, required] = option;
  const bool is_positional = !name.starts_with('-');
  if (const auto* flag = std::get_if<bool*>(&target)) {
    app.add_flag(name, **flag, description);
    return;
  }
  CLI::Option* added = nullptr;
  if (const auto* text = std::get_if<std::string*>(&target)) {
    added = app.add_option(name, **text, description);
  } else if (const auto* list = std::get_if<std::vector<std::string>*>(&target)) {
    added = app.add_option(name, **list, description)
                ->allow_extra_args(is_positional)
                ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  } else {
    added = app.add_option_function(name, std::get<Option::Store>(target), description);
  }
  added->type_name(type)->required(required || is_positional);
}

void RefuseMistypedCommand(const std::string& word, const std::vector<const CLI::App*>& commands) {
  std::vector<std::string> names(commands.size());
  std::ranges::transform(commands, names.begin(), &CLI::App::get_name);
  const std::string hint = DidYouMean(word, names);
  if (!hint.empty() && access(word.c_str(), F_OK) != 0) {
    throw InputError(Format("{} is no command, file or folder{}", word, hint));
  }
}

// Options may come before the command, as with compare.py, and the first command may be left out.
// Throws InputError for a word that is nearly a command, and no file.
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
  std::string name = commands.front()->get_name();
  if (at < arguments.size() &&
      std::ranges::count(commands, arguments[at], &CLI::App::get_name) > 0) {
    name = arguments[at];
    arguments.erase(arguments.begin() + static_cast<std::ptrdiff_t>(at));
  } else if (at < arguments.size()) {
    RefuseMistypedCommand(arguments[at], commands);
  }
  arguments.insert(arguments.begin(), name);
}

// Gives each option its known spelling. Throws InputError for one that `command` lacks.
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

}  // namespace

Command* ParseArguments(const Program& program, std::vector<std::string> arguments) {
  CLI::App app(program.description, "rankbench-compare");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", "rankbench-compare " RANKBENCH_VERSION);
  app.require_subcommand(1);
  std::map<std::string, Command*> by_name;
  for (const auto& command : program.commands) {
    const Command::Usage& usage = command->usage();
    by_name[usage.name] = command.get();
    CLI::App& own = *app.add_subcommand(usage.name, usage.summary)->footer(usage.footer);
    own.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    for (const Option& option : command->options()) Declare(option, own);
  }
  app.footer(program.examples);

  PutCommandFirst(app, arguments);
  Command* const chosen = by_name[arguments.front()];  // Null for --help and --version.
  if (chosen != nullptr) {
    const auto dashes = std::ranges::find(arguments, "--");
    if (auto* words = chosen->launched_words(); words != nullptr && dashes != arguments.end()) {
      words->assign(dashes + 1, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    RespellOptions(*app.get_subcommand(arguments.front()), arguments);
  }
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw InputError(Format("{}; see --help", error.what()));
  }
  return chosen;
}

}  // namespace rankbench::compare
