"""Steps in a folder of runs, and columns by a context key."""

import json
import re
import unittest
from collections import Counter

from support import (
    GPU,
    SWEEP,
    CompareTest,
    all_reduce,
    date,
    document,
    failed,
    h100_launches,
    noisy,
    row,
    slowed,
)

LARGE = {all_reduce(2**power) for power in range(24, 28)}


class HistoryTest(CompareTest):
    def night(self, number, times, name=None, **context):
        context = GPU | {"date": date(24 * number), "host_name": f"node{number}"} | context
        self.write(f"runs/{name or number}.json", document(noisy(times, number, 0.003), **context))

    def steps(self, folder="runs", *options):
        changes = self.json("history", folder, *options)["changes"]
        return {(change["name"], change["first_file"]) for change in changes}

    def test_names_the_first_run_the_size_and_the_cause(self):
        for number in range(12):
            times = slowed(SWEEP, LARGE, 1.2 if number >= 7 else 1)
            name = f"{number % 3}/{99 - number}"
            self.night(number, times, name, driver_version="580.65" if number >= 7 else "570.86")
        changes = self.json("history", "runs")["changes"]
        self.assertEqual({change["name"] for change in changes}, LARGE)
        cause = {"key": "driver_version", "baseline": "570.86", "contender": "580.65"}
        for change in changes:
            self.assertEqual(
                (change["first_file"], change["context_changes"]), ("runs/1/92.json", [cause])
            )
            self.assertAlmostEqual(change["change"], 0.2, delta=0.01)
        text = self.run_tool("history", "runs")
        self.assertIn("driver_version 570.86 -> 580.65", text)
        self.assertIn("all_reduce 16 MiB to 128 MiB: 20% slower", text)

    def test_one_bad_night_is_not_a_step(self):
        for bad in (0, 1, 5, 8, 9):
            for names in (LARGE, SWEEP):
                for number in range(10):
                    self.night(number, slowed(SWEEP, names, 3 if number == bad else 1))
                self.assertEqual(self.steps(), set(), bad)

    def test_finds_a_step_and_its_repair_while_benchmarks_come_and_go(self):
        for number in range(15):
            times = {
                "a": 2 if 5 <= number < 10 else 1,
                "late" if number > 7 else "early": number // 8 + 1,
            }
            self.night(
                number, {name: time for name, time in times.items() if (name, number) != ("a", 4)}
            )
        self.assertEqual(self.steps(), {("a", "runs/5.json"), ("a", "runs/10.json")})

    def test_names_the_run_from_which_a_benchmark_fails(self):
        for number in range(8):
            broken = {"new": number >= 5, "once": number == 2, "never": False}
            rows = [failed(name) if fails else row(name, 1) for name, fails in broken.items()]
            context = {"date": date(number), "driver_version": "580" if number >= 5 else "570"}
            self.write(f"runs/{number}.json", document(rows, **context))
        (failure,) = self.json("history", "runs")["failures"]
        self.assertEqual((failure["name"], failure["first_file"]), ("new", "runs/5.json"))
        self.assertRegex(self.run_tool("history", "runs"), "570 -> 580\n +new: fails: broke")
        self.assertRegex(
            self.run_tool("history", "runs", "--by=driver_version"),
            r"(?s)1 benchmark failed on 580.*new +1.00 us +failed",
        )

    def test_two_libcudas_over_one_kernel_driver_are_two_drivers(self):
        # The oldest runs do not record libcuda.
        for number, libcuda in enumerate([None, None, "580", "580", "595", "595", "595", "595"]):
            context = {"date": date(number), "driver_version": "580"}
            context |= {"libcuda_version": libcuda} if libcuda else {}
            self.write(f"runs/{number}.json", document({"a": 1 + number // 4}, **context))
        (line,) = self.json("history", "runs", "--by=driver_version")["table"]
        self.assertEqual(
            [(column["value"], column["verdict"]) for column in line["columns"]],
            [("580", None), ("595 over 580", "regressed")],
        )
        self.assertIn("libcuda_version 580 -> 595", self.run_tool("history", "runs"))

    def test_a_row_that_times_nothing_has_no_step(self):
        for number in range(8):
            time = 1 + number // 4
            rows = [row("idle", time, no_work=1), row("busy", time)]
            self.write(f"runs/{number}.json", document(rows, date=date(number), driver=str(time)))
        self.assertEqual(self.steps(), {("busy", "runs/4.json")})
        table = self.json("history", "runs", "--by=driver")["table"]
        self.assertEqual([each["columns"][1]["verdict"] for each in table], [None, "regressed"])

    def test_dates_are_compared_across_zones(self):
        dates = [
            "2026-03-01T10:00:00+09:00",
            "2026-03-01 02:00:00",
            "2026-02-28T22:00:00-05:00",
            "03/01/26 04:00:00",
        ]
        for number, when in enumerate(dates):
            self.night(number, {"a": 1 + number // 2}, str(9 - number), date=when)
        self.assertEqual(self.steps(), {("a", "runs/7.json")})

    def test_an_undated_run_is_placed_by_its_name(self):
        for day in (4, 3, 2, 1):
            self.write(f"runs/{9 - day}_2026-03-0{day}.log", document({"a": 2 if day > 2 else 1}))
        self.assertEqual(self.steps(), {("a", "runs/6_2026-03-03.log")})

    def test_each_kind_of_machine_is_a_series(self):
        for number in range(10):
            self.night(
                number, {"a": 1 if number < 5 else 1.47}, cpu_model="old" if number < 5 else "new"
            )
        self.assertEqual(self.steps(), set())
        self.assertEqual(self.steps("runs", "--series=gpu_name"), {("a", "runs/5.json")})
        self.refuses(["history", "runs", "--series=typo"], "typo", "gpu_name")

    def test_caches_tell_machines_apart_where_there_is_no_cpu_model(self):
        def write(**context):
            for number in range(12):
                other = number in (3, 4, 5, 9, 10)
                caches = [{"type": "Unified", "level": 3, "size": (48 if other else 32) << 20}]
                more = {"date": date(number), "caches": caches, "host_name": f"node{other:d}"}
                self.write(f"runs/{number}.json", document({"a": 1 + other}, **more, **context))

        def runs(*options):
            return [each["runs"] for each in self.json("history", "runs", *options)["series"]]

        write()
        self.assertEqual((runs(), self.steps()), ([7, 5], set()))
        self.assertEqual(runs("--by=host_name"), [12])
        write(cpu_model="Test CPU")
        self.assertEqual(runs(), [12])

    def test_names_the_commit_at_a_step_though_every_run_has_another(self):
        for key in ("GIT_COMMIT_HASH", "git_sha", "revision", "job_id", "shard"):
            for number in range(12):
                self.night(number, {"a": 1.5 if number >= 6 else 1}, **{key: f"abc{number}"})
            (change,) = self.json("history", "runs")["changes"]
            text = self.run_tool("history", "runs")
            if key in ("job_id", "shard"):
                self.assertEqual(change["context_changes"], [])
                self.assertIn(f"apart from keys that change on most runs (host_name, {key})", text)
            else:
                cause = {"key": key, "baseline": "abc5", "contender": "abc6"}
                self.assertEqual(change["context_changes"], [cause])
                self.assertIn(f"Context: {key} abc5 -> abc6\n", text)

    def test_a_level_that_soon_returns_is_one_episode(self):
        for number in range(40):
            self.night(number, slowed(SWEEP, LARGE, 1.3 if 20 <= number < 25 else 1))
        report = self.json("history", "runs")
        self.assertEqual(report["changes"], [])
        self.assertEqual(
            {
                tuple(each[key] for key in ("name", "first_file", "last_file", "next_file", "runs"))
                for each in report["episodes"]
            },
            {(name, "runs/20.json", "runs/24.json", "runs/25.json", 5) for name in LARGE},
        )
        text = self.run_tool("history", "runs")
        self.assertTrue(text.startswith("History of 40 runs: no steps; 1 episode\n"), text)
        self.assertIn("30% slower for an episode of 5 runs, until 2026-03-26", text)
        self.assertNotIn("faster", text)

    def test_says_when_the_newest_run_stands_out(self):
        for number in range(10):
            self.night(number, SWEEP)
        self.assertNotIn("stands out", self.run_tool("history", "runs"))
        self.night(10, slowed(SWEEP, LARGE, 1.3), driver_version="580")
        report = self.json("history", "runs")
        self.assertEqual(report["changes"], [])
        self.assertEqual(
            {(each["name"], each["first_file"]) for each in report["newest"]},
            {(name, "runs/10.json") for name in LARGE},
        )
        self.assertRegex(
            self.run_tool("history", "runs"),
            r"(?s)^[^\n]*the newest run stands out\n.*-> 580\n.*128 MiB: 30% slower in this run",
        )
        self.night(11, SWEEP)
        self.assertEqual(self.json("history", "runs")["newest"], [])

    def test_markdown_keeps_the_newest_changes_of_every_series(self):
        for number in range(60):
            times = {f"{'long' * 200}{index}": 1.5 ** (number // 6) for index in range(10)}
            self.night(number, times, cpu_model="ab"[number % 2])
        markdown = self.run_tool("history", "runs", "--format=markdown")
        self.assertIn("does not fit", markdown)
        shown = re.findall(r"### From .*, runs/(\d+)", markdown)
        self.assertEqual(shown[:4], ["55", "54", "49", "48"])

    def test_findings_in_the_files_lead_and_are_said_once(self):
        for number in range(30):
            content = json.loads(document(SWEEP, date=date(number), host_name="n1", driver="570"))
            content["findings"] = ["GPU 3 is throttled", f"rank 2 was {number}% slow"]
            self.write(f"runs/{number}.json", json.dumps(content))
        for options in ([], ["--by=driver"]):
            text = self.run_tool("history", "runs", *options)
            lines = text.splitlines()
            self.assertIn("31 findings in the files", lines[0])
            self.assertEqual(
                lines[3:5],
                [
                    "  n1: GPU 3 is throttled (30 runs, the latest 2026-03-02 05:00, runs/29.json)",
                    "  n1: rank 2 was 29% slow (2026-03-02 05:00, runs/29.json)",
                ],
            )
            self.assertEqual(text.count("throttled"), 1)
            self.assertLess(text.index("Series"), text.index("was 0% slow"))
            findings = self.json("history", "runs", *options)["findings"]
            self.assertEqual(len(findings), 60)
            self.assertEqual((findings[0]["file"], findings[0]["hosts"]), ("runs/29.json", ["n1"]))

    def test_a_fleet_names_the_hosts_whose_run_did_not_finish(self):
        for number in range(4):
            self.night(
                number,
                {"a": 1} if number == 2 else {"a": 1, "b": 1},
                host_names=f"gpu{2 * number},gpu{2 * number + 1}",
                rankbench_complete="false" if number == 2 else "true",
            )
        for options in ([], ["--by=host_names"]):
            text = self.run_tool("history", "runs", *options)
            self.assertRegex(text, r"^.*1 run crashed or cut short\n\n.*\n  gpu4, gpu5: ")
            report = self.json("history", "runs", *options)
            self.assertEqual([each["hosts"] for each in report["incomplete"]], [["gpu4", "gpu5"]])
        self.assertNotIn("No difference", text)
        self.assertEqual(
            [cell["verdict"] for cell in report["table"][1]["columns"]],
            ["unchanged", "unchanged", "missing", "unchanged"],
        )

    def test_an_unreadable_file_is_named_and_left_out(self):
        self.night(0, SWEEP)
        self.write("runs/empty.json", "")
        self.write("runs/notes.txt", "hello")
        self.assertEqual(self.json("history", "runs")["series"][0]["runs"], 1)
        self.assertRegex(self.stderr, r"(?s)left out runs/empty.json.*notes.txt")

    def test_a_warning_that_many_files_share_is_said_once(self):
        for number in range(5):
            twins = [row("a", 1, family_index=index) for index in range(2)]
            self.write(f"runs/{number}.json", document(twins, date=date(number)))
        self.run_tool("history", "runs")
        self.assertRegex(self.stderr, r"^.*runs/0.json and 4 other files: .*more than once.*\n$")

    def test_meets_its_target_on_real_launches(self):
        launches = h100_launches()
        names = list(launches[0])
        self.assertEqual(self.steps(self.side("h100", launches)), set())
        for first in (6, 11, 16, 21, 26):
            self.side(
                "h100",
                launches[:first] + [slowed(times, names, 1.15) for times in launches[first:]],
            )
            found, planted = self.steps("h100"), {(name, f"h100/{first}.json") for name in names}
            self.assertGreaterEqual(len(found & planted), 36)
            self.assertLessEqual(len(found - planted), 2)

    def steps_of_h100(self, factors):
        """The files at which real launches step, each slowed by its factor, and how many do."""
        launches = h100_launches()
        runs = [slowed(times, times, k) for times, k in zip(launches, factors, strict=False)]
        return Counter(file for _, file in self.steps(self.side("h100", runs)))

    def test_bad_nights_among_real_launches_are_no_steps(self):
        for bad in ({0}, {7}, {13}, {22}, {31}, {14, 16}):
            for factor in (0.5, 2):
                factors = [factor if run in bad else 1 for run in range(32)]
                self.assertEqual(self.steps_of_h100(factors), {}, (bad, factor))

    def test_a_bad_night_beside_a_step_does_not_move_it(self):
        for bad in (14, 17):
            found = self.steps_of_h100(
                [2 if k == bad else 1.3 if k >= 16 else 1 for k in range(32)]
            )
            self.assertGreaterEqual(found.pop("h100/16.json"), 36)
            self.assertLessEqual(found.total(), 2)

    def test_finds_steps_that_are_many_for_a_short_history(self):
        for levels in ([1, 1.5, 1], [1, 1.3, 1.7, 2.2]):
            for number in range(2 * len(levels)):
                self.night(number, slowed(SWEEP, SWEEP, levels[number // 2]))
            files = [f"runs/{2 * level}.json" for level in range(1, len(levels))]
            self.assertEqual(self.steps(), {(name, file) for name in SWEEP for file in files})

    def test_by_version_gives_columns_in_natural_order(self):
        for number, version in enumerate(["2.9.6", "2.28.3", "2.10.3"] * 3):
            self.night(
                number,
                slowed(SWEEP, LARGE, 1.3 if version == "2.28.3" else 1),
                nccl_version=version,
            )
        table = self.json("history", "runs", "--by=nccl_version")["table"]
        columns = next(entry["columns"] for entry in table if entry["name"] in LARGE)
        expected = [("2.9.6", None), ("2.10.3", "unchanged"), ("2.28.3", "regressed")]
        self.assertEqual([(cell["value"], cell["verdict"]) for cell in columns], expected)
        low, high = columns[2]["interval"]
        self.assertTrue(0.28 < low < columns[2]["change"] < high < 0.32, (low, high))
        self.assertIn(
            "30% slower on 2.28.3 than on 2.10.3",
            self.run_tool("history", "runs", "--by=nccl_version"),
        )

    def test_by_host_shows_the_odd_machine(self):
        for hosts, runs in ((6, 6), (3, 12)):
            for number in range(runs):
                host = f"node{number % hosts}"
                self.night(
                    number, slowed(SWEEP, LARGE, 1.3 if host == "node0" else 1), host_name=host
                )
            table = self.json("history", "runs", "--by=host_name")["table"]
            odd = {
                (entry["name"], cell["value"], cell["verdict"])
                for entry in table
                for cell in entry["columns"]
                if cell["verdict"] in ("regressed", "improved")
            }
            self.assertEqual(odd, {(name, "node0", "regressed") for name in LARGE})

    def test_a_large_fleet_fits_a_terminal(self):
        for number in range(40):
            self.night(number, slowed(SWEEP, LARGE, 2 if number == 31 else 1))
        text = self.run_tool("history", "runs", "--by=host_name")
        table = text[text.index("Times: ") :].splitlines()[2:]
        self.assertEqual(len(table), len(SWEEP))
        self.assertLess(max(map(len, table)), 130)
        self.assertEqual(sum(line.endswith("node31") for line in table[-len(LARGE) :]), len(LARGE))

    def test_the_page_of_a_fleet_leads_with_the_odd_machine_and_marks_only_its_cells(self):
        for number in range(6):
            times = slowed(SWEEP, LARGE, 1.3 if number == 4 else 1)
            self.night(number, times)
        page = self.run_tool("history", "runs", "--by=host_name", "--format=html")
        self.assertIn("benchmark</th><th>node4 (1 run)</th><th>node0", page)
        self.assertEqual((page.count('<td class="bad">'), page.count("<tr class")), (len(LARGE), 0))


if __name__ == "__main__":
    unittest.main()
