"""Exit status 0 means that nothing is slower: no remedy for noise forgives a real fault."""

import json
import random
import unittest

from support import SWEEP, CompareTest, date, document, failed, having, repeated, row

HOST = "host_speed/cpu/ranks:1"
FAMILIES = {
    "host_speed": {"reference": True},
    "coarse": {"least_threshold": 0.5},
    "footprint": {
        "judged": "gpu_MiB",
        "counters": {"gpu_MiB": {"unit": "MiB", "better": "lower", "headline": True}},
    },
}
NAMES = list(SWEEP)[:10]
TARGET = NAMES[3]
SLICES = 12


def healthy(_name, _launch):
    return [1] * SLICES


def every_row(factors):
    return lambda name, launch: [1 if name == HOST else factors[launch]] * SLICES


def one_row(factors):
    return lambda name, launch: [factors[launch] if name == TARGET else 1] * SLICES


def some_slices(count, factor, launches=range(100)):
    def fault(name, launch):
        slow = count if name == TARGET and launch in launches else 0
        return [factor] * slow + [1] * (SLICES - slow)

    return fault


class SlicedTest(CompareTest):
    """A fault gives the factor of each slice, from a row's name and the number of the launch."""

    def launch(self, path, times, tail=1, **context):
        rows = []
        for name, slices in times.items():
            p95 = 1.2 * sorted(slices)[len(slices) // 2] * (tail if name == TARGET else 1)
            rows += repeated(name, slices, p95_ms=p95 / 1e3)
        content = {"context": {"method": "slices"} | context, "benchmarks": rows}
        self.write(path, json.dumps(content | {"families": FAMILIES}))

    def record(self, side, fault=healthy, count=5, noise=0.01, seed=0, **more):
        """Launches stay within `noise` of a row's level. Noise only adds time to a slice."""
        generator = random.Random(f"{side} {seed}")
        hosts = more.pop("hosts", False)
        for launch in range(count):
            times = {}
            for name in [HOST, *NAMES]:
                level = SWEEP.get(name, 80) * generator.uniform(1 - noise, 1 + noise)
                factors = generator.sample(fault(name, launch), SLICES)
                times[name] = [level * x * (1 + generator.expovariate(25)) for x in factors]
            when = date(launch + (100 if side.startswith("after") else 0))
            host = f"gpu{launch if hosts else 0}"
            self.launch(f"{side}/{launch}.json", times, date=when, host_name=host, **more)
        return side

    def against(self, fault, *options, status, **more):
        sides = self.record("before"), self.record("after", fault, **more)
        return self.judge(*sides, *options, status=status)


class DecisionTest(SlicedTest):
    def test_a_pass_says_what_it_vouches_for_and_what_it_could_hide(self):
        self.against(one_row([0.92, 1.08, 1, 0.94, 1.06]), status=0)
        self.assertRegex(
            self.report["headline"],
            r"^PASS: 1 inconclusive, 10 unchanged; noise could hide \d+% slower$",
        )
        self.assertIn("10 benchmarks are no more than 5% worse", self.report["explanation"])
        self.assertIn("This vouches that 10 benchmarks", self.run_tool("before", "after"))

    def test_undecided_has_its_own_status_in_every_format_and_says_what_to_run(self):
        self.against(every_row([1, 10, 1, 10, 1]), status=3)
        self.assertIn("ab --resume --launches=", self.report["explanation"])
        self.assertRegex(self.run_tool("before", "after", status=3), "^UNDECIDED: .*\n  Next, ")
        junit = self.run_tool("before", "after", "--format=junit", status=3)
        self.assertIn('<failure type="undecided"', junit)
        self.judge("before", "after", "--strict", status=1)
        allowed = ["before", "after", "--allow-undecided"]
        self.assertEqual(self.json(*allowed)["verdict"], "undecided")
        self.assertIn('failures="0"', self.run_tool(*allowed, "--format=junit"))
        self.against(every_row([2] * 5), "--allow-undecided", status=1)

    def test_at_most_one_launch_in_five_is_set_aside_in_all(self):
        self.against(every_row([1, 10, 1, 1, 1]), status=0)
        for fault in (every_row([1, 10, 1, 10, 1]), one_row([1, 10, 1, 10, 1])):
            self.assertTrue(self.against(fault, status=3)[TARGET]["looks_worse"])
            self.assertIn("some launches are far worse", self.report["findings"][0])
        for factors in ([1, 10, 1, 1], [1, 10, 1, 1, 1, 1, 10, 1]):
            after = self.record(f"after{len(factors)}", one_row(factors), len(factors))
            self.judge("before", after, status=3)

    def test_a_large_slowdown_of_most_launches_fails_however_uneven(self):
        for factors in ([2, 2, 1, 2, 2], [1.15, 1.3, 1.6, 2, 3]):
            self.assertEqual(
                having("regressed", self.against(every_row(factors), status=1)), {*NAMES}
            )
            self.assertEqual(
                having("regressed", self.against(one_row(factors), status=1)), {TARGET}
            )

    def test_a_row_that_flips_between_two_speeds_is_not_confirmed_by_chance(self):
        self.against(one_row([1.6, 1, 1.6, 1, 1.6]), status=3)

    def test_a_noisy_row_that_looks_slower_does_not_pass(self):
        before = self.record("before", one_row([0.9, 1.1, 1, 0.94, 1.06]))
        after = self.record("after", one_row([1.15 * x for x in (1.08, 0.92, 1, 1.05, 0.95)]))
        entry = self.judge(before, after, status=3)[TARGET]
        self.assertEqual((entry["verdict"], entry["looks_worse"]), ("inconclusive", True))
        self.assertRegex(self.report["headline"], "^UNDECIDED: 1 benchmark looks worse; ")

    def test_a_slower_host_does_not_pass_however_much_it_jitters(self):
        def host(speeds):
            return lambda name, launch: [speeds[launch] if name in (HOST, TARGET) else 1] * SLICES

        before = self.record("before", host([0.93, 1.07, 1, 0.96, 1.04]))
        for jitter in ([1, 1.02, 0.98, 1.01, 0.99], [0.8, 1.25, 1, 0.88, 1.14]):
            after = self.record("after", host([1.13 * speed for speed in jitter]))
            for options in ([], [f"--filter={TARGET}"]):
                self.judge(before, after, *options, status=3)
                self.assertRegex(self.report["headline"], "^UNDECIDED: the host itself was")
            calm = self.json(before, after, f"--filter={NAMES[0]}", "--allow-undecided")
            self.assertNotIn("UNDECIDED: the host", calm["headline"])
            after = self.record("after", host([1.2 * speed for speed in jitter]))
            entries = self.json(before, after, status=(1, 3))["benchmarks"]
            self.assertFalse(any("host_slopes" in entry for entry in entries))

    def test_nothing_judged_is_undecided(self):
        skipped = row("a", 0, skipped=True, skip_message="no GPU")
        for rows in ([skipped], [row("a", 1, no_work=1)], [skipped, row(HOST, 1)]):
            content = json.dumps(json.loads(document(rows)) | {"families": FAMILIES})
            self.compare(content, content, status=3)
            self.assertRegex(self.report["headline"], "^UNDECIDED: nothing was judged; ")
        self.compare({"a": 1}, [skipped], "--allow-missing", status=3)

    def test_wild_launches_of_the_baseline_hide_no_large_slowdown(self):
        before = self.record("before", one_row([1, 10, 1, 10, 1]))
        self.judge(before, self.record("after", one_row([3] * 5)), status=3)

    def test_an_old_failure_excuses_only_its_like_and_vouches_for_nothing(self):
        def run(message):
            return [failed("a", message), row("b", 1), row("c", 1)]

        self.compare(run("out of memory on rank 3"), run("out of memory on rank 5"))
        self.compare(run("out of memory on rank 3"), run("wrong values"), status=1)
        rows = [failed("a"), failed("b"), row("c", 1)]
        self.compare(rows, rows, status=3)
        self.assertIn("too few benchmarks were judged", self.report["headline"])

    def test_a_row_that_no_longer_times_anything_is_missing(self):
        after = [row("a", 10, no_work=1), row("b", 1)]
        self.assertEqual(self.compare({"a": 1, "b": 1}, after, status=1)["a"]["verdict"], "missing")

    def test_a_slow_host_without_a_baseline_is_no_outlier(self):
        before = self.record("before", count=8, hosts=True)
        after = self.record("after", every_row([1] * 8 + [10]), count=9, hosts=True)
        self.assertEqual(self.judge(before, after, status=3)[TARGET]["hosts"][0]["host"], "gpu8")

    def test_slow_slices_on_some_hosts_do_not_pass(self):
        before = self.record("before", count=8, hosts=True)
        for count, factor, hosts in ((8, 1.3, (0, 1, 2)), (5, 2.5, (0, 1, 2)), (5, 3, (4,))):
            after = self.record("after", some_slices(count, factor, hosts), 8, hosts=True)
            named = self.json(before, after, status=(1, 3))["hosts"]
            self.assertEqual([each["host"] for each in named], [f"gpu{n}" for n in hosts])

    def test_rows_that_are_not_judged_fold_into_a_line(self):
        rows = [row("a", 1), *(row(f"idle{n}", 1, no_work=1) for n in range(10))]
        rows += [row(f"peer{n}", 0, skipped=True, skip_message="no peer") for n in range(10)]
        self.compare(rows, rows)
        text = self.run_tool("before.json", "after.json")
        self.assertIn("no_work, so not judged: idle0 and 9 more\n", text)
        self.assertIn("skipped: peer0 and 9 more: no peer\n", text)
        self.assertNotRegex(text, "idle1|peer1")
        self.assertIn("peer9", self.run_tool("before.json", "after.json", "--all"))


class StallTest(SlicedTest):
    def test_slow_slices_fail_and_are_called_stalls(self):
        for count in (1, 5):
            result = self.against(some_slices(count, 10), status=1)
            self.assertEqual(having("regressed", result), {TARGET})
            entry = result[TARGET]
            self.assertLess(abs(entry["change"]), 0.05)
            self.assertEqual((entry["time"], entry["stall"]["measure"]), ("usual", "mean"))
            self.assertAlmostEqual(entry["stall"]["change"], 9 * count / SLICES, delta=0.15)
            self.assertIn("it stalls: its mean time is", self.report["findings"][0])

    def test_a_p95_that_has_multiplied_fails(self):
        self.assertEqual(self.against(healthy, status=1, tail=2)[TARGET]["stall"]["measure"], "p95")
        self.assertIn("it stalls: its p95 time is", self.report["findings"][0])

    def test_stalls_that_both_sides_have_or_that_ended_pass(self):
        stalling = self.record("before", some_slices(3, 10))
        self.judge(stalling, self.record("after", some_slices(3, 10)))
        self.judge(stalling, self.record("after"))

    def test_stalls_in_two_of_five_launches_do_not_pass(self):
        self.against(some_slices(3, 10, (1, 3)), status=3)
        self.assertIn("it seems to stall", self.report["findings"][0])

    def test_the_usual_time_is_never_held_against_a_median(self):
        slices = [100] * 5 + [150] * 7
        self.launch("slices.json", {"a": slices})
        self.launch("median.json", {"a": [150]}, method="repetitions")
        entry = self.judge("slices.json", "median.json")["a"]
        self.assertEqual((entry["time"], entry["change"]), ("median", 0))
        entry = self.judge("slices.json", "slices.json")["a"]
        self.assertAlmostEqual(entry["baseline_seconds"], 650e-6 / 6)

    def test_one_slice_a_side_is_not_enough_to_fail_on(self):
        self.launch("a.json", {"startup": [100], "b": [1, 1], "c": [1, 1]})
        self.launch("b.json", {"startup": [130], "b": [1, 1], "c": [1, 1]})
        self.assertEqual(
            self.judge("a.json", "b.json", status=3)["startup"]["verdict"], "inconclusive"
        )


class JudgedCounterTest(CompareTest):
    def test_a_family_says_which_counter_is_judged_in_place_of_its_time(self):
        def run(time, size):
            rows = [row("footprint/context", time, gpu_MiB=size)]
            return json.dumps(json.loads(document(rows)) | {"families": FAMILIES})

        self.compare(run(1, 500), run(9, 502))
        entry = self.compare(run(1, 500), run(1, 600), status=1)["footprint/context"]
        self.assertEqual((entry["counter"], entry["contender_value"]), ("gpu_MiB", 600))
        rules = "--rules=" + self.write("gate.rules", "footprint judge=real_time")
        self.compare(run(1, 500), run(1, 600), rules)

    def test_a_family_asks_for_a_wider_threshold_and_the_report_says_so(self):
        def run(time):
            rows = [row("coarse/a", time, p50_ms=time), row("fine", 1)]
            return json.dumps(json.loads(document(rows)) | {"families": FAMILIES})

        sides = self.write("before.json", run(1)), self.write("after.json", run(1.4))
        self.assertIn("threshold: 5%, and up to 50% in coarse;", self.run_tool(*sides))
        self.judge(*sides, "--rules=" + self.write("gate.rules", "coarse threshold=10%"), status=1)
        self.compare(run(1), run(2), status=1)


class PropertyTest(SlicedTest):
    """In a row whose launches repeat within 5%, no slowdown of 30% or more exits with 0."""

    def check(self, plant, counts, **more):
        for seed in range(10):
            generator = random.Random(seed)
            count = generator.choice(counts)
            factor = 1.3 if seed % 2 else 1.3 * 10 ** generator.random()
            more |= {"count": count, "noise": generator.choice((0.005, 0.025)), "seed": seed}
            before = self.record(f"before{seed}", **more)
            self.judge(before, self.record(f"after{seed}", **more))
            after = self.record(f"after{seed}", plant(generator, count, factor), **more)
            report = self.json(before, after, "--allow-undecided", status=(0, 1))
            self.assertNotEqual(report["verdict"], "pass", (seed, count, factor))

    @staticmethod
    def launches(generator, count, factor, least):
        slow = generator.sample(range(count), generator.randint(least, count))
        return one_row([factor if launch in slow else 1 for launch in range(count)])

    def test_in_most_launches(self):
        self.check(lambda g, n, factor: self.launches(g, n, factor, n // 2 + 1), (4, 5, 7, 10))

    def test_in_most_slices(self):
        self.check(lambda g, _, factor: some_slices(g.choice((7, 7, 8, 10)), factor), (4, 5, 7))

    def test_on_any_number_of_hosts(self):
        self.check(lambda g, n, factor: self.launches(g, n, factor, 1), (4, 8, 12), hosts=True)


class PairsTest(SlicedTest):
    def pairs(self, fault=healthy, count=5, slices=SLICES):
        """The host's speed swings widely, between launches and between slices."""
        generator = random.Random(1)
        for pair in range(count):
            speed = generator.lognormvariate(0, 0.1)
            sides = {"before": {}, "after": {}}
            for name in [HOST, *NAMES]:
                host = [speed * generator.lognormvariate(0, 0.15) for _ in range(SLICES)]
                for side, factors in (("before", healthy), ("after", fault)):
                    own = generator.lognormvariate(0, 0.004)
                    sides[side][name] = [
                        100 * own * x * factor * generator.lognormvariate(0, 0.005)
                        for x, factor in zip(host, factors(name, pair), strict=True)
                    ]
            sides["after"][NAMES[0]] = sides["after"][NAMES[0]][:slices]
            # The contender's files sort in the opposite order.
            for side, number, order in (("before", pair, "first"), ("after", 9 - pair, "second")):
                context = {"date": date(pair), "pair_id": f"{pair:016x}", "pair_order": order}
                self.launch(f"{side}/{number}.json", sides[side], **context)
        return "before", "after"

    def test_pairs_find_what_single_launches_cannot(self):
        sides = self.pairs(one_row([1.03] * 5))
        result = self.judge(*sides, "--threshold=2%", status=1)
        self.assertEqual(having("regressed", result), {TARGET})
        self.assertEqual(having("unchanged", result), {HOST, *NAMES} - {TARGET})
        self.assertTrue(self.report["paired"])
        self.assertEqual((self.report["context_changes"], self.report["warnings"]), ([], []))
        table = self.json("history", ".", "--by=pair_order", "--threshold=2%")["table"]
        for ours, gates in zip(
            table[4]["columns"][1]["interval"], result[TARGET]["interval"], strict=True
        ):
            self.assertAlmostEqual(ours, gates)

    def test_the_sample_is_the_pair_and_never_the_slice(self):
        for pair, change in enumerate((1.01, 1.07, 0.98, 1.05, 1.03)):
            for side, factor in (("before", 1), ("after", change)):
                times = {"a": [factor * (100 + 7 * pair + index) for index in range(50)]}
                self.launch(f"{side}/{pair}.json", times, pair_id=str(pair), pair_order=side)
        low, high = self.judge("before", "after", status=3)["a"]["interval"]
        # From scipy.stats.ttest_1samp on the logarithms.
        self.assertAlmostEqual(low, -0.01508351, places=6)
        self.assertAlmostEqual(high, 0.07197261, places=6)

    def crossover(self, if_first, if_second):
        """The contender's time in the pairs that it starts, and in the others."""
        orders = ("first", "second")
        for pair, noise in enumerate((1.004, 0.995, 0.998, 1.003, 1.001)):
            after = noise * (if_first, if_second)[pair % 2]
            for side, time, order in (("before", 1, 1 - pair % 2), ("after", after, pair % 2)):
                context = {"pair_id": str(pair), "pair_order": orders[order]}
                self.launch(f"{side}/{pair}.json", {"a": [100 * time] * SLICES}, **context)
        return "before", "after"

    def test_the_order_of_the_start_is_no_noise_and_hides_nothing(self):
        entry = self.judge(*self.crossover(1 / 1.45, 1.45))["a"]
        self.assertEqual(entry["verdict"], "unchanged")
        entry = self.judge(*self.crossover(1.1 / 1.45, 1.1 * 1.45), status=1)["a"]
        self.assertAlmostEqual(entry["change"], 0.1, places=2)
        self.judge(*self.crossover(1, 1.3), status=1)

    def test_stalls_and_slow_launches_are_still_seen(self):
        entry = self.judge(*self.pairs(some_slices(4, 10)), status=1)[TARGET]
        self.assertEqual(entry["stall"]["measure"], "mean")
        self.judge(*self.pairs(one_row([1, 3, 1, 3, 1])), status=3)

    def test_slices_that_do_not_match_are_not_divided(self):
        entry = self.judge(*self.pairs(slices=6))[NAMES[0]]
        ratio = entry["contender_seconds"] / entry["baseline_seconds"]
        self.assertAlmostEqual(entry["change"], ratio - 1)

    def test_launches_without_a_partner_turn_pairing_off_and_say_so(self):
        before, after = self.pairs()
        self.assertFalse(self.json(before, before, "--allow-undecided")["paired"])
        (self.folder / "after/9.json").unlink()
        self.assertFalse(self.json(before, after, "--allow-undecided")["paired"])
        self.assertIn("1 launch without a partner", self.stderr)

    def test_a_pair_that_has_lost_a_launch_does_not_pass(self):
        before, after = self.pairs()
        self.judge(before, after)
        (self.folder / "after/9.json").unlink()
        self.judge(before, after, status=3)
        self.assertIn("launches are missing", self.report["headline"])
        self.assertRegex(self.report["explanation"], r"^before/\d+.json has lost its partner")


if __name__ == "__main__":
    unittest.main()
