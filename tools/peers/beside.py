#!/usr/bin/env python3
"""Runs rankbench and its peers alternately, and prints a table of the ratios with their spread.

Each option that names a peer, which must be built already, adds its rows.
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import contests
import gates
from contests import Contest, Times

HEADER = """\
| Benchmark | Peer | Peer's time | Ours | Peer / ours | Range of the ratio | Launches |
|---|---|--:|--:|--:|--:|--:|"""


def run_rankbench(mpiexec: str, rankbench: Path, contest: Contest) -> Times:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "run.json"
        output = (f"--benchmark_out={file}", "--benchmark_time_unit=ms")
        contests.output_of(mpiexec, "-n", contest.ranks, rankbench, *contest.flags, *output)
        rows = json.loads(file.read_text())["benchmarks"]
    key = "p50_ms" if contest.by_median_step else "real_time"
    return {row["name"]: row[key] / 1e3 for row in rows if not row.get("skipped")}


def alternate(
    ours: Callable[[], Times], peer: Callable[[], Times], launches: int
) -> list[tuple[Times, Times]]:
    """Pairs of our times and the peer's. The sides take turns at going first."""
    pairs = []
    for launch in range(launches):
        first, second = (ours(), peer()) if launch % 2 == 0 else (peer(), ours())
        pairs.append((first, second) if launch % 2 == 0 else (second, first))
    return pairs


def format_seconds(seconds: float) -> str:
    return f"{seconds * 1e3:.4g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.4g} us"


def table_rows(peer: str, pairs: list[tuple[Times, Times]]) -> Iterator[str]:
    """The times are medians, the ratio is theirs, and the range is that of single pairs."""
    names = [name for name in pairs[0][0] if name in pairs[0][1]]
    if not names:
        raise SystemExit(f"rankbench and {peer} measured nothing in common")
    for name in names:
        ours = statistics.median(times[name] for times, _ in pairs)
        theirs = statistics.median(times[name] for _, times in pairs)
        ratios = [peers[name] / own[name] for own, peers in pairs]
        yield (
            f"| `{name.removesuffix('/manual_time')}` | {peer} | {format_seconds(theirs)} "
            f"| {format_seconds(ours)} | {theirs / ours:.3f} "
            f"| {min(ratios):.3f} to {max(ratios):.3f} | {len(pairs)} |"
        )


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rankbench", type=Path, default=Path("build/bin/rankbench"))
    parser.add_argument("--mpiexec", default="mpiexec")
    parser.add_argument("--launches", type=int, default=7, help="of each side (default 7)")
    parser.add_argument("--nvbandwidth", type=Path, metavar="PROGRAM")
    parser.add_argument("--nvbandwidth_kernels", type=Path, metavar="PROGRAM")
    parser.add_argument("--matmul", type=Path, metavar="PYTHON", help="with torch")
    parser.add_argument("--nccl_tests", type=Path, metavar="DIR", help="with all_reduce_perf")
    parser.add_argument("--mpi_loop", type=Path, metavar="PROGRAM", help="build/test-bin/mpi_loop")
    parser.add_argument("--ddp", type=Path, metavar="PYTHON", help="with torch and torchvision")
    parser.add_argument("--ddp_models", metavar="LIST", help="all by default")
    parser.add_argument("--ddp_steps", type=int, default=30, help="timed in a launch (default 30)")
    parser.add_argument("--loader", type=Path, nargs=2, metavar=("PYTHON", "IMAGENET"))
    parser.add_argument("--compare_py", type=Path, nargs=3, metavar=("PYTHON", "SCRIPT", "DIR"))
    flags = parser.parse_args()
    if flags.launches < 1:
        parser.error("--launches must be at least 1")
    flags.contests = list(chosen_contests(flags))
    if not flags.contests and not flags.compare_py:
        parser.error("name at least one peer")
    return flags


def chosen_contests(flags: argparse.Namespace) -> Iterator[Contest]:
    if flags.nvbandwidth:
        yield contests.copies(flags.nvbandwidth)
    if flags.nvbandwidth_kernels:
        yield contests.kernels(flags.nvbandwidth_kernels)
    if flags.matmul:
        yield contests.products(flags.matmul)
    if flags.nccl_tests:
        yield contests.collectives(flags.nccl_tests)
    if flags.mpi_loop:
        yield contests.bare_mpi(flags.mpiexec, flags.mpi_loop)
    if flags.ddp:
        yield contests.ddp(flags.ddp, flags.ddp_models, flags.ddp_steps)
    if flags.loader:
        yield contests.loading(*flags.loader)


def main() -> None:
    flags = parse_flags()
    if flags.contests:
        print(HEADER)
    for contest in flags.contests:
        ours = partial(run_rankbench, flags.mpiexec, flags.rankbench, contest)
        pairs = alternate(ours, contest.run_peer, flags.launches)
        print("\n".join(table_rows(contest.peer, pairs)), flush=True)
    if flags.compare_py:
        program = flags.rankbench.with_name("rankbench-compare")
        print("\n" + gates.table(program, *flags.compare_py))


if __name__ == "__main__":
    main()
