#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <string>

#include "rankbench/common/backend/data_type.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/mpi/group.h"

namespace rankbench {

// MPI counts in int, so longer messages go in pieces of this length.
inline constexpr std::size_t kMpiPieceBytes = kGiB;

// Both in the order of their enumeration.
inline const auto kMpiTypes = std::to_array<MPI_Datatype>(
    {MPI_FLOAT, MPI_DATATYPE_NULL, MPI_DATATYPE_NULL, MPI_DOUBLE, MPI_INT8_T, MPI_UINT8_T,
     MPI_INT32_T, MPI_INT64_T, MPI_DATATYPE_NULL, MPI_DATATYPE_NULL});
inline const auto kMpiOps =
    std::to_array<MPI_Op>({MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_OP_NULL});

[[noreturn, gnu::cold]] inline void SkipWhatMpiLacks(std::string_view name) {
  throw Skip("MPI has no reduction for " + std::string(name));
}

inline MPI_Datatype ToMpi(DataType type) {
  MPI_Datatype found = kMpiTypes.at(static_cast<std::size_t>(type));
  if (found == MPI_DATATYPE_NULL) SkipWhatMpiLacks(NameOf(type));
  return found;
}

inline MPI_Op ToMpi(ReduceOp op) {
  MPI_Op found = kMpiOps.at(static_cast<std::size_t>(op));
  if (found == MPI_OP_NULL) SkipWhatMpiLacks(NameOf(op));
  return found;
}

// A count and a type that together span any number of bytes.
class MpiExtent {
 public:
  explicit MpiExtent(std::size_t bytes) {
    if (bytes <= kMpiPieceBytes) {
      count_ = static_cast<int>(bytes);
      return;
    }
    MPI_Datatype piece = MPI_DATATYPE_NULL;
    RANKBENCH_CHECK_MPI(MPI_Type_contiguous(kMpiPieceBytes, MPI_BYTE, &piece));
    const std::size_t rest = bytes % kMpiPieceBytes;
    const std::array counts = {static_cast<int>(bytes / kMpiPieceBytes), static_cast<int>(rest)};
    const std::array offsets = {MPI_Aint{0}, static_cast<MPI_Aint>(bytes - rest)};
    const std::array<MPI_Datatype, 2> types = {piece, MPI_BYTE};
    RANKBENCH_CHECK_MPI(
        MPI_Type_create_struct(2, counts.data(), offsets.data(), types.data(), &type_));
    RANKBENCH_CHECK_MPI(MPI_Type_free(&piece));
    RANKBENCH_CHECK_MPI(MPI_Type_commit(&type_));
  }
  ~MpiExtent() {
    if (type_ != MPI_BYTE) MPI_Type_free(&type_);
  }
  MpiExtent(const MpiExtent&) = delete;
  MpiExtent& operator=(const MpiExtent&) = delete;

  int count() const { return count_; }
  MPI_Datatype type() const { return type_; }

 private:
  int count_ = 1;
  MPI_Datatype type_ = MPI_BYTE;
};

}  // namespace rankbench
