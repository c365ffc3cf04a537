#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/cli/options.h"
#include "rankbench/tools/compare/document/document.h"

namespace rankbench::compare {

// "text, markdown, html".
std::string FormatsOf(Command command);

// Standard output and the files of --output. Throws InputError.
std::vector<Output> ChooseOutputs(Command command, const std::string& format,
                                  const std::vector<std::string>& files);

// Throws InputError for a file that cannot be written or that is an input, before any work is done.
void CheckOutputs(const Options& options);

// What a command can write. It leaves empty the formats that it does not have.
struct Writers {
  std::function<Document(Medium)> document;
  std::function<std::string()> json;
  std::function<std::string()> junit;
  std::function<std::string()> host_list;
  std::function<std::string()> csv;
  std::function<std::string()> prometheus;
};

// Throws InputError.
void WriteOutputs(const std::vector<Output>& outputs, const Writers& writers);

// A line on standard error.
void Say(std::string_view line);

}  // namespace rankbench::compare
