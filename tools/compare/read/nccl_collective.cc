#include "rankbench/tools/compare/read/nccl_collective.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstddef>
#include <set>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

std::string Letters(std::string_view text) {
  std::string letters = InLowerCase(text);
  std::erase_if(letters, [](char c) { return c == '_' || c == '-'; });
  return letters;
}

const KnownCollective* FindOperation(std::string_view spelling) {
  spelling = spelling.substr(spelling.rfind('/') + 1);
  const std::string letters = Letters(spelling.substr(0, spelling.find("_perf")));
  const auto* found = std::ranges::find_if(kKnownCollectives, [&](const KnownCollective& known) {
    return letters == Letters(known.in_nccl_tests) || letters == Letters(known.family);
  });
  return found == kKnownCollectives.end() ? nullptr : found;
}

// The one operation that whole words of a file's name spell. The longest spelling counts, so that
// "2x8_reduce_scatter.log" names one operation, and not three.
const KnownCollective* OperationInName(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  const std::vector<std::string_view> words = Words(name);
  constexpr std::size_t kMostWords = 4;
  std::set<const KnownCollective*> named;
  for (std::size_t first = 0, next = 1; first < words.size(); first = next++) {
    const KnownCollective* longest = nullptr;
    std::string spelling;
    for (std::size_t i = first; i < std::min(words.size(), first + kMostWords); ++i) {
      if (const KnownCollective* operation = FindOperation(spelling += words[i])) {
        longest = operation;
        next = i + 1;
      }
    }
    if (longest != nullptr) named.insert(longest);
  }
  return named.size() == 1 ? *named.begin() : nullptr;
}

const KnownCollective* OperationOf(const NcclRun& run, const ReadOptions& options,
                                   Warnings& warnings) {
  const KnownCollective* given = FindOperation(options.operation);
  const KnownCollective* operation = FindOperation(run.program);
  if (operation != nullptr && given != nullptr && operation != given) {
    warnings.push_back(Format("it is a run of {}, whatever --operation says", operation->family));
  } else if (operation == nullptr) {
    const KnownCollective* in_name = OperationInName(options.file_name);
    operation = given != nullptr ? given : in_name;
    if (in_name != nullptr && in_name != operation) {
      warnings.push_back(Format("it is read as {}, as --operation says, though its name says {}",
                                operation->family, in_name->family));
    }
  }
  if (operation == nullptr) {
    throw InputError(
        "this output of nccl-tests does not name its operation. Give it, as in "
        "--operation=all_reduce, or put it into the file's name");
  }
  const std::string& reduction = run.measurements.front().reduction;
  if (operation->reduces && (reduction.empty() || reduction == "none")) {
    throw InputError(
        Format("its rows have no reduction, so it is not a run of {}. Check --operation",
               operation->family));
  }
  return operation;
}

// Whether the printed busbw is the printed algbw times the bus factor, or else follows from size
// and time, as it must for old versions, whose algbw had another meaning. The slack is small, since
// the factors of 72 and of 1,440 ranks differ by 1.3%.
bool FitsBusbw(const NcclMeasurement& row, double factor) {
  constexpr double kSlack = 1e-3;
  const double allowed =
      row.algbw.rounding * factor + row.busbw.rounding + kSlack * row.busbw.value;
  return !(std::abs(row.algbw.value * factor - row.busbw.value) > allowed) ||
         row.Yields(row.busbw, factor, kSlack);
}

// NCCL_TESTS_SPLIT runs the operation in several groups at once.
int RanksInFirstGroup(const NcclRun& run) {
  const int group = run.devices.begin()->second.group;
  return static_cast<int>(std::ranges::count_if(
      run.devices, [&](const auto& entry) { return entry.second.group == group; }));
}

int GivenRanks(const NcclRun& run, const ReadOptions& options) {
  if (options.ranks <= 0) {
    throw InputError(
        "this output of nccl-tests does not list all its devices. Give their number, as in "
        "--ranks=8");
  }
  const bool is_split =
      std::ranges::any_of(run.devices, [](const auto& entry) { return entry.second.group > 0; });
  if (!run.devices.empty() && !is_split && run.devices.rbegin()->first >= options.ranks) {
    throw InputError(
        Format("it holds a rank {}, which does not fit --ranks={}. Give each number of ranks a "
               "file of its "
               "own",
               run.devices.rbegin()->first, options.ranks));
  }
  return options.ranks;
}

std::string DescribeMisfit(const NcclMeasurement& row, const NcclCollective& collective) {
  return Format("its bandwidths (algbw {:.2f}, busbw {:.2f}) do not fit {} on {}{}",
                row.algbw.value, row.busbw.value, collective.operation->family,
                Count(collective.ranks, "rank"),
                row.busbw.value == 0 ? ": a busbw of 0 means that each rank ran alone, as when "
                                       "nccl-tests is built without MPI=1"
                                     : ". Check --operation and --ranks");
}

}  // namespace

NcclCollective Identify(const NcclRun& run, const ReadOptions& options, Warnings& warnings) {
  const KnownCollective* operation = OperationOf(run, options, warnings);
  // The fastest row has the most digits.
  const NcclMeasurement& row = *std::ranges::max_element(
      run.measurements, {}, [](const NcclMeasurement& m) { return std::fmax(m.algbw.value, 0); });
  const auto fits = [&](int ranks) { return FitsBusbw(row, operation->BusFactor(ranks)); };

  // A list whose end was cut off looks whole, and only the bandwidths tell.
  const int listed = run.ListsAllDevices() ? RanksInFirstGroup(run) : 0;
  const bool lists_too_few = options.ranks > listed && !fits(listed) && fits(options.ranks);
  const bool is_listed = listed > 0 && !lists_too_few;
  const NcclCollective collective{operation, is_listed ? listed : GivenRanks(run, options)};
  if (options.ranks > 0 && options.ranks != collective.ranks) {
    warnings.push_back(Format("it lists {}, whatever --ranks says", Count(listed, "rank")));
  }
  if (!fits(collective.ranks)) {
    // A fork may have formulas of its own, so a log that names both is believed.
    if (!is_listed || FindOperation(run.program) == nullptr) {
      throw InputError(DescribeMisfit(row, collective));
    }
    warnings.push_back(DescribeMisfit(row, collective));
  } else if (row.busbw.value > 1 && row.seconds.value > 0 &&
             !row.Yields(row.busbw, collective.BusFactor(), /*slack=*/0.03)) {
    warnings.push_back(
        Format("its bandwidths do not follow from its sizes and times as those of {} do",
               operation->family));
  }
  return collective;
}

std::string OperationNamed(std::string_view spelling) {
  if (const KnownCollective* known = FindOperation(spelling)) return std::string(known->family);
  std::vector<std::string> names;
  names.reserve(kKnownCollectives.size());
  for (const KnownCollective& known : kKnownCollectives) names.emplace_back(known.family);
  throw InputError(Format("'{}' is not an operation. Choose from {}", spelling, Join(names, ", ")));
}

}  // namespace rankbench::compare
