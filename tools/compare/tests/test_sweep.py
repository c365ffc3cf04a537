"""`sweep`, with a stand-in for a benchmark program whose times depend on variables."""

import json
import os
import pathlib
import sys
import unittest
from collections import Counter
from unittest import mock

from support import CompareTest, all_reduce, document, h100_launches

SIZES = [2**power for power in range(12, 22)]

# Its argument is a seed. A is the algorithm and P the protocol. It logs each call.
STAND_IN = f"""\
import json, os, random, signal, sys
algorithm, protocol = os.environ.get("A"), os.environ.get("P")
with open("calls", "a+") as log:
    print(json.dumps([algorithm, protocol]), file=log)
    log.seek(0)
    calls = list(map(json.loads, log))
own_calls = calls.count([algorithm, protocol])
noise = random.Random(int(sys.argv[1]) * 1000 + len(calls))
if algorithm == "refused" or (algorithm == "flaky" and own_calls > 3):
    sys.exit("starting\\nncclAllReduce failed: no algorithm\\nthe launcher's farewell")
rows = []
for size in {SIZES}:
    time = 20 + size / 1e4
    if algorithm == "tree":
        time *= 0.8 if size <= 2**14 else 1.3
    if protocol == "wide" and algorithm == "ring" and size >= 2**19:
        time *= 0.7
    if algorithm in ("wrong", "flaky") or (algorithm == "lucky" and own_calls <= 3):
        time *= 0.5
    row = dict(name="{all_reduce("%d")}" % size, iterations=1, time_unit="us")
    rows.append(row | dict(real_time=time * noise.lognormvariate(0, 0.005)))
if algorithm == "short":
    del rows[0]
if algorithm == "wrong" or "BROKEN" in os.environ:
    rows[0] |= dict(error_occurred=True, error_message="wrong data")
json.dump(dict(context=dict(), benchmarks=rows), open(sys.argv[2].split("=", 1)[1], "w"))
if algorithm == "dies" and own_calls == 2:
    os.kill(os.getpid(), signal.SIGSEGV)
"""


class SweepTest(CompareTest):
    def command(self, seed=1):
        return ["--", sys.executable, "-I", "-S", self.write("bench.py", STAND_IN), str(seed)]

    def sweep(self, *options, status=0):
        self.report = self.json("sweep", "--seed=1", *options, *self.command(), status=status)
        return [
            (entry["first_size"], entry["last_size"], entry["verdict"])
            for entry in self.report["ranges"]
        ]

    def calls(self):
        lines = (self.folder / "calls").read_text().splitlines()
        return [tuple(json.loads(line)) for line in lines]

    def test_each_range_gets_its_winner_with_the_gain(self):
        with mock.patch.dict(os.environ, A="tree"):  # The default is under none all the same.
            ranges = self.sweep("--env=A=ring,tree", "--env", "P=narrow,wide")
        self.assertEqual(
            ranges,
            [(2**12, 2**14, "improved"), (2**15, 2**18, "unchanged"), (2**19, 2**21, "improved")],
        )
        small, _, large = self.report["ranges"]
        self.assertEqual(small["settings"]["A"], "tree")
        self.assertEqual(large["settings"], {"A": "ring", "P": "wide"})
        for entry, gain in ((small, 0.2), (large, 0.3)):
            self.assertAlmostEqual(entry["gain"], gain, delta=0.01)
            self.assertTrue(gain - 0.02 < entry["interval"][0] < entry["gain"])
            self.assertTrue(entry["gain"] < entry["interval"][1] < gain + 0.02)

        calls = self.calls()
        turns = [calls[i : i + 5] for i in (0, 5, 10)] + [calls[i : i + 3] for i in (15, 18, 27)]
        self.assertEqual([len(set(turn)) for turn in turns], [5, 5, 5, 3, 3, 3])
        self.assertNotEqual(turns[1], turns[2])
        self.assertEqual((len(calls), calls.count((None, None))), (30, 8))

    def test_the_report_is_in_sentences(self):
        text = self.run_tool("sweep", "--env=A=tree", "--out=short", *self.command())
        self.assertRegex(text, r"all_reduce 4 KiB to 16 KiB: A=tree gains [^(]*%\n")
        text = self.run_tool("sweep", "--env=A=tree,refused", "--full-names", *self.command())
        self.assertRegex(text, r"all_reduce, 4 KiB to 16 KiB: A=tree gains \+(19|20)\.\d%, \+")
        self.assertIn("all_reduce, 32 KiB to 2 MiB: the default is as good", text)
        self.assertRegex(text, "A=refused +left out: ncclAllReduce failed: no algorithm")

    def test_equal_settings_crown_no_winner_under_the_noise_of_real_launches(self):
        """Each launch is the next of a recording on an H100, whatever the settings."""
        for index, times in enumerate(h100_launches()):
            self.write(f"recorded/{index}", document(times))
        play = 'n=$(cat next); echo $(((n + 1) % 32)) >next; cp recorded/$n "$0"'
        confirmed = 0
        for start in range(0, 32, 4):
            self.write("next", str(start))
            options = (f"--seed={start}", f"--out={start}", "--env=A=a,b,c,d", "--allow-undecided")
            report = self.json("sweep", *options, "--", "sh", "-c", play, "{out}")
            self.assertNotIn("improved", [entry["verdict"] for entry in report["ranges"]])
            confirmed += report["confirmations"] > 0
        self.assertGreater(confirmed, 0, "chance alone should have nominated some")

    def test_fresh_launches_alone_decide(self):
        self.assertEqual(self.sweep("--env=A=lucky"), [(SIZES[0], SIZES[-1], "unchanged")])
        self.assertAlmostEqual(self.report["ranges"][0]["gain"], 0, delta=0.01)

    def test_what_fails_is_shown_and_wins_nothing_and_the_sweep_goes_on(self):
        ranges = self.sweep("--env=A=refused,wrong,flaky,ring")
        self.assertEqual(ranges, [(SIZES[0], SIZES[-1], "unchanged")])
        refused, wrong, flaky, ring = (entry["failure"] for entry in self.report["combinations"])
        self.assertRegex(refused, r"^ncclAllReduce failed: no algorithm \(see .*001.log\)$")
        self.assertRegex(wrong, "bytes:4096.* failed: wrong data")
        self.assertIn("confirm/A=flaky", flaky)
        self.assertIsNone(ring)
        counts = Counter(algorithm for algorithm, _ in self.calls())
        self.assertEqual((counts["refused"], counts["wrong"], counts["ring"]), (1, 1, 3))
        self.assertEqual(self.sweep("--env=A=refused", "--out=other", status=1), [])

    def test_a_benchmark_that_is_missing_or_always_wrong_is_not_passed_over(self):
        self.assertEqual(self.sweep("--env=A=short", status=1), [])
        self.assertRegex(self.report["combinations"][0]["failure"], "bytes:4096.* is missing")
        with mock.patch.dict(os.environ, BROKEN="1"):
            self.refuses(["sweep", "--env=A=ring", "--out=o", *self.command()], "wrong data")

    def test_a_runner_up_is_not_confirmed_and_not_hidden(self):
        self.assertEqual(
            self.sweep("--env=A=flaky,tree", "--out=o", status=3),
            [(2**12, 2**14, "inconclusive"), (2**15, 2**21, "unchanged")],
        )
        self.assertEqual(self.report["verdict"], "undecided")
        self.sweep("--env=A=flaky,tree", "--out=o", "--resume", "--allow-undecided")

    def test_a_crash_leads_the_report_and_fails_also_after_resuming(self):
        for more in ([], ["--resume"]):
            options = ["--env=A=dies,ring", "--out=o", *more]
            text = self.run_tool("sweep", *options, *self.command(), status=1)
            self.assertRegex(text, "^FAIL: A=dies ended with SIGSEGV")
        self.assertEqual(self.calls().count(("dies", None)), 2)
        self.judge("o/default", "o/A=dies", status=1)
        self.refuses(["sweep", *options, *self.command(seed=2)], "another command")
        text = self.run_tool("sweep", "--env=A=a", "--", "sh", "-c", "kill -BUS $$", status=1)
        self.assertRegex(text, "^FAIL: default ended with SIGBUS")

    def test_values_may_be_empty_or_hold_commas_and_slashes(self):
        self.sweep(r"--env=A=,x\,y", "--env=P=,../p", "--launches=2", "--out=out")
        expected = {(None, None), ("x,y", None), (None, "../p"), ("x,y", "../p")}
        self.assertEqual(Counter(self.calls()), dict.fromkeys(expected, 2))
        self.assertEqual(len(list(pathlib.Path(self.folder, "out").glob("*/launch_001.json"))), 4)

    def test_it_resumes_and_overwrites_nothing(self):
        first = self.sweep("--env=A=tree", "--out=out", "--launches=2", "--confirm=3")
        self.refuses(["sweep", "--env=A=tree", "--out=out", *self.command()], "earlier sweep")
        self.assertEqual(self.sweep("--env=A=tree", "--out=out", "--resume"), first)
        self.assertEqual(len(self.calls()), 2 * (3 + 5))

    def test_a_setting_that_misses_some_ranks_stops_it(self):
        partly = {"env.NCCL_ALGO": "Tree (ranks 0-7); unset (ranks 8-15)"}
        self.write("with.json", document({"a": 1}, rankbench_version="0.2.0", **partly))
        self.write("without.json", document({"a": 1}, rankbench_version="0.2.0"))
        script = 'if [ "$NCCL_ALGO" ]; then cp with.json "$0"; else cp without.json "$0"; fi'
        command = ["--", "sh", "-c", script, "{out}"]
        self.refuses(["sweep", "--env=NCCL_ALGO=Tree", *command], "ranks 8-15", "-x NCCL_ALGO")

    def test_bad_input(self):
        many = [f"--env=V{number}=a,b,c,d" for number in range(5)]
        for options, cause in [
            ([], "--env"),
            (["--env=A"], "--env takes"),
            (["--env=A="], "--env"),
            (["--env==a"], "--env takes"),
            (["--env=A=a", "--env=A=a"], "twice"),
            (["--env=A=a\\"], "backslash"),
            (many, "more than 1000"),
            (["--env=A=a", "--launches=1"], "from 2"),
            (["--env=A=a", "--confirm=0"], "from 2"),
            (["--env=A=a", "--resume"], "--out"),
            (["--env=A=a", "--format=junit"], "not one of"),
        ]:
            self.refuses(["sweep", *options, *self.command()], cause)
        self.assertFalse((self.folder / "calls").exists())
        self.refuses(["sweep", "--env=A=a"], "after a --")
        self.refuses(["sweep", "--env=A=a", "--out=a", "--", "false"], "exit status 1")
        self.refuses(["sweep", "--env=A=a", "--out=b", "--filter=x^", *self.command()], "--filter")
        self.assertEqual(len(self.calls()), 1)


if __name__ == "__main__":
    unittest.main()
