// Brings arguments from the way that people type them into the way that CLI11 reads them.

#pragma once

#include <CLI/App.hpp>

#include <string>
#include <vector>

namespace rankbench::compare {

// Options may come before the command, as with compare.py, and `benchmarks` may be left out.
// Throws InputError for a word that is nearly a command, and no file.
void PutCommandFirst(const CLI::App& app, std::vector<std::string>& arguments);

// Gives each option its known spelling. Throws InputError for one that `command` lacks.
void RespellOptions(const CLI::App& command, std::vector<std::string>& arguments);

}  // namespace rankbench::compare
