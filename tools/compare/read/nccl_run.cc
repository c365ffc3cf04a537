#include "rankbench/tools/compare/read/nccl_run.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

Printed Printed::Parse(std::string_view cell, double unit) {
  const double value = ParseNumber<double>(cell).value_or(kAbsent);
  if (!std::isfinite(value)) return {};
  // Half a unit in the last place is the same number with all digits 0, and a 5 after them.
  const std::size_t exponent = std::min(cell.find_first_of("eE"), cell.size());
  const std::size_t point = cell.find('.');
  const std::string zeros(point < exponent ? exponent - point - 1 : 0, '0');
  const auto rounding = ParseNumber<double>(Format("0.{}5{}", zeros, cell.substr(exponent)));
  return {value * unit, rounding.value_or(0) * unit};
}

bool NcclMeasurement::Yields(const Printed& bandwidth, double factor, double slack) const {
  const double ours = GigabytesPerSecond(bytes, seconds.value) * factor;
  return std::abs(ours - bandwidth.value) <=
         bandwidth.rounding +
             std::max(ours, bandwidth.value) * (seconds.RelativeRounding() + slack);
}

bool NcclRun::ListsAllDevices() const {
  return !devices.empty() && devices.begin()->first == 0 &&
         devices.rbegin()->first == std::ssize(devices) - 1;
}

std::string FormatNcclVersion(int code) {
  const int major = code >= 10000 ? 10000 : 1000;
  return Format("{}.{}.{}", code / major, code % major / 100, code % 100);
}

}  // namespace rankbench::compare
