#pragma once

#include "rankbench/benchmarks/training/models/catalogue.h"
#include "rankbench/benchmarks/training/models/layers.h"

namespace rankbench {

// GPT-2 without dropout, from tokens to the logits of each position. Where `length` is over the
// shape's positions, it gets that many.
Layer Transformer(Layers& layers, const TransformerShape& shape, int length);

}  // namespace rankbench
