#pragma once

#include <string>
#include <vector>

namespace rankbench::compare {

enum class Quantity {
  kBytes,     // Logarithmic, with powers of two.
  kCount,     // Likewise.
  kRate,      // Logarithmic, in the unit that the title names.
  kSeconds,   // Logarithmic.
  kDuration,  // Seconds from zero.
  kAmount,    // From zero, in the unit that the title names.
  kShare,     // From zero, as a percentage.
  kChange,    // Around zero, as a percentage.
  kPosition,  // Only the given ticks have labels.
};

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  std::string title;
  Quantity quantity = Quantity::kAmount;
  std::vector<Tick> ticks;  // Chosen by Scale where empty.
};

std::string FormatQuantity(double value, Quantity quantity);

// Maps values to pixels.
class Scale {
 public:
  // Spans `values`, of which those that the axis cannot show are ignored.
  Scale(const Axis& axis, std::vector<double> values, double from_pixel, double to_pixel);

  bool Shows(double value) const;
  double Pixel(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  double Project(double value) const;
  std::vector<double> ChooseTicks(Quantity quantity);

  bool logarithmic_;
  double low_ = 1;
  double high_ = 1;
  double from_pixel_;
  double to_pixel_;
  std::vector<Tick> ticks_;
};

}  // namespace rankbench::compare
