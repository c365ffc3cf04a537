"""The nightly recipe and the workflow for pull requests, with stand-ins for rankbench and gh."""

import json
import os
import pathlib
import re
import shutil
import subprocess
import textwrap
import unittest

from support import GPU, PROGRAM, SWEEP, CompareTest, all_reduce, date, document, noisy, slowed

RECIPES = pathlib.Path(__file__).resolve().parents[2] / "recipes"
ROWS = dict(list(SWEEP.items())[-4:])
LARGEST = all_reduce(2**27)

# Hands out the files of the folder $LAUNCHES one by one, and fails after a file that is cut short.
RANKBENCH = """\
#!/bin/bash
for word; do
  if [[ $word == --benchmark_out=* ]]; then out=${word#*=}; fi
  if [[ $word == --backend=cuda && -n $NO_GPU ]]; then echo "no GPU" >&2 && exit 2; fi
done
files=("${LAUNCHES:-tonight}"/*)
mv "${files[0]}" "$out"
! grep -q '"rankbench_complete": "false"' "$out"
"""

# The comments of one pull request, in comments.json.
GH = """\
#!/usr/bin/env python3
import json, pathlib, subprocess, sys
words, store = sys.argv[1:], pathlib.Path("comments.json")
comments = json.loads(store.read_text())
after = lambda flag: words[words.index(flag) + 1]
(path,) = [word for word in words if word.startswith("repos/")]
if "--jq" in words:
    assert path == "repos/o/r/issues/7/comments" and "--paginate" in words
    sys.exit(subprocess.run(["jq", "-r", after("--jq"), store]).returncode)
body = pathlib.Path(after("--field").removeprefix("body=@")).read_text()
if after("--method") == "POST":
    assert path == "repos/o/r/issues/7/comments"
    comments.append({"id": len(comments), "user": {"login": "github-actions[bot]"}, "body": body})
else:
    comments[int(path.removeprefix("repos/o/r/issues/comments/"))]["body"] = body
store.write_text(json.dumps(comments))
"""


class RecipeTest(CompareTest):
    def setUp(self):
        super().setUp()
        self.script("installed/bin/rankbench-run", RANKBENCH)
        (self.folder / "installed/bin/rankbench-compare").symlink_to(PROGRAM)
        self.launches = 0

    def script(self, name, text):
        (self.folder / self.write(name, text)).chmod(0o755)

    def stock(self, folder, times, count=5, noise=0.002, **context):
        shutil.rmtree(self.folder / folder, ignore_errors=True)
        for number in range(self.launches, self.launches + count):
            content = document(noisy(times, number, noise), **GPU | context, date=date(number))
            self.write(f"{folder}/{number:04}.json", content)
        self.launches += count


class NightlyTest(RecipeTest):
    """The script runs from an installation that is not on the PATH, as under cron."""

    def setUp(self):
        super().setUp()
        self.nightly = "installed/share/rankbench/recipes/nightly.sh"
        self.script(self.nightly, (RECIPES / "nightly.sh").read_text())
        self.kept = self.folder / "kept here"

    def call(self, *arguments):
        command = [self.nightly, *arguments]
        self.done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        return self.done.returncode

    def night(self, times, **context):
        self.stock("tonight", times, **context)
        return self.call("kept here", "env", "--", "rankbench-run")

    def test_a_slow_decline_fails_from_the_threshold_on_until_it_is_accepted(self):
        declined = [slowed(ROWS, [LARGEST], 1.007**night) for night in range(10)]
        statuses = [self.night(declined[night]) for night in (0, 2, 4, 6, 8, 9)]
        self.assertEqual(statuses, [3, 0, 0, 0, 1, 1], self.done.stderr)
        self.assertEqual((self.kept / "runs.csv").read_text().count("\n"), 1 + 30 * len(ROWS))
        self.assertIn("History of 6 runs", (self.kept / "history.html").read_text())
        self.assertIn("FAIL: 1 regressed", (self.kept / "gate.html").read_text())

        self.assertEqual(self.call("--accept", "kept here"), 0)
        self.assertEqual(self.night(declined[9]), 0)
        self.assertEqual(len(list(self.kept.glob("earlier_baselines/*/*.json"))), 5)

    def test_a_folder_of_single_runs_goes_on(self):
        for driver in ("570", "580"):
            self.stock(driver, ROWS, driver_version=driver)
            for part in ("runs", "baseline"):
                shutil.copytree(self.folder / driver, self.kept / part, dirs_exist_ok=True)
        baseline = sorted(os.listdir(self.kept / "baseline"))
        self.assertEqual(self.call("--accept", "kept here"), 2)
        self.assertEqual(self.night(ROWS, driver_version="580"), 0)
        self.assertEqual(self.night(slowed(ROWS, [LARGEST], 1.3), driver_version="580"), 1)
        self.assertEqual(sorted(os.listdir(self.kept / "baseline")), baseline)
        self.assertIn("History of 12 runs", self.done.stdout)

    def old_folder(self, runs):
        self.stock("old", ROWS, runs)
        for part in ("runs", "baseline"):
            shutil.copytree(self.folder / "old", self.kept / part)

    def test_a_folder_of_single_runs_refuses_another_backend_or_layout(self):
        self.old_folder(5)
        for key, value in (("backend", "host"), ("layout", "1x7")):
            self.assertEqual(self.night(ROWS, **{key: value}), 2)
            self.assertIn(f"different things: {key}", self.done.stderr)

    def test_a_slow_night_does_not_join_a_short_baseline(self):
        self.old_folder(4)
        self.assertEqual([self.night(slowed(ROWS, [LARGEST], 1.3)) for _ in range(2)], [1, 1])
        self.assertEqual(self.night(ROWS), 0)
        self.assertEqual(len(os.listdir(self.kept / "baseline")), 9)

    def test_a_night_of_few_launches_can_be_accepted(self):
        def night(factor):
            self.stock("tonight", slowed(ROWS, ROWS, factor))
            return self.call("--launches=3", "kept here", "rankbench-run")

        self.assertEqual([night(1), night(1.3)], [3, 1])
        self.assertEqual(self.call("--accept", "kept here"), 0)
        self.assertEqual(night(1.3), 0)

    def test_a_night_that_crashes_fails_and_is_exported_but_is_no_baseline(self):
        self.assertEqual(self.night(ROWS, rankbench_complete="false"), 1)
        self.assertRegex((self.kept / "rankbench.prom").read_text(), r"run_complete\S* 0\n")
        self.assertEqual(self.call("--accept", "kept here"), 2)
        self.assertEqual(list(self.kept.glob("baseline/*")), [])
        self.assertEqual(self.call("kept here", "false"), 2)


@unittest.skipUnless(shutil.which("jq"), "the stand-in for gh needs jq")
class WorkflowTest(RecipeTest):
    """The shell steps of gate.yml, with the values that it has."""

    def setUp(self):
        super().setUp()
        self.script("installed/bin/gh", GH)
        for side in ("baseline", "contender"):
            self.script(f"{side}/ci/job-env", f'#!/bin/sh\nLAUNCHES={side}/out exec "$@"\n')
        self.imitation = {"id": 0, "user": {"login": "someone"}, "body": "<!-- rankbench -->"}
        self.write("comments.json", json.dumps([self.imitation]))

    def job(self, **changed):
        """The gate's exit status, and the one comment that the workflow has on the pull request."""
        workflow = (RECIPES / "gate.yml").read_text()
        steps = re.findall(r"run: \|\n((?: {10}.*\n|\n)+)", workflow)
        self.assertNotIn("${{", "".join(steps))  # Such a value would become shell code.
        shutil.rmtree(self.folder / "temp", ignore_errors=True)
        (self.folder / "temp").mkdir()
        values = os.environ | dict(re.findall(r'^  ([A-Z_]+): "?(.*?)"?$', workflow, re.MULTILINE))
        values |= {"GITHUB_REPOSITORY": "o/r", "PULL_REQUEST": "7", "COMMIT": "abc"}
        values |= {"RUNNER_TEMP": str(self.folder / "temp"), "GITHUB_STEP_SUMMARY": "summary"}
        values |= {"PATH": f"{self.folder}/installed/bin:{os.environ['PATH']}"} | changed
        gate, comment = (
            subprocess.run(
                ["bash", "-ec", textwrap.dedent(step)],
                cwd=self.folder,
                env=values,
                capture_output=True,
            )
            for step in steps
        )
        self.assertEqual(comment.returncode, 0, comment.stderr)
        imitation, ours = json.loads((self.folder / "comments.json").read_text())
        self.assertEqual(imitation, self.imitation)
        return gate.returncode, ours["body"]

    def check(self, status, word, **changed):
        found, comment = self.job(**changed)
        self.assertEqual((found, word in comment), (status, True), comment)
        return comment

    def test_only_a_pass_passes_and_one_comment_follows(self):
        def stock(factor, noise=0.002):
            self.launches = 0  # So that both sides have the same noise.
            self.stock("baseline/out", ROWS, 12, noise)
            self.launches = 0
            self.stock("contender/out", slowed(ROWS, ROWS, factor), 12, noise, note=note)

        note = "$(touch ran) <script> @everyone"
        stock(1)
        self.assertNotIn("<script>", self.check(0, "PASS"))
        self.assertFalse((self.folder / "ran").exists())
        stock(1)
        self.assertNotIn("PASS", self.check(2, "NO VERDICT", NO_GPU="1"))
        stock(1.3)
        self.check(1, "FAIL")
        stock(1, noise=0.1)
        self.check(3, "UNDECIDED")

    def test_a_stored_baseline(self):
        self.stock("stored here", ROWS)
        for factor, status, word in ((1, 0, "PASS"), (1.3, 1, "FAIL")):
            self.stock("contender/out", slowed(ROWS, ROWS, factor))
            self.check(status, word, STORED_BASELINE="stored here")
        self.check(2, "NO VERDICT", STORED_BASELINE="stored here", NO_GPU="1")


if __name__ == "__main__":
    unittest.main()
