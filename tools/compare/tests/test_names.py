"""Reports for people have short names and rates, and fit a terminal."""

import itertools
import json
import re
import unittest

from support import CompareTest, all_reduce, date, document, row

NAME = all_reduce(2**28)
STEP = "memory_pinning/imagenet_synthetic/small/{}/size:256/batch:100/workers:8/ranks:1/manual_time"


def rows(busbw):
    large = row(NAME, 2**28 * 1.75 / busbw / 1e3, busbw_GBps=busbw, algbw_GBps=busbw / 1.75)
    steps = [row(STEP.format(mode), 1e7 / busbw) for mode in ("pageable", "pinned")]
    return [large, row(all_reduce(8), 20, busbw_GBps=0.0007), *steps]


class NamesTest(CompareTest):
    def test_people_get_sizes_and_bandwidth_and_programs_the_full_names(self):
        sides = [
            self.side(f"runs/{first}", [rows(busbw)] * 4, range(first, first + 4), driver=driver)
            for first, busbw, driver in ((0, 362, "570"), (4, 328, "580"))
        ]
        by_driver = ["history", "runs", "--by=driver"]
        for command, status in ((sides, 1), (["history", "runs"], 0), (by_driver, 0)):
            text = self.run_tool(*command, status=status)
            self.assertIn("all_reduce 256 MiB: 362 -> 328 GB/s busbw, 10% slower", text)
            self.assertIn("synthetic small pinned: 27.6 ms -> 30.5 ms, 10% slower", text)
            page = self.run_tool(*command, "--format=html", status=status)
            self.assertNotRegex(text + page, "manual_time|bytes:")
            self.assertRegex(page, "<title>(FAIL|History)[^/]*</title>")
            full = self.run_tool(*command, "--full-names", status=status)
            self.assertIn(STEP.format("pinned"), full)
            self.assertIn(NAME, self.run_tool(*command, "--format=json", status=status))
        self.assertRegex(self.run_tool(*sides, status=1), r"all_reduce 8 B +20.0 us +20.0 us")

    def test_a_family_is_shown_by_its_own_headline(self):
        def headline(name, unit, title):
            return {"counters": {name: {"unit": unit, "title": title, "headline": True}}}

        families = {
            "decode": headline("tokens_per_second", "tokens/s", "decoding"),
            "chase": headline("hop", "ns", "latency"),
        }
        for number in range(8):
            factor = 1.25 if number >= 4 else 1
            entries = [
                row("decode/ranks:1", 100 * factor, tokens_per_second=500 / factor, tflops=7),
                row("chase/bytes:64/ranks:1", 100 * factor, hop=400 * factor),
            ]
            run = json.loads(document(entries, date=date(number), driver=f"v{factor}"))
            self.write(f"runs/{factor}/{number}.json", json.dumps(run | {"families": families}))
        sides, by_driver = ["runs/1", "runs/1.25"], ["history", "runs", "--by=driver"]
        for command, status in ((sides, 1), (["history", "runs"], 0), (by_driver, 0)):
            text = self.run_tool(*command, status=status)
            self.assertIn("decode: 500 -> 400 tokens/s, 25% slower", text)
            self.assertIn("chase 64 B: 400 -> 500 ns latency, 25% slower", text)

    def test_plots_have_sizes_and_bandwidth(self):
        self.side("runs", [rows(362)] * 4)
        page = self.run_tool("history", "runs", "--format=html")
        self.assertIn("3.json: 362 GB/s busbw", page)
        self.assertIn(">GB/s busbw<", page)
        self.assertIn("3.json: 20.0 us", page)
        page = self.run_tool("history", "runs", "--format=html", "--full-names")
        self.assertIn("3.json: 1.30 ms", page)
        run = self.write("one.json", document(rows(362)[:1]))
        page = self.run_tool("show", run, "--format=html")
        self.assertRegex(page, "<figcaption>[^<]*256 MiB")
        self.assertNotIn("bytes:", page)

    def test_no_two_rows_get_one_name(self):
        parts = (("", "/a", "/a/b", "/a b"), ("", "/n:1", "/n:2"), ("/ranks:1", "/ranks:1/ranks:2"))
        ends = ("/bytes:1024", "/bytes:01024", "/bytes:1024/manual_time", "/bytes:2048")
        names = ["f" * 40 + "".join(each) for each in itertools.product(*parts, ends)]
        names += ["g/bytes:8", "g 8 B", "h/x/ranks:1/bytes:8", "h/x/ranks:2/bytes:16"]
        run = self.write("all.json", document(dict.fromkeys(names, 1)))
        page = self.run_tool(run, run, "--format=html")
        shown = re.findall('<tr><td class="left">(.*?)</td>', page)
        self.assertEqual(len(set(shown)), len(names))
        self.assertIn("h x ranks:2 16 B", shown)

    def test_sentences_fit_100_columns_and_lose_no_word(self):
        finding = "rank 0 is" + " very" * 40 + " slow"
        for number in range(2):
            run = json.loads(document(rows(300), date=date(number))) | {"findings": [finding]}
            self.write(f"runs/{number}.json", json.dumps(run))
        one, other = "runs/0.json", "runs/1.json"
        for command in (["show", one], [one, other], ["history", "runs"]):
            text = self.run_tool(*command)
            self.assertLessEqual(max(map(len, text.splitlines())), 100, text)
            self.assertIn(finding, text.replace("\n    ", " "))

    def test_tables_fit_100_columns_and_lose_no_cell(self):
        long = row("x" * 90, 1, skipped=True, skip_message="it lacks memory " * 15)
        for number in range(5):
            launches = [[*rows(300 + number), long]] * 2
            self.side(f"wide/{number}", launches, driver=f"v{number}")
        comparison = self.run_tool("wide/0", "wide/4").split("\nBenchmarks\n")[1]
        history = self.run_tool("history", "wide", "--by=driver").split("\nTimes")[1]
        for table in (comparison.split("\nNotes")[0], history):
            self.assertLessEqual(max(map(len, table.splitlines())), 100, table)
        self.assertEqual(comparison.count("lacks"), 15)
        self.assertEqual(re.findall(r"(\d+) GB/s", history), ["300", "301", "302", "303", "304"])


if __name__ == "__main__":
    unittest.main()
