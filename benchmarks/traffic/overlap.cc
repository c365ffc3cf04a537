// overlap: one matrix product beside one collective or copy.

#include <set>

#include "rankbench/benchmarks/traffic/schedule_fixture.h"
#include "rankbench/common/base/units.h"

namespace rankbench::traffic {
namespace {

// On an H100 the product then takes about as long as a copy of kQuickBytes from the host.
constexpr int kSideOnGpu = 8192;
constexpr int kSideOnHost = 128;
constexpr std::size_t kQuickBytes = 64 * kMiB;

class Overlap : public ScheduleFixture {
 public:
  void DeclareFlags(Flags& flags) override {
    ScheduleFixture::DeclareFlags(flags);
    flags.Under(kFlagsHeading)
        .Integers("overlap_product", sides_, 1, 65'536, "Rows and columns of overlap's matrices");
  }

  void AddCases(Suite& suite, const Case& registered) override {
    if (sides_.empty()) sides_ = {suite.on_gpu() ? kSideOnGpu : kSideOnHost};
    for (const Kind kind : {Kind::kAllReduce, Kind::kAllGather, Kind::kReduceScatter,
                            Kind::kHostToDevice, Kind::kDeviceToHost}) {
      if (suite.quick() && kind != Kind::kAllReduce && kind != Kind::kHostToDevice) continue;
      for (const int side : sides_) {
        for (const std::size_t bytes : Sizes(suite, kind)) {
          // The transfer is queued first, so that its kernel need not wait for a free processor.
          Schedule schedule = Schedule::OnAll(registered.ranks);
          schedule.Add({.transfer = Transfer{kind, DataType::kFloat32, bytes}});
          schedule.Add({.products = {{side, side, side}}});
          Add(suite, registered.With(InfoOf(kind).name).With("product", side).With("bytes", bytes),
              std::move(schedule));
        }
      }
    }
  }

 private:
  static std::set<std::size_t> Sizes(const Suite& suite, Kind kind) {
    const std::size_t quick = suite.on_gpu() ? kQuickBytes : kMiB;
    std::set<std::size_t> sizes;
    for (const auto bytes : suite.quick() ? suite.Sizes(quick, quick) : suite.Sizes(kMiB, kGiB)) {
      sizes.insert(WholeBlocks(kind, DataType::kFloat32, bytes, suite.world().size()));
    }
    return sizes;
  }

  std::vector<int> sides_;
};

BENCHMARK_DEFINE_F(Overlap, Step)(benchmark::State& state) {
  Measure(state);
  const Transfer& transfer = *schedule().tasks.front().transfer;
  state.counters["bytes"] = static_cast<double>(transfer.bytes);
  if (!InfoOf(transfer.kind).local) Label(state, "");
}
BENCHMARK_REGISTER_F(Overlap, Step)->Name("overlap");

}  // namespace
}  // namespace rankbench::traffic
