// What a command of rankbench-compare is. Its constructor declares its options, which are bound to
// its members, and Run does its work:
//
//   class Count : public Command {
//    public:
//     Count() : Command({.name = "count", .summary = "Count rows", .formats = DocumentFormats()}) {
//       AddInput("FILE", "", path_, "One launch");
//     }
//
//    private:
//     int Run(Warnings& warnings) override;  // Loads path_ with read(), and calls Write.
//     std::string path_;
//   };

#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/read/parsed_file.h"
#include "rankbench/tools/compare/write/output.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// An option such as "--all", or a positional argument such as "FILE", which is then required.
struct Option {
  using Store = std::function<void(const std::string&)>;

  std::string name;
  std::string type;  // What the help shows for its value.
  std::string description;
  std::variant<bool*, std::string*, std::vector<std::string>*, Store>
      target;  // A list is repeatable.
  bool required = false;
};

class Command {
 public:
  struct Usage {
    std::string name;
    std::string summary;
    OutputFormats formats;  // With only one, it has neither --format nor --filter.
    std::string threshold;  // The default of --threshold. Empty if it has none.
    std::string threshold_help = "The smallest change that matters";
    std::string footer;  // Of its help.
    // --output may replace a result that `convert` wrote. No other result is ever replaced.
    bool replaces_conversions = false;
  };

  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  const Usage& usage() const { return usage_; }
  const std::vector<Option>& options() const { return options_; }

  // Where the words after "--" go, if the command launches them.
  virtual std::vector<std::string>* launched_words() { return nullptr; }

  // Once the options have their values. Returns the exit status. Throws InputError.
  int Execute(Warnings& warnings);

 protected:
  // Adds the options that all commands share.
  explicit Command(Usage usage);

  void Add(Option option) { options_.push_back(std::move(option)); }
  void AddFlag(std::string name, bool& value, std::string description);
  void AddText(std::string name, std::string type, std::string& value, std::string description);
  // As AddText, for a file that --output must not overwrite.
  void AddInput(std::string name, std::string type, std::string& path, std::string description);
  // `target` is an integer, or an optional one.
  template <typename Target>
  void AddNumber(const std::string& name, Target& target, int least, int most,
                 std::string description) {
    Add({name, "N", std::move(description), [&target, name, least, most](const std::string& text) {
           target = WholeNumber(name, text, least, most);
         }});
  }
  void AddRules(std::string description);  // They go to gate().
  void AddFullNames();
  // Any number of files and folders.
  void AddFleet(std::vector<std::string>& paths);

  // What the shared options say. A command may bind more options to these.
  ReadOptions& read() { return read_; }
  GateOptions& gate() { return gate_; }
  NameStyle name_style() const { return full_names_ ? NameStyle::kFull : NameStyle::kShort; }
  bool has_output_files() const { return !output_files_.empty(); }

  void Write(const Writers& writers) const { WriteOutputs(outputs_, writers); }

 private:
  virtual int Run(Warnings& warnings) = 0;

  // The folder that Run creates, if any, so that --output may lie in it.
  virtual std::string FolderToBeMade() const { return ""; }

  static int WholeNumber(const std::string& name, const std::string& text, int least, int most);

  // Refuses a file that cannot be written or that is an input, before any work is done.
  void CheckOutput(const std::string& path) const;

  Usage usage_;
  std::vector<Option> options_;
  std::vector<const std::string*> inputs_;

  // As typed.
  std::string format_;
  std::vector<std::string> output_files_;
  std::string filter_;
  std::string threshold_;
  std::string rules_;
  bool full_names_ = false;

  std::vector<Output> outputs_;
  ReadOptions read_;
  GateOptions gate_;
};

// The keys of a list such as "driver_version,kernel".
std::vector<std::string> SplitKeys(std::string_view list);

}  // namespace rankbench::compare
