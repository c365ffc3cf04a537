// A family that rankbench knows nothing of, with a flag and a counter of its own. It only sleeps,
// and rank 1 sleeps longest.

#include <chrono>
#include <thread>

#include "rankbench/fixtures/fixture.h"

class Product : public rankbench::Fixture {
 public:
  void DeclareFlags(rankbench::Flags& flags) override {
    flags.Integers("hidden", hidden_, 1, 65'536, "Widths of the matrices");
  }

  rankbench::FamilyInfo Describe() const override {
    return {.counters = {{.name = "tflops",
                          .unit = "TFLOP/s",
                          .better = rankbench::Better::kHigher,
                          .headline = true}}};
  }

  void AddCases(rankbench::Suite& suite, const rankbench::Case& registered) override {
    for (const int hidden : hidden_) {
      if (!suite.quick() || hidden == hidden_.front()) suite.Add(registered.With("hidden", hidden));
    }
  }

 private:
  std::vector<int> hidden_ = {1024, 4096};
};

BENCHMARK_DEFINE_F(Product, Sleep)(benchmark::State& state) {
  const std::chrono::milliseconds pause(rank() == 1 ? 200 : 1);
  const rankbench::Measurement time =
      Time(state, {.operation = [&] { std::this_thread::sleep_for(pause); }});
  const auto width = static_cast<double>(state.range(0));
  const double teraflop = 2 * width * width * width / 1e12;
  state.counters["tflops"] = teraflop / time.seconds;
  CountPerRank(state, "tflops", teraflop / time.own_seconds);
}
BENCHMARK_REGISTER_F(Product, Sleep)->Name("product");
