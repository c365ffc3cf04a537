"""`ab` and `sweep` with real launches that take turns slice by slice."""

import json
import signal
import subprocess
import time
import unittest

from launch import BUILD, MPIEXEC
from support import PROGRAM, CompareTest

PROBE = str(BUILD / "test-bin" / "pair_probe")
FLAGS = ["--backend=host", "--preset=quick", "--benchmark_filter=row/[ab]/", "--timeout=60"]
# The times of sleeping rows on a busy machine are not what is tested here.
LOOSE = ["--threshold=1000%", "--allow-undecided"]


def side(*flags, ranks=1, **variables):
    settings = [f"PROBE_{key}={value}" for key, value in variables.items()]
    launcher = [MPIEXEC, "-n", str(ranks)] if ranks > 1 else []
    return ["--", *launcher, "env", *settings, PROBE, *FLAGS, *flags]


class PairedTest(CompareTest):
    def contexts(self, folder):
        files = sorted((self.folder / folder).glob("launch_*.json"))
        return [json.loads(file.read_text())["context"] for file in files]

    def assert_paired(self, baseline, contender, count):
        ids = [[run["pair_id"] for run in self.contexts(each)] for each in (baseline, contender)]
        self.assertEqual((ids[0], len(set(ids[0]))), (ids[1], count))
        orders = [run["pair_order"] for run in self.contexts(contender)]
        self.assertEqual(orders.count("first"), count // 2)

    def set_aside(self, folder):
        files = (self.folder / folder / "launch_logs").glob("*.json")
        return sorted(file.suffixes[0] for file in files)

    def test_pairs_swap_who_starts_and_give_the_same_verdict_later(self):
        report = self.json("ab", "--out=o", "--launches=4", *LOOSE, *side(ranks=2), *side(ranks=2))
        self.assertIs(report["paired"], True)
        self.assert_paired("o/baseline", "o/contender", 4)
        self.assertEqual(list(self.folder.glob("**/.*")), [])
        later = self.json("o/baseline", "o/contender", *LOOSE)
        self.assertEqual((later["paired"], later["benchmarks"]), (True, report["benchmarks"]))

    def test_launches_alternate_on_request_or_for_a_reason(self):
        for out, options, contender, reason in [
            ("asked", ["--turns=launches"], side(), None),
            ("exclusive", [], side(EXCLUSIVE=1), "since .*exclusive compute mode"),
        ]:
            options = ["ab", f"--out={out}", "--launches=2", "--force", *LOOSE, *options]
            self.assertIs(self.json(*options, *side(), *contender)["paired"], False)
            self.assertRegex(self.stderr, reason or r"(?s)^(?!.*since)")
            for each in ("baseline", "contender"):
                paired = ["pair_id" in run for run in self.contexts(f"{out}/{each}")]
                self.assertEqual((paired, self.set_aside(f"{out}/{each}")), ([False] * 2, []))

    def test_only_the_side_that_crashes_is_blamed(self):
        report = self.json("ab", "--out=o", *side(), *side(FAULT="crash"), status=1)
        self.assertRegex(report["headline"], "^FAIL: [^;]*SIGKILL")
        self.assertEqual(self.set_aside("o/baseline"), [".interrupted"] * 3)
        self.assertEqual(self.set_aside("o/contender"), [".crashed"] * 3)
        self.json("o/baseline", "o/contender", status=1)

    def test_a_frozen_side_is_stopped_and_ends_the_comparison(self):
        report = self.json("ab", "--out=o", *side("--timeout=1"), *side(FAULT="freeze"), status=1)
        self.assertRegex(report["headline"], "^FAIL: [^;]*a hang")
        self.assertEqual(self.set_aside("o/baseline"), [".interrupted"])
        self.assertEqual(self.set_aside("o/contender"), [".crashed"])

    def test_an_interruption_ends_both_sides_and_the_pairs_go_on_later(self):
        # The contender's slice lasts until it is ended, unless the file `go` exists.
        script = '[ -e go ] || export PROBE_FAULT=outlive; exec "$@"'
        contender = ["--", "sh", "-c", script, "sh", *side(LOG="log")[1:]]
        arguments = ["--out=o", "--launches=2", *LOOSE, *side(), *contender]
        with subprocess.Popen([PROGRAM, "ab", *arguments], cwd=self.folder) as process:
            while process.poll() is None and not (self.folder / "log.ready").exists():
                time.sleep(0.05)
            process.terminate()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual(list(self.folder.glob("**/.*")), [])
        for each in ("o/baseline", "o/contender"):
            self.assertEqual(self.set_aside(each), [".interrupted"])
        self.write("go", "")
        self.assertIs(self.json("ab", "--resume", *arguments)["paired"], True)
        self.assert_paired("o/baseline", "o/contender", 2)

    def test_a_sweep_confirms_its_candidate_in_pairs(self):
        # Only the default is slow in a row that runs.
        script = 'PROBE_SLOW=${A:-row/a} exec "$@"'
        command = ["--", "sh", "-c", script, "sh", *side()[1:]]
        options = ["--out=o", "--env=A=row/c", "--launches=2", "--confirm=4", "--threshold=200%"]
        report = self.json("sweep", *options, *command)
        self.assertIs(report["paired"], True)
        self.assertEqual(report["ranges"][0]["verdict"], "improved")
        self.assert_paired("o/confirm/default", "o/confirm/A=row%2Fc", 4)


if __name__ == "__main__":
    unittest.main()
