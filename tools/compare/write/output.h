// Where a command's answer goes, and in which format.

#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/model/verdict.h"

namespace rankbench::compare {

enum class OutputFormat {
  kText,
  kMarkdown,
  kHtml,
  kJson,
  kJunit,
  kHostList,
  kReruns,
  kCsv,
  kPrometheus
};

// Those of one command. The first is its default.
using OutputFormats = std::vector<OutputFormat>;

// The formats of a Document, and `more`.
OutputFormats DocumentFormats(const OutputFormats& more = {});

// "text, markdown, html".
std::string DescribeFormats(const OutputFormats& formats);

struct Output {
  OutputFormat format = OutputFormat::kText;
  std::string path;  // Empty for standard output.
};

// What --format and --output ask for. A report is always printed too; data for other programs only
// if `format` is given or `files` is empty. Throws InputError.
std::vector<Output> ChooseOutputs(const OutputFormats& formats, const std::string& format,
                                  const std::vector<std::string>& files);

// What a command can write. It leaves empty the formats that it does not have.
struct Writers {
  std::function<Document(Medium)> document;
  std::function<std::string()> json;
  std::function<std::string()> junit;
  std::function<std::string()> host_list;
  std::function<std::string()> reruns;
  std::function<std::string()> csv;
  std::function<std::string()> prometheus;
};

// Throws InputError.
void WriteOutputs(const std::vector<Output>& outputs, const Writers& writers);

// Replaces a file whole or not at all, also on a full disk. A pipe or a device is simply written
// to. Throws InputError.
void WriteFile(const std::string& path, const std::string& text);

// The colour of a verdict in a report.
Tone ToneOf(Verdict verdict);

// A line on standard error.
void Say(std::string_view line);

}  // namespace rankbench::compare
