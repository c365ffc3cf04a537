#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "rankbench/common/backend/communicator.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {

inline constexpr int kRoot = 0;

// How the buffers are made known to NCCL, and so which of its paths the calls can take.
enum class Path { kPlain, kRegistered, kSymmetric, kCopyEngines };
inline constexpr auto kPathNames =
    std::to_array<std::string_view>({"plain", "registered", "symmetric", "copy_engines"});

struct CollectiveOptions {
  std::vector<DataType> data_types = {DataType::kFloat32};
  std::vector<ReduceOp> reduce_ops = {ReduceOp::kSum};
  std::vector<Grouping> groupings = {Grouping::kWorld};
  bool cuda_graph = false;
  bool register_buffers = false;
};

// One way to divide the ranks into groups that run at once: a value of --groups.
using Groups = std::variant<Grouping, GroupShape>;

// One call's arguments.
struct Call {
  ConstBytes send;
  Bytes receive;
  Reduction reduction;
  Stream& stream;

  // The part of each block that goes to a rank other than the root: all of it, unless skewed.
  std::size_t cold_bytes = 0;
};

// Where a block of an output comes from.
struct Origin {
  static constexpr int kAllReduced = -1;

  int rank;
  int block = 0;  // Of that rank's input.
};

// What sets one collective apart. A buffer is one block, or a block for each rank; a benchmark's
// size is that of the larger buffer.
struct Collective {
  bool reduces = false;
  bool sends_blocks = false;
  bool receives_blocks = false;
  bool works_in_place = true;
  bool skewed = false;  // The root gets whole blocks, and other ranks only the start of theirs.
  bool has_symmetric_kernel = false;
  bool runs_on_copy_engines = false;
  bool in_quick_preset = false;  // With all variants, not just one, and in the health preset too.

  // What `block` of the output of `rank` must hold. Empty where the collective leaves it open.
  std::optional<Origin> (*origin)(int rank, int block, int ranks);

  // Of the larger buffer.
  constexpr int Blocks(int ranks) const { return sends_blocks || receives_blocks ? ranks : 1; }
};

// One benchmark of a collective.
struct Variant {
  const Collective* collective = nullptr;
  Reduction reduction;  // Its operation counts only where the collective reduces.
  bool in_place = false;
  Mode mode = Mode::kPipelined;
  bool from_graph = false;
  Path path = Path::kPlain;
  int max_ctas = 0;
  int skew = 1;           // How many times as much the root gets as each other rank.
  std::size_t bytes = 0;  // A whole number of elements in each block.

  // In place on one rank, a call has nothing to do.
  bool MovesNothing(int ranks) const { return in_place && ranks == 1; }
};

// The fixture of a collective, with a case for each variant and size that the flags ask for. Its
// family must have a bus factor in common/result/known_families.h.
class CollectiveFixture : public Fixture {
 public:
  using Launch = void (*)(Communicator& communicator, const Call& call);

  explicit CollectiveFixture(const Collective& collective) : collective_(collective) {}

  void DeclareFlags(Flags& flags) override;
  FamilyInfo Describe() const override;
  void AddCases(Suite& suite, const Case& registered) override;

 protected:
  // Times `launch` as the running variant says, counts its bandwidth, and checks its result.
  void Measure(benchmark::State& state, Launch launch);

 private:
  std::vector<Variant> Variants(bool quick) const;
  void CountBandwidth(benchmark::State& state, const Measurement& time) const;

  Collective collective_;
  bool for_health_ = false;
  CollectiveOptions flags_;
  std::vector<Groups> groups_ = {Grouping::kWorld};
  std::vector<Path> paths_ = {Path::kPlain};
  std::vector<int> max_ctas_ = {0};
  std::vector<int> skews_ = {4};
};

}  // namespace rankbench
