#pragma once

#include "rankbench/benchmarks/training/models/catalogue.h"
#include "rankbench/benchmarks/training/models/layers.h"

namespace rankbench {

// GPT-2 without dropout, from tokens to the logits of each position. It has as many positions as
// the shape, or as the spec's size if that is more.
Layer Transformer(Layers& layers, const TransformerShape& shape, const ModelSpec& spec);

}  // namespace rankbench
