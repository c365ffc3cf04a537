"""What is set beside what: the flags of rankbench, and how to run and read each peer."""

import json
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
MIB = 2**20

NVBANDWIDTH_COPIES = {
    "host_to_device_memcpy_ce": "h2d_copy/pinned",
    "device_to_host_memcpy_ce": "d2h_copy/pinned",
    "host_to_device_memcpy_sm": "kernel_copy/h2d",
    "device_to_host_memcpy_sm": "kernel_copy/d2h",
}
NVBANDWIDTH_LATENCY = "host_device_latency_sm"

Times = dict[str, float]
"""Seconds for one operation, by rankbench's name for it."""


@dataclass(frozen=True)
class Contest:
    peer: str
    run_peer: Callable[[], Times]
    flags: Sequence[str]
    ranks: int = 1
    by_median_step: bool = False


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode != 0:
        raise SystemExit(
            f"{words} ended with status {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return done.stdout


def read_baseline(text: str) -> Times:
    """The baselines in this folder print one JSON object a line."""
    rows = (json.loads(line) for line in text.splitlines() if line.startswith("{"))
    return {row["name"]: row["seconds"] for row in rows}


def read_nvbandwidth(text: str, size: int) -> Times:
    times = {}
    for case in json.loads(text[text.index("{") :])["nvbandwidth"]["testcases"]:
        value = float(case["bandwidth_matrix"][0][0])
        if case["name"] == NVBANDWIDTH_LATENCY:
            times["memory_latency/host/ranks:1/manual_time"] = value / 1e9
        else:
            name = f"{NVBANDWIDTH_COPIES[case['name']]}/bytes:{size}/ranks:1/manual_time"
            times[name] = size / value / 1e9
    return times


def read_nccl_tests(text: str, variant: str) -> Times:
    """The out-of-place column of a log of nccl-tests 2.13 or later."""
    rows = (line.split() for line in text.splitlines())
    return {
        f"{variant}/out_of_place/pipelined/bytes:{row[0]}/ranks:1/manual_time": float(row[5]) / 1e6
        for row in rows
        if len(row) == 13 and row[0].isdigit()
    }


def copies(nvbandwidth: Path) -> Contest:
    sizes = (64, 512)
    cases = ("host_to_device_memcpy_ce", "device_to_host_memcpy_ce")

    def run_peer() -> Times:
        times: Times = {}
        for size in sizes:
            text = output_of(nvbandwidth, "--json", "--bufferSize", size, "--testcase", *cases)
            times |= read_nvbandwidth(text, size * MIB)
        return times

    flags = [
        "--benchmark_filter=^(h2d|d2h)_copy/pinned",
        "--sizes=" + ",".join(f"{size}MiB" for size in sizes),
        "--benchmark_min_time=0.25s",
    ]
    return Contest("nvbandwidth", run_peer, flags)


def kernels(nvbandwidth: Path) -> Contest:
    """At nvbandwidth's own default size."""
    cases = ("host_to_device_memcpy_sm", "device_to_host_memcpy_sm", NVBANDWIDTH_LATENCY)
    command = (nvbandwidth, "--json", "--bufferSize", 512, "--testcase", *cases)
    flags = [
        "--benchmark_filter=^kernel_copy|^memory_latency/host",
        "--sizes=512MiB",
        "--benchmark_min_time=0.25s",
    ]
    return Contest("nvbandwidth", lambda: read_nvbandwidth(output_of(*command), 512 * MIB), flags)


def products(python: Path) -> Contest:
    """Both sides run equally many, since a GPU slows down once its power limit holds."""
    return Contest(
        "torch.matmul",
        lambda: read_baseline(output_of(python, HERE / "torch_matmul.py", "--products=200")),
        ["--benchmark_filter=^gemm", "--benchmark_min_time=200x"],
    )


def collectives(folder: Path) -> Contest:
    """nccl-tests rotates through a buffer of its largest size; rankbench through 128 MiB."""

    def sweep(variant: str, first: str, last: str, iterations: int) -> Times:
        program = folder / f"{variant.split('/')[0]}_perf"
        flags = ("-b", first, "-e", last, "-f", 8, "-n", iterations, "-w", iterations // 10)
        return read_nccl_tests(output_of(program, *flags), variant)

    def run_peer() -> Times:
        return (
            sweep("all_reduce/float32/sum", "4K", "128M", 5000)
            | sweep("all_reduce/float32/sum", "1G", "1G", 100)
            | sweep("all_gather/float32", "16M", "128M", 2000)
        )

    flags = [
        "--benchmark_filter=^all_(reduce/.*/out_of_place/pipelined"
        "|gather/.*/out_of_place/pipelined/bytes:(16777216|134217728)/)",
        "--sizes=4KiB,16MiB,128MiB,1GiB",
        "--benchmark_min_time=0.05s",
    ]
    return Contest("nccl-tests", run_peer, flags)


def bare_mpi(mpiexec: str, mpi_loop: Path) -> Contest:
    flags = [
        "--backend=host",
        "--benchmark_filter=^all_reduce/.*/out_of_place/pipelined",
        "--sizes=8",
        "--benchmark_min_time=500000x",
    ]
    return Contest(
        "MPI_Allreduce loop",
        lambda: read_baseline(output_of(mpiexec, "-n", 2, mpi_loop)),
        flags,
        ranks=2,
    )


def ddp(python: Path, models: str | None, steps: int) -> Contest:
    chosen = [f"--models={models}"] if models else []
    return Contest(
        "Python DDP",
        lambda: read_baseline(
            output_of(python, HERE / "torch_ddp.py", f"--steps={steps}", *chosen)
        ),
        ["--benchmark_filter=^ddp_step/.*/ddp/", f"--benchmark_min_time={steps}x", *chosen],
        by_median_step=True,
    )


def loading(python: Path, imagenet: Path) -> Contest:
    data = f"--imagenet={imagenet}"
    return Contest(
        "DataLoader",
        lambda: read_baseline(output_of(python, HERE / "torch_loader.py", data)),
        [
            data,
            "--benchmark_filter=^(data_loading|memory_pinning)/imagenet/(small/)?(pinned|tuned)",
        ],
    )
