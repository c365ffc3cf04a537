// Which of these peers is slow: ranks, links, hosts, or the changes of hosts. The median of all is
// no standard once half of them are slow, so the standard is that of the faster ones.
//
//   const PeerStandard standard = StandardOf(log_times, std::log(1.2), Healthy::kSome);
//   if (log_times[i] > standard.limit) ...

#pragma once

#include <span>

#include "rankbench/common/result/row.h"

namespace rankbench {

// How many of the peers are taken to be healthy.
enum class Healthy {
  kSome,  // A quarter, and at least two of three or more. One fast peer may just have been lucky.
  kHalf,  // For links, of which a few may be built faster than the rest.
};

// All are logarithms, and absent if no peer has a value.
struct PeerStandard {
  double level = kAbsent;      // The median of the healthy peers, or the lower of two middle ones.
  double deviation = kAbsent;  // Their robust standard deviation.
  double limit = kAbsent;      // A peer beyond it is slow.
};

// A larger one of `logarithms` is slower, and an absent one takes no part. A peer that is slower
// than the healthy ones by no more than `least` is one of them.
PeerStandard StandardOf(std::span<const double> logarithms, double least, Healthy healthy);

}  // namespace rankbench
