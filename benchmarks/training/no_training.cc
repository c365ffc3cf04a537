// Stands in for training/ in a build without LibTorch.

#include "rankbench/common/base/error.h"
#include "rankbench/fixtures/suite.h"

namespace rankbench {
namespace {

void ExplainAbsence(Suite& suite) {
  const std::string note = "ddp_step, memory_pinning and data_loading, which need LibTorch";
  suite.NoteNotBuilt(note);
  suite.Describe("torch_version", "none");
  if (suite.options().training != TrainingOptions{}) {
    throw InputError("the training flags have no use. Not in this build: " + note);
  }
}
RANKBENCH_FAMILY(ExplainAbsence);

}  // namespace
}  // namespace rankbench
