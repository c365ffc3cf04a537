"""Writes small result files and runs rankbench-compare on them."""

import datetime
import json
import os
import pathlib
import random
import subprocess
import tempfile
import unittest

PROGRAM = str(pathlib.Path(os.environ["RANKBENCH_BUILD"]) / "bin" / "rankbench-compare")
GPU = {"backend": "cuda", "gpu_name": "Test GPU", "cpu_model": "Test CPU", "layout": "1x8"}


def row(name, time, unit="us", **more):
    fields = {"name": name, "run_name": name, "run_type": "iteration", "iterations": 100}
    return fields | {"real_time": time, "cpu_time": time, "time_unit": unit} | more


def repeated(name, times, **more):
    return [
        row(name, time, repetitions=len(times), repetition_index=index, **more)
        for index, time in enumerate(times)
    ]


def aggregate(name, kind, time, **more):
    return (
        row(f"{name}_{kind}", time, run_name=name, run_type="aggregate", aggregate_name=kind) | more
    )


def failed(name, message="broke"):
    return row(name, 0, error_occurred=True, error_message=message)


def document(rows, **context):
    """`rows` is a list of rows, or times by name."""
    if isinstance(rows, dict):
        rows = [row(name, time) for name, time in rows.items()]
    return json.dumps({"context": context, "benchmarks": rows}, indent=2)


def date(hours):
    start = datetime.datetime(2026, 3, 1, tzinfo=datetime.timezone.utc)
    return (start + datetime.timedelta(hours=hours)).isoformat()


def all_reduce(size):
    return f"all_reduce/float32/sum/in_place/pipelined/bytes:{size}/ranks:8/manual_time"


SWEEP = {all_reduce(2**power): 20 + 2**power / 1e5 for power in range(12, 28)}


def noisy(times, seed, noise=0.01):
    generator = random.Random(seed)
    return {name: time * generator.lognormvariate(0, noise) for name, time in times.items()}


def slowed(times, names, factor):
    return {name: time * (factor if name in names else 1) for name, time in times.items()}


def h100_launches():
    """Times by name for each of 32 real launches of one unchanged program."""
    lines = (pathlib.Path(__file__).parent / "h100_launches.csv").read_text().splitlines()
    table = [line.split(",") for line in lines if not line.startswith("#")]
    return [{cells[0]: float(cells[index]) for cells in table} for index in range(1, len(table[0]))]


class CompareTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def side(self, name, launches, hours=None, **context):
        """A folder with a file for each entry of `launches`."""
        for index, rows in enumerate(launches):
            when = date(hours[index] if hours else index)
            self.write(f"{name}/{index}.json", document(rows, date=when, **context))
        return name

    def run_tool(self, *arguments, status=0):
        done = subprocess.run(
            [PROGRAM, *arguments],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        allowed = status if isinstance(status, tuple) else (status,)
        self.assertIn(done.returncode, allowed, done.stdout[:2000] + done.stderr)
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
        self.stderr = done.stderr
        return done.stdout

    def json(self, *arguments, status=0):
        def refuse(constant):
            raise ValueError(constant)

        output = self.run_tool("--format=json", *arguments, status=status)
        return json.loads(output, parse_constant=refuse)

    def judge(self, *arguments, status=0):
        """The benchmarks by name. The whole report is in `self.report`."""
        self.report = self.json(*arguments, status=status)
        self.assertEqual(self.report["verdict"], {0: "pass", 1: "fail", 3: "undecided"}[status])
        return {entry["name"]: entry for entry in self.report["benchmarks"]}

    def compare(self, before, after, *options, status=0):
        """Each side is the content of a file, or what `document` takes."""
        names = [
            self.write(name, side if isinstance(side, str | bytes) else document(side))
            for name, side in (("before.json", before), ("after.json", after))
        ]
        return self.judge(*names, *options, status=status)

    def refuses(self, arguments, *words):
        self.assertEqual(self.run_tool(*arguments, status=2), "")
        for word in words:
            self.assertIn(word, self.stderr)


def verdicts(benchmarks):
    return {name: entry["verdict"] for name, entry in benchmarks.items()}


def having(verdict, benchmarks):
    return {name for name, entry in benchmarks.items() if entry["verdict"] == verdict}
