"""GPT-2 without dropout in plain torch.nn, for torch_ddp.py.

The transformers library's own class would be an easier peer, since by default it computes GELU in
several kernels. gpt2_reference.py checks that both give the same outputs.
"""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Shape:
    blocks: int
    heads: int
    width: int
    vocabulary: int = 50_257
    positions: int = 1024


SHAPES = {
    "gpt2": Shape(12, 12, 768),
    "gpt2_medium": Shape(24, 16, 1024),
    "gpt2_tiny": Shape(2, 2, 8, vocabulary=19, positions=8),
}
DEVIATION = 0.02


def linear(inputs: int, outputs: int, deviation: float = DEVIATION) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=deviation)
    nn.init.zeros_(layer.bias)
    return layer


class CausalAttention(nn.Module):
    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (
            part.view(*x.shape[:2], self.heads, -1).transpose(1, 2) for part in x.chunk(3, dim=2)
        )
        outputs = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        return outputs.transpose(1, 2).flatten(2)


class Gpt2(nn.Module):
    def __init__(self, shape: Shape, length: int, vocabulary_multiple: int = 1) -> None:
        super().__init__()
        self.padding = -shape.vocabulary % vocabulary_multiple
        width = shape.width
        last_deviation = DEVIATION / (2 * shape.blocks) ** 0.5
        self.words = nn.Embedding(shape.vocabulary, width)
        self.positions = nn.Embedding(max(shape.positions, length), width)
        nn.init.normal_(self.words.weight, std=DEVIATION)
        nn.init.normal_(self.positions.weight, std=DEVIATION)
        self.branches = nn.ModuleList()
        for _ in range(shape.blocks):
            attention = (
                linear(width, 3 * width),
                CausalAttention(shape.heads),
                linear(width, width, last_deviation),
            )
            perceptron = (
                linear(width, 4 * width),
                nn.GELU("tanh"),
                linear(4 * width, width, last_deviation),
            )
            for layers in (attention, perceptron):
                self.branches.append(nn.Sequential(nn.LayerNorm(width), *layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.words(tokens) + self.positions.weight[: tokens.shape[1]]
        for branch in self.branches:
            x = x + branch(x)
        x, words = self.norm(x), self.words.weight
        if not self.padding:
            return functional.linear(x, words)
        return functional.linear(x, functional.pad(words, (0, 0, 0, self.padding)))[
            ..., : len(words)
        ]
