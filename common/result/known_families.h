// The one place outside benchmarks/ that names families. It describes the files that do not
// describe themselves wholly: those of releases 0.1.0 and 0.2.0, of other programs, and of
// nccl-tests.

#pragma once

#include <array>
#include <string_view>

#include "rankbench/common/result/family.h"

namespace rankbench {

// An operation of nccl-tests.
struct KnownCollective {
  std::string_view family;
  std::string_view in_nccl_tests;
  bool reduces = false;
  int bus_passes = 0;  // How often all but a rank's own block crosses its link; 0 for all, once.
  bool checked_in_place = true;  // Otherwise nccl-tests ignores wrong values in that half.

  // busbw over algbw, as nccl-tests defines it.
  constexpr double BusFactor(int ranks) const {
    return bus_passes == 0 ? 1 : bus_passes * (ranks - 1.0) / ranks;
  }
};

inline constexpr auto kKnownCollectives =
    std::to_array<KnownCollective>({{"all_reduce", "all_reduce", true, 2},
                                    {"reduce", "reduce", true, 0},
                                    {"reduce_scatter", "reduce_scatter", true, 1},
                                    {"all_gather", "all_gather", false, 1},
                                    {"broadcast", "broadcast", false, 0},
                                    {"gather", "gather", false, 1},
                                    {"scatter", "scatter", false, 1},
                                    {"all_to_all", "alltoall", false, 1, false},
                                    {"all_to_all_v", "alltoallv", false, 1, false},
                                    {"hypercube", "hypercube", false, 1},
                                    {"send_recv_ring", "sendrecv", false, 0, false}});

// Throws std::out_of_range unless `family` is one of them.
double BusFactor(std::string_view family, int ranks);

// The label of the rows that time nothing, which in release 0.1.0 lack the counter kNoWork.
inline constexpr std::string_view kNoWorkLabel = "one rank: nothing moves";

// The label of the other rows of a collective on one rank. Nothing else in a file marks them.
inline constexpr std::string_view kLocalCopyLabel = "one rank: a local copy";

// The counter of the rows that did not take turns with the launch's first ones, for lack of memory.
// Rows with the same value took turns with each other.
inline constexpr const char* kTurnGroup = "turn_group";

// Of the rate of a copy, whose variant is "pinned" or "pageable" unless it stays in the device.
std::vector<Limit> CopyLimits();

// Of the rate of a collective or a pair. NVLink holds on one host, and the network on several.
std::vector<Limit> FabricLimits(double healthy_on_nvlink = 0, double healthy_on_network = 0);

// The description of `family` in `described`, or else what release 0.1.0 meant by it.
FamilyInfo InfoOf(std::string_view family, const Families& described = {});

}  // namespace rankbench
