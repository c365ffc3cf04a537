// What the collectives share. Each of them, in collectives.cc, says only what shape it has, how it
// is called, and what must come out. sweep.cc makes the cases, and measure.cc times and checks one.

#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "rankbench/common/backend/communicator.h"
#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/result/known_families.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {

inline constexpr int kRoot = 0;

// How the buffers are made known to NCCL, and so which of its paths the calls can take.
enum class Path { kPlain, kRegistered, kSymmetric, kCopyEngines };
inline constexpr auto kPathNames =
    std::to_array<std::string_view>({"plain", "registered", "symmetric", "copy_engines"});

// One way to divide the ranks into groups that run at once: a value of --groups.
using Groups = std::variant<Grouping, GroupShape>;

// One call's arguments.
struct Call {
  Communicator& communicator;
  ConstBytes send;
  Bytes receive;
  Reduction reduction;
  Stream& stream;

  // The part of each block that goes to a rank other than the root: all of it, unless skewed.
  std::size_t cold_bytes = 0;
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
  // The quick preset has all of its variants, not just one, and the health and core presets have
  // it.
  bool is_main = false;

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
  explicit CollectiveFixture(const Collective& collective) : collective_(collective) {}

  void DeclareFlags(Flags& flags) override;
  FamilyInfo Describe() const override;
  void AddCases(Suite& suite, const Case& registered) override;

  // Queues one call.
  virtual void Enqueue(const Call& call) const = 0;

  // What `block` of this rank's output must hold. Empty where the collective leaves that open.
  virtual std::optional<Pattern> Expected(int block) const = 0;

  // What `block` of a rank's input holds, and the reduction of that block over all ranks.
  Pattern Input(int rank, int block = 0) const;
  Pattern Reduced(int block = 0) const;

 protected:
  // Times the calls as the running variant says, counts their bandwidth, and checks the result.
  void Measure(benchmark::State& state);

 private:
  std::vector<Variant> Variants(const Suite& suite) const;
  void CountBandwidth(benchmark::State& state, const Measurement& time) const;

  Collective collective_;
  std::vector<Limit> limits_ = FabricLimits();
  std::vector<DataType> data_types_ = {DataType::kFloat32};
  std::vector<ReduceOp> reduce_ops_ = {ReduceOp::kSum};
  bool cuda_graph_ = false;
  bool register_buffers_ = false;
  std::vector<Groups> groups_ = {Grouping::kWorld};
  std::vector<Path> paths_ = {Path::kPlain};
  std::vector<int> max_ctas_ = {0};
  std::vector<int> skews_ = {4};
};

}  // namespace rankbench
