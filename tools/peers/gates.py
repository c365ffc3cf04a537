"""rankbench-compare beside a gate built on compare.py, on launches of one unchanged program."""

import itertools
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from contests import output_of

LAUNCHES_A_SIDE = 5
SLOWDOWNS = (1.0, 1.1, 1.2)
HEADER = """\
| Gate | Launches a side | Runs with a false alarm | Finds +10% | Finds +20% | Time |
|---|--:|--:|--:|--:|--:|"""

Launch = dict[str, Any]
Gate = Callable[[Path, Path], set[str]]
"""Given two folders of launches, the names of the benchmarks that it calls regressed."""


def rankbench_compare(program: Path) -> Gate:
    def judge(baseline: Path, contender: Path) -> set[str]:
        command = [str(program), "--format=json", str(baseline), str(contender)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode not in (0, 1, 3):
            raise SystemExit(done.stderr)
        rows = json.loads(done.stdout)["benchmarks"]
        return {row["name"] for row in rows if row["verdict"] == "regressed"}

    return judge


def read_compare_py(report: Sequence[dict[str, Any]]) -> set[str]:
    """It has no verdict. The usual gate wants its U test at 5%, and a median over 5% slower."""

    def median(row: dict[str, Any], key: str) -> float:
        return statistics.median(float(repetition[key]) for repetition in row["measurements"])

    return {
        row["name"]
        for row in report
        if row["run_type"] == "iteration"
        and row["utest"].get("time_pvalue", 1) < 0.05
        and median(row, "real_time_other") > 1.05 * median(row, "real_time")
    }


def compare_py(python: Path, script: Path, launches: int) -> Gate:
    """It takes one file a side, so the repetitions of the first launches are joined."""

    def join(folder: Path) -> Path:
        files = sorted(folder.iterdir())[:launches]
        rows = [row for file in files for row in json.loads(file.read_text())["benchmarks"]]
        joined = folder.with_suffix(".json")
        joined.write_text(json.dumps({"context": {}, "benchmarks": rows}))
        return joined

    def judge(baseline: Path, contender: Path) -> set[str]:
        report = baseline.parent / "report.json"
        output_of(python, script, "-d", report, "benchmarks", join(baseline), join(contender))
        return read_compare_py(json.loads(report.read_text()))

    return judge


def read_launches(folder: Path) -> list[Launch]:
    """In the order of their names, which is the one they ran in, with repetitions alone."""
    launches: list[Launch] = [json.loads(f.read_text()) for f in sorted(folder.glob("*.json"))]
    if len(launches) != 2 * LAUNCHES_A_SIDE:
        raise SystemExit(f"{folder} has {len(launches)} launches, not {2 * LAUNCHES_A_SIDE}")
    for launch in launches:
        rows = launch["benchmarks"]
        launch["benchmarks"] = [r for r in rows if r["run_type"] == "iteration" and r["real_time"]]
    return launches


def deals(launches: Sequence[Launch]) -> Iterator[tuple[list[Launch], list[Launch]]]:
    """Every way in which two sides could have made these launches by taking turns."""
    pairs = list(zip(launches[::2], launches[1::2], strict=True))
    for choice in itertools.product((0, 1), repeat=len(pairs)):
        dealt = [(pair[side], pair[1 - side]) for pair, side in zip(pairs, choice, strict=True)]
        yield [baseline for baseline, _ in dealt], [contender for _, contender in dealt]


def write_side(folder: Path, launches: Sequence[Launch], slowed: str, factor: float) -> Path:
    folder.mkdir(exist_ok=True)
    for number, launch in enumerate(launches):
        rows = [
            row | {"real_time": row["real_time"] * factor} if row["name"] == slowed else row
            for row in launch["benchmarks"]
        ]
        (folder / f"{number}.json").write_text(json.dumps(launch | {"benchmarks": rows}))
    return folder


def table_rows(gates: dict[str, Gate], launches: Sequence[Launch]) -> Iterator[str]:
    """The gates take turns on each deal, in which the next of the benchmarks is slowed."""
    names = itertools.cycle(dict.fromkeys(row["name"] for row in launches[0]["benchmarks"]))
    hits: dict[tuple[str, float], list[bool]] = {(g, s): [] for g in gates for s in SLOWDOWNS}
    seconds: dict[str, list[float]] = {gate: [] for gate in gates}
    with tempfile.TemporaryDirectory() as folder:
        for (before, after), slowed in zip(deals(launches), names, strict=False):
            baseline = write_side(Path(folder, "baseline"), before, slowed, 1)
            for factor in SLOWDOWNS:
                contender = write_side(Path(folder, "contender"), after, slowed, factor)
                for gate, judge in gates.items():
                    start = time.perf_counter()
                    regressed = judge(baseline, contender)
                    seconds[gate].append(time.perf_counter() - start)
                    hits[gate, factor].append(
                        slowed in regressed if factor > 1 else bool(regressed)
                    )
    for gate in gates:
        counts = (f"{sum(hits[gate, s])} of {len(hits[gate, s])}" for s in SLOWDOWNS)
        yield f"| {gate} | {' | '.join(counts)} | {statistics.median(seconds[gate]):.3f} s |"


def table(program: Path, python: Path, script: Path, folder: Path) -> str:
    gates = {
        f"rankbench-compare | {LAUNCHES_A_SIDE}": rankbench_compare(program),
        f"compare.py | {LAUNCHES_A_SIDE}": compare_py(python, script, LAUNCHES_A_SIDE),
        "compare.py | 1": compare_py(python, script, 1),
    }
    return "\n".join([HEADER, *table_rows(gates, read_launches(folder))])
