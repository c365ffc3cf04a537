#pragma once

#include <cstddef>
#include <string_view>

#include "rankbench/common/backend/reduction_patterns.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {

// A sum of float32 over the fixture's ranks, for a benchmark that needs a communicator to do work.
class CheckedAllReduce {
 public:
  CheckedAllReduce(const Fixture& fixture, std::size_t bytes)
      : stream_(fixture.stream()),
        patterns_({}, fixture.ranks()),
        input_(fixture.device().Allocate(Memory::kDevice, bytes)),
        output_(fixture.device().Allocate(Memory::kDevice, bytes)) {
    patterns_.Input(fixture.rank(), 0).Fill(input_.bytes(), stream_);
    Poison();
  }

  void Enqueue(Communicator& communicator) const {
    communicator.AllReduce(input_.bytes(), output_.bytes(), {}, stream_);
  }

  // Both wait for the stream. Check throws WrongData, which calls the result `what`.
  void Poison() const { Pattern::Poison().Fill(output_.bytes(), stream_); }
  void Check(std::string_view what) const {
    patterns_.Result(0).Check(output_.bytes(), stream_, what);
  }

 private:
  Stream& stream_;
  ReductionPatterns patterns_;
  Buffer input_;
  Buffer output_;
};

}  // namespace rankbench
