"""Histories of many hosts, and of several drivers."""

import json
import random
import re
import unittest

from support import (
    GPU,
    SWEEP,
    CompareTest,
    all_reduce,
    date,
    document,
    h100_launches,
    noisy,
    row,
    slowed,
)

REDUCE = [all_reduce(2**power) for power in (26, 27)]
COPY = "h2d_copy/pinned/bytes:67108864/ranks:8/manual_time"
TIMES = {name: SWEEP[name] for name in REDUCE} | {COPY: 1220, "other": 50}
HOSTS = [f"gpu{number:03}" for number in range(1, 17)]


class FleetHistoryTest(CompareTest):
    def run_on(self, host, night, times, noise=0.01, name=None, **context):
        seed = f"{host} {night} {name}"
        when = date(24 * night + 23.5 + random.Random(seed).random())  # Around midnight.
        times = noisy(times, seed, noise)
        rows = [row(key, time, algbw_GBps=67109 / time) for key, time in times.items()]
        content = document(rows, **GPU | context, date=when, host_names=host)
        self.write(f"runs/{name or f'{host}/{night}.json'}", content)

    def text(self, *options):
        return " ".join(self.run_tool("history", "runs", *options).split())

    def test_a_rolling_upgrade_and_one_bad_host(self):
        for number, host in enumerate(HOSTS):
            for night in range(20):
                upgraded = number < 14 and night >= 6 + number // 3
                times = slowed(TIMES, TIMES, 1 + number / 50)
                times = slowed(times, REDUCE, 1.06 if upgraded else 1)
                times = slowed(times, [COPY], 1.49 if host == "gpu007" and night >= 10 else 1)
                self.run_on(host, night, times, driver_version="590.44" if upgraded else "580.65")
        report = self.json("history", "runs")
        self.assertEqual(
            {(each["name"], each["after"], tuple(each["hosts"])) for each in report["fleet"]},
            {(name, "driver 590.44", tuple(HOSTS[:14])) for name in REDUCE}
            | {(COPY, None, ("gpu007",))},
        )
        self.assertEqual(len(report["changes"]), 29)
        text = self.text()
        self.assertIn("After driver 590.44, 14 of 16 hosts", text)
        self.assertIn("Not gpu015, gpu016.", text)
        self.assertIn("14 of 16 hosts: all_reduce 64 MiB to 128 MiB: 6% slower", text)
        self.assertRegex(
            text, r"gpu007 alone: runs/gpu007/10.json .* -> 3\d.\d GB/s, (4|5)\d% slower"
        )
        self.assertNotRegex(text, "faster|-> 580")
        page = self.text("--format=html")
        self.assertEqual(page.count("</svg>gpu007</span>"), 1)

    def test_a_step_that_all_share_hides_no_host_with_a_larger_one(self):
        for host in HOSTS[:8]:
            for night in range(14):
                factor = (1.06 if night >= 6 else 1) * (
                    1.5 if (host, night >= 7) == (HOSTS[2], True) else 1
                )
                self.run_on(host, night, slowed(TIMES, [COPY], factor))
        steps = {len(each["hosts"]): each for each in self.json("history", "runs")["fleet"]}
        self.assertEqual(set(steps), {1, 7})
        self.assertEqual(steps[1]["hosts"], [HOSTS[2]])
        self.assertGreater(steps[1]["change"], 0.45)
        self.assertAlmostEqual(steps[7]["change"], 0.06, delta=0.01)

    def test_an_upgrade_that_changes_nothing_has_no_step(self):
        for number, host in enumerate(HOSTS[:8]):
            for night in range(12):
                times = slowed(TIMES, TIMES, 1 + number / 10)
                self.run_on(host, night, times, driver_version=str(night > 3 + number // 2))
        self.assertEqual(self.json("history", "runs")["changes"], [])

    def test_real_noise_is_no_change_of_a_host_and_hides_no_fault(self):
        launches, choice = h100_launches(), random.Random(2).choice
        names = list(launches[0])[::4]
        for host in HOSTS[:12]:
            for night in range(16):
                times = {name: time for name, time in choice(launches).items() if name in names}
                factor = 1.4 if host == "gpu007" and night >= 13 else 1
                self.run_on(host, night, slowed(times, names[:1], factor), noise=0)
        report = self.json("history", "runs")
        self.assertEqual(
            [(each["name"], each["first_file"]) for each in report["changes"] + report["episodes"]],
            [(names[0], "runs/gpu007/13.json")],
        )

    def test_hosts_from_a_pool_form_one_series(self):
        pool = random.Random(1)
        for night in range(40):
            for host in pool.sample(HOSTS, 2):
                self.run_on(host, night, slowed(TIMES, [COPY], 1.2 if night >= 37 else 1))
        report = self.json("history", "runs")
        self.assertEqual(report["fleet"], [])
        self.assertEqual([each["first_file"][-8:] for each in report["changes"]], ["/37.json"])

    def test_hosts_that_take_turns_are_followed_one_by_one(self):
        order = random.Random(1)
        for week in range(12):
            for day, host in enumerate(order.sample(HOSTS[:6], 6)):
                factor = 1.5 if host == "gpu003" and week >= 6 else 1
                self.run_on(host, 7 * week + day, slowed(TIMES, [COPY], factor))
        (step,) = self.json("history", "runs")["fleet"]
        self.assertEqual((step["name"], step["hosts"]), (COPY, ["gpu003"]))

    def test_names_a_host_that_loses_a_gpu_stops_or_skips(self):
        for night in range(10):
            for host in HOSTS[: 5 if night < 6 else 4]:
                if (host, night) != ("gpu001", 9):
                    lost = host == "gpu004" and night >= 5
                    self.run_on(host, night, TIMES, layout="1x7" if lost else "1x8")
        for host, night in (("gpu002", 8), ("gpu002", 9), ("gpu003", 3), ("gpu003", 4)):
            content = json.loads((self.folder / f"runs/{host}/{night}.json").read_text())
            content["benchmarks"][-1] |= {"skipped": True, "skip_message": "no memory"}
            self.write(f"runs/{host}/{night}.json", json.dumps(content))
        report = self.json("history", "runs")
        self.assertEqual(report["series"][1]["hosts_that_left"], ["gpu004", "gpu005"])
        self.assertEqual(
            [each["first_file"] for each in report["failures"]], ["runs/gpu002/8.json"]
        )
        self.assertRegex(self.text(), "1 change; 2 hosts left.*gpu004 after.*skipped: no memory")

    def test_a_driver_that_few_hosts_have_is_judged_on_those(self):
        for number, host in enumerate(HOSTS[:8]):
            for night in range(8):
                upgraded = number < 2 and night >= 4
                times = slowed(TIMES, TIMES, 1.3 if number < 2 else 1)
                times = slowed(times, [COPY], 1.2 if upgraded else 1)
                self.run_on(host, night, times, driver_version="590" if upgraded else "580")
        for each in self.json("history", "runs", "--by=driver_version")["table"]:
            change = each["columns"][1]["change"]
            self.assertAlmostEqual(change, 0.2 if each["name"] == COPY else 0, delta=0.02)
        self.assertIn("590 are of the 2 hosts that", self.text("--by=driver_version"))

    def test_the_launches_of_one_bad_night_are_no_level(self):
        for night in range(9):
            for launch in range(5):
                name = f"2026-03-0{night + 1}/launch_{launch}.json"
                self.run_on("a", night, slowed(TIMES, TIMES, 1.3 if night == 4 else 1), name=name)
        report = self.json("history", "runs")
        self.assertEqual((report["series"][0]["runs"], report["changes"]), (9, []))
        self.assertEqual(report["episodes"], [])
        self.assertEqual(self.json("history", "runs/2026-03-01")["series"][0]["runs"], 5)

    def test_names_the_driver_that_ends_an_episode(self):
        for night in range(20):
            driver = "570" if night < 8 else "580" if night < 12 else "590"
            times = slowed(TIMES, [COPY], 1.3 if driver == "580" else 1)
            self.run_on("a", night, times, driver_version=driver)
        (episode,) = self.json("history", "runs")["episodes"]
        self.assertEqual(episode["end_context_changes"][0]["contender"], "590")
        self.assertRegex(self.text(), r"until [-\d :]+ \(driver_version 580 -> 590\)")

    def test_four_drivers_are_drawn_and_worded(self):
        drivers = {"570.86.15": 1, "580.65.06": 1.224, "590.44.01": 1.224, "595.45.04": 1}
        for number, (driver, factor) in enumerate(drivers.items()):
            for night in range(3 * number, 3 * number + 3):
                times = slowed(TIMES, [COPY], factor)
                self.run_on("a", night, times, noise=1e-5, libcuda_version=driver)
        text = self.text("--by=driver_version")
        self.assertIn("44.9 GB/s, 22.4% slower", text)
        self.assertIn("55.0 GB/s, 18.3% faster", text)
        self.assertNotRegex(text, r"GB/s,? [-+]\d")
        page = self.run_tool("history", "runs", "--by=driver_version", "--format=html")
        self.assertIn("44.9 GB/s<br>22.4% slower", page)
        plot = re.search(r"(?s)Plots of what changed</summary>.*?</details>", page)[0]
        self.assertEqual(plot.count("<figure"), 1)
        self.assertIn("590.44.01: 44.9 GB/s, 22.4% slower", plot)
        self.assertIn(">595.45.04</text>", plot)

    def test_follows_the_counter_that_the_gate_judges(self):
        counter = {"unit": "MiB", "better": "lower", "headline": True, "title": "GPU memory"}
        name = "memory_footprint/context/ranks:1"
        for night in range(12):
            rows = [row(name, 9 if night >= 3 else 1, used=500 if night >= 8 else 400)]
            content = json.loads(document(rows, date=date(night), driver_version=str(night >= 8)))
            content["families"] = {
                "memory_footprint": {"judged": "used", "counters": {"used": counter}}
            }
            self.write(f"runs/{night}.json", json.dumps(content))
        (step,) = self.json("history", "runs")["changes"]
        self.assertEqual((step["first_file"], step["counter"]), ("runs/8.json", "used"))
        self.assertAlmostEqual(step["after_value"], 500)
        self.assertIn("400 -> 500 MiB, GPU memory 25% higher", self.text())
        self.assertIn("500 MiB, 25.0% higher", self.text("--by=driver_version"))
        self.assertIn("500 MiB GPU memory</title>", self.text("--format=html"))


if __name__ == "__main__":
    unittest.main()
