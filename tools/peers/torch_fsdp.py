#!/usr/bin/env python3
"""A small transformer under PyTorch's fully_shard: the peer of fsdp_traffic.

  torchrun --nproc_per_node=2 tools/peers/torch_fsdp.py --rankbench="mpiexec -n 2 rankbench"

Rank 0 prints the collectives of a step. With --rankbench it sets those of fsdp_traffic beside them,
and fails unless they are the same in order, type and bytes. With --trace it records a trace for
each rank, which has sizes only on GPUs.
"""

import argparse
import itertools
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

HEAD_WIDTH = 8


class Shape(NamedTuple):
    layers: int
    width: int
    kv_width: int
    mlp_width: int
    vocabulary: int


class Layer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention_norm = nn.RMSNorm(shape.width)
        self.query = nn.Linear(shape.width, shape.width, bias=False)
        self.key = nn.Linear(shape.width, shape.kv_width, bias=False)
        self.value = nn.Linear(shape.width, shape.kv_width, bias=False)
        self.out = nn.Linear(shape.width, shape.width, bias=False)
        self.mlp_norm = nn.RMSNorm(shape.width)
        self.gate = nn.Linear(shape.width, shape.mlp_width, bias=False)
        self.up = nn.Linear(shape.width, shape.mlp_width, bias=False)
        self.down = nn.Linear(shape.mlp_width, shape.width, bias=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        h = self.attention_norm(x)
        q, k, v = (
            linear(h).unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2)
            for linear in (self.query, self.key, self.value)
        )
        h = functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        x = x + self.out(h.transpose(1, 2).flatten(2))
        h = self.mlp_norm(x)
        result: torch.Tensor = x + self.down(functional.silu(self.gate(h)) * self.up(h))
        return result


def make_step(shape: Shape, device: str) -> Callable[[], None]:
    with torch.device(device):
        layers = [Layer(shape) for _ in range(shape.layers)]
        model = nn.Sequential(
            nn.Embedding(shape.vocabulary, shape.width),
            *layers,
            nn.RMSNorm(shape.width),
            nn.Linear(shape.width, shape.vocabulary, bias=False),
        )
        tokens = torch.randint(shape.vocabulary, (1, 32))
    mesh = init_device_mesh(device, (dist.get_world_size(),))
    policy = MixedPrecisionPolicy(param_dtype=torch.bfloat16, reduce_dtype=torch.float32)
    for module in [*layers, model]:
        fully_shard(module, mesh=mesh, mp_policy=policy)
    return lambda: torch.autograd.backward(functional.cross_entropy(model(tokens)[0], tokens[0]))


class Collectives(TorchDispatchMode):  # type: ignore[no-untyped-call]
    """Notes each operator of torch.distributed as rankbench's --print_schedule words it."""

    calls: list[str]

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func.namespace == "c10d":
            names = {"_allgather_base_": "all_gather", "_reduce_scatter_base_": "reduce_scatter"}
            whole = max(args[:2], key=lambda tensor: tensor.nbytes)
            dtype = str(whole.dtype).removeprefix("torch.")
            self.calls.append(f"{names[func.name().split('::')[1]]} {dtype} {whole.nbytes} B")
        return func(*args, **(kwargs or {}))


def collectives_of_rankbench(command: str, shape: Shape) -> list[str]:
    flags = [
        "--benchmark_filter=^fsdp_traffic/",
        "--fsdp_shape=" + ",".join(map(str, shape)),
        "--fsdp_sequence_length=32",
        "--benchmark_dry_run",
        "--print_schedule",
    ]
    output = subprocess.check_output([*shlex.split(command), *flags], text=True)
    return re.findall(r"^\d+: (\w+ \w+ \d+ B)", output, re.MULTILINE)


def record(step: Callable[[], None], folder: str) -> None:
    with torch.profiler.profile(
        schedule=torch.profiler.schedule(wait=0, warmup=1, active=3, repeat=1),
        on_trace_ready=torch.profiler.tensorboard_trace_handler(folder, use_gzip=True),
    ) as profiler:
        for _ in range(4):
            step()
            profiler.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shape", default="4,64,16,224,1001", help="as rankbench's --fsdp_shape")
    parser.add_argument("--rankbench", metavar="COMMAND", help="starts it on as many ranks")
    parser.add_argument("--trace", metavar="DIR")
    parser.add_argument("--share_gpu", action="store_true", help="all ranks use the first GPU")
    flags = parser.parse_args()
    shape = Shape(*map(int, flags.shape.split(",")))

    device = "cuda" if torch.cuda.is_available() else "cpu"
    if flags.share_gpu:
        os.environ["NCCL_HOSTID"] = "rank" + os.environ["RANK"]
    if device == "cuda":
        torch.cuda.set_device(0 if flags.share_gpu else int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl" if device == "cuda" else "gloo")
    step = make_step(shape, device)
    step()
    with Collectives() as noted:  # type: ignore[no-untyped-call]
        noted.calls = []
        step()
    if flags.trace:
        record(step, flags.trace)
    rank = dist.get_rank()
    dist.destroy_process_group()
    if rank != 0:
        return
    ours = collectives_of_rankbench(flags.rankbench, shape) if flags.rankbench else []
    for calls in itertools.zip_longest(noted.calls, ours, fillvalue=""):
        print("{:40}{}".format(*calls).rstrip())
    if flags.rankbench and ours != noted.calls:
        raise SystemExit("fsdp_traffic differs from fully_shard")


if __name__ == "__main__":
    main()
