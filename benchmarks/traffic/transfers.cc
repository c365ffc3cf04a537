#include "rankbench/benchmarks/traffic/transfers.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "rankbench/common/backend/reduction_patterns.h"

namespace rankbench::traffic {
namespace {

// That of PyTorch's allocator, so that NCCL sees addresses like a job's.
constexpr std::size_t kAlignment = 512;

std::size_t Total(const std::vector<std::size_t>& sizes) {
  return std::reduce(sizes.begin(), sizes.end());
}

template <typename View>
std::vector<View> Blocks(View all, const std::vector<std::size_t>& sizes) {
  std::vector<View> blocks;
  for (const std::size_t size : sizes) {
    blocks.push_back(all.first(size));
    all = all.subspan(size);
  }
  return blocks;
}

// MPI has no average and no floats of under 32 bits. Sums of the same bytes stand in for them.
Reduction ReductionOn(const Backend& backend, const Transfer& transfer) {
  if (backend.gpu()) return {transfer.type, transfer.op};
  return {BytesOf(transfer.type) < 4 ? DataType::kUint8 : transfer.type, ReduceOp::kSum};
}

}  // namespace

std::vector<std::size_t> Transfers::Call::SendSizes() const {
  if (!transfer->splits.empty()) return transfer->splits[member];
  const KindInfo& kind = InfoOf(transfer->kind);
  return std::vector(kind.sends_blocks ? members : 1,
                     transfer->bytes / (kind.has_blocks() ? members : 1));
}

std::vector<std::size_t> Transfers::Call::ReceiveSizes() const {
  std::vector sizes(InfoOf(transfer->kind).receives_blocks ? members : 1, SendSizes().front());
  for (std::size_t i = 0; i < transfer->splits.size(); ++i) sizes[i] = transfer->splits[i][member];
  return sizes;
}

Transfers::Transfers(const Schedule& schedule, const Fixture& fixture) : stream_(fixture.stream()) {
  for (std::size_t task = 0; task < schedule.tasks.size(); ++task) {
    if (!schedule.TakesPart(task, fixture.rank())) continue;
    const std::optional<Transfer>& transfer = schedule.tasks[task].transfer;
    const std::vector<int>& group = schedule.groups[transfer->group];
    calls_[task] = {&*transfer,
                    static_cast<int>(std::ranges::find(group, fixture.rank()) - group.begin()),
                    static_cast<int>(group.size()), ReductionOn(fixture.backend(), *transfer)};
  }
  Allocate(fixture.device());
  fixture.Checkpoint();
  Connect(schedule, fixture);
}

// Transfers run one at a time, so they can share memory. They follow one another through twice the
// cache, and start again at its beginning.
void Transfers::Allocate(Device& device) {
  struct Need {
    Bytes* view;
    std::size_t bytes;
  };
  std::vector<Need> sends;
  std::vector<Need> receives;
  std::vector<Need> pinned;
  for (auto& [task, call] : calls_) {
    const Kind kind = call.transfer->kind;
    (kind == Kind::kHostToDevice ? pinned : sends).push_back({&call.send, Total(call.SendSizes())});
    (kind == Kind::kDeviceToHost ? pinned : receives)
        .push_back({&call.receive, Total(call.ReceiveSizes())});
  }
  const auto aligned = [](std::size_t bytes) { return (bytes / kAlignment + 1) * kAlignment; };
  for (const std::vector<Need>* needs : {&sends, &receives, &pinned}) {
    if (needs->empty()) continue;
    std::size_t size = 0;
    for (const Need& need : *needs) {
      const std::size_t bytes = aligned(need.bytes);
      size = std::max({size, bytes, std::min(size + bytes, 2 * device.cache_bytes())});
    }
    const Memory memory = needs == &pinned ? Memory::kPinned : Memory::kDevice;
    const Bytes all = buffers_.emplace_back(device.Allocate(memory, size)).bytes();
    Pattern::Noise(0).Fill(all, stream_);
    std::size_t offset = 0;
    for (const Need& need : *needs) {
      if (offset + need.bytes > size) offset = 0;
      *need.view = all.subspan(offset, need.bytes);
      offset += aligned(need.bytes);
    }
  }
}

// Groups that share no rank connect at the same time.
void Transfers::Connect(const Schedule& schedule, const Fixture& fixture) {
  communicators_.resize(schedule.groups.size());
  communicators_.front() = &fixture.communicator();
  std::vector<int> left(schedule.groups.size() - 1);
  std::iota(left.begin(), left.end(), 1);
  while (!left.empty()) {
    std::set<int> busy;
    std::optional<int> own;
    std::vector<int> later;
    for (const int group : left) {
      const std::vector<int>& ranks = schedule.groups[group];
      if (std::ranges::any_of(ranks, [&](int rank) { return busy.contains(rank); })) {
        later.push_back(group);
        continue;
      }
      busy.insert(ranks.begin(), ranks.end());
      if (std::ranges::binary_search(ranks, fixture.rank())) own = group;
    }
    if (const std::optional<Group> part = fixture.group().Split(own)) {
      communicators_[*own] =
          own_communicators_.emplace_back(fixture.backend().Connect(*part)).get();
    }
    left = std::move(later);
  }
}

void Transfers::Enqueue(std::size_t task, Stream& stream) const {
  const Call& call = calls_.at(task);
  const Transfer& transfer = *call.transfer;
  Communicator& group = *communicators_[transfer.group];
  switch (transfer.kind) {
    case Kind::kAllReduce:
      return group.AllReduce(call.send, call.receive, call.reduction, stream);
    case Kind::kAllGather:
      return group.AllGather(call.send, call.receive, stream);
    case Kind::kReduceScatter:
      return group.ReduceScatter(call.send, call.receive, call.reduction, stream);
    case Kind::kBroadcast:
      return group.Broadcast(call.send, call.receive, transfer.from, stream);
    case Kind::kReduce:
      return group.Reduce(call.send, call.receive, call.reduction, transfer.to, stream);
    case Kind::kGather:
      return group.Gather(call.send, call.receive, transfer.to, stream);
    case Kind::kScatter:
      return group.Scatter(call.send, call.receive, transfer.from, stream);
    case Kind::kAllToAll:
      return group.AllToAll(call.send, call.receive, stream);
    case Kind::kAllToAllV:
      return group.AllToAllV(Blocks<ConstBytes>(call.send, call.SendSizes()),
                             Blocks(call.receive, call.ReceiveSizes()), stream);
    case Kind::kSend:
      return call.member == transfer.from ? group.Send(call.send, transfer.to, stream)
                                          : group.Receive(call.receive, transfer.from, stream);
    case Kind::kHostToDevice:
    case Kind::kDeviceToHost:
      return stream.Copy(call.receive, call.send);
  }
}

void Transfers::Check(std::size_t task, const std::function<void()>& run) const {
  const Call& call = calls_.at(task);
  const Transfer& transfer = *call.transfer;
  const KindInfo& kind = InfoOf(transfer.kind);
  const ReductionPatterns terms(call.reduction, call.members);

  for (int i = 0; const Bytes block : Blocks(call.send, call.SendSizes())) {
    (kind.reduces ? terms.Input(call.member, i) : Pattern::Noise(call.member, i))
        .Fill(block, stream_);
    ++i;
  }
  Pattern::Poison().Fill(call.receive, stream_);
  run();
  if (kind.one_receives && call.member != transfer.to) return;
  const int sent_block = kind.sends_blocks ? call.member : 0;
  for (int i = 0; const Bytes block : Blocks(call.receive, call.ReceiveSizes())) {
    const int sender = kind.one_sends ? transfer.from : kind.local ? call.member : i;
    (kind.reduces ? terms.Result(sent_block) : Pattern::Noise(sender, sent_block))
        .Check(block, stream_, fmt::format("block {} of the {}", i, TextOf(transfer)));
    ++i;
  }
}

}  // namespace rankbench::traffic
