#include "rankbench/common/result/line_rates.h"

#include <algorithm>
#include <cmath>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/inventory.h"

namespace rankbench {
namespace {

std::string_view KeyOf(LineRate rate) { return kLineRateKeys.at(static_cast<std::size_t>(rate)); }

// Release 0.1.0 recorded only the PCIe link. A GPU that copies over C2C has a single lane beside
// it.
double RateOfRecordedLink(const Context& context) {
  const unsigned width = ParseNumber<unsigned>(ValueOf(context, "pcie_width")).value_or(0);
  return PcieRate(ParseNumber<unsigned>(ValueOf(context, "pcie_generation")).value_or(0),
                  width > 1 ? width : 0);
}

// The part of a limit that this launch can be held to.
double InReach(const Limit& limit, const Context& context) {
  // Without a switch, each partner gets only the links that lead to it, which may be none.
  if (limit.rate == LineRate::kNvLink) return ValueOf(context, kNvSwitchKey) == "true" ? 1 : 0;
  // Each GPU is only sure to use one port.
  if (limit.rate == LineRate::kNetwork) {
    const double ports = std::max(1, LeastCount(context, kRdmaPortsKey).value_or(1));
    return ValueOf(context, "backend") == "host" ? 0 : std::min(1.0, RanksOnHost(context) / ports);
  }
  // Matrix units got bf16 together with tf32. Before that, cuBLAS emulates it.
  return limit.variant == "bf16" && !LineRateOf(LineRate::kMatrixTf32, context) ? 0 : 1;
}

}  // namespace

double PcieRate(unsigned generation, unsigned width) {
  // GT/s times the share of the bits that the encoding leaves to data.
  constexpr auto kGigabitsOfLane =
      std::to_array({0.0, 2.5 * 8 / 10, 5.0 * 8 / 10, 8.0 * 128 / 130, 16.0 * 128 / 130,
                     32.0 * 128 / 130, 64.0 * 242 / 256});
  return generation < kGigabitsOfLane.size() ? kGigabitsOfLane.at(generation) * width / 8 : 0;
}

void RecordLineRate(LineRate rate, double value, Context& context) {
  if (value > 0) context[std::string(KeyOf(rate))] = FormatNumber(value);
}

std::optional<double> LineRateOf(LineRate rate, const Context& context) {
  const double value = ParseNumber<double>(ValueOf(context, KeyOf(rate)))
                           .value_or(rate == LineRate::kHostLink ? RateOfRecordedLink(context) : 0);
  return value > 0 && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

int RanksOnHost(const Context& context) {
  const auto number = [&](const char* key) {
    return std::max(1, ParseNumber<int>(ValueOf(context, key)).value_or(1));
  };
  return 1 + (number("ranks") - 1) / number("hosts");
}

std::optional<RowLimit> LimitOf(const Name& row, const CounterInfo& counter,
                                const Context& context) {
  const auto limit = std::ranges::find_if(counter.limits, [&](const Limit& candidate) {
    if (candidate.rate == LineRate::kNetwork && ValueOf(context, "hosts") == "1") return false;
    return candidate.variant.empty() || std::ranges::count(row.variants(), candidate.variant) > 0;
  });
  if (limit == counter.limits.end() || ValueOf(context, "gpu_shared") == "true") {
    return std::nullopt;
  }
  const std::optional<double> rate = LineRateOf(limit->rate, context);
  if (!rate) {
    return ValueOf(context, "backend") == "host" ? std::nullopt
                                                 : std::optional(RowLimit{limit->rate});
  }
  return RowLimit{limit->rate, *rate * limit->factor, limit->healthy * InReach(*limit, context)};
}

}  // namespace rankbench
