// One step of a job's traffic, as data. It describes the whole job, and is the same on all ranks.
//
//   Schedule schedule = Schedule::OnAll(ranks);
//   const std::size_t weights = schedule.Add({.transfer = Transfer{Kind::kAllGather, {}, kGiB}});
//   schedule.Add({.products = {{4096, 4096, 4096}}, .after = weights});

#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/backend/data_type.h"

namespace rankbench::traffic {

enum class Kind {
  kAllReduce,
  kAllGather,
  kReduceScatter,
  kBroadcast,
  kReduce,
  kGather,
  kScatter,
  kAllToAll,
  kAllToAllV,
  kSend,
  kHostToDevice,
  kDeviceToHost,
};

// A buffer is one block, or has a block for each member of the group.
struct KindInfo {
  std::string_view name;
  bool reduces = false;
  bool sends_blocks = false;
  bool receives_blocks = false;
  bool one_sends = false;     // Only the member Transfer::from.
  bool one_receives = false;  // Only the member Transfer::to.
  bool local = false;         // Each member copies its own data.

  constexpr bool has_blocks() const { return sends_blocks || receives_blocks; }
};

// In the order of the enumeration.
inline constexpr auto kKinds = std::to_array<KindInfo>({
    {.name = "all_reduce", .reduces = true},
    {.name = "all_gather", .receives_blocks = true},
    {.name = "reduce_scatter", .reduces = true, .sends_blocks = true},
    {.name = "broadcast", .one_sends = true},
    {.name = "reduce", .reduces = true, .one_receives = true},
    {.name = "gather", .receives_blocks = true, .one_receives = true},
    {.name = "scatter", .sends_blocks = true, .one_sends = true},
    {.name = "all_to_all", .sends_blocks = true, .receives_blocks = true},
    {.name = "all_to_all_v", .sends_blocks = true, .receives_blocks = true},
    {.name = "send", .one_sends = true, .one_receives = true},
    {.name = "h2d_copy", .local = true},
    {.name = "d2h_copy", .local = true},
});

constexpr const KindInfo& InfoOf(Kind kind) { return kKinds.at(static_cast<std::size_t>(kind)); }

// A collective, a message from one rank to another, or a copy between host and device.
struct Transfer {
  Kind kind = Kind::kAllReduce;
  DataType type = DataType::kFloat32;
  std::size_t bytes = 0;  // Of the larger buffer. With splits, the most that a member sends.
  ReduceOp op = ReduceOp::kSum;
  std::size_t group = 0;  // In Schedule::groups.
  int from = 0;           // These two are positions in the group.
  int to = 0;
  std::vector<std::vector<std::size_t>> splits;  // Kind::kAllToAllV: bytes by sender and receiver.

  auto operator<=>(const Transfer&) const = default;
};

// An m x k matrix times a k x n one, in bfloat16.
struct Product {
  int m = 0;
  int n = 0;
  int k = 0;

  auto operator<=>(const Product&) const = default;
};

// A transfer, or else matrix products that every rank computes. Transfers run on one stream and
// products on another, each in the order of the tasks.
struct Task {
  std::optional<Transfer> transfer;
  std::vector<Product> products;
  std::optional<std::size_t> after;  // An earlier task of the other stream, which must end first.
  double start_seconds = 0;          // It starts no sooner in the step.
};

std::vector<int> AllRanks(int ranks);

struct Schedule {
  static Schedule OnAll(int ranks) { return {.groups = {AllRanks(ranks)}}; }

  // Returns the task's number, for Task::after.
  std::size_t Add(Task task);

  bool HasProducts() const;

  // The ranks that call the transfer: its group, or of a message the two ends.
  std::vector<int> RanksOf(const Transfer& transfer) const;
  bool TakesPart(std::size_t task, int rank) const;  // False for products.

  // A line for each task, with all that tells it from another.
  std::string Text() const;

  std::vector<std::vector<int>> groups;  // Ascending ranks. The first group has all of the job's.
  std::vector<Task> tasks;
};

// `bytes`, rounded up to whole elements in every block of the transfer.
std::size_t WholeBlocks(Kind kind, DataType type, std::size_t bytes, int ranks);

// Such as "broadcast float32 4096 B from member 0".
std::string TextOf(const Transfer& transfer);

}  // namespace rankbench::traffic
