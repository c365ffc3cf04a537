#!/usr/bin/env python3
"""Writes what the transformers library's GPT-2 computes to FOLDER/MODEL.f32, for models_test.

The file holds float32 values: a length, two texts of one more token, the weights, the logits, and
the logits after three steps of AdamW.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import torch
import transformers
from torch_gpt2 import SHAPES, Gpt2, Shape


def with_random_weights(shape: Shape) -> transformers.GPT2LMHeadModel:
    """Biases and norms are drawn too, and all so widely that each layer shows in the logits."""
    config = transformers.GPT2Config(
        n_layer=shape.blocks,
        n_head=shape.heads,
        n_embd=shape.width,
        vocab_size=shape.vocabulary,
        n_positions=shape.positions,
    )
    model = transformers.GPT2LMHeadModel(config)
    for weight in model.parameters():
        weight.data += torch.randn_like(weight) / shape.width**0.5
    return model


def records(
    model: transformers.GPT2LMHeadModel, shape: Shape, length: int
) -> Iterator[torch.Tensor]:
    text = torch.randint(shape.vocabulary, (2, length + 1))
    tokens = text[:, :-1]
    yield torch.tensor(length)
    yield text

    peer = Gpt2(shape, length, vocabulary_multiple=64)
    for (name, weight), own in zip(model.named_parameters(), peer.parameters(), strict=True):
        # The library keeps the matrices of the blocks transposed.
        yield own.data.copy_(weight.t() if ".h." in name else weight)
    with torch.no_grad():
        logits = model(tokens).logits
        torch.testing.assert_close(peer(tokens), logits, rtol=0, atol=2e-5 * logits.abs().max())
    yield logits

    # The decay is large so that three steps show it.
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, weight_decay=10)
    for _ in range(3):
        optimizer.zero_grad()
        model(text, labels=text).loss.backward()
        optimizer.step()
    yield model(tokens).logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=SHAPES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pretrained", metavar="NAME", help="instead of random weights")
    flags = parser.parse_args()
    torch.manual_seed(0)
    shape = SHAPES[flags.model]
    if flags.pretrained:
        model = transformers.GPT2LMHeadModel.from_pretrained(flags.pretrained)
    else:
        model = with_random_weights(shape)
    model.eval()  # No dropout.
    with (flags.folder / f"{flags.model}.f32").open("wb") as file:
        for record in records(model, shape, length=min(64, shape.positions - 1)):
            file.write(record.detach().float().numpy().tobytes())


if __name__ == "__main__":
    main()
