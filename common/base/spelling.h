// Flags and commands as people type them.

#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rankbench {

// "--batch-size=8" becomes "--batch_size=8" if that is among `flags`, and likewise the other way.
// Any other argument stays as it is.
std::string Respell(std::string_view argument, std::span<const std::string> flags);

// ". Did you mean --sizes?" for "--size=8", or empty if none of `known` is near what was typed.
std::string DidYouMean(std::string_view typed, std::span<const std::string> known);

}  // namespace rankbench
