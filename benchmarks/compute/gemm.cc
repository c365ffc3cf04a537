// gemm: square matrix products on random data. All ranks multiply at once, so a shared limit on
// power or cooling shows.

#include "rankbench/common/backend/kernels.h"
#include "rankbench/common/backend/matrix_products.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

// Large enough to fill every multiprocessor many times over. The host's loop is far slower.
constexpr int kSideOnGpu = 8192;
constexpr int kSideOnHost = 128;

// The tensor cores, and the digest of the result, work on multiples of this.
constexpr int kSideMultiple = 16;

class Gemm : public Fixture {
 public:
  void DeclareFlags(Flags& flags) override {
    flags.Integers("gemm_sizes", sides_, kSideMultiple, 65'536,
                   "Rows and columns of the matrices, each a multiple of 16");
  }

  // Healthy GPUs reach 60 to 85% of the peak at their highest clock, which the power limit does not
  // let them hold. Consumer GPUs halve the rate of fp8 with float32 sums, so its share is half.
  FamilyInfo Describe() const override {
    return {.counters = {{.name = "tflops",
                          .unit = "TFLOP/s",
                          .better = Better::kHigher,
                          .headline = true,
                          .title = "rate",
                          .slow_factor = 1.35,
                          .limits = {{LineRate::kMatrix16Bit, "bf16", 1, /*healthy=*/0.45},
                                     {LineRate::kMatrix16Bit, "fp16", 1, /*healthy=*/0.45},
                                     {LineRate::kMatrixTf32, "tf32", 1, /*healthy=*/0.45},
                                     {LineRate::kMatrix8Bit, "fp8", 1, /*healthy=*/0.22}}}},
            .health = true};
  }

  void AddCases(Suite& suite, const Case& registered) override {
    const std::vector<int> usual = {suite.on_gpu() ? kSideOnGpu : kSideOnHost};
    for (const int side : sides_.empty() ? usual : sides_) {
      if (side % kSideMultiple != 0) {
        throw InputError("--gemm_sizes: " + std::to_string(side) + " is not a multiple of 16");
      }
      for (std::size_t i = 0; i < (suite.quick() ? 1 : kPrecisionNames.size()); ++i) {
        suite.Add(registered.With(kPrecisionNames.at(i)).With("size", side)).parameter =
            static_cast<Precision>(i);
      }
    }
  }

 private:
  std::vector<int> sides_;
};

BENCHMARK_DEFINE_F(Gemm, Square)(benchmark::State& state) {
  const std::size_t side = state.range(0);
  const ProductShape shape = {parameter<Precision>(), side, side, side};
  Kernels& kernels = KernelsOf(device());
  auto& product = Keep<RandomProduct>(device(), stream(), shape);
  auto& digest = Keep<DeviceWord>(device());
  if (checks_data()) product.Poison();

  const Measurement time =
      Time(state, {.mode = Mode::kPipelined, .operation = [&] { product.Enqueue(); }});

  state.counters["tflops"] = shape.flops() / time.seconds / 1e12;
  CountPerRank(state, "tflops", shape.flops() / time.own_seconds / 1e12);
  if (checks_data()) product.Check();
  digest.Set(0, stream());
  kernels.Digest(product.result(), digest, stream());
  CheckSameResult(digest.Get(stream()));
}
BENCHMARK_REGISTER_F(Gemm, Square)->Name("gemm");

}  // namespace
}  // namespace rankbench
