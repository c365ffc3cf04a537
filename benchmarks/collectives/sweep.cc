// Turns the flags into the variants and sizes of a collective.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "rankbench/benchmarks/collectives/collective.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/known_families.h"
#include "rankbench/fixtures/flags.h"
#include "rankbench/fixtures/suite.h"

namespace rankbench {
namespace {

Groups ParseOneGrouping(std::string_view text) {
  constexpr int kMostRanks = 1'000'000;
  const std::size_t colon = text.find(':');
  if (!ParseNumber<int>(text.substr(0, colon))) {
    return static_cast<Grouping>(Flags::ParseChoice(text, kGroupingNames));
  }
  GroupShape shape{.size = Flags::ParseInteger(text.substr(0, colon), 1, kMostRanks)};
  if (colon != std::string_view::npos) {
    shape.stride = Flags::ParseInteger(text.substr(colon + 1), 1, kMostRanks);
  }
  return shape;
}

// "per_host,8,4:8". It keeps the order and drops repeats. Throws InputError.
std::vector<Groups> ParseGroups(std::string_view list) {
  std::vector<Groups> all;
  for (const std::string_view item : Split(list, ',')) {
    const Groups groups = ParseOneGrouping(Trim(item));
    if (std::ranges::count(all, groups) == 0) all.push_back(groups);
  }
  return all;
}

// Throws InputError unless all groups come out equal.
int RanksInGroup(const Groups& groups, const Layout& layout) {
  if (const auto* shape = std::get_if<GroupShape>(&groups)) {
    const std::int64_t span = std::int64_t{shape->size} * shape->stride;
    if (layout.ranks() % span == 0) return shape->size;
    throw InputError(fmt::format("--groups={}:{} needs a multiple of {} ranks, not {}", shape->size,
                                 shape->stride, span, layout.ranks()));
  }
  const auto grouping = std::get<Grouping>(groups);
  if (grouping == Grouping::kWorld) return layout.ranks();
  const std::size_t on_each = layout.RanksOn(0).size();
  for (int host = 1; host < layout.hosts(); ++host) {
    if (layout.RanksOn(host).size() != on_each) {
      throw InputError("--groups needs as many ranks on each host, not " + layout.Shape());
    }
  }
  return grouping == Grouping::kPerHost ? static_cast<int>(on_each) : layout.hosts();
}

// The case, divided into these groups and named for them.
Case InGroups(Case named, const Groups& groups) {
  if (const auto* shape = std::get_if<GroupShape>(&groups)) {
    named.group_shape = *shape;
    return named.With("group_size", shape->size).With("group_stride", shape->stride);
  }
  named.grouping = std::get<Grouping>(groups);
  if (named.grouping == Grouping::kWorld) return named;
  return named.With(kGroupingNames.at(static_cast<std::size_t>(named.grouping)));
}

// Enough to show that a call which has nothing to do still works.
constexpr RunLength kNoWorkLength = {.iterations = 100};

// The most that NCCL has.
constexpr int kMostChannels = 64;

std::vector<Reduction> Reductions(const Collective& collective, const std::vector<DataType>& types,
                                  const std::vector<ReduceOp>& ops) {
  std::vector<Reduction> reductions;
  for (const DataType type : types) {
    for (const ReduceOp op : ops) {
      reductions.push_back({type, op});
      if (!collective.reduces) break;
    }
  }
  return reductions;
}

// `--register_buffers` turns the plain path into the registered one.
std::vector<Path> Paths(const Collective& collective, std::vector<Path> paths, bool registered) {
  if (registered) {
    std::erase(paths, Path::kRegistered);
    std::erase(paths, Path::kPlain);
    paths.insert(paths.begin(), Path::kRegistered);
  }
  if (!collective.has_symmetric_kernel) std::erase(paths, Path::kSymmetric);
  if (!collective.runs_on_copy_engines) std::erase(paths, Path::kCopyEngines);
  return paths;
}

// Replaces each variant by one for each of the values of `field`.
template <typename Value>
void Vary(std::vector<Variant>& variants, Value Variant::* field,
          const std::vector<Value>& values) {
  for (const Variant& variant : std::exchange(variants, {})) {
    for (const Value& value : values) variants.emplace_back(variant).*field = value;
  }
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
  const std::size_t first = suite.core() ? 4 * kMiB : 8;
  const bool stops_early = suite.health() || (suite.core() && !variant.collective->reduces);
  std::set<std::size_t> sizes;
  for (const std::size_t bytes : suite.Sizes(first, stops_early ? 256 * kMiB : 4 * kGiB)) {
    sizes.insert(
        SizeMoved(bytes, BytesOf(variant.reduction.type), variant.collective->Blocks(ranks)));
  }
  return sizes;
}

Case CaseOf(Case named, const Variant& variant, const Groups& groups) {
  named = named.With(NameOf(variant.reduction.type));
  if (variant.collective->reduces) named = named.With(NameOf(variant.reduction.op));
  named = named.With(variant.in_place ? "in_place" : "out_of_place").With(NameOf(variant.mode));
  if (variant.from_graph) named = named.With("graph");
  if (variant.path != Path::kPlain) {
    named = named.With(kPathNames.at(static_cast<std::size_t>(variant.path)));
  }
  named = InGroups(named, groups);
  if (variant.max_ctas > 0) named = named.With("max_ctas", variant.max_ctas);
  if (variant.collective->skewed) named = named.With("skew", variant.skew);
  named.settings = {variant.max_ctas, variant.path == Path::kCopyEngines};
  // The memory of graphs is never freed, so only one case at a time may hold any.
  named.uninterrupted = variant.from_graph;
  return named;
}

}  // namespace

void CollectiveFixture::DeclareFlags(Flags& flags) {
  Flags own = flags.Under("Collectives");
  own.Choices("data_types", data_types_, kDataTypeNames, "Default float32");
  own.Choices("reduce_ops", reduce_ops_, kReduceOpNames, "Default sum");
  own.Value("groups", "LIST",
            "Groups of ranks that run at once: world, per_host, across_hosts, SIZE, SIZE:STRIDE",
            [this](auto& text) { groups_ = ParseGroups(text); });
  own.Switch("cuda_graph", cuda_graph_, "Launch from CUDA graphs");
  own.Switch("register_buffers", register_buffers_, "Register the buffers with NCCL");
  own.Choices("paths", paths_, kPathNames, "NCCL's paths, default plain");
  own.Integers("max_ctas", max_ctas_, 0, kMostChannels,
               "Limits on NCCL's thread blocks; 0 is none");
  own.Integers("skew", skews_, 1, 1024,
               "How many times as much rank 0 gets in all_to_all_v, default 4");
}

FamilyInfo CollectiveFixture::Describe() const {
  return {.counters = {BusBandwidth(limits_), AlgorithmBandwidth()},
          .health = collective_.is_main,
          .core = collective_.is_main};
}

// Each variant that the flags ask for, with its size still to be set.
std::vector<Variant> CollectiveFixture::Variants(const Suite& suite) const {
  const bool just_one = suite.health() || suite.core() || (suite.quick() && !collective_.is_main);
  std::vector<Variant> variants = {{.collective = &collective_, .from_graph = cuda_graph_}};
  Vary(variants, &Variant::reduction, Reductions(collective_, data_types_, reduce_ops_));
  if (!just_one && collective_.works_in_place) Vary(variants, &Variant::in_place, {false, true});
  if (!just_one && !cuda_graph_) {
    Vary(variants, &Variant::mode, {Mode::kPipelined, Mode::kIsolated});
  }
  Vary(variants, &Variant::path, Paths(collective_, paths_, register_buffers_));
  Vary(variants, &Variant::max_ctas, max_ctas_);
  if (collective_.skewed) Vary(variants, &Variant::skew, skews_);
  return variants;
}

// A ring reaches 70% to 80% of NVLink's raw rate, and 96% of an adapter's. But a host may have
// adapters that NCCL is not meant to use, and many hosts need larger sizes to reach their peak.
// Only presets are held to these, since the flags can ask for variants that are meant to be slow.
void CollectiveFixture::AddCases(Suite& suite, const Case& registered) {
  const Preset preset = suite.options().preset;
  const bool tests_network =
      collective_.is_main && (preset == Preset::kHealth || preset == Preset::kCore);
  limits_ = FabricLimits(suite.health() ? 0.6 : 0, tests_network ? 0.25 : 0);
  if (suite.health() && suite.world().size() == 1) return;
  for (const Groups& groups : groups_) {
    const int ranks = RanksInGroup(groups, suite.world().layout());
    for (Variant variant : Variants(suite)) {
      Case unsized = CaseOf(registered, variant, groups);
      if (variant.MovesNothing(ranks) && suite.options().sliced) unsized.length = kNoWorkLength;
      for (const std::size_t bytes : SizesMoved(variant, ranks, suite)) {
        variant.bytes = bytes;
        suite.Add(unsized.With("bytes", bytes)).parameter = variant;
      }
    }
  }
}

}  // namespace rankbench
