"""`ab`, with a stand-in for a benchmark program whose times the test chooses."""

import json
import os
import pathlib
import resource
import signal
import subprocess
import sys
import unittest

from support import PROGRAM, CompareTest, failed, row, verdicts

# Its arguments are a label, the times of its successive launches, and anything else. What follows
# the label's first letter is its driver. "cut" and "hang" leave a result that is cut short.
# "segv" dies before it writes its result, and "segv_after" after that.
STAND_IN = """\
import json, os, pathlib, signal, sys
label, times = sys.argv[1], sys.argv[2].split(",")
calls = pathlib.Path("calls")
with calls.open("a") as log:
    print(json.dumps(sys.argv[1:]), file=log)
count = sum(json.loads(line)[0] == label for line in calls.read_text().splitlines())
time = times[min(count, len(times)) - 1]
print("chatter", file=sys.stderr)
if time == "crash":
    sys.exit("out of luck")
if time == "segv":
    os.kill(os.getpid(), signal.SIGSEGV)
dies = time == "segv_after"
cut = time in ("cut", "hang")
context = {"driver_version": label[1:], "rankbench_complete": "false" if cut else "true"}
time = "100" if cut or dies else time
row = {"name": "a", "iterations": 1, "time_unit": "ns", "real_time": abs(float(time)) + count / 100}
paths = [word.split("=", 1)[1] for word in sys.argv if "_out=" in word]
result = json.dumps({"context": context, "benchmarks": [row]})
print(result, file=open(paths[0], "w") if paths else sys.stdout, flush=True)
if times[min(count, len(times)) - 1] == "hang":
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    pathlib.Path("ready").write_text(str(os.getpid()))
    signal.sigwait({signal.SIGTERM})
    pathlib.Path("cleaned_up").touch()
if dies:
    os.kill(os.getpid(), signal.SIGSEGV)
if cut:
    sys.exit(1)
sys.exit(3 if float(time) < 0 else 0)
"""


class AbTest(CompareTest):
    def command(self, label, times, *more):
        return [
            "--",
            sys.executable,
            "-I",
            "-S",
            self.write("bench.py", STAND_IN),
            label,
            times,
            *more,
        ]

    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]

    def files(self, folder):
        return sorted(path.name for path in (self.folder / folder).glob("launch_*.*"))

    def interrupt(self, *arguments):
        """Sends `ab` SIGTERM once the stand-in hangs."""
        os.mkfifo(self.folder / "ready")
        with subprocess.Popen(
            [PROGRAM, "ab", *arguments], cwd=self.folder, stderr=subprocess.PIPE, text=True
        ) as process:
            (self.folder / "ready").read_text()
            process.terminate()
            self.stderr = process.communicate(timeout=300)[1]
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertTrue((self.folder / "cleaned_up").exists())

    def test_passes_sigterm_on_sets_the_launch_aside_and_resumes(self):
        arguments = ["--out=o", "--launches=4", *self.command("A", "100,100,hang,100")]
        self.interrupt(*arguments)
        self.assertIn("--resume", self.stderr)
        self.assertEqual(self.files("o"), ["launch_001.json", "launch_002.json"])
        self.assertIn("launch_003.interrupted.json", self.files("o/launch_logs"))
        self.run_tool("ab", "--resume", *arguments)
        self.assertEqual((len(self.files("o")), len(self.calls())), (4, 5))
        self.assertNotIn("warning", self.stderr)
        self.judge("o", "o")

    def test_resumes_two_commands_into_their_confirmation(self):
        commands = self.command("A", "100") + self.command("B", "150,150,150,150,hang,150")
        self.interrupt("--out=o", "--launches=3", *commands)
        self.judge("ab", "--resume", "--out=o", "--launches=3", *commands, status=1)
        self.assertEqual((self.report["problems"], len(self.calls())), ([], 13))
        self.refuses(["ab", "--resume", *commands], "--out")

    def test_sets_aside_what_a_killed_ab_left(self):
        self.write("o/launch_001.json", '{"context": {')
        self.write("o/launch_logs/launch_001.log", "")
        self.write("o/notes.json", "{")
        self.run_tool("ab", "--resume", "--out=o", "--launches=1", *self.command("A", "100"))
        self.assertEqual(self.files("o"), ["launch_002.json"])
        self.assertTrue((self.folder / "o/notes.json").exists())

    def test_a_crash_spoils_no_baseline_but_fails_a_contender(self):
        self.run_tool("ab", "--out=a", "--launches=3", *self.command("A", "100,cut,100"), status=1)
        self.run_tool("ab", "--out=b", "--launches=2", *self.command("B", "100"))
        self.judge("a", "b")
        self.assertIn("launch_002.crashed.json", self.stderr)
        self.judge("b", "a", status=1)
        self.assertIn("launch_002.crashed.json", self.report["problems"][0])

    def assert_fails_by(self, signal_name, *arguments):
        self.judge(*arguments, status=1)
        self.assertRegex(self.report["headline"], f"^FAIL: [^;]*{signal_name}")

    def test_a_crash_on_either_side_and_at_any_time_fails_for_good(self):
        for out, baseline, contender in [
            ("before_writing", "100", "100,segv,100"),
            ("after_writing", "100", "segv_after,100"),
            ("baseline", "100,segv_after,100", "100"),
            ("always", "100", "segv"),
            ("confirming", "100", "150,150,segv,100"),
        ]:
            with self.subTest(out):
                sides = self.command(f"A{out}", baseline) + self.command(f"B{out}", contender)
                options = ("ab", f"--out={out}", "--launches=2")
                self.assert_fails_by("SIGSEGV", *options, *sides)
                self.assert_fails_by("SIGSEGV", f"{out}/baseline", f"{out}/contender")
                self.assert_fails_by("SIGSEGV", *options, "--resume", *sides)

    def test_a_command_that_gives_up_only_in_the_confirmation_has_crashed(self):
        commands = self.command("A", "100") + self.command("B", "150,150,crash")
        self.assert_fails_by("exit status 1", "ab", "--launches=2", *commands)

    def test_a_launchers_exit_status_names_the_signal(self):
        aborts = ["--", "sh", "-c", "exit 134"]
        self.assert_fails_by("SIGABRT", "ab", "--launches=2", *self.command("A", "100"), *aborts)

    def test_a_recording_keeps_a_crash_until_its_file_is_deleted(self):
        self.run_tool("ab", "--out=a", "--launches=2", *self.command("A", "100"))
        recording = ["--out=b", "--launches=3", *self.command("B", "100,segv,100")]
        self.run_tool("ab", *recording, status=1)
        self.run_tool("ab", "--resume", *recording, status=1)
        self.assert_fails_by("SIGSEGV", "a", "b")
        (self.folder / "b/launch_logs/launch_002.crashed.json").unlink()
        self.judge("a", "b")

    def test_resumes_only_the_same_commands(self):
        first, second, other = (self.command(label, "100") for label in "ABC")
        self.run_tool("ab", "--out=one", "--launches=1", *first)
        self.run_tool("ab", "--out=two", "--launches=2", *first, *second)
        for out, commands in [("one", other), ("two", first + other), ("two", second + first)]:
            self.refuses(["ab", "--resume", f"--out={out}", *commands], "another command")
        self.assertEqual(len(self.calls()), 5)
        self.run_tool("ab", "--resume", "--out=two", "--launches=2", *first, *second)

    def test_the_budget_stops_a_launch_that_hangs_with_all_that_it_started(self):
        self.run_tool("ab", "--out=a", "--launches=2", *self.command("A", "100"))
        # Its result is whole, and neither it nor its child heeds SIGTERM.
        script = 'cp a/launch_001.json "$0"; trap "" TERM; setsid sleep 600 & echo $! >child; wait'
        self.run_tool("ab", "--out=b", "--budget=1s", "--", "sh", "-c", script, "{out}", status=1)
        self.assertIn("another hung", self.stderr)
        child = pathlib.Path("/proc", (self.folder / "child").read_text().strip(), "cmdline")
        self.assertEqual(child.read_text() if child.exists() else "", "")
        self.assert_fails_by("a hang", "a", "b")

    def test_says_why_it_does_not_pair_unless_it_was_asked_not_to(self):
        commands = self.command("A", "100") + self.command("B", "100")
        self.judge("ab", "--out=1", "--launches=2", *commands)
        self.assertIs(self.report["paired"], False)
        self.assertEqual(self.stderr.count("launch by launch, since one command is another"), 1)
        self.assertIn("launch by launch", self.report["notes"][0])
        self.assertEqual(list(self.folder.glob("**/.*")), [])
        self.judge("ab", "--out=2", "--launches=2", "--turns=launches", *commands)
        self.assertNotIn("launch by launch", self.stderr)
        self.refuses(["ab", "--turns=pairs", *commands], "slices or launches")

    def test_a_write_that_fails_leaves_the_old_file_whole(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

        self.run_tool("ab", "--out=a", "--launches=2", *self.command("A", "100"))
        old = self.folder / self.write("reports/old", "the old report")
        (self.folder / "link").symlink_to("reports/old")
        for arguments in (["a", "a", "--output=html:link"], ["export", "a", "--output=csv:link"]):
            done = subprocess.run(
                [PROGRAM, *arguments], cwd=self.folder, capture_output=True, preexec_fn=limit_files
            )
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertEqual(
                (old.read_text(), list(old.parent.iterdir())), ("the old report", [old])
            )
        old.chmod(0o600)
        self.run_tool("a", "a", "--output=text:link")
        self.assertEqual((old.read_text()[:4], old.stat().st_mode & 0o777), ("PASS", 0o600))

    def test_warns_before_it_adds_to_a_folder(self):
        self.run_tool("ab", "--out=o", "--launches=2", *self.command("A570", "100"))
        self.run_tool("ab", "--out=o", "--launches=1", *self.command("A580", "100"))
        self.assertRegex(
            self.stderr,
            r"(?s)holds 2 launches on driver 570.*launching.*"
            r"mixes driver_version 570 \(2 launches\) and 580",
        )

    def test_records_until_the_threshold_is_resolved(self):
        self.run_tool("ab", "--out=calm", *self.command("A", "100"))
        self.assertIn("5 launches in calm: enough to resolve the threshold of 5%", self.stderr)
        self.run_tool("ab", "--out=noisy", *self.command("B", ",".join(["97,103,100"] * 20)))
        self.assertIn("enough to resolve", self.stderr)
        self.assertIn(len(self.files("noisy")), range(8, 25))

    def test_stops_at_the_budget_or_when_launches_keep_breaking(self):
        self.run_tool("ab", "--out=a", "--budget=0.000001s", *self.command("A", "100"))
        self.assertIn("time budget", self.stderr)
        self.assertEqual(len(self.files("a")), 1)
        self.run_tool("ab", "--out=b", *self.command("B", "cut"), status=1)
        self.assertEqual(len(self.calls()), 4)
        for options in (["--budget=5"], ["--budget=-1m"], ["--budget=1m", "--launches=2"]):
            self.refuses(["ab", *options, *self.command("C", "100")], "--budget")

    def test_launches_in_pairs_of_random_order_and_keeps_every_file(self):
        result = self.judge(
            "ab", "--out=out", "--seed=1", *self.command("A", "100"), *self.command("B", "100")
        )
        self.assertEqual(verdicts(result), {"a": "unchanged"})
        order = "".join(call[0] for call in self.calls())
        self.assertEqual({order[at : at + 2] for at in range(0, 10, 2)}, {"AB", "BA"})
        self.assertEqual(
            (len(order), len(self.files("out/baseline")), len(self.files("out/contender"))),
            (10, 5, 5),
        )
        self.assertEqual(
            (self.folder / "out/baseline/launch_logs/launch_001.log").read_text(), "chatter\n"
        )
        self.judge("out/baseline", "out/contender")
        self.assertEqual(self.stderr, "")
        self.refuses(
            ["ab", "--out=out", *self.command("A", "1"), *self.command("B", "1")], "new folder"
        )

    def test_fresh_launches_confirm_a_regression(self):
        result = self.judge(
            "ab",
            "--out=out",
            "--launches=3",
            *self.command("A", "100"),
            *self.command("B", "120"),
            status=1,
        )
        self.assertIn("on fresh launches", result["a"]["note"])
        self.assertEqual(len(self.files("out/confirm/contender")), 3)

    def test_fresh_launches_alone_decide(self):
        commands = self.command("A", "100") + self.command("B", "150,150,100")
        result = self.judge("ab", "--launches=2", *commands)
        self.assertEqual(verdicts(result), {"a": "unchanged"})
        self.assertAlmostEqual(result["a"]["change"], 0)

    def test_a_later_comparison_gives_the_same_verdict(self):
        cases = {"cleared": ("150,150,100", 0), "kept": ("150", 1), "quiet": ("100", 0)}
        for out, (times, status) in cases.items():
            commands = self.command(f"A{out}", "100") + self.command(f"B{out}", times)
            first = self.judge("ab", f"--out={out}", "--launches=2", *commands, status=status)
            later = self.judge(f"{out}/baseline/", f"{out}/contender", status=status)
            self.assertEqual(later, first)
        self.refuses(["cleared", "kept"], "cleared/baseline and cleared/contender both hold")

        # A confirmation that was cut short clears nothing, and lost launches never pass.
        for side in ("baseline", "contender"):
            (self.folder / f"cleared/confirm/{side}/launch_002.json").unlink()
            (self.folder / f"quiet/{side}/launch_002.json").unlink()
        self.judge("cleared/baseline", "cleared/contender", status=1)
        self.assertIn("holds 1 of 2 launches", self.report["warnings"][-1])
        self.judge("quiet/baseline", "quiet/contender", status=3)
        self.assertIn("quiet/contender holds 1 of 2 launches", self.report["explanation"])

    def test_fresh_launches_clear_nothing_that_they_did_not_measure(self):
        def stage(folder, rows_before, rows_after, driver):
            for side, rows, version in (
                ("baseline", rows_before, "580"),
                ("contender", rows_after, driver),
            ):
                self.side(f"{folder}/{side}", [[row("b", 1), *rows]] * 2, libcuda_version=version)
                self.write(f"{folder}/{side}/launch_logs/compared", "2")

        well, slow = [row("a", 100)], [row("a", 150)]
        skipped = [row("a", 0, skipped=True, skip_message="no memory")]
        stage("o", well, slow, "595")
        for before, after in ((skipped, skipped), ([], slow), ([failed("a")], [failed("a")])):
            stage("o/confirm", before, after, "595")
            result = self.judge("o/baseline", "o/contender", status=1)
            self.assertIn("could not judge it", result["a"]["note"])
        stage("o/confirm", well, well, "580")
        self.judge("o/baseline", "o/contender", status=1)
        self.assertIn("580 -> 595, but their confirmation equal", self.report["problems"][0])
        stage("o/confirm", well, well, "595")
        self.judge("o/baseline", "o/contender")

    def test_a_slow_launch_among_the_fresh_ones_clears_nothing(self):
        commands = self.command("A", "100") + self.command("B", "200," * 6 + "100")
        self.assertIn(
            "a slow launch came again", self.judge("ab", *commands, status=3)["a"]["note"]
        )

    def test_confirmation_can_be_turned_off(self):
        self.judge(
            "ab",
            "--launches=2",
            "--confirm=0",
            *self.command("A", "100"),
            *self.command("B", "150"),
            status=1,
        )
        self.assertEqual(len(self.calls()), 4)

    def test_one_command_is_recorded_without_overwriting(self):
        for _ in range(2):
            self.run_tool("ab", "--out=before", "--launches=2", *self.command("A", "100"))
        self.assertEqual(
            self.files("before"), [f"launch_00{number}.json" for number in (1, 2, 3, 4)]
        )

    def test_the_report_may_go_into_the_new_folder_and_needs_two_commands(self):
        first, second = self.command("A", "100"), self.command("B", "100")
        self.refuses(["ab", "--output=report.md", *first], "only recorded")
        self.run_tool("ab", "--launches=2", "--out=new/", "--output=new/report.md", *first, *second)
        self.assertIn("PASS", (self.folder / "new/report.md").read_text())

    def test_arguments_pass_as_they_are(self):
        words = ["a b", "$HOME", "; touch made", "*", "", "--launches=9", "--"]
        options = ["--out=o", "--launches=1", "--separator=versus"]
        self.run_tool("ab", *options, *self.command("A", "1", *words, "my_out={out}"))
        self.assertEqual(
            self.calls(), [["A", "1", *words, f"my_out={self.folder.resolve()}/o/launch_001.json"]]
        )

    def test_captures_standard_output(self):
        self.judge(
            "ab",
            "--out=o",
            "--capture",
            "--launches=2",
            *self.command("A", "100"),
            *self.command("B", "100"),
        )
        self.assertEqual({len(call) for call in self.calls()}, {2})

    def test_a_command_that_fails_never_passes(self):
        self.judge(
            "ab",
            "--out=1",
            "--launches=2",
            *self.command("A", "100"),
            *self.command("B", "-100"),
            status=1,
        )
        self.assertIn("exit status 3", self.report["problems"][0])
        self.run_tool("ab", "--out=2", *self.command("C", "100,crash"), status=1)
        self.assertRegex(self.stderr, "exit status 1.*out of luck")
        self.assertEqual(self.files("2"), ["launch_001.json"])
        self.refuses(["ab", "--out=4", *self.command("D", "crash")], "exit status 1", "out of luck")
        self.refuses(["ab", "--out=3", "--", "./absent --flag"], "cannot start", "No shell")
        self.refuses(["ab"], "one or two commands")


if __name__ == "__main__":
    unittest.main()
