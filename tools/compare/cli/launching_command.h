#pragma once

#include <limits>
#include <string>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/cli/command.h"
#include "rankbench/tools/compare/launch/recorder.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

// A command that launches what follows "--", and keeps the results in a folder. `Base` is Command
// or derives from it.
template <typename Base>
class LaunchingCommand : public Base {
 public:
  std::vector<std::string>* launched_words() override { return &words_; }

 protected:
  using Base::Base;

  void AddLaunching() {
    this->AddText("--out", "DIR", launching_.folder,
                  Format("Where every file is kept ({}-DATE-TIME)", this->usage().name));
    this->AddFlag("--resume", launching_.resume,
                  "Count the launches that --out holds, and run the rest");
    this->AddNumber("--seed", launching_.seed, 0, std::numeric_limits<int>::max(),
                    "Makes the random order repeatable");
    this->AddFlag("--capture", launching_.capture,
                  "The result is the command's standard output, as with nccl-tests");
    this->AddText("--turns", "TURNS", turns_,
                  "Take turns by slices, in pairs of launches where that is possible, or by "
                  "launches (slices)");
  }

  const std::vector<std::string>& words() const { return words_; }

  // What those options say, with the folder's default. Throws InputError.
  LaunchOptions SettleLaunching() {
    if (launching_.resume && launching_.folder.empty()) {
      throw InputError("--resume needs the folder as --out=DIR");
    }
    if (turns_ != "slices" && turns_ != "launches") {
      throw InputError(Format("--turns is slices or launches, not '{}'", Excerpt(turns_)));
    }
    launching_.pairs = turns_ == "slices";
    if (launching_.folder.empty()) launching_.folder = DatedFolder(this->usage().name);
    launching_.read = this->read();
    return launching_;
  }

 private:
  std::string FolderToBeMade() const override { return launching_.folder; }

  std::vector<std::string> words_;
  std::string turns_ = "slices";
  LaunchOptions launching_;
};

}  // namespace rankbench::compare
