// What a family says about its table, where that is more than a line for each row. It travels in
// the result file, so that no table knows a family. benchmarks/training has two examples:
// ddp/table.h for TableLayout::kScaling, and pinning/table.h for TableLayout::kModes.
//
// In a text that is called a pattern, "{batch}" stands for the row's value on that axis.

#pragma once

#include <string>
#include <vector>

#include "rankbench/common/result/axis.h"

namespace rankbench {

struct TableInfo {
  enum class Form {
    kNumber,
    kTotal,         // A number, left out on one rank.
    kCount,         // A whole number, left out where it is 0.
    kPercent,       // Of a share: 0.9 reads "90%".
    kOfLimit,       // The counter's share of its limit.
    kGain,          // The counter's change from the baseline's.
    kSeconds,       // Without a counter, the row's own time.
    kMilliseconds,  // Both times are shown in the unit that fits.
    kBytes,
  };
  struct Column {
    std::string title;
    std::string counter;
    Form form = Form::kNumber;
  };

  // kScaling: what a step works on. The first whose title fits a row holds for it.
  struct Workload {
    std::string title;                 // A pattern.
    std::vector<std::string> factors;  // The parameters whose product is the items of a step.
    std::string unit;                  // Of items per second.
    std::string total;                 // The counter of that rate on all ranks.
  };
  // kScaling: a parameter that gets a column beside the layout, if it has several values.
  struct Setting {
    std::string parameter;
    std::string title;
    std::string unit;
  };

  // kModes: a part of a step's time.
  struct Phase {
    std::string counter;   // In milliseconds.
    std::string activity;  // As in "80% of a step is spent copying".
  };
  // kModes: something to say once about each value of the axis `source`.
  struct Fact {
    std::string key;    // A pattern that gives a key of the context. Empty for the source itself.
    std::string value;  // What that must be. Empty for anything.
    std::string text;   // "{}" stands for the value.
  };
  // kModes: the question that the family answers, which is whether one mode beats the baseline.
  struct Question {
    std::string mode;
    std::string subject;  // As in "does pinning help?".
    std::string cause;    // The counter of the phase that this mode should shorten.
    std::string on_host;  // Why the host backend gives no answer.
  };

  // A flag whose values get a table that says which to choose.
  struct Tunable {
    std::string flag;
    std::string parameter;
  };

  std::vector<NameAxis> variants;  // The names of those that the table needs.
  std::string mode;                // The axis that says how the work is done.
  std::string baseline;            // The mode against which the others are set.
  std::vector<Column> columns;

  std::vector<Workload> workloads;
  Setting setting;
  std::string legend;  // Explains the workloads' units.

  std::vector<Phase> phases;
  std::string source;  // The axis that says where the data comes from.
  std::vector<Fact> facts;
  Question question;

  std::vector<Tunable> tunables;
  Column merit;  // The rate by which their values are chosen.

  // One of `variants`, or else the parameter of that name.
  NameAxis Axis(const std::string& name) const {
    for (const NameAxis& axis : variants) {
      if (axis.name == name) return axis;
    }
    return {name};
  }
};

}  // namespace rankbench
