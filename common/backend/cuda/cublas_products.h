#pragma once

#include "rankbench/common/backend/matrix_products.h"

namespace rankbench {

// Device::PlanProduct for the calling thread's GPU, which is `device`.
Multiply PlanCublasProduct(Device& device, const ProductShape& shape, Stream& stream);

}  // namespace rankbench
