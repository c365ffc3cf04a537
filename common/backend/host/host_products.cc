#include <numeric>

#include "rankbench/common/backend/float_format.h"
#include "rankbench/common/backend/host/host_device.h"

namespace rankbench {
namespace {

std::vector<float> ToFloats(ConstBytes matrix, FloatFormat format) {
  std::vector<float> values(matrix.size() / format.bytes);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = format.Read(&matrix[i * format.bytes]);
  }
  return values;
}

void MultiplyInLoop(const ProductShape& shape, Bytes c, ConstBytes a, ConstBytes b) {
  const std::vector<float> left = ToFloats(a, OperandFormat(shape.precision));
  const std::vector<float> right = ToFloats(b, OperandFormat(shape.precision));
  const FloatFormat format = ResultFormat(shape.precision);
  for (std::size_t entry = 0; entry < shape.m * shape.n; ++entry) {
    const float* row = &left[entry / shape.n * shape.k];
    const float* column = &right[entry % shape.n * shape.k];
    format.Write(std::transform_reduce(row, row + shape.k, column, 0.F), &c[entry * format.bytes]);
  }
}

}  // namespace

Multiply HostDevice::PlanProduct(const ProductShape& shape, Stream& stream) {
  return [shape, &host = dynamic_cast<HostStream&>(stream)](Bytes c, ConstBytes a, ConstBytes b) {
    host.Run([=] { MultiplyInLoop(shape, c, a, b); });
  };
}

}  // namespace rankbench
