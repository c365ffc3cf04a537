"""What the gate takes from a file's own description: references, rows without work, directions."""

import json
import random
import unittest

from support import SWEEP, CompareTest, date, document, failed, having, noisy, row, slowed

REFERENCE = "yardstick/memcpy"
FOLLOWER = "copy/pageable"
FAMILIES = {
    "yardstick": {"table": "sweep", "reference": True, "counters": {}},
    "gemm": {"counters": {"tflops": {"unit": "TFLOP/s", "better": "higher"}}},
}
SWING = (0.96, 1.03, 1.0, 0.94, 1.05, 0.98, 1.06, 1.01, 0.95, 1.02)  # A deviation of 4%.


def described(rows, families=FAMILIES, **context):
    return json.dumps(json.loads(document(rows, **context)) | {"families": families})


class ReferenceTest(CompareTest):
    def record(self, name, host=1.0, follower=1.0, families=FAMILIES, **context):
        """Ten launches on a host whose speed swings. Only FOLLOWER feels that."""
        speeds = random.Random(name).sample(SWING, len(SWING))
        for index, speed in enumerate(speeds):
            times = SWEEP | {REFERENCE: 50 * host * speed, FOLLOWER: 80 * host * speed * follower}
            rows = noisy(times, f"{name}{index}", 0.004)
            when = date(index + (100 if name == "after" else 0))
            self.write(f"{name}/{index}.json", described(rows, families, date=when, **context))
        return name

    def test_drift_is_taken_out_and_the_raw_change_is_shown(self):
        sides = self.record("before"), self.record("after", host=1.07)
        for options in ([], [f"--filter={FOLLOWER}"]):
            entry = self.judge(*sides, *options)[FOLLOWER]
            self.assertEqual(entry["verdict"], "unchanged")
            self.assertAlmostEqual(entry["change"], 0.07, delta=0.005)
            self.assertAlmostEqual(entry["change_without_drift"], 0, delta=0.01)
            self.assertAlmostEqual(entry["host_slopes"][REFERENCE], 1, delta=0.1)
        text = self.run_tool(*sides)
        self.assertRegex(text, r"^PASS: the host itself was 7(\.\d)?% slower")
        self.assertRegex(text, rf"{FOLLOWER} .* [67]\.\d% slower +0\.\d% ")

    def test_history_by_driver_gives_the_gates_answer(self):
        before = self.record("before", driver_version="570")
        for follower, status in ((1, 0), (1.1, 1)):
            after = self.record("after", 1.07, follower, driver_version="580")
            for options in ([], [f"--filter={FOLLOWER}"]):
                gate = self.judge(before, after, *options, status=status)
                table = self.json("history", ".", "--by=driver_version", *options)["table"]
                cells = {entry["name"]: entry["columns"][1] for entry in table}
                for key in ("verdict", "change", "interval"):
                    self.assertEqual(
                        {name: cell[key] for name, cell in cells.items()},
                        {name: entry[key] for name, entry in gate.items()},
                    )

    def test_a_regression_shows_through_a_host_that_became_faster(self):
        sides = self.record("before"), self.record("after", host=0.94, follower=1.1)
        self.assertEqual(having("regressed", self.judge(*sides, status=1)), {FOLLOWER})

    def test_a_host_that_is_clearly_slower_fails_and_is_named_first(self):
        before = self.record("before")
        for host in (1.14, 1.2, 1.5, 3):
            after = self.record("after", host=host)
            result = self.judge(before, after, status=1)
            self.assertEqual(having("regressed", result), {REFERENCE, FOLLOWER})
            self.assertTrue(self.report["headline"].startswith("FAIL: the host itself was"))
            self.judge(before, after, f"--filter={FOLLOWER}", status=1)

    def record_shared_host(self, name, memory=1.0, clock=1.0, own=1.0):
        """Six launches in slices. A copy follows the memory, and a call also the clock."""
        generator = random.Random(name)
        for index in range(6):
            m = memory * generator.lognormvariate(0, 0.04)
            c = clock * generator.lognormvariate(0, 0.02)
            times = SWEEP | {FOLLOWER: 80 * m, "call": 6 * c**0.5 * m**0.3 * own}
            rows = [row(n, time) for n, time in noisy(times, f"{name}{index}", 0.004).items()]
            for factor in (0.88, 0.94, 1, 1.06, 1.12):
                rows += [row(REFERENCE, 50 * m * factor), row("yardstick/cpu", 9 * c * factor)]
            when = date(index + (100 if name == "after" else 0))
            self.write(f"{name}/{index}.json", described(rows, date=when))
        return name

    def test_a_shared_host_that_drifts_as_far_as_its_slices_wander_fails_nothing(self):
        sides = self.record_shared_host("before"), self.record_shared_host("after", 1.18, 1.04)
        result = self.judge(*sides, status=3)
        self.assertRegex(self.report["headline"], r"^UNDECIDED: the host itself was [12]\d% slower")
        self.assertGreater(result["call"]["change"], 0.05)
        self.assertEqual(having("unchanged", result), {"call", FOLLOWER, *SWEEP})
        self.assertAlmostEqual(result["call"]["host_slopes"]["yardstick/cpu"], 0.5, delta=0.15)
        self.assertEqual(having("improved", self.judge(*reversed(sides))), set())

    def test_drift_hides_no_slowdown_of_a_benchmark_itself(self):
        before = self.record_shared_host("before")
        for memory in (0.85, 1.18):
            after = self.record_shared_host("after", memory, own=1.1)
            self.assertEqual(having("regressed", self.judge(before, after, status=1)), {"call"})
        self.judge(before, self.record_shared_host("after", 1.5), status=1)

    def test_only_the_description_makes_a_reference(self):
        sides = self.record("before", families={}), self.record("after", 1.03, families={})
        self.assertEqual(self.judge(*sides)[FOLLOWER]["verdict"], "inconclusive")
        self.assertEqual(self.report["references"], [])

    def test_a_baseline_without_references_is_judged_as_it_is(self):
        before = self.side("before", [noisy(SWEEP | {FOLLOWER: 80}, n, 0.004) for n in range(10)])
        result = self.judge(before, self.record("after", follower=1.2), status=1)
        self.assertEqual(result[REFERENCE]["verdict"], "new")
        self.assertEqual(having("regressed", result), {FOLLOWER})

    def test_calibrate_uses_references_and_slows_none(self):
        def found(name, families):
            arguments = ["--draws=100", f"--filter={FOLLOWER}"]
            report = self.json("calibrate", self.record(name, families=families), *arguments)
            self.assertEqual(report["benchmarks"], 1)
            return report["schedules"][1]["found"][report["planted_changes"].index(0.075)]

        self.assertEqual(found("with", FAMILIES), 1)
        self.assertLess(found("without", {}), 0.6)


class NoWorkTest(CompareTest):
    def test_its_time_is_shown_and_not_judged(self):
        released = row("a", 1, label="one rank: nothing moves")
        for before in (row("a", 1, no_work=1), released):
            entry = self.compare([before], [row("a", 3, no_work=1)], "--strict", status=3)["a"]
            self.assertEqual((entry["verdict"], entry["change"]), ("no_work", None))
            self.assertAlmostEqual(entry["contender_seconds"], 3e-6)
        self.compare([released], [released | {"real_time": 3}], status=3)

    def test_its_failing_or_going_missing_counts(self):
        before = [row("a", 1, no_work=1), row("b", 1)]
        self.compare(before, [failed("a"), row("b", 1)], status=1)
        self.compare(before, [row("b", 1)], status=1)

    def test_it_costs_the_others_no_power(self):
        def launches(times, first, idle):
            return [
                [row(name, time) for name, time in noisy(times, seed).items()]
                + [row(f"idle{n}", 1 + (seed * n) % 3, no_work=1) for n in range(idle)]
                for seed in range(first, first + 5)
            ]

        reports = []
        for idle in (0, 50):
            runs = launches(SWEEP, 0, idle), launches(slowed(SWEEP, SWEEP, 1.04), 5, idle)
            result = self.judge(self.side("a", runs[0]), self.side("b", runs[1]), "--threshold=9%")
            calibration = self.json("calibrate", self.side("c", runs[0] + runs[1]), "--draws=20")
            reports.append(([result[name] for name in SWEEP], calibration))
        self.assertEqual(*reports)


class DirectionTest(CompareTest):
    def compare_by(self, rule, status):
        sides = (described([row("gemm/8", 1, tflops=rate, odd=rate)]) for rate in (100, 80))
        rules = "--rules=" + self.write("gate.rules", f"gemm {rule}")
        return self.compare(*sides, rules, status=status)["gemm/8"]["verdict"]

    def test_a_rule_may_leave_the_direction_to_the_file(self):
        self.assertEqual(self.compare_by("judge=tflops", status=1), "regressed")
        self.write("gate.rules", "gemm judge=odd")
        self.refuses(["before.json", "after.json", "--rules=gate.rules"], "higher=odd")

    def test_a_rule_that_contradicts_the_file_holds_with_a_warning(self):
        self.assertEqual(self.compare_by("lower=tflops", status=0), "improved")
        self.assertIn("higher is better for tflops", self.stderr)


if __name__ == "__main__":
    unittest.main()
