"""Sides that hold the launches of many hosts."""

import unittest

from support import (
    SWEEP,
    CompareTest,
    date,
    document,
    failed,
    h100_launches,
    having,
    noisy,
    row,
    slowed,
)

REAL = h100_launches()
PINNED = {name for name in REAL[0] if "h2d_pinned" in name}


class FleetTest(CompareTest):
    def fleet(self, side, launches, odd_context=None):
        """A launch for each host. gpu7 gets `odd_context`."""
        for host, rows in enumerate(launches):
            context = {"host_name": f"gpu{host}", "pcie_width": "16"}
            context |= odd_context if host == 7 and odd_context else {}
            when = date(host / 100 + (side == "after"))
            self.write(f"{side}/{host}.json", document(rows, date=when, **context))
        return side

    def test_one_of_two_hosts_is_not_excused_for_lack_of_noise(self):
        before = self.fleet("before", REAL[:2])
        for factor in (1.15, 1.35):
            after = self.fleet("after", [REAL[2], slowed(REAL[3], PINNED, factor)])
            self.assertIn("gpu1", self.run_tool(before, after, status=(1, 3)))

    def test_no_folder_of_a_host_goes_unjudged(self):
        def sides(name, *folders):
            for side in ("before", "after"):
                for number, folder in enumerate(folders):
                    host = f"gpu{number}.site"
                    self.side(f"{name}/{side}/{folder}", [{"a": 1}], host_names=host)
            return [f"{name}/before", f"{name}/after"]

        self.refuses(sides("beside", ".", "gpu1"), "beside/before/gpu1")
        self.refuses(sides("deeper", "gpu0", "gpu1/out"), "deeper/before/gpu1")
        self.judge(*sides("archive", ".", "last_year"))

    def test_a_host_that_is_twice_as_slow_in_some_launches_does_not_pass(self):
        def record(side, slow=0):
            for host in range(8):
                launches = [noisy(SWEEP, f"{side} {host} {number}") for number in range(5)]
                for number in range(slow if host == 7 else 0):
                    launches[number] = slowed(launches[number], list(SWEEP)[:1], 2)
                self.side(f"{side}/gpu{host}", launches, host_names=f"gpu{host}")
            return side

        before = record("before")
        self.judge(before, record("same"))
        for slow in (2, 3):
            self.judge(before, record(f"after{slow}", slow), status=3)
            self.assertIn("gpu7", self.report["findings"][0])

    def test_a_limit_holds_for_each_host(self):
        hosts = [[row("a", 1, busbw_GBps=200 if host == 7 else 480)] for host in range(32)]
        rules = "--rules=" + self.write("gate.rules", "a busbw_GBps>=400")
        after = self.fleet("after", hosts)
        for before in (after, "after/0.json"):
            self.judge(before, after, rules, status=1)
            self.assertEqual(
                self.report["findings"][0], "on gpu7: a: busbw_GBps is 200, under the limit of 400"
            )

    def test_names_the_one_host_that_became_slower_and_what_changed_there(self):
        before = self.fleet("before", REAL)
        later = REAL[11:] + REAL[:11]
        self.judge(before, self.fleet("after", later))
        later[7] = slowed(later[7], PINNED, 2)
        result = self.judge(before, self.fleet("after", later, {"pcie_width": "8"}), status=1)
        self.assertEqual(having("regressed", result), PINNED)
        name = min(PINNED)
        (host,) = result[name]["hosts"]
        self.assertEqual(host["host"], "gpu7")
        self.assertAlmostEqual(host["change"], later[7][name] / REAL[7][name] - 1)
        slower, changed = self.report["findings"]
        self.assertRegex(slower, "^on gpu7: copy.* slower")
        self.assertEqual(changed, "on gpu7: pcie_width 16 -> 8")

    def test_slow_hosts_do_not_hide_each_other(self):
        for hosts, slow, by in ((4, 2, 2), (5, 2, 2), (8, 3, 2), (8, 3, 1.3), (8, 5, 2), (8, 6, 2)):
            later = [slowed(REAL[10 + n], PINNED, by if n < slow else 1) for n in range(hosts)]
            sides = self.fleet("before", REAL[:hosts]), self.fleet("after", later)
            result = self.judge(*sides, status=1).values()
            named = {host["host"] for entry in result for host in entry.get("hosts", [])}
            self.assertEqual(named, {f"gpu{n}" for n in range(slow)}, (hosts, slow, by))

    def test_a_host_of_a_small_fleet_fails_if_most_of_its_benchmarks_agree(self):
        before = self.fleet("before", [noisy(SWEEP, host, 0.025) for host in range(5)])
        later = [slowed(SWEEP, SWEEP, 1.3 if host < 2 else 1) for host in range(5)]
        after = self.fleet("after", [noisy(run, 5 + n, 0.025) for n, run in enumerate(later)])
        self.assertGreater(len(having("regressed", self.judge(before, after, status=1))), 12)
        self.assertEqual([host["host"] for host in self.report["hosts"]], ["gpu0", "gpu1"])

    def test_unlike_hosts_are_no_noise_and_a_common_change_names_none(self):
        speeds = [1 + host / 4 for host in range(8)]
        sides = [
            self.fleet(side, [slowed(REAL[first + n], REAL[0], x) for n, x in enumerate(factors)])
            for side, first, factors in (
                ("before", 0, speeds),
                ("after", 8, [1.15 * speed for speed in speeds]),
            )
        ]
        self.assertGreater(len(having("regressed", self.judge(*sides, status=1))), 30)
        self.assertEqual(self.report["hosts"], [])

    def test_a_failure_that_moves_to_another_host_is_new(self):
        before = self.fleet("before", [[failed("a")], {"a": 1}, {"a": 1}])
        after = self.fleet("after", [{"a": 1}, [failed("a")], {"a": 1}])
        self.judge(before, after, status=1)
        self.assertEqual(self.report["findings"][0], "on gpu1: a: failed: broke")

    def test_hosts_that_never_came_back_fail_unless_allowed(self):
        before = self.fleet("before", [{"a": 1}] * 8)
        for left in (7, 5, 3, 1):
            after = self.fleet(f"after{left}", [{"a": 1}] * left)
            names = ", ".join(f"gpu{host}" for host in range(left, 8))
            self.judge(before, after, status=1)
            self.assertRegex(self.report["headline"], f"^FAIL: {8 - left} missing host")
            self.assertIn(names, self.report["problems"][0])
            self.judge(before, after, "--allow-missing")
            self.assertIn(names, self.stderr)

    def test_new_hosts_do_not_hide_that_a_fleet_has_shrunk(self):
        before, after = self.fleet("before", [{"a": 1}] * 8), self.fleet("after", [{"a": 1}] * 2)
        for name in ("x", "y"):
            self.write(f"after/{name}.json", document({"a": 1}, host_name=name))
        self.judge(before, after, status=1)
        self.assertRegex(self.report["headline"], "^FAIL: 6 missing hosts")

    def test_runners_with_new_names_are_not_missing(self):
        for number in range(6):
            side = "before" if number < 3 else "after"
            self.write(f"{side}/{number}.json", document({"a": 1}, host_name=f"runner{number}"))
        self.judge("before", "after")


class FolderForEachHostTest(CompareTest):
    def fleet(self, side, driver_of, slow=()):
        for host in range(6):
            times = slowed(SWEEP, SWEEP, (1 + host / 10) * (2 if host in slow else 1))
            launches = [noisy(times, f"{side} {host} {number}") for number in range(3)]
            context = {"host_names": f"gpu{host}", "driver_version": driver_of(host)}
            self.side(f"{side}/gpu{host}", launches, **context)
        self.write(f"{side}/notes/README", "no result")
        return side

    def test_names_the_slow_host_and_the_one_that_kept_its_driver(self):
        before = self.fleet("before", lambda host: "580")
        after = self.fleet("after", lambda host: "580" if host == 4 else "590", slow=[2])
        self.judge(before, after, status=1)
        self.assertEqual(self.report["contender"]["launches"], 18)
        self.assertEqual([each["host"] for each in self.report["hosts"]], ["gpu2"])
        self.assertIn("1 of 6 hosts kept the baseline's driver: gpu4", self.report["warnings"])

    def test_a_host_whose_launches_broke_fails(self):
        before, after = (self.fleet(side, lambda host: "580") for side in ("before", "after"))
        self.judge(before, after)
        self.write("after/gpu1/launch_logs/launch_004.crashed.json", "")
        self.write("after/gpu9/launch_logs/command.txt", "[]")
        self.judge(before, after, status=1)
        self.assertRegex(
            " ".join(self.report["problems"]), "gpu1/.*launch_004.* after/gpu9: .*no result"
        )


if __name__ == "__main__":
    unittest.main()
