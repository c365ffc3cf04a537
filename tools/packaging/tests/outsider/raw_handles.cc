// Counts the ranks with NCCL, CUDA and MPI themselves, on the fixture's handles.

#include <cuda_runtime.h>
#include <nccl.h>

#include "rankbench/fixtures/fixture.h"

class RawHandles : public rankbench::Fixture {};

BENCHMARK_F(RawHandles, Count)(benchmark::State& state) {
  if (!backend().gpu()) return state.SkipWithError("it needs a GPU");
  auto* const nccl = static_cast<ncclComm_t>(communicator().native_handle());
  auto* const cuda = static_cast<cudaStream_t>(stream().native_handle());
  const rankbench::Buffer buffer = device().Allocate(rankbench::Memory::kDevice, sizeof(int));
  void* const on_gpu = buffer.bytes().data();
  const int one = 1;
  int by_nccl = 0;
  int by_mpi = 0;
  bool worked = true;
  const auto count = [&] {
    worked &= cudaMemcpyAsync(on_gpu, &one, sizeof(int), cudaMemcpyDefault, cuda) == cudaSuccess;
    worked &= ncclAllReduce(on_gpu, on_gpu, 1, ncclInt, ncclSum, nccl, cuda) == ncclSuccess;
    worked &=
        cudaMemcpyAsync(&by_nccl, on_gpu, sizeof(int), cudaMemcpyDefault, cuda) == cudaSuccess;
  };
  Time(state, {.operation = count});
  RANKBENCH_CHECK_MPI(MPI_Allreduce(&one, &by_mpi, 1, MPI_INT, MPI_SUM, group().handle()));
  if (!worked) return state.SkipWithError("a call failed");
  state.counters["by_nccl"] = by_nccl;
  state.counters["by_mpi"] = by_mpi;
}
