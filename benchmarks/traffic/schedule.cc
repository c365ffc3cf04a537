#include "rankbench/benchmarks/traffic/schedule.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "rankbench/common/base/text.h"

namespace rankbench::traffic {

std::vector<int> AllRanks(int ranks) {
  std::vector<int> all(ranks);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::size_t Schedule::Add(Task task) {
  tasks.push_back(std::move(task));
  return tasks.size() - 1;
}

bool Schedule::HasProducts() const {
  return std::ranges::any_of(tasks, [](const Task& task) { return !task.products.empty(); });
}

std::vector<int> Schedule::RanksOf(const Transfer& transfer) const {
  const std::vector<int>& group = groups[transfer.group];
  return transfer.kind == Kind::kSend ? std::vector{group[transfer.from], group[transfer.to]}
                                      : group;
}

bool Schedule::TakesPart(std::size_t task, int rank) const {
  const std::optional<Transfer>& transfer = tasks[task].transfer;
  if (!transfer || !std::ranges::binary_search(groups[transfer->group], rank)) return false;
  return transfer->kind != Kind::kSend || std::ranges::count(RanksOf(*transfer), rank) > 0;
}

std::string Schedule::Text() const {
  std::string text;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const Task& task = tasks[i];
    text += fmt::format("{}: ", i);
    if (const auto& transfer = task.transfer) {
      text += fmt::format("{} on {}", TextOf(*transfer), FormatRanks(groups[transfer->group]));
      for (const auto& sent : transfer->splits) text += fmt::format(" [{}]", fmt::join(sent, " "));
    } else {
      text += "products";
      for (const auto& [m, n, k] : task.products) text += fmt::format(" {}x{}x{}", m, n, k);
    }
    if (task.after) text += fmt::format(", after {}", *task.after);
    if (task.start_seconds > 0) text += fmt::format(", at {:.0f} us", task.start_seconds * 1e6);
    text += '\n';
  }
  return text;
}

std::size_t WholeBlocks(Kind kind, DataType type, std::size_t bytes, int ranks) {
  const std::size_t unit = BytesOf(type) * (InfoOf(kind).has_blocks() ? ranks : 1);
  return (bytes + unit - 1) / unit * unit;
}

std::string TextOf(const Transfer& transfer) {
  const KindInfo& kind = InfoOf(transfer.kind);
  std::string text = fmt::format("{} {} {} B", kind.name, NameOf(transfer.type), transfer.bytes);
  if (kind.one_sends) text += fmt::format(" from member {}", transfer.from);
  if (kind.one_receives) text += fmt::format(" to member {}", transfer.to);
  return text;
}

}  // namespace rankbench::traffic
