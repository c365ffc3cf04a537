"""export, and options as people type them."""

import csv
import io
import json
import re
import shlex
import shutil
import subprocess
import unittest

from support import (
    GPU,
    PROGRAM,
    SWEEP,
    CompareTest,
    all_reduce,
    date,
    document,
    failed,
    repeated,
    row,
)

NAME = all_reduce(2**30)
LABEL = r'([a-z][a-z0-9_]*)="((?:[^"\\\n]|\\["\\])*)"'


class ExportTest(CompareTest):
    def run_on(self, host, hour, rows, **context):
        context = GPU | {"host_names": host, "date": date(hour)} | context
        return self.write(f"runs/{host}/{100 - hour}.json", document(rows, **context))

    def lines(self, *options):
        text = self.run_tool("export", "runs", "--format=csv", *options)
        header, *lines = csv.reader(io.StringIO(text), strict=True)
        self.assertEqual(len(header), len(set(header)))
        return [dict(zip(header, line, strict=True)) for line in lines]

    def metrics(self, *options):
        """For each metric, the labels and the value of its samples."""
        text = self.run_tool("export", "runs", "--format=prometheus", *options)
        if shutil.which("promtool"):
            subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
        metrics = {}
        for line in text.splitlines():
            if line.startswith("# TYPE"):
                self.assertNotIn(line.split()[2], metrics)
                samples = metrics[line.split()[2]] = []
            elif not line.startswith("# HELP"):
                self.assertRegex(line, rf"^{list(metrics)[-1]}(\{{({LABEL},?)+\}})? \S+$")
                labels = {key: json.loads(f'"{value}"') for key, value in re.findall(LABEL, line)}
                self.assertNotIn(labels, [known for known, _ in samples])
                samples.append((labels, float(line.split()[-1])))
        return metrics


class CsvTest(ExportTest):
    def test_a_line_for_each_launch_and_benchmark_oldest_first(self):
        rows = repeated(NAME, [900, 1000, 4000], busbw_GBps=362.5, ranks=8, rank3_GBps=1)
        versions = {
            "driver_version": "570.10",
            "libcuda_version": "595.4",
            "cublas_version": "13.1.0",
        }
        self.run_on("a", 2.5, [*rows, failed("copy/bytes:8", "it broke")], **versions)
        self.run_on("b", 1, [row("step/batch:32", 2, "s", loss=-0.5)], commit="abc")
        step, reduce, copy = self.lines("--context=commit")
        expected = {
            "file": "runs/a/97.5.json",
            "date": "2026-03-01 02:30:00",
            "host_names": "a",
            **versions,
            "name": NAME,
            "family": "all_reduce",
            "variant": "float32/sum/in_place/pipelined",
            "bytes": "1073741824",
            "ranks": "8",
            "batch": "",
            "seconds": "0.001",
            "busbw_GBps": "362.5",
        }
        self.assertEqual({key: reduce[key] for key in expected}, expected)
        self.assertEqual([step[key] for key in ("seconds", "loss", "commit")], ["2", "-0.5", "abc"])
        self.assertEqual([copy[key] for key in ("status", "seconds")], ["failed", ""])
        self.assertFalse({"rank3_GBps", "counter_ranks"} & set(reduce))
        self.assertEqual(self.lines("--all", "--filter=^all")[0]["rank3_GBps"], "1")

    def test_text_that_looks_like_a_formula_stays_text(self):
        for text in ("=1+1", "+A1", "-2+3", "@SUM(A1)", ' =T("a,b")', "-inf"):
            self.run_on("a", 0, [row(text, 1, label=text, **{text: 1})], driver_version=text)
            (line,) = self.lines()
            for key in ("name", "note", "driver_version"):
                self.assertEqual(line[key], "'" + text)
            self.assertEqual(line["'" + text], "1")

    def test_no_value_takes_the_place_of_another(self):
        self.run_on("a", 0, [row("copy/file:x/bytes:9", 1, bytes=8, seconds=7)])
        (line,) = self.lines()
        keys = ("axis_file", "bytes", "counter_bytes", "seconds", "counter_seconds")
        self.assertEqual([line[key] for key in keys], ["x", "9", "8", "1e-06", "7"])

    def test_files_and_refusals(self):
        run = self.run_on("a", 0, SWEEP)
        for _ in range(2):
            self.assertEqual(self.run_tool("export", run, "--output=a.csv", "--output=a.prom"), "")
        self.assertEqual((self.folder / "a.csv").read_text(), self.run_tool("export", run))
        self.refuses(["export", "runs", f"--output=csv:{run}"], "would overwrite")
        self.refuses(["export", "runs", "--format=json"], "csv, prometheus")
        self.refuses(["export", "runs", "--filter=absent"], "matches no benchmark")
        self.refuses(["check", "runs", "--format=csv"], "is not one of")


class PrometheusTest(ExportTest):
    def test_the_newest_run_of_each_host_in_base_units(self):
        counters = {"busbw_GBps": 362.5, "p95_ms": 2, "pair0_2_us": 3, "model_tflops": 4}
        self.run_on("a", 1, [row(NAME, 9), row("gone", 9)])
        self.run_on("a", 2, [row(NAME, 1000, **counters)], driver_version="580")
        self.run_on("b", 0, [failed(NAME)], rankbench_complete="false")
        metrics = self.metrics("--all")
        values = {
            name.removeprefix("rankbench_"): {labels["host_names"]: value for labels, value in each}
            for name, each in metrics.items()
        }
        self.assertEqual(
            values,
            {
                "benchmark_failed": {"a": 0, "b": 1},
                "benchmark_seconds": {"a": 0.001},
                "benchmark_skipped": {"a": 0, "b": 0},
                "busbw_bytes_per_second": {"a": 362.5e9},
                "model_flops_per_second": {"a": 4e12},
                "p95_seconds": {"a": 0.002},
                "pair_seconds": {"a": 3e-6},
                "run_complete": {"a": 1, "b": 0},
                "run_findings": {"a": 0, "b": 0},
                "run_info": {"a": 1, "b": 1},
                "run_timestamp_seconds": {"a": 1772330400, "b": 1772323200},
            },
        )
        ((labels, _),) = metrics["rankbench_pair_seconds"]
        keys = ("name", "bytes", "pair", "backend")
        self.assertEqual([labels[key] for key in keys], [NAME, "1073741824", "0-2", "cuda"])
        self.assertEqual(metrics["rankbench_run_info"][0][0]["driver_version"], "580")

    def test_the_calls_of_a_replay_are_labels_and_no_name_looks_like_a_histogram(self):
        counters = {"call0_count": 5, "call0_ms": 2, "call0_trace_ms": 1, "byte_sum": 7}
        run = json.loads(document([row("replay/a", 1, **counters)], date=date(0)))
        described = {"call0_ms": {"unit": "ms", "title": "all_reduce float32"}}
        run["families"] = {"replay": {"table": "calls", "counters": described}}
        self.write("runs/a.json", json.dumps(run))
        metrics = self.metrics()
        for name, wanted in (("count_value", 5), ("seconds", 2e-3), ("trace_seconds", 1e-3)):
            ((labels, value),) = metrics[f"rankbench_call_{name}"]
            found = (labels["call"], labels["collective"], value)
            self.assertEqual(found, ("0", "all_reduce float32", wanted))
        self.assertIn("rankbench_byte_sum_value", metrics)

    def test_any_name_gives_valid_and_distinct_samples(self):
        name = 'BM_x<"a\\b">/name:1/job:2/3d:4/:5'
        self.run_on("a", 0, [row(name, 1, hop_ms=1, hop_us=2, **{"Odd Name!": 3})])
        metrics = self.metrics()
        names = {labels["name"] for labels, _ in metrics["rankbench_benchmark_seconds"]}
        self.assertEqual(names, {name})
        self.assertEqual(metrics["rankbench_odd_name"][0][0]["key_job"], "2")
        self.assertIn("left out the counter hop_us", self.stderr)


class TypingTest(CompareTest):
    def test_a_near_miss_gets_a_suggestion(self):
        self.refuses(["a", "b", "--treshold=3%"], "Did you mean --threshold?")
        self.refuses(["show", "a", "--benchmark_filter", "x"], "Did you mean --filter?")
        self.refuses(["histroy", "runs"], "Did you mean history?")
        self.refuses(["a", "b", "--nonsense"], "no option --nonsense; see --help")

    def test_a_file_may_be_named_nearly_like_a_command(self):
        self.write("shows", document(SWEEP))
        self.run_tool("shows", "shows", "--allow_missing", "--filter", "--absent")

    def test_standard_output_as_a_file_keeps_the_log(self):
        run = self.write("run.json", document(SWEEP, date=date(0)))
        log = self.folder / self.write("log", "earlier\n")
        with log.open("a") as stream:
            command = [PROGRAM, "export", run, "--output=csv:/dev/stdout"]
            subprocess.run(command, cwd=self.folder, stdout=stream, check=True)
        self.assertEqual(log.read_text(), "earlier\n" + self.run_tool("export", run))

    def test_the_examples_of_the_help_can_be_pasted(self):
        examples = re.findall(r"^  rankbench-compare (.*)", self.run_tool("--help"), re.MULTILINE)
        self.assertGreater(len(examples), 8)
        self.write("gate.rules", "version 1\n")
        for example in examples:
            words = shlex.split(example.split(" > ")[0], comments=True)
            if "--" not in words:  # Those would launch a command.
                self.refuses(words, "No such file")


if __name__ == "__main__":
    unittest.main()
