#!/usr/bin/env python3
"""The step of ddp_step as a Python user writes it, with DistributedDataParallel.

Prints one JSON object a line: "name" is the rankbench benchmark that it compares with, and
"seconds" is the median step. Start it with torchrun for more than one rank.
"""

import argparse
import itertools
import json
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel
from torch_gpt2 import SHAPES, Gpt2

MODELS = ["resnet50", "resnet101", "resnext50_32x4d", "resnext101_32x8d", "gpt2", "gpt2_medium"]
MODES = ["eager", "tuned"]
WARM_UP_STEPS = 11

Step = Callable[[], None]


@dataclass(frozen=True)
class Workload:
    network: torch.nn.Module
    inputs: torch.Tensor
    labels: torch.Tensor
    optimizer: torch.optim.Optimizer


def batch_shape(name: str, flags: argparse.Namespace) -> tuple[int, int]:
    """The examples in a batch, and the tokens of each or the pixels along its side."""
    if name in SHAPES:
        return flags.batch_size or 8, flags.sequence_length
    return flags.batch_size or 32, flags.image_size


def on_images(name: str, tuned: bool, batch: int, size: int) -> Workload:
    import torchvision  # The transformers run without it.

    layout = torch.channels_last if tuned else torch.contiguous_format
    network = torchvision.models.get_model(name).to(memory_format=layout)
    images = torch.randn(batch, 3, size, size).contiguous(memory_format=layout)
    optimizer = torch.optim.SGD(
        network.parameters(), lr=0.001, momentum=0.9, weight_decay=1e-4, fused=tuned or None
    )
    return Workload(network, images, torch.randint(1000, (batch,)), optimizer)


def on_tokens(name: str, tuned: bool, batch: int, length: int) -> Workload:
    network = Gpt2(SHAPES[name], length, vocabulary_multiple=64 if tuned else 1)
    tokens, labels = torch.randint(SHAPES[name].vocabulary, (2, batch, length))
    optimizer = torch.optim.AdamW(
        network.parameters(), lr=1e-4, fused=tuned or None, capturable=tuned
    )
    return Workload(network, tokens, labels, optimizer)


def make_step(name: str, tuned: bool, device: torch.device, flags: argparse.Namespace) -> Step:
    with device:
        work = (on_tokens if name in SHAPES else on_images)(name, tuned, *batch_shape(name, flags))
    model = DistributedDataParallel(
        work.network,
        bucket_cap_mb=flags.bucket_mb,
        broadcast_buffers=False,
        gradient_as_bucket_view=tuned,
    )

    def step() -> None:
        work.optimizer.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=tuned):
            loss = cross_entropy(model(work.inputs).flatten(0, -2), work.labels.flatten())
        torch.autograd.backward(loss)
        work.optimizer.step()

    return step


def time_steps(step: Step, count: int, device: torch.device) -> list[float]:
    """The slowest rank's seconds for each step, up to its end on the device."""
    wait = torch.get_device_module(device).synchronize
    seconds = []
    for _ in range(count):
        if dist.get_world_size() > 1:
            dist.barrier()
        wait()
        start = time.perf_counter()
        step()
        wait()
        seconds.append(time.perf_counter() - start)
    slowest = torch.tensor(seconds, dtype=torch.float64, device=device)
    dist.all_reduce(slowest, dist.ReduceOp.MAX)
    return slowest.tolist()


def measure_eager(name: str, device: torch.device, flags: argparse.Namespace) -> list[float]:
    step = make_step(name, False, device, flags)
    time_steps(step, WARM_UP_STEPS, device)
    return time_steps(step, flags.steps, device)


def measure_tuned(name: str, device: torch.device, flags: argparse.Namespace) -> list[float]:
    stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    torch.backends.cudnn.benchmark = True
    with torch.cuda.stream(stream):
        step = make_step(name, True, device, flags)
        time_steps(step, WARM_UP_STEPS, device)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            step()
        time_steps(graph.replay, 1, device)
        seconds = time_steps(graph.replay, flags.steps, device)
    torch.backends.cudnn.benchmark = False
    return seconds


def list_of(known: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(known):
            raise argparse.ArgumentTypeError(f"{min(unknown)!r} is none of {', '.join(known)}")
        return text.split(",")

    return parse


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be positive")
    return int(text)


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=list_of(MODELS), default=MODELS)
    parser.add_argument("--modes", type=list_of(MODES), default=MODES)
    parser.add_argument("--backend", choices=["cuda", "host"], default="cuda")
    parser.add_argument("--batch_size", type=positive, help="32 images or 8 sequences by default")
    parser.add_argument("--image_size", type=positive, default=224)
    parser.add_argument("--sequence_length", type=positive, default=1024)
    parser.add_argument("--bucket_mb", type=positive, default=25)
    parser.add_argument("--steps", type=int, default=50)
    flags = parser.parse_args()
    if flags.backend == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU: pass --backend=host --modes=eager")
    if flags.backend == "host" and "tuned" in flags.modes:
        parser.error("tuned needs a GPU: pass --modes=eager")
    if flags.steps < 2:
        parser.error("--steps must be at least 2")
    return flags


def join_ranks(on_gpu: bool) -> torch.device:
    device = torch.device("cpu")
    if on_gpu:
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        torch.cuda.set_device(device)
    backend = "nccl" if on_gpu else "gloo"
    if "RANK" in os.environ:
        dist.init_process_group(backend)
    else:
        dist.init_process_group(backend, store=dist.HashStore(), rank=0, world_size=1)
    return device


def main() -> None:
    flags = parse_flags()
    device = join_ranks(flags.backend == "cuda")
    for name, mode in itertools.product(flags.models, flags.modes):
        seconds = (measure_tuned if mode == "tuned" else measure_eager)(name, device, flags)
        batch, size = batch_shape(name, flags)
        axis = "sequence" if name in SHAPES else "size"
        result = {
            "name": f"ddp_step/{name}/ddp/{mode}/batch:{batch}/{axis}:{size}"
            f"/bucket_mb:{flags.bucket_mb}/ranks:{dist.get_world_size()}/manual_time",
            "seconds": statistics.median(seconds),
            "p95_seconds": statistics.quantiles(seconds, n=20, method="inclusive")[-1],
        }
        if dist.get_rank() == 0:
            print(json.dumps(result), flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
