#include "rankbench/benchmarks/training/ddp/training.h"

#include <ATen/ops/empty.h>

#include <stdexcept>
#include <string>

#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/common/backend/host_memory.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"

namespace rankbench {
namespace {

// See Trainer::Settle.
constexpr int kWarmUpStepsOnGpu = 11;

// More than a communicator takes.
constexpr std::int64_t kNcclBytes = kGiB;

// Less than the activations that the model keeps for backward, in either mode. A transformer keeps
// a probability for each word at each position.
std::int64_t LeastActivationBytes(const Workload& workload) {
  constexpr std::int64_t kBytesPerPixel = 512;
  const auto shape = workload.transformer();
  return std::int64_t{workload.batch_size} * workload.size *
         (shape ? shape->vocabulary * std::int64_t{sizeof(float)} : workload.size * kBytesPerPixel);
}

at::Tensor Reserve(c10::Device device, std::int64_t bytes) {
  return at::empty(bytes, at::TensorOptions(device).dtype(at::kByte));
}

}  // namespace

Training::Training(const Fixture& fixture, const StepCase& row)
    : fixture_(fixture),
      row_(row),
      device_(TorchDevice(fixture.backend())),
      cache_(HoldTorchCache(fixture.backend())) {
  const Workload& workload = row.workload;
  if (workload.tuned && !device_.is_cuda()) throw Skip("tuned needs cuDNN and CUDA graphs");
  fixture.backend().CheckReach(fixture.group());

  // A batch that is far too large would overflow the 32-bit indices of some kernels, which ends the
  // job, before it ran out of memory.
  RunAlone([&] {
    const Lease cache = HoldTorchCache(fixture.backend());
    Reserve(device_, LeastActivationBytes(workload));
  });
  platform_ = OpenPlatform(device_, fixture.stream());
  if (fixture.ranks() > 1) RunAlone([&] { Rehearse(); });
  fixture.Checkpoint();
  RunTogether([&] {
    MakeTrainer();
    if (row.bucket_mb) trainer_->Distribute(fixture.group(), *row.bucket_mb);
    WarmUp(device_.is_cuda() ? kWarmUpStepsOnGpu : 1);
  });
}

void Training::Run(const std::function<void(Trainer&)>& steps) {
  RunTogether([&] { steps(*trainer_); });
  if (peak_memory_bytes_) return;
  const std::optional<std::size_t> added = platform_->PeakMemoryBytes();
  peak_memory_bytes_ = added ? row_.resident_bytes + *added : 0;
}

void Training::RunAlone(const std::function<void()>& work) {
  const Lease limit =
      device_.is_cuda() ? nullptr : LimitGrowth(HostMemory::BudgetFor(row_.ranks_on_own_host));
  RunWithTorch(fixture_.backend(), row_.threads, work);
}

void Training::RunTogether(const std::function<void()>& work) {
  try {
    RunAlone(work);
  } catch (const OutOfMemory& error) {
    if (fixture_.ranks() == 1) throw;
    throw std::runtime_error(
        std::string("memory that was free a moment ago ran out while other ranks waited: ") +
        error.what());
  }
}

// Each rank has weights and data of its own, so equal parameters at the end are DDP's doing.
void Training::MakeTrainer() {
  const auto seed = 2 * static_cast<std::uint64_t>(fixture_.rank());
  trainer_.emplace(*platform_, row_.workload, RandomBatch(row_.workload, device_, seed + 1), seed);
}

// A rank that ran out of memory in a DDP step would leave the others waiting in an all-reduce. So
// each first makes a step alone, holding the room that DDP will need.
void Training::Rehearse() {
  const Lease cache = HoldTorchCache(fixture_.backend());
  MakeTrainer();
  // The buckets, and as much again for fragmentation.
  const std::int64_t bytes = 2 * trainer_->model().CountParameters() * std::int64_t{sizeof(float)} +
                             (device_.is_cuda() ? kNcclBytes : 0);
  const at::Tensor room = Reserve(device_, bytes);
  WarmUp(1);
  trainer_.reset();
}

void Training::WarmUp(int steps) {
  for (int step = 0; step < steps; ++step) {
    trainer_->Step();
    fixture_.stream().Wait();
    fixture_.Progress();
  }
  trainer_->Settle();
}

}  // namespace rankbench
