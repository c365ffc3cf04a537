"""Launches that could spoil a verdict: odd, skipped, mixed, copied or with findings."""

import json
import random
import unittest

from support import SWEEP, CompareTest, document, failed, h100_launches, having, noisy, row, slowed

REAL = h100_launches()


def scaled(launches, factors):
    return [slowed(times, times, factor) for times, factor in zip(launches, factors, strict=True)]


def skipped(name):
    return row(name, 0, skipped=True, skip_message="no peer")


class OddLaunchTest(CompareTest):
    def test_a_slow_launch_on_either_side_hides_nothing_and_is_named(self):
        cases = {
            "after": ([1] * 5, [1.5, 1.5, 3, 1.5, 1.5]),
            "before": ([1, 1, 2, 1, 1], [1.5] * 5),
        }
        for odd, (before, after) in cases.items():
            result = self.judge(
                self.side("before", scaled(REAL[:5], before)),
                self.side("after", scaled(REAL[5:10], after)),
                status=1,
            )
            self.assertEqual(len(having("regressed", result)), 40)
            self.assertAlmostEqual(self.report["geomean_change"], 0.5, delta=0.02)
            (warning,) = self.report["warnings"]
            self.assertRegex(warning, rf"^{odd}/2.json is an odd launch, (9\d|10\d)% slower")

    def test_no_factor_hides_a_regression_among_real_launches(self):
        for seed in range(20):
            generator = random.Random(seed)
            first = generator.randrange(len(REAL) - 9)
            name = generator.choice(sorted(REAL[0]))
            factors = [1] * 10
            factors[generator.randrange(10)] = 1 + 10 ** generator.uniform(-2, 1)
            runs = scaled(REAL[first : first + 10], factors)
            before = self.side("before", runs[:5])
            after = self.side("after", [slowed(run, {name}, 1.5) for run in runs[5:]])
            self.assertEqual(
                self.judge(before, after, status=1)[name]["verdict"], "regressed", seed
            )

    def test_a_slow_launch_in_the_noise_hides_nothing(self):
        noise = "--noise=" + self.side("noise", scaled(REAL[2:7], [1, 1, 2, 1, 1]))
        result = self.compare(REAL[0], slowed(REAL[1], REAL[1], 1.5), noise, status=1)
        self.assertEqual(len(having("regressed", result)), 40)
        self.assertIn("noise/2.json is an odd launch", self.stderr)

    def test_nor_does_one_of_the_three_or_four_that_alone_tell_the_noise(self):
        first = self.side("first", REAL[1:2])
        slower = self.side("slower", [slowed(REAL[0], REAL[0], 1.5)])
        for count in (2, 3):
            clean = self.side(f"clean{count}", REAL[2 : 2 + count])
            odd = self.side(f"odd{count}", [*REAL[2 : 2 + count], slowed(REAL[6], REAL[6], 2)])
            for sides in (lambda s: (s, slower), lambda s: (first, slower, f"--noise={s}")):
                clear = having("regressed", self.judge(*sides(clean), status=1))
                self.assertLessEqual(clear, having("regressed", self.judge(*sides(odd), status=1)))
                self.assertIn(f"{odd}/{count}.json is an odd launch", self.stderr)

    def test_a_stall_of_one_benchmark_hides_nothing(self):
        name = next(iter(SWEEP))
        runs = [slowed(SWEEP, {name}, factor) for factor in (1.15, 1.15, 1.15, 1.15, 6)]
        before = self.side("before", [noisy(SWEEP, seed) for seed in range(5)])
        after = self.side("after", [noisy(run, 5 + seed) for seed, run in enumerate(runs)])
        result = self.judge(before, after, status=1)
        self.assertEqual(having("regressed", result), {name})
        self.assertAlmostEqual(result[name]["change"], 0.15, delta=0.02)
        self.assertRegex(self.stderr, "1 outlying value set aside; all_reduce.* in after/4.json")

    def test_mostly_inconclusive_is_undecided_and_says_what_it_could_have_missed(self):
        sides = [
            self.side(name, [noisy(SWEEP, first + seed, 0.08) for seed in range(5)])
            for name, first in (("before", 0), ("after", 5))
        ]
        self.assertRegex(
            self.run_tool(*sides, status=3).splitlines()[0],
            r"^UNDECIDED: too noisy to tell; 16 inconclusive; noise could hide 1\d% slower",
        )


class StatusTest(CompareTest):
    def test_a_benchmark_that_is_newly_skipped_in_some_launches_fails(self):
        before = self.side("before", [{"a": 1}] * 5)
        after = self.side("after", [{"a": 1}] + [[skipped("a")]] * 4)
        entry = self.judge(before, after, status=1)["a"]
        self.assertEqual(entry["note"], "now skipped in 4 of 5 launches: no peer")
        self.judge(before, after, "--allow-missing")
        self.judge(after, after)

    def test_an_old_failure_hides_no_regression(self):
        before = self.side("before", [[failed("a")]] + [{"a": 1}] * 4)
        after = self.side("after", [[failed("a")]] + [{"a": 1.5}] * 4)
        self.assertEqual(self.judge(before, after, status=1)["a"]["verdict"], "regressed")
        self.assertEqual(self.judge(before, before)["a"]["verdict"], "failed")

    def test_a_limit_on_a_benchmark_without_a_time_is_not_met(self):
        rules = "--rules=" + self.write("gate.rules", "^a busbw_GBps>=400")
        for entry, excuse in ((skipped("a"), "--allow-missing"), (failed("a"), "--allow-failed")):
            rows = [entry, row("b", 1)]
            self.assertIn("limit", self.compare(rows, rows, rules, status=1)["a"]["note"])
            self.compare(rows, rows, rules, excuse)


class SideTest(CompareTest):
    def mixed(self, key, old, new):
        self.side("before", [{"a": 1}] * 3, **{key: old})
        for index in range(3):
            self.write(f"before/new{index}.json", document({"a": 1.5 + index / 100}, **{key: new}))
        return "before", self.side("after", [{"a": 1.5}] * 5, **{key: new})

    def test_a_side_that_mixes_drivers_fails_unless_forced(self):
        sides = self.mixed("driver_version", "570", "580")
        mix = "the baseline mixes driver_version 570 (3 launches) and 580 (3 launches)"
        self.judge(*sides, status=1)
        self.assertIn(mix, self.report["problems"][0])
        self.assertTrue(self.report["headline"].startswith("FAIL: 1 mixed side"))
        self.judge(*sides, "--force", status=3)
        self.assertIn(mix, self.report["warnings"])

    def test_so_does_one_that_mixes_libcudas_or_cublases(self):
        for key in ("libcuda_version", "cublas_version"):
            self.judge(*self.mixed(key, "580", "595"), status=1)
            self.assertIn(f"the baseline mixes {key} 580 (3 launches)", self.report["problems"][0])

    def test_a_mix_of_settings_is_a_warning(self):
        self.judge(*self.mixed("env.NCCL_ALGO", "Ring", "Tree"), status=3)
        self.assertIn("mixes env.NCCL_ALGO Ring (3 launches) and Tree", self.stderr)

    def test_a_copy_of_a_file_is_no_second_launch(self):
        for side, times in (("before", REAL[0]), ("after", REAL[1])):
            self.write(f"{side}/run.json", document(times))
            self.write(f"{side}/run (1).json", document(times).replace("\n", "\r\n"))
        self.judge("before", "after", "--threshold=20%")
        self.assertEqual(self.report["baseline"]["launches"], 1)
        self.assertIn("before/run (1).json is a copy of before/run.json", self.stderr)

    def test_stored_findings_lead_the_report(self):
        finding = "rank 3 on node7: the GPU was throttled"
        before = self.side("before", [{"a": 1}] * 3)
        for index in range(3):
            content = json.loads(document({"a": 1 + index / 1000}))
            content["findings"] = [finding] if index else []
            self.write(f"after/{index}.json", json.dumps(content))
        expected = f"contender, 2 of 3 launches: {finding}"
        self.judge(before, "after")
        self.assertEqual(self.report["stored_findings"], [expected])
        for form in ("text", "markdown", "html", "junit"):
            self.assertIn(expected, self.run_tool(before, "after", f"--format={form}"))
        text = self.run_tool(before, "after")
        self.assertLess(text.index(expected), text.index("baseline:"))

    def test_a_baseline_whose_gpu_was_slowed_clears_nothing(self):
        def side(name, kind, launches):
            for index in range(3):
                content = json.loads(document({"a": 1 + index / 1000}, side=name))
                content["finding_details"] = [{"kind": kind, "text": "slow"}] * (index < launches)
                self.write(f"{name}/{index}.json", json.dumps(content))
            return name

        for kind in ("other_process", "throttled"):
            self.judge(side("before", kind, 2), side("after", kind, 0), status=3)
            self.assertIn("the baseline's GPU was busy or throttled", self.report["headline"])
            self.judge("before", side("after", kind, 2))
            self.judge(side("before", kind, 1), side("after", kind, 0))

    def test_says_that_the_method_differs(self):
        released = document({"a": 1}, rankbench_version="0.1.0")
        self.compare(released, document({"a": 1}, rankbench_version="0.2.0", method="slices"))
        self.assertIn("differs (repetitions in the baseline, slices in the contender)", self.stderr)
        self.compare(released, document({"a": 1}, rankbench_version="0.2.0", method="repetitions"))
        self.assertEqual(self.stderr, "")


if __name__ == "__main__":
    unittest.main()
