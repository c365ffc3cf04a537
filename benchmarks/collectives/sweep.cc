// Turns the flags into the variants and sizes of a collective.

#include <set>

#include "rankbench/benchmarks/collectives/collective.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

// Enough to show that a call which has nothing to do still works.
constexpr RunLength kNoWorkLength = {.iterations = 100};

std::vector<Reduction> Reductions(const Collective& collective, const CollectiveOptions& options) {
  std::vector<Reduction> reductions;
  for (const DataType type : options.data_types) {
    for (const ReduceOp op : options.reduce_ops) {
      reductions.push_back({type, op});
      if (!collective.reduces) break;
    }
  }
  return reductions;
}

// Each variant that the flags ask for, with its size still to be set.
std::vector<Variant> Variants(const Collective& collective, const CollectiveOptions& options,
                              bool quick) {
  const bool just_one = quick && !collective.in_quick_preset;
  std::vector<Variant> variants;
  for (const Reduction reduction : Reductions(collective, options)) {
    for (const bool in_place : {false, true}) {
      if (in_place && (just_one || !collective.works_in_place)) continue;
      for (const Mode mode : {Mode::kPipelined, Mode::kIsolated}) {
        if (mode == Mode::kIsolated && (just_one || options.cuda_graph)) continue;
        variants.push_back(
            {&collective, reduction, in_place, mode, options.cuda_graph, options.register_buffers});
      }
    }
  }
  return variants;
}

// Rounded down to whole elements in every block, but to no less than one. Rounding must not be what
// misaligns the blocks, since NCCL then moves single elements instead of 16 bytes.
std::size_t SizeMoved(std::size_t bytes, std::size_t element_bytes, std::size_t blocks) {
  const std::size_t whole = element_bytes * blocks;
  const std::size_t aligned = 16 * blocks;
  if (bytes % whole == 0) return bytes;
  const std::size_t unit = blocks > 1 && bytes >= aligned ? aligned : whole;
  return std::max(bytes / unit * unit, unit);
}

std::set<std::size_t> SizesMoved(const Variant& variant, int ranks, const Suite& suite) {
  std::set<std::size_t> sizes;
  for (const std::size_t bytes : suite.Sizes(8, suite.health() ? 256 * kMiB : 4 * kGiB)) {
    sizes.insert(
        SizeMoved(bytes, BytesOf(variant.reduction.type), variant.collective->Blocks(ranks)));
  }
  return sizes;
}

Case CaseOf(Case named, const Variant& variant, Grouping grouping) {
  named = named.With(NameOf(variant.reduction.type));
  if (variant.collective->reduces) named = named.With(NameOf(variant.reduction.op));
  named = named.With(variant.in_place ? "in_place" : "out_of_place").With(NameOf(variant.mode));
  if (variant.from_graph) named = named.With("graph");
  if (variant.registered) named = named.With("registered");
  if (grouping != Grouping::kWorld) {
    named = named.With(kGroupingNames.at(static_cast<std::size_t>(grouping)));
  }
  named.grouping = grouping;
  return named;
}

int RanksInGroup(Grouping grouping, const Layout& layout) {
  if (grouping == Grouping::kWorld) return layout.ranks();
  const std::size_t on_each = layout.RanksOn(0).size();
  for (int host = 1; host < layout.hosts(); ++host) {
    if (layout.RanksOn(host).size() != on_each) {
      throw InputError("--groups needs as many ranks on each host, not " + layout.Shape());
    }
  }
  return grouping == Grouping::kPerHost ? static_cast<int>(on_each) : layout.hosts();
}

}  // namespace

void CollectiveFixture::DeclareFlags(Flags& flags) {
  Flags own = flags.Under("Collectives");
  own.Choices("data_types", flags_.data_types, kDataTypeNames, "Default float32");
  own.Choices("reduce_ops", flags_.reduce_ops, kReduceOpNames, "Default sum");
  own.Choices("groups", flags_.groupings, kGroupingNames, "Groups of ranks that run at once");
  own.Switch("cuda_graph", flags_.cuda_graph, "Launch from CUDA graphs");
  own.Switch("register_buffers", flags_.register_buffers, "Register the buffers with NCCL");
}

// A ring reaches 70% to 80% of NVLink's raw rate. Only the health preset is held to that, since the
// flags can ask for variants that are meant to be slow.
FamilyInfo CollectiveFixture::Describe() const {
  return {.counters = {BusBandwidth(FabricLimits(for_health_ ? 0.6 : 0)), AlgorithmBandwidth()},
          .health = collective_.in_quick_preset};
}

void CollectiveFixture::AddCases(Suite& suite, const Case& registered) {
  for_health_ = suite.health();
  if (for_health_ && suite.world().size() == 1) return;
  for (const Grouping grouping : flags_.groupings) {
    const int ranks = RanksInGroup(grouping, suite.world().layout());
    for (Variant variant : Variants(collective_, flags_, suite.quick())) {
      if (for_health_ && (variant.in_place || variant.mode == Mode::kIsolated)) continue;
      Case unsized = CaseOf(registered, variant, grouping);
      if (variant.MovesNothing(ranks) && suite.options().sliced) unsized.length = kNoWorkLength;
      for (const std::size_t bytes : SizesMoved(variant, ranks, suite)) {
        variant.bytes = bytes;
        suite.Add(unsized.With("bytes", bytes)).parameter = variant;
      }
    }
  }
}

}  // namespace rankbench
