"""New results follow the schema, and the reference runs stay readable. Never rewrite those."""

import copy
import re
import statistics
import unittest
from pathlib import Path

from launch import COMPARE, FIXTURE_PROBE, PROBE, LaunchTest, strict_json

try:
    import jsonschema
except ImportError:
    jsonschema = None

RESULTS = Path(__file__).resolve().parent.parent
REFERENCES = sorted((RESULTS / "reference").glob("*.json"))


@unittest.skipUnless(jsonschema, "needs the Python package jsonschema")
class Schema(LaunchTest):
    def validate(self, result):
        jsonschema.validate(result, strict_json((RESULTS / "schema.json").read_text()))

    def test_measured_rows_and_aggregates(self):
        flags = ("--benchmark_filter=copy/pinned|^all_gather.*in_place|^pair", "--sizes=4K")
        result = self.launch(*flags, "--benchmark_repetitions=2", ranks=2).json
        self.validate(result)
        broken = copy.deepcopy(result)
        broken["benchmarks"][0]["real_time"] = 0
        self.assertRaises(jsonschema.ValidationError, self.validate, broken)

    def test_a_burn_in(self):
        flags = ("--benchmark_filter=^h2d_copy/pinned", "--sizes=4K", "--duration=0.1s")
        result = self.launch(*flags).json
        self.validate(result)
        del result["timeline"]["seconds"]
        self.assertRaises(jsonschema.ValidationError, self.validate, result)

    def test_skipped_and_failed_rows(self):
        self.program = PROBE
        flags = ("--benchmark_filter=skip|wrong", "--benchmark_repetitions=2")
        self.validate(self.launch(*flags, status=1, env={"PROBE_RANK": "0"}).json)

    def test_slices_and_a_plain_benchmark(self):
        self.program, self.length = FIXTURE_PROBE, "--preset=quick"
        self.validate(self.launch("--benchmark_filter=^keeping|^plain").json)

    def test_a_run_that_ended_at_its_start(self):
        self.program = PROBE
        run = self.launch("--benchmark_filter=unprepared", status=1, env={"PROBE_RANK": "0"})
        self.validate(run.json)

    def test_reference_runs(self):
        self.assertTrue(REFERENCES)
        for file in REFERENCES:
            self.validate(strict_json(file.read_text()))


@unittest.skipUnless(COMPARE.exists(), "needs rankbench-compare")
class References(LaunchTest):
    def test_every_row_is_read_with_its_time(self):
        self.assertTrue(REFERENCES)
        for file in REFERENCES:
            run = self.execute([COMPARE, "--format=json", file, file])
            self.assertEqual(run.status, 0, run.stderr)
            read = {row["name"]: row for row in strict_json(run.stdout)["benchmarks"]}
            entries = strict_json(file.read_text())["benchmarks"]
            # A benchmark's median follows its repetitions, and so replaces them here.
            typical = [row for row in entries if row.get("aggregate_name", "median") == "median"]
            rows = {row["run_name"]: row for row in typical}.values()
            self.assertEqual(set(read), {row["run_name"] for row in entries})
            for row in rows:
                if row.get("skipped"):
                    self.assertEqual(read[row["run_name"]]["verdict"], "skipped")
                else:
                    seconds = read[row["run_name"]]["baseline_seconds"]
                    per_second = {"us": 1e6, "ms": 1e3}[row["time_unit"]]
                    time = row["real_time"]
                    if read[row["run_name"]]["time"] == "usual":
                        slices = sorted(
                            entry["real_time"]
                            for entry in entries
                            if entry["name"] == row["run_name"]
                        )
                        time = statistics.mean(slices[: (len(slices) + 1) // 2])
                    self.assertAlmostEqual(seconds * per_second / time, 1)
            self.assertEqual(self.execute([COMPARE, "show", file]).status, 0)

    def test_show_gives_the_gain_of_the_rates_beside_it(self):
        shown = self.execute([COMPARE, "show", RESULTS / "reference/h100-pinning-slices.json"])
        rows = r"pageable +1277 .*\n +pinned +2264 +\+77\.3% "
        self.assertRegex(shown.stdout, rows)
        self.assertIn(
            "Pinning gains 77.3% (95% interval +73.1% to +97.8%, from 6 pairs).", shown.stdout
        )

    def show(self, file, *flags):
        return self.execute([COMPARE, "show", RESULTS / "reference" / file, *flags]).stdout

    def test_tables_fit_100_columns_and_the_summary_one_screen(self):
        for file in REFERENCES:
            for flags in ([], ["--all"]):
                text = self.show(file, *flags).partition("\nFindings\n")[0]
                self.assertEqual([line for line in text.splitlines() if len(line) > 100], [])
                self.assertLessEqual(len(text[text.index("Summary (") :].splitlines()), 23, file)

    def test_the_summary_gives_the_peaks_and_whether_pinning_helps(self):
        self.assertRegex(self.show("h100-transfers.json"), r"h2d_copy +\S+ GB/s +\d+% of 63.0")
        self.assertRegex(self.show("h100-pinning-slices.json"), r"\+73.1% to \+97.8%  yes\n")

    def test_the_summary_gives_both_times_of_a_replay(self):
        self.assertRegex(
            self.show("host-replay.json"),
            r"replay +91.0 ms +back_to_back/2b869601\n +replay +219 ms +recorded_times/2c40b83d",
        )

    def test_local_copies_fold_unless_all_are_asked_for(self):
        folded, whole = self.show("h100-transfers.json"), self.show("h100-transfers.json", "--all")
        (count,) = re.findall(r"(\d+) rows of .*, one rank: a local copy", folded)
        self.assertEqual(folded.count("one rank: a local copy"), 1)
        self.assertNotIn(f"{count} rows of", whole)
        self.assertGreaterEqual(len(whole.splitlines()) - len(folded.splitlines()), int(count))


if __name__ == "__main__":
    unittest.main()
