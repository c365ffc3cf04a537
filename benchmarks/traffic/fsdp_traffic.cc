// fsdp_traffic: the collectives and matrix products of a transformer under PyTorch's fully_shard.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <ranges>
#include <utility>

#include "rankbench/benchmarks/traffic/schedule_fixture.h"
#include "rankbench/common/base/error.h"

namespace rankbench::traffic {
namespace {

// A decoder like Llama's.
struct Transformer {
  int layers = 0;
  int width = 0;
  int kv_width = 0;  // Of the keys, and of the values.
  int mlp_width = 0;
  int vocabulary = 0;
  bool tied = false;  // The output layer has the embedding's weights.
};

enum class Model { kTiny, kLlama1B, kLlama8B, kLlama70B };
constexpr auto kModelNames =
    std::to_array<std::string_view>({"tiny", "llama3_1b", "llama3_8b", "llama3_70b"});
constexpr auto kModels = std::to_array<Transformer>({{4, 64, 16, 224, 1001},
                                                     {16, 2048, 512, 8192, 128'256, true},
                                                     {32, 4096, 1024, 14'336, 128'256},
                                                     {80, 8192, 1024, 28'672, 128'256}});

// A linear layer's, or with one input a norm's.
struct Weight {
  int outputs = 0;
  int inputs = 1;
};

// What fully_shard gathers at once, and the products that then use it.
struct Unit {
  std::vector<Weight> weights;
  std::vector<Product> forward;

  void AddLinear(Weight weight, int tokens) {
    weights.push_back(weight);
    forward.push_back({tokens, weight.outputs, weight.inputs});
  }

  // It computes the gradients of both factors.
  std::vector<Product> Backward() const {
    std::vector<Product> backward;
    for (const auto& [m, n, k] : std::views::reverse(forward)) {
      backward.insert(backward.end(), {{m, k, n}, {n, k, m}});
    }
    return backward;
  }

  // fully_shard pads the rows of each weight to a multiple of the ranks.
  std::size_t Elements(int ranks) const {
    std::size_t elements = 0;
    for (const auto& [outputs, inputs] : weights) {
      elements += static_cast<std::size_t>((outputs + ranks - 1) / ranks) * ranks * inputs;
    }
    return elements;
  }
};

Unit LayerOf(const Transformer& model, int tokens, int sequence) {
  Unit layer{.weights = {{model.width}, {model.width}}};
  for (const int outputs : {model.width, model.kv_width, model.kv_width}) {
    layer.AddLinear({outputs, model.width}, tokens);
  }
  // Causal attention has the operations of one product over the sequence. That is taken in pieces,
  // since attention never holds a matrix of that size.
  for (int left = sequence; left > 0; left -= model.width) {
    layer.forward.push_back({tokens, model.width, std::min(left, model.width)});
  }
  for (const int outputs : {model.width, model.mlp_width, model.mlp_width}) {
    layer.AddLinear({outputs, model.width}, tokens);
  }
  layer.AddLinear({model.width, model.mlp_width}, tokens);
  return layer;
}

// The embedding, the last norm and the output layer.
Unit RootOf(const Transformer& model, int tokens) {
  Unit root{.weights = {{model.width}}};
  if (!model.tied) root.weights.push_back({model.vocabulary, model.width});
  root.AddLinear({model.vocabulary, model.width}, tokens);
  return root;
}

// Each layer is gathered while the one before it computes, and again for backward. The root stays
// gathered. Weights travel as bfloat16, and gradients as float32.
Schedule ScheduleOf(const Unit& root, const Unit& layer, int layers, int ranks) {
  using After = std::optional<std::size_t>;
  Schedule step = Schedule::OnAll(ranks);
  const auto gather = [&](const Unit& unit, After after) {
    return step.Add(
        {Transfer{Kind::kAllGather, DataType::kBFloat16, 2 * unit.Elements(ranks)}, {}, after});
  };
  const auto scatter = [&](const Unit& unit, After after) {
    const std::size_t bytes = 4 * unit.Elements(ranks);
    step.Add(
        {Transfer{Kind::kReduceScatter, DataType::kFloat32, bytes, ReduceOp::kAvg}, {}, after});
  };
  const auto compute = [&](const std::vector<Product>& products, After after) {
    return step.Add({.products = products, .after = after});
  };

  gather(root, {});
  After weights = gather(layer, {});
  After computed;
  for (int i = 1; i <= layers; ++i) {
    const After next = i < layers ? After(gather(layer, computed)) : std::nullopt;
    computed = compute(layer.forward, std::exchange(weights, next));
  }
  computed = compute(root.forward, {});

  weights = gather(layer, computed);
  computed = compute(root.Backward(), {});
  for (int i = layers; i > 0; --i) {
    const After next = i > 1 ? After(gather(layer, computed)) : std::nullopt;
    computed = compute(layer.Backward(), std::exchange(weights, next));
    scatter(layer, computed);
  }
  scatter(root, computed);
  return step;
}

class FsdpTraffic : public ScheduleFixture {
 public:
  void DeclareFlags(Flags& flags) override {
    ScheduleFixture::DeclareFlags(flags);
    Flags own = flags.Under(kFlagsHeading);
    own.Choices("fsdp_models", models_, kModelNames, "Transformers of fsdp_traffic");
    own.Value("fsdp_shape", "LIST", "Another one: LAYERS,WIDTH,KV_WIDTH,MLP_WIDTH,VOCABULARY",
              [this](const std::string& text) { shape_ = ParseShape(text); });
    own.Integer("fsdp_sequence_length", sequence_, 1, 1 << 20, "Tokens in a sequence");
    own.Integer("fsdp_batch_size", batch_, 1, 1 << 10, "Sequences per rank and step");
  }

  void AddCases(Suite& suite, const Case& registered) override {
    if (models_.empty() && !shape_ && !suite.quick()) {
      models_ = suite.on_gpu() ? std::vector{Model::kLlama1B, Model::kLlama8B}
                               : std::vector{Model::kTiny};
    }
    for (const Model model : models_) {
      const auto index = static_cast<std::size_t>(model);
      AddModel(suite, registered.With(kModelNames.at(index)), kModels.at(index));
    }
    if (!shape_) return;
    AddModel(suite,
             registered.With("layers", shape_->layers)
                 .With("width", shape_->width)
                 .With("kv_width", shape_->kv_width)
                 .With("mlp_width", shape_->mlp_width)
                 .With("vocabulary", shape_->vocabulary),
             *shape_);
  }

 private:
  static Transformer ParseShape(std::string_view text) {
    const std::vector<std::string_view> parts = Split(text, ',');
    if (parts.size() != 5) throw InputError("give LAYERS,WIDTH,KV_WIDTH,MLP_WIDTH,VOCABULARY");
    const auto part = [&](int i, int most) { return Flags::ParseInteger(Trim(parts[i]), 1, most); };
    return {part(0, 1000), part(1, 1 << 16), part(2, 1 << 16), part(3, 1 << 18), part(4, 1 << 20)};
  }

  void AddModel(Suite& suite, const Case& named, const Transformer& model) const {
    const int sequence = sequence_.value_or(suite.on_gpu() ? 4096 : 32);
    // Each piece is three products in the schedule. Llama 70B has 10,240 at a million tokens.
    constexpr std::int64_t kMostPieces = 100'000;
    const std::int64_t pieces = std::int64_t{model.layers} * ((sequence - 1) / model.width + 1);
    if (pieces > kMostPieces) {
      throw InputError(fmt::format(
          "--fsdp_sequence_length: layers x sequence / width is {} x {} / {}, past the limit of {}",
          model.layers, sequence, model.width, kMostPieces));
    }
    const int tokens = sequence * batch_;
    Add(suite, named.With("sequence", sequence).With("batch", batch_),
        ScheduleOf(RootOf(model, tokens), LayerOf(model, tokens, sequence), model.layers,
                   named.ranks));
  }

  std::vector<Model> models_;
  std::optional<Transformer> shape_;
  std::optional<int> sequence_;
  int batch_ = 1;
};

BENCHMARK_DEFINE_F(FsdpTraffic, Step)(benchmark::State& state) {
  Measure(state);
  CountCollectives(state);
  Label(state, "traffic and products, not a training step");
}
BENCHMARK_REGISTER_F(FsdpTraffic, Step)->Name("fsdp_traffic");

}  // namespace
}  // namespace rankbench::traffic
