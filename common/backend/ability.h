// What only some backends can do is a small interface of its own, which their Device, Communicator
// or Backend implements too. A benchmark asks for it, and is skipped where it is missing:
//
//   MatrixProducts& products = Require<MatrixProducts>(device(), "matrix products");

#pragma once

#include <string>
#include <string_view>

#include "rankbench/common/base/error.h"

namespace rankbench {

// Throws Skip, with `what` in its reason, if `provider` lacks the ability.
template <typename Ability, typename Provider>
Ability& Require(Provider& provider, std::string_view what) {
  auto* ability = dynamic_cast<Ability*>(&provider);
  if (ability == nullptr) throw Skip("this backend has no " + std::string(what));
  return *ability;
}

}  // namespace rankbench
