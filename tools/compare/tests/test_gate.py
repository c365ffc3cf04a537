"""The verdict, its rules and its command line."""

import itertools
import random
import unittest

from support import (
    GPU,
    SWEEP,
    CompareTest,
    all_reduce,
    document,
    failed,
    h100_launches,
    having,
    noisy,
    repeated,
    row,
    slowed,
    verdicts,
)

MIDDLE = {all_reduce(2**power) for power in range(20, 25)}


class LaunchesTest(CompareTest):
    def sides(self, after, before=SWEEP, noise=0.01):
        """Five launches a side, run alternately."""
        return [
            self.side(
                name, [noisy(times, 10 * n + turn, noise) for n in range(5)], range(turn, 10, 2)
            )
            for turn, (name, times) in enumerate((("before", before), ("after", after)))
        ]

    def test_one_launch_with_a_counter_of_zero_hides_no_regression(self):
        def side(name, *values):
            return self.side(
                name, [[row("a", 1, used=value + n)] for n, value in enumerate(values)]
            )

        usual, large = side("usual", *[500] * 5), side("large", 0, *[1500] * 4)
        self.judge(usual, large, "--rules=" + self.write("rules", "a lower=used"), status=1)
        self.judge(large, usual, "--rules=" + self.write("rules", "a higher=used"), status=1)
        mixed = side("mixed", 0, -1, 1000, 1000, 1000)
        result = self.judge(
            usual, mixed, "--rules=" + self.write("rules", "a lower=used"), status=3
        )
        self.assertTrue(result["a"]["looks_worse"])

    def test_finds_and_folds_a_regression(self):
        result = self.judge(*self.sides(slowed(SWEEP, MIDDLE, 1.12), noise=0.002), status=1)
        self.assertEqual(having("regressed", result), MIDDLE)
        self.assertEqual(having("unchanged", result), set(SWEEP) - MIDDLE)
        (finding,) = self.report["findings"]
        self.assertTrue(finding.startswith("all_reduce, 1 MiB to 16 MiB: 12% slower"), finding)
        low, high = result[all_reduce(2**20)]["interval"]
        self.assertTrue(0.11 < low < 0.12 < high < 0.13, (low, high))

    def test_finds_a_slowdown_of_the_whole_suite(self):
        sides = self.sides(slowed(SWEEP, SWEEP, 1.1))
        for order in ("alternate", "sequential"):
            self.assertEqual(
                having("regressed", self.judge(*sides, "--order", order, status=1)), set(SWEEP)
            )

    def test_a_significant_change_under_the_threshold_passes(self):
        sides = self.sides(slowed(SWEEP, MIDDLE, 1.03), noise=0.002)
        self.assertEqual(having("unchanged", self.judge(*sides)), set(SWEEP))
        self.assertEqual(
            having("regressed", self.judge(*sides, "--threshold=2%", status=1)), MIDDLE
        )

    def test_noise_makes_a_change_inconclusive_and_says_what_would_settle_it(self):
        before = self.side("before", [{"a": time} for time in (90, 100, 110)], (0, 2, 4))
        after = self.side("after", [{"a": time} for time in (99, 110, 121)], (1, 3, 5))
        entry = self.judge(before, after, status=3)["a"]
        self.assertEqual(entry["verdict"], "inconclusive")
        more = entry["more_launches"]
        self.assertIn(f"{more} more launches", self.run_tool(before, after, status=3))
        self.judge(before, after, "--strict", status=1)

        generator = random.Random(1)
        scatter = [generator.choice((0.905, 1.105)) for _ in range(3 + more)]
        hours = range(0, 2 * len(scatter), 2)
        before = self.side("before", [{"a": 100 * x} for x in scatter], hours)
        after = self.side("after", [{"a": 110 * x} for x in scatter], [hour + 1 for hour in hours])
        self.judge(before, after, status=1)

    def test_the_launch_is_the_sample_however_tight_its_repetitions(self):
        before = self.side("before", [repeated("a", [time] * 20) for time in (100, 130, 105)])
        after = self.side("after", [repeated("a", [time] * 20) for time in (128, 104, 131)])
        self.assertEqual(verdicts(self.judge(before, after, status=3)), {"a": "inconclusive"})

    def test_one_launch_a_side_goes_by_threshold_and_spread(self):
        before = (
            repeated("tight", [99, 100, 101])
            + repeated("loose", [80, 100, 120])
            + [row("edge", 100)]
        )
        after = (
            repeated("tight", [109, 110, 111])
            + repeated("loose", [90, 110, 130])
            + [row("edge", 105)]
        )
        result = self.compare(before, after, status=1)
        self.assertEqual(
            verdicts(result), {"tight": "regressed", "loose": "inconclusive", "edge": "unchanged"}
        )
        text = self.run_tool("before.json", "after.json", status=1)
        self.assertIn("run-to-run noise is unknown", text)
        self.assertIn("rankbench-compare ab --", text)

    def test_single_launches_that_differ_everywhere_confirm_only_a_large_change(self):
        for before, after in itertools.pairwise(h100_launches()):
            sides = [self.side(name, [rows]) for name, rows in (("a", before), ("b", after))]
            self.json(*sides, status=(0, 3))
        before, after = noisy(SWEEP, 1), noisy(SWEEP, 2)
        entry = self.compare(before, slowed(after, MIDDLE, 1.1), status=3)[min(MIDDLE)]
        self.assertEqual((entry["verdict"], entry["looks_worse"]), ("inconclusive", True))
        result = self.compare(before, slowed(after, MIDDLE, 1.75), status=1)
        self.assertEqual(having("regressed", result), MIDDLE)
        self.compare(before, slowed(before, MIDDLE, 1.1), status=1)

    def test_groups_within_one_launch_have_no_noise_of_launches(self):
        groups = {"old": noisy(SWEEP, 1), "new": slowed(noisy(SWEEP, 2), MIDDLE, 1.1)}
        rows = {f"{key}/{name}": time for key in groups for name, time in groups[key].items()}
        self.judge("filters", self.write("run.json", document(rows)), "old", "new", status=1)

    def test_launches_of_the_baseline_do_not_dilute_the_contender(self):
        before, after = self.sides(slowed(SWEEP, {min(MIDDLE)}, 1.08))
        self.judge(before, after, status=1)
        for path in (self.folder / before).iterdir():
            self.write(f"{after}/old_{path.name}", path.read_bytes())
        self.judge(before, after, status=3)
        self.assertIn("contender holds 5 launches of the baseline", self.report["explanation"])
        for path in [*self.folder.glob("after/[1-4].json"), self.folder / "after/old_0.json"]:
            path.unlink()
        self.judge(before, after, status=3)

    def test_a_judged_counter_that_most_launches_lack_is_missing(self):
        before = self.side("before", [[row("a", 1 + n, used=500)] for n in range(5)])
        after = self.side("after", [[row("a", 9, used=500)], *[[row("a", 9)]] * 4])
        rules = "--rules=" + self.write("rules", "a lower=used")
        entry = self.judge(before, after, rules, status=1)["a"]
        self.assertEqual(entry["note"], "its counter used is absent from 4 launches")
        self.judge(before, after, rules, "--allow-missing")

    def test_earlier_launches_supply_the_noise(self):
        earlier = [noisy({"calm": 1}, n, 0.005) | noisy({"wild": 1}, n, 0.2) for n in range(12)]
        noise = "--noise=" + self.side("earlier", earlier)
        result = self.compare({"calm": 1, "wild": 1}, {"calm": 1.15, "wild": 1.15}, noise, status=1)
        self.assertEqual(verdicts(result), {"calm": "regressed", "wild": "inconclusive"})
        self.assertNotIn("unknown", " ".join(self.report["notes"]))

    def test_noise_of_other_benchmarks_is_refused(self):
        noise = self.side("noise", [{"other": 1}, {"other": 1.01}])
        sides = [self.write(name, document({"a": 1})) for name in ("a.json", "b.json")]
        self.refuses([*sides, f"--noise={noise}"], "--noise has no benchmark name in common")

    def test_a_slowdown_that_wild_launches_leave_unproven_is_a_finding(self):
        name = all_reduce(2**20)
        before = self.side("before", [noisy(SWEEP, seed, 0.02) for seed in range(5)])
        runs = [slowed(SWEEP, {name}, factor) for factor in (1.03, 1.2, 2, 3, 4.5)]
        after = self.side("after", [noisy(run, 5 + seed, 0.02) for seed, run in enumerate(runs)])
        self.assertEqual(self.judge(before, after, status=3)[name]["verdict"], "inconclusive")
        (finding,) = self.report["findings"]
        self.assertRegex(finding, r"1 MiB: inconclusive, but it looks 10\d% slower")

    def test_a_benchmark_that_most_launches_lack_is_missing(self):
        before = self.side("before", [{"a": 1, "b": 1}] * 3)
        after = self.side("after", [{"a": 1, "b": 1}, {"a": 1}, {"a": 1}])
        entry = self.judge(before, after, status=1)["b"]
        self.assertEqual((entry["verdict"], entry["note"]), ("missing", "absent from 2 launches"))
        self.judge(after, after)
        self.judge(before, after, "--allow-missing")
        self.assertIn("only some launches of a side hold 1 benchmark", self.stderr)

    def test_large_gains_that_differ_are_given_as_a_range(self):
        sizes = [all_reduce(1024), all_reduce(2048)]
        self.compare(dict.fromkeys(sizes, 100), dict(zip(sizes, (35, 14), strict=True)))
        self.assertIn("65% to 86% faster", self.report["findings"][0])

    def test_a_failure_in_one_launch_fails_the_gate(self):
        before = self.side("before", [{"a": 1}] * 3)
        after = self.side("after", [{"a": 1}, [failed("a")], {"a": 1}])
        self.assertIn("in 1 of 3 launches", self.judge(before, after, status=1)["a"]["note"])
        self.judge(before, after, "--allow-failed")

    def test_meets_its_targets_on_real_launches(self):
        report = self.json("calibrate", self.side("h100", h100_launches()), "--draws=600")
        alternately, in_turn, confirmed = report["schedules"]
        ten, twenty = (report["planted_changes"].index(change) for change in (0.1, 0.2))
        for schedule in (alternately, confirmed):
            self.assertLessEqual(schedule["false_alarms"], 0.02)
            self.assertGreaterEqual(schedule["found"][ten], 0.85)
        self.assertLessEqual(in_turn["false_alarms"], 0.06)
        self.assertLessEqual(alternately["undecided"], 0.1)
        self.assertTrue(0 < in_turn["undecided"] < 0.2, in_turn)
        self.assertGreaterEqual(in_turn["found"][twenty], 0.9)
        self.assertAlmostEqual(report["median_noise"], 0.022, delta=0.001)

    def test_calibration_needs_enough_launches(self):
        self.refuses(["calibrate", self.side("few", [SWEEP] * 9)], "at least 10")

    def test_properties_hold_for_random_suites(self):
        opposite = {"regressed": "improved", "improved": "regressed"}
        units = {"ns": 1e3, "us": 1, "ms": 1e-3, "s": 1e-6}
        for seed in range(8):
            generator = random.Random(seed)
            changed = {
                name: time * generator.choice((0.7, 1, 1, 1.06, 1.4))
                for name, time in SWEEP.items()
            }
            count = generator.choice((1, 2, 5))
            before, after = (
                [noisy(times, generator.random(), 0.02) for _ in range(count)]
                for times in (SWEEP, changed)
            )
            sides = self.side(f"before{seed}", before), self.side(f"after{seed}", after)
            result = verdicts(self.judge(*sides, status=1))

            same = self.json(sides[1], sides[1], "--allow-undecided")["benchmarks"]
            self.assertEqual({entry["change"] for entry in same}, {0})
            swapped = verdicts(self.judge(*reversed(sides), status=1))
            self.assertEqual(
                swapped, {name: opposite.get(verdict, verdict) for name, verdict in result.items()}
            )
            shuffled = []
            for times in after:
                picked = (
                    (name, time, generator.choice(list(units))) for name, time in times.items()
                )
                shuffled.append(
                    [row(name, time * units[unit], unit) for name, time, unit in picked]
                )
                generator.shuffle(shuffled[-1])
            other = self.side(f"other{seed}", shuffled)
            self.assertEqual(verdicts(self.judge(other, sides[0], status=1)), swapped)


class ContextTest(CompareTest):
    def test_leads_with_what_differs(self):
        before = document(
            {"a": 1}, date="2026-01-01", load_avg=[1], binding="x", driver_version="570.86"
        )
        after = document({"a": 2}, date="2026-02-02", load_avg=[2], driver_version="580.65")
        self.compare(before, after, status=1)
        self.assertEqual(
            self.report["context_changes"],
            [
                {"key": "driver_version", "baseline": "570.86", "contender": "580.65"},
                {"key": "binding", "baseline": "x", "contender": None},
            ],
        )
        text = self.run_tool("before.json", "after.json", status=1)
        self.assertLess(text.index("driver_version 570.86 -> 580.65"), text.index("100% slower"))

    def test_warns_of_different_machines(self):
        self.compare(document({"a": 1}, host_name="one"), document({"a": 1}, host_name="two"))
        self.assertIn("different machines", self.stderr)

    def test_refuses_different_work_unless_forced(self):
        unshared = GPU | {"gpu_shared": "false"}
        before = self.write("before.json", document({"a": 1}, **unshared))
        for key, value in {"backend": "host", "gpu_shared": "true", "layout": "2x4"}.items():
            after = self.write("after.json", document({"a": 1}, **unshared | {key: value}))
            self.refuses([before, after], key, value, "--force")
            self.judge(before, after, "--force")
            self.assertIn(key, self.report["warnings"][0])


class RulesTest(CompareTest):
    def rules(self, text):
        return "--rules=" + self.write("gate.rules", text)

    def test_thresholds_and_exceptions_apply_in_order(self):
        text = (
            "version 1\n# comment\n. threshold=50%\n^b  threshold = 5 %  # strict\n'c d' ignore\n"
        )
        text += "^gone/\\d+$ allow=missing\n^broken allow=failed\n"
        before = {"a": 1, "b": 1, "c d": 1, "gone/8": 1, "broken": 1}
        after = [row("a", 1.2), row("b", 1.2), row("c d", 9), failed("broken")]
        result = self.compare(
            before, after, self.rules(text.replace("\n", "\r\n").encode("utf-8-sig")), status=1
        )
        self.assertEqual(
            verdicts(result),
            {"a": "unchanged", "b": "regressed", "gone/8": "missing", "broken": "failed"},
        )
        self.assertEqual([name for name, entry in result.items() if entry["fails_gate"]], ["b"])

    def test_missing_fails_the_gate_and_new_does_not(self):
        self.assertEqual(
            self.compare({"a": 1, "b": 1}, {"a": 1}, status=1)["b"]["verdict"], "missing"
        )
        self.compare({"a": 1, "b": 1}, {"a": 1}, "--allow-missing")
        self.assertEqual(self.compare({"a": 1}, {"a": 1, "b": 1})["b"]["verdict"], "new")
        self.compare({"a": 1}, [row("a", 1), failed("b")], status=1)

    def test_judges_a_counter_in_its_direction(self):
        before, after = (
            [row("a", 1, rate=100, allocations=0)],
            [row("a", 1, rate=80, allocations=3, cpu_time=2)],
        )
        entry = self.compare(before, after, self.rules("a higher=rate"), status=1)["a"]
        self.assertEqual(
            (entry["verdict"], entry["baseline_value"], entry["contender_value"]),
            ("regressed", 100, 80),
        )
        self.assertAlmostEqual(entry["change"], -0.2)
        self.assertEqual(
            self.compare(before, after, self.rules("a lower=rate"))["a"]["verdict"], "improved"
        )
        for counter, verdict in {
            "allocations": "regressed",
            "cpu_time": "regressed",
            "typo": "failed",
        }.items():
            result = self.compare(before, after, self.rules(f"a lower={counter}"), status=1)
            self.assertEqual(verdicts(result), {"a": verdict})

    def test_limits_hold_whatever_the_baseline_did(self):
        rows = [row("a", 1500, busbw_GBps=390)]
        statuses = {
            "busbw_GBps>=390": 0,
            "busbw_GBps >= 400": 1,
            "real_time<=1.5ms": 0,
            "real_time<=1ms": 1,
            "typo>=1": 1,
        }
        for limit, status in statuses.items():
            self.compare(rows, rows, self.rules(f"a {limit}"), status=status)
        self.compare(rows, rows, self.rules("a busbw_GBps>=400"), status=1)
        self.assertEqual(self.report["findings"], ["a: busbw_GBps is 390, under the limit of 400"])

    def test_the_expressions_of_every_release_keep_gating(self):
        for rule, name in [
            (r"\<all_reduce\>", "all_reduce/8"),
            (r"BM_copy\<int\>", "BM_copy<int>/8"),
            (r"^(?!host_speed)", "h2d_copy"),
            (r"from:([0-9]+)/to:\1", "peer_copy/from:1/to:1"),
        ]:
            self.compare({name: 100}, {name: 104})
            self.compare({name: 100}, {name: 104}, self.rules(f"{rule} threshold=2%"), status=1)

    def test_a_bad_rule_is_named_with_its_line(self):
        name = self.write("a.json", document({"a": 1}))
        for rule in (
            "a",
            "a threshold=5",
            "a faster",
            "( ignore",
            "a real_time<=2",
            "a real_time<=2m",
            "version 2",
            "typo x>=1",
        ):
            self.refuses([name, name, self.rules(f"\n{rule}\n")], "gate.rules:2")
        self.judge(name, name, self.rules("typo ignore"))
        self.assertIn("matches no benchmark", self.stderr)

    def test_an_empty_rules_file_does_not_lift_the_limits_in_silence(self):
        name = self.write("a.json", document({"a": 1}))
        self.refuses([name, name, self.rules("\n")], "gate.rules: it is empty")
        self.judge(name, name, self.rules("version 1"))


class CommandLineTest(CompareTest):
    def test_the_three_modes_of_compare_py(self):
        times = {"copy/pageable/8": 4, "copy/pinned/8": 1, "copy/pageable/16": 4, "other": 1}
        name = self.write("run.json", document(times))
        self.assertEqual(set(self.judge("benchmarks", name, name)), set(times))
        both = "copy/[pageable vs. pinned]/8"
        self.assertAlmostEqual(
            self.judge("filters", name, "pageable", "pinned")[both]["change"], -0.75
        )
        other = self.write("other.json", document({"copy/pinned/8": 8, "copy/pinned/16": 4}))
        result = self.judge("benchmarksfiltered", name, "pageable", other, "pinned", status=1)
        self.assertAlmostEqual(result[both]["change"], 1)
        self.refuses(["filters", name, "pageable", "typo"], "typo")
        self.refuses(["filters", name, "pageable.*", "pinned"], "two benchmarks")

    def test_filter_selects_and_excludes(self):
        self.assertEqual(set(self.compare({"a": 1, "b": 1}, {"a": 1}, "--filter=^a")), {"a"})
        self.assertEqual(set(self.compare({"a": 1, "b": 1}, {"a": 1}, "--filter=-b")), {"a"})
        self.refuses(["before.json", "after.json", "--filter=typo"], "--filter")

    def test_bad_options_are_refused_and_no_result_is_overwritten(self):
        content = document({"a": 1})
        name, other = self.write("a.json", content), self.write("b.json", content)
        options = [
            "--typo",
            "--threshold=5",
            "--threshold=-1%",
            "--threshold=",
            "--format=pdf",
            "--filter=(",
        ]
        options += [
            "--order=x",
            "--ranks=0",
            "--output=a.json",
            "--output=b.json",
            "--output=x.pdf",
            "--output=no/x.md",
        ]
        for option in options:
            self.refuses([name, name, option], "error")
        self.assertEqual((self.folder / other).read_text(), content)
        self.refuses([], "--help")
        self.refuses([name], "CONTENDER")
        self.refuses(["history", ".", "--format=junit"], "junit")

    def test_help_and_version(self):
        self.assertRegex(self.run_tool("--version"), r"^rankbench-compare \d+\.\d+\.\d+\n$")
        self.assertIn("Examples:", self.run_tool("--help"))
        self.assertIn("{out}", self.run_tool("ab", "--help"))


if __name__ == "__main__":
    unittest.main()
