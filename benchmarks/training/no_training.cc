// Stands in for the training families in a build without LibTorch.

#include "rankbench/benchmarks/training/training_fixture.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

class NoTraining : public TrainingFixture {
  // So that the core preset says why it lacks them.
  FamilyInfo Describe() const override { return {.core = true}; }

  void AddCases(Suite& suite, const Case& /*registered*/) override {
    const std::string note = "ddp_step, memory_pinning and data_loading, which need LibTorch";
    suite.NoteNotBuilt(note);
    suite.Describe("torch_version", "none");
    if (flags() != TrainingOptions{} || !sequence_lengths().empty()) {
      throw InputError("the training flags have no use. Not in this build: " + note);
    }
  }
};

// It adds no case, so it never runs.
BENCHMARK_F(NoTraining, Explain)(benchmark::State& /*state*/) {}

}  // namespace
}  // namespace rankbench
