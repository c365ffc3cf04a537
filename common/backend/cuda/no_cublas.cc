#include "rankbench/common/backend/cuda/cuda_device.h"
#include "rankbench/common/base/error.h"

namespace rankbench {

Multiply PlanCublasProduct(Device& /*device*/, const ProductShape& /*shape*/, Stream& /*stream*/) {
  throw Skip("this rankbench was built without cuBLAS");
}

std::string CublasVersion() { return ""; }

}  // namespace rankbench
