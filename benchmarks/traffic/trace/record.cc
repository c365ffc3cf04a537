#include "rankbench/benchmarks/traffic/trace/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"

namespace rankbench::traffic {
namespace {

// No job comes near these, so a trace that does is damaged.
constexpr std::size_t kMostRanks = 1 << 20;
constexpr std::size_t kMostGroups = 256;       // That one rank uses in one step,
constexpr std::size_t kMostMembers = 1 << 24;  // and those groups times the job's ranks.

constexpr std::string_view kUseOlderBackend =
    "Record the trace with PyTorch's older NCCL backend: TORCH_DIST_USE_NCCL2=0, and no TorchComms";

// By the names that ProcessGroupNCCL records, then those of the backend nccl2 and of TorchComms.
std::optional<Kind> KindNamed(std::string_view name) {
  static const std::map<std::string_view, Kind> kinds = {
      {"allreduce", Kind::kAllReduce},
      {"allreduce_coalesced", Kind::kAllReduce},
      {"barrier", Kind::kAllReduce},
      {"all_gather", Kind::kAllGather},
      {"_allgather_base", Kind::kAllGather},
      {"allgather_into_tensor_coalesced", Kind::kAllGather},
      {"reduce_scatter", Kind::kReduceScatter},
      {"_reduce_scatter_base", Kind::kReduceScatter},
      {"reduce_scatter_tensor_coalesced", Kind::kReduceScatter},
      {"broadcast", Kind::kBroadcast},
      {"reduce", Kind::kReduce},
      {"gather", Kind::kGather},
      {"scatter", Kind::kScatter},
      {"all_to_all", Kind::kAllToAll},
      {"all_to_allv", Kind::kAllToAll},
      {"send", Kind::kSend},
      {"recv", Kind::kSend},
      {"all_reduce", Kind::kAllReduce},
      {"allGatherSingleImpl", Kind::kAllGather},
      {"all_gather_single", Kind::kAllGather},
      {"all_gather_v", Kind::kAllGather},
      {"all_gather_p_exec", Kind::kAllGather},
      {"reduceScatterSingleImpl", Kind::kReduceScatter},
      {"reduce_scatter_single", Kind::kReduceScatter},
      {"reduce_scatter_v", Kind::kReduceScatter},
      {"allToAllSingleImpl", Kind::kAllToAll},
      {"all_to_all_single", Kind::kAllToAll}};
  const auto found = kinds.find(name);
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

// An element of a PyTorch type is `count` elements of ours.
struct TorchType {
  DataType type;
  std::size_t count = 1;
};

TorchType TypeNamed(std::string_view name) {
  static const std::map<std::string_view, TorchType> types = {
      {"Float", {DataType::kFloat32}},
      {"Half", {DataType::kFloat16}},
      {"BFloat16", {DataType::kBFloat16}},
      {"Double", {DataType::kFloat64}},
      {"Char", {DataType::kInt8}},
      {"Byte", {DataType::kUint8}},
      {"Bool", {DataType::kUint8}},
      {"Short", {DataType::kInt8, 2}},
      {"Int", {DataType::kInt32}},
      {"Long", {DataType::kInt64}},
      {"ComplexFloat", {DataType::kFloat32, 2}},
      {"ComplexDouble", {DataType::kFloat64, 2}},
      {"Float8_e4m3fn", {DataType::kFloat8E4M3}},
      {"Float8_e5m2", {DataType::kFloat8E5M2}},
      {"Float8_e4m3fnuz", {DataType::kFloat8E4M3}},
      {"Float8_e5m2fnuz", {DataType::kFloat8E5M2}},
      {"Float8_e8m0fnu", {DataType::kUint8}},
      {"Float4_e2m1fn_x2", {DataType::kUint8}},
      {"UInt16", {DataType::kUint8, 2}},
      {"UInt32", {DataType::kInt32}},
      {"UInt64", {DataType::kInt64}},
      {"ComplexHalf", {DataType::kFloat16, 2}}};
  const auto found = types.find(name);
  if (found != types.end()) return found->second;
  throw InputError(fmt::format("the dtype '{}' is unknown", Excerpt(name)));
}

std::string_view TextAt(const Arguments& arguments, std::string_view key) {
  const auto found = arguments.find(key);
  return found == arguments.end() ? std::string_view() : found->second;
}

std::size_t ParseCount(std::string_view text, std::string_view key, std::size_t most) {
  const auto number = ParseNumber<std::size_t>(Trim(text));
  if (number && *number <= most) return *number;
  if (text.empty()) throw InputError(fmt::format("it has no '{}'", key));
  throw InputError(
      fmt::format("'{}' has '{}', which is not from 0 to {}", key, Excerpt(text), most));
}

std::size_t CountAt(const Arguments& arguments, std::string_view key, std::size_t most) {
  return ParseCount(TextAt(arguments, key), key, most);
}

// The profiler writes "..." for the entries of a list beyond 30.
bool IsCutOff(const Arguments& arguments, std::string_view key) {
  return TextAt(arguments, key).find("...") != std::string_view::npos;
}

// The numbers of "[0, 1, 2]", up to where it is cut off.
std::vector<std::size_t> ListAt(const Arguments& arguments, std::string_view key,
                                std::size_t most) {
  std::string_view text = TextAt(arguments, key);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<std::size_t> numbers;
  for (const std::string_view item : Split(text, ',')) {
    if (text.empty() || Trim(item) == "...") break;
    numbers.push_back(ParseCount(item, key, most));
  }
  return numbers;
}

std::vector<std::size_t> RanksListed(const Arguments& call, std::size_t size) {
  constexpr std::string_view kKey = "Process Group Ranks";
  std::vector<std::size_t> ranks = ListAt(call, kKey, kMostRanks);
  // The profiler lists ranks only where they have a constant stride, so a list can be continued.
  while (IsCutOff(call, kKey) && ranks.size() >= 2 && ranks.size() < size) {
    ranks.push_back(ranks.back() + ranks[1] - ranks[0]);
  }
  return ranks;
}

ProcessGroup GroupOf(const Arguments& call, const TraceEvents& events, const RankTrace& trace) {
  ProcessGroup group{.name = std::string(TextAt(call, "Process Group Name"))};
  const std::size_t size = CountAt(call, "Group size", trace.ranks);
  if (std::cmp_equal(size, trace.ranks)) return {group.name, AllRanks(trace.ranks)};
  if (size == 1) return {group.name, {trace.rank}};
  std::vector<std::size_t> ranks = ListAt(events.groups, group.name, kMostRanks);
  if (ranks.empty()) ranks = RanksListed(call, size);
  const std::set<std::size_t> members(ranks.begin(), ranks.end());
  if (members.size() != size || !members.contains(trace.rank) ||
      std::cmp_greater_equal(*members.rbegin(), trace.ranks)) {
    throw InputError(
        fmt::format("its group has no list of {} ranks with rank {} among them", size, trace.rank));
  }
  group.ranks.assign(members.begin(), members.end());
  return group;
}

// Adds the group if it is new.
std::size_t NumberOf(const ProcessGroup& group, RankTrace& trace) {
  std::vector<ProcessGroup>& groups = trace.groups;
  const std::size_t number = std::ranges::find(groups, group) - groups.begin();
  if (number < groups.size()) return number;
  if (number == std::min(kMostGroups, kMostMembers / trace.ranks)) {
    throw InputError(fmt::format("its rank is in more than the limit of {} groups", number));
  }
  groups.push_back(group);
  return number;
}

int PositionIn(const ProcessGroup& group, std::size_t rank) {
  const auto found = std::ranges::find(group.ranks, static_cast<int>(rank));
  if (found == group.ranks.end()) throw InputError(fmt::format("its group lacks rank {}", rank));
  return static_cast<int>(found - group.ranks.begin());
}

// "Rank" is the position of the root or of the peer. Older traces do not name a root.
void SetEnds(Transfer& transfer, const Arguments& call, const ProcessGroup& group, int rank) {
  const KindInfo& kind = InfoOf(transfer.kind);
  const auto named = [&] {
    return static_cast<int>(CountAt(call, "Rank", group.ranks.size() - 1));
  };
  if (transfer.kind == Kind::kSend) {
    const bool sends = TextAt(call, "Collective name") == "send";
    const std::string_view key = sends ? "Dst Rank" : "Src Rank";
    transfer.from = PositionIn(group, rank);
    transfer.to = call.contains(key) ? PositionIn(group, CountAt(call, key, kMostRanks)) : named();
    if (transfer.from == transfer.to) throw InputError("its peer is the rank itself");
    if (!sends) std::swap(transfer.from, transfer.to);
  } else if ((kind.one_sends || kind.one_receives) && call.contains("Rank")) {
    (kind.one_sends ? transfer.from : transfer.to) = named();
  }
}

std::vector<std::size_t> SplitsAt(const Arguments& call, std::string_view key) {
  if (!IsCutOff(call, key)) return ListAt(call, key, kMaxBytes);
  throw InputError("the profiler has left out some of its splits, as it does beyond 30 ranks");
}

// Splits count rows of the tensor, and a row's size follows from their sum. Without splits, or with
// only the total as nccl2 lists it, the blocks are equal.
std::vector<std::size_t> SplitBytes(const Arguments& call, std::string_view key,
                                    std::size_t elements, std::size_t element_bytes,
                                    std::size_t members) {
  std::vector<std::size_t> splits = SplitsAt(call, key);
  if (splits.empty() || splits == std::vector{elements}) splits.assign(members, 1);
  const std::size_t rows = std::reduce(splits.begin(), splits.end());
  if (splits.size() != members || (rows == 0 ? elements : elements % rows) != 0) {
    throw InputError(
        fmt::format("'{}' does not divide {} elements among {} ranks", key, elements, members));
  }
  for (std::size_t& split : splits) split *= rows == 0 ? 0 : elements / rows * element_bytes;
  return splits;
}

void SetSplits(TracedCall& traced, const Arguments& call, std::size_t in, std::size_t out,
               std::size_t element_bytes, std::size_t members) {
  // For lists of tensors, the older backend counts elements and gives the input's total twice.
  const auto total = [&](std::string_view key) {
    const std::vector<std::size_t> splits = SplitsAt(call, key);
    return splits.size() == members ? std::reduce(splits.begin(), splits.end()) : out;
  };
  if (TextAt(call, "Collective name") == "all_to_all" && in == out &&
      total("In split size") == in) {
    out = std::min(total("Out split size"), kMaxBytes / element_bytes);
  }
  traced.sends = SplitBytes(call, "In split size", in, element_bytes, members);
  traced.receives = SplitBytes(call, "Out split size", out, element_bytes, members);
  if (traced.sends == traced.receives &&
      traced.sends == std::vector(members, traced.sends.front())) {
    traced.sends = traced.receives = {};
  }
}

// The elements of the buffer that has a block for each member.
std::size_t AllBlocks(const Arguments& call, std::size_t in, std::size_t out, std::size_t members) {
  const std::string_view name = TextAt(call, "Collective name");
  const std::size_t least = std::min(in, out);
  const std::size_t most = std::max(in, out);
  // Away from the root, nccl2 records only the rank's own block.
  if (least == 0 && (name == "gather" || name == "scatter" || name == "all_gather_p_exec")) {
    return most * members;
  }
  if (least * members != most) {
    throw InputError(fmt::format("{} elements in and {} out are not equal blocks for {} ranks", in,
                                 out, members));
  }
  for (const std::string_view key : {"In split size", "Out split size"}) {
    const std::vector<std::size_t> blocks = ListAt(call, key, kMaxBytes);
    if (std::ranges::adjacent_find(blocks, std::not_equal_to()) != blocks.end()) {
      throw InputError(fmt::format("'{}' lists blocks that are not equal", key));
    }
  }
  return most;
}

Kind KindOf(std::string_view name) {
  if (const std::optional<Kind> kind = KindNamed(name)) return *kind;
  if (name == "all_to_all_v_single" || name == "device_alltoallv_single") {
    throw InputError(fmt::format("its record has no splits. {}", kUseOlderBackend));
  }
  if (name == "batch_op_issue") {
    throw InputError(fmt::format("its record has no peers. {}", kUseOlderBackend));
  }
  throw InputError("rankbench cannot replay it");
}

// A job that uses TorchComms without torch.distributed has no distributedInfo. If it has only one
// communicator, that is the job, and a collective without a root names the rank.
Arguments JobOf(const TraceEvents& events) {
  if (events.job.contains("world_size")) return events.job;
  Arguments job;
  std::set<std::pair<std::string_view, std::string_view>> groups;
  for (const Arguments& call : events.distinct) {
    groups.emplace(TextAt(call, "Process Group Name"), TextAt(call, "Group size"));
    const KindInfo& kind = InfoOf(KindNamed(TextAt(call, "Collective name")).value_or(Kind::kSend));
    if (!kind.one_sends && !kind.one_receives && call.contains("Rank") &&
        ListAt(call, "Process Group Ranks", kMostRanks).empty()) {
      job = {{"rank", call.at("Rank")}, {"world_size", std::string(TextAt(call, "Group size"))}};
    }
  }
  if (groups.size() == 1 && !job.empty()) return job;
  throw InputError("it has no distributedInfo, so its rank and its job's size are unknown");
}

}  // namespace

void SetRanks(const TraceEvents& events, RankTrace& trace) {
  const Arguments job = JobOf(events);
  trace.ranks = static_cast<int>(CountAt(job, "world_size", kMostRanks));
  trace.rank = static_cast<int>(CountAt(job, "rank", std::max(trace.ranks, 1) - 1));
}

TracedCall Interpret(const Arguments& call, const TraceEvents& events, RankTrace& trace) {
  const std::string_view name = TextAt(call, "Collective name");
  const Kind kind = KindOf(name);
  const auto [type, count] = TypeNamed(TextAt(call, "dtype"));
  const std::size_t element_bytes = BytesOf(type) * count;
  const std::size_t in = CountAt(call, "In msg nelems", kMaxBytes / element_bytes);
  const std::size_t out = CountAt(call, "Out msg nelems", kMaxBytes / element_bytes);
  const ProcessGroup group = GroupOf(call, events, trace);
  const std::size_t members = group.ranks.size();

  TracedCall traced{.transfer = {kind, type, std::max(in, out) * element_bytes}};
  Transfer& transfer = traced.transfer;
  if (name == "barrier") transfer = {kind, DataType::kFloat32, sizeof(float)};  // As PyTorch's.
  transfer.group = NumberOf(group, trace);
  SetEnds(transfer, call, group, trace.rank);
  if (kind == Kind::kAllToAll) {
    SetSplits(traced, call, in, out, element_bytes, members);
  } else if (InfoOf(kind).has_blocks()) {
    transfer.bytes = AllBlocks(call, in, out, members) * element_bytes;
  }
  return traced;
}

}  // namespace rankbench::traffic
