"""Pins what each command and the console print for the reference runs, and for derived launches.

After a change that is meant to alter the output, write the files in golden/ anew and read the diff:

    RANKBENCH_UPDATE_GOLDEN=1 ctest --test-dir build -R compare_golden_test
"""

import json
import os
import pathlib
import random
import re
import subprocess
import unittest

from support import PROGRAM, CompareTest, date

GOLDEN = pathlib.Path(__file__).resolve().parent / "golden"
REFERENCE = GOLDEN.parents[3] / "results" / "reference"
REPORTS = {"text": "txt", "markdown": "md", "json": "json"}

# A few rows of several families, so that the files stay short enough to read.
ROWS = re.compile(r"^(h2d_copy|d2h_copy)/.*bytes:(1048576|67108864)/|^all_reduce/")

# Copies the next launch of the folder $1$A to $2.
STAND_IN = 'echo >> "$1$A.calls"; cp "$1$A/$(($(wc -l < "$1$A.calls") - 1)).json" "$2"'


def tidy(text):
    """Rounds a JSON report to what all compilers agree on, and gives each record a line."""
    report = json.loads(text, parse_float=lambda number: float(f"{float(number):.5g}"))
    lines = []
    for key, value in report.items():
        if value and isinstance(value, list):
            records = ",\n".join(f"    {json.dumps(record)}" for record in value)
            lines.append(f'  "{key}": [\n{records}\n  ]')
        else:
            lines.append(f'  "{key}": {json.dumps(value)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


class GoldenTest(CompareTest):
    maxDiff = None

    def derive(self, path, hour, slower=None, **context):
        """The reference run with 1% of noise. `slower` has factors for the rows that match."""
        run = json.loads((REFERENCE / "h100-transfers.json").read_text())
        run["context"] |= {"date": date(hour)} | context
        run["benchmarks"] = [row for row in run["benchmarks"] if ROWS.search(row["name"])]
        noise = random.Random(path)
        for row in run["benchmarks"]:
            factor = 0.99 + 0.02 * noise.random()
            for pattern, by in (slower or {}).items():
                factor *= by if re.search(pattern, row["name"]) else 1
            for key in row:
                if key in ("real_time", "cpu_time") or key.endswith(("_us", "_ms")):
                    row[key] *= factor
                elif key.endswith(("_per_second", "_GBps")):
                    row[key] /= factor
        self.write(path, json.dumps(run))

    def launches(self, folder, count, start=0, slower=None, **context):
        for index in range(count):
            self.derive(f"{folder}/{index}.json", start + index, slower, **context)

    def sides(self, count=5):
        self.launches("before", count)
        changes = {"^h2d_copy/pinned": 1.2, "^d2h_copy/pageable": 0.8}
        self.launches("after", count, 24, changes, driver_version="595.45.04")

    def output(self, *arguments):
        done = subprocess.run(
            [PROGRAM, *arguments], cwd=self.folder, capture_output=True, encoding="utf-8"
        )
        return done.stdout, f"exit status {done.returncode}\n{done.stderr}"

    def expect(self, name, text):
        if os.environ.get("RANKBENCH_UPDATE_GOLDEN"):
            (GOLDEN / name).write_text(text, encoding="utf-8")
        self.assertEqual((GOLDEN / name).read_text(encoding="utf-8"), text)

    def pin(self, name, *arguments, formats=REPORTS):
        """The text ends with the exit status and the standard error."""
        for format_, extension in formats.items():
            with self.subTest(name=name, format=format_):
                text, ending = self.output(f"--format={format_}", *arguments)
                text = tidy(text) if format_ == "json" else text
                self.expect(f"{name}.{extension}", text + (ending if format_ == "text" else ""))

    def pin_launching(self, name, options, *commands):
        """Launches once for all formats. The order of the launches is not pinned."""
        files = [f"--output={name}.{extension}" for extension in ("md", "json")]
        words = [w for side in commands for w in ("--", "sh", "-c", STAND_IN, "sh", side, "{out}")]
        text, ending = self.output(name, "--out=out", "--seed=1", *options, *files, *words)
        self.expect(f"{name}.txt", text + re.sub(".*: launching .*\n", "", ending))
        self.expect(f"{name}.md", (self.folder / f"{name}.md").read_text(encoding="utf-8"))
        self.expect(f"{name}.json", tidy((self.folder / f"{name}.json").read_text()))

    def test_compare(self):
        self.sides()
        self.pin("compare", "before", "after", formats=REPORTS | {"junit": "xml"})
        text = {"text": "txt"}
        self.pin("compare-single", "before/0.json", "after/0.json", formats=text)
        self.pin("filters", "filters", "before", "pageable", "pinned", formats=text)
        self.launches("again", 5, 48)
        self.pin("compare-unchanged", "before", "again", formats=text)

    def test_ab(self):
        self.sides(10)
        self.pin_launching("ab", ["--turns=launches"], "before", "after")

    def test_sweep(self):
        self.launches("runs", 8)
        self.launches("runsring", 8, slower={"bytes:67108864": 0.7})
        self.launches("runstree", 8, slower={"bytes:1048576": 0.8, "bytes:67108864": 1.3})
        self.pin_launching("sweep", ["--env=A=ring,tree", "--turns=launches"], "runs")

    def test_check(self):
        for index in range(1, 7):
            host = {"host_name": f"n{index}", "host_names": f"n{index}"}
            host |= {"driver_version": "570.1"} if index == 2 else {}
            self.derive(f"fleet/n{index}.json", 0, {"^h2d": 2} if index == 4 else {}, **host)
        self.pin("check", "check", "fleet", formats=REPORTS | {"junit": "xml", "hostlist": "hosts"})

    def test_history(self):
        self.launches("runs/old", 8)
        self.launches("runs/new", 8, 24, {"^h2d_copy/pinned": 1.2}, driver_version="595.45.04")
        self.pin("history", "history", "runs")
        self.pin("history-by", "history", "runs", "--by=driver_version")

    def test_calibrate(self):
        self.launches("runs", 12)
        self.pin("calibrate", "calibrate", "runs", "--draws=40")

    def test_export(self):
        self.write("run.json", (REFERENCE / "h100-ddp.json").read_bytes())
        self.pin("export", "export", "run.json", formats={"csv": "csv", "prometheus": "prom"})

    def test_show(self):
        for run in sorted(REFERENCE.glob("*.json")):
            formats = {"text": "txt"} | ({"markdown": "md"} if run.stem == "h100-ddp" else {})
            self.pin(
                f"show-{run.stem}", "show", self.write(run.name, run.read_bytes()), formats=formats
            )

    def test_show_takes_a_table_from_the_file_and_survives_a_damaged_description(self):
        run = json.loads((REFERENCE / "h200-gpt2.json").read_text())
        workload = {"title": "net {net}", "factors": ["batch"], "unit": "rows/s", "total": "p50_ms"}
        layout = {
            "variants": [{"name": "net", "variant": 1}, {"name": "how", "variant": 2}],
            "columns": [{"title": "waited", "counter": "p95_ms", "form": "milliseconds"}],
            "workloads": [workload],
            "setting": dict.fromkeys(["parameter", "title", "unit"], ""),
            "question": dict.fromkeys(["mode", "subject", "cause", "on_host"], ""),
            "merit": {"title": "", "counter": "", "form": "number"},
            "mode": "how",
        }
        layout |= dict.fromkeys(["baseline", "legend", "source"], "")
        layout |= dict.fromkeys(["phases", "facts", "tunables"], [])
        run["families"]["ddp_step"]["layout"] = layout
        text, _ = self.output("show", self.write("own.json", json.dumps(run)))
        self.assertRegex(text, r"\nnet gpt2\n  layout +p50 s/step +rows/s")
        self.assertRegex(text, r"\n  layout +total rows/s +waited")
        layout["columns"] = 7
        text, _ = self.output("show", self.write("own.json", json.dumps(run)))
        self.assertRegex(text, r"\n  gpt2/ddp/")

    @unittest.skipUnless("PRINT_CONSOLE" in os.environ, "rankbench is not built")
    def test_console(self):
        for name in ("h100-share-gpu", "h100-pinning-slices", "h200-burn-in", "h100-ddp"):
            with self.subTest(name):
                command = [os.environ["PRINT_CONSOLE"], REFERENCE / f"{name}.json"]
                self.expect(f"console-{name}.txt", subprocess.check_output(command, text=True))


if __name__ == "__main__":
    unittest.main()
