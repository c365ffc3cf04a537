#pragma once

namespace rankbench {

// The kernels of kernels.h in CUDA C++. Every parameter has 64 bits.
//
// Those that stream through memory give each thread one vector of two words. The GPU then keeps as
// many accesses in flight as it has threads, with no loop to tune for an architecture.
inline constexpr const char* kKernelSource = R"cuda(
using Word = unsigned long long;

struct alignas(16) Vector {
  Word low, high;
};

__device__ Word ThreadIndex() { return Word(blockIdx.x) * blockDim.x + threadIdx.x; }

extern "C" __global__ void Write(Vector* to, Word vectors, Word first, Word step) {
  const Word i = ThreadIndex();
  const Word low = first + 2 * i * step;
  if (i < vectors) to[i] = {low, low + step};
}

extern "C" __global__ void Read(const Vector* from, Word vectors, Word first, Word step,
                                Word* matching) {
  const Word i = ThreadIndex();
  if (i >= vectors) return;
  const Vector found = from[i];
  const Word low = first + 2 * i * step;
  const bool low_matches = found.low == low;
  if (!low_matches | (found.high != low + step)) atomicMin(matching, 2 * i + low_matches);
  if (i == 0) atomicMin(matching, 2 * vectors);
}

extern "C" __global__ void Copy(char* to, const char* from, Word bytes) {
  const Word i = ThreadIndex();
  if (i < bytes / 16) reinterpret_cast<Vector*>(to)[i] = reinterpret_cast<const Vector*>(from)[i];
  if (i < bytes % 16) to[bytes - 1 - i] = from[bytes - 1 - i];
}

extern "C" __global__ void Triad(Vector* a, const Vector* b, const Vector* c, Word vectors,
                                 Word scale) {
  const Word i = ThreadIndex();
  if (i >= vectors) return;
  const Vector left = b[i];
  const Vector right = c[i];
  a[i] = {left.low + scale * right.low, left.high + scale * right.high};
}

// Few threads loop here, since each ends with an atomic addition. The mixing is SplitMix64's.
extern "C" __global__ void Digest(const Word* from, Word words, Word* sum) {
  Word own = 0;
  for (Word i = ThreadIndex(); i < words; i += Word(gridDim.x) * blockDim.x) {
    Word bits = from[i] + (i + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    own += bits ^ (bits >> 31);
  }
  atomicAdd(sum, own);
}

// There is a block for each multiprocessor, and one of them works.
extern "C" __global__ void Chase(const char* chain, Word mask, Word hops, Word* offset, Word block) {
  if (blockIdx.x != block) return;
  Word at = *offset;
  for (; hops > 0; --hops) at = *reinterpret_cast<const Word*>(chain + at) & mask;
  *offset = at;
}

extern "C" __global__ void Increment(Word* count) { atomicAdd(count, 1); }
)cuda";

}  // namespace rankbench
