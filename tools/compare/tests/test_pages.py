"""The HTML pages, as headless Chromium shows them."""

import html
import json
import re
import shutil
import subprocess
import sys
import unittest

from support import GPU, SWEEP, CompareTest, date, document, noisy, row, slowed

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
MARKUP = '</title></svg><img src="x" onerror="document.title=1"><script>document.title=1</script>'

# Appended to a page, it reports what the browser made of it, then types into the search box.
PROBE = """<script>
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(node => node.textContent);
const facts = {
  title: document.title,
  loaded: performance.getEntriesByType('resource').length + all('[src], link, iframe').length,
  scripts: all('script').length,
  sections: texts('summary'),
  captions: texts('figcaption'),
  tips: texts('figure svg title'),
  labels: texts('figure svg text'),
  deadLinks: all('nav a').filter(link => !document.querySelector(link.hash)).length,
  rows: all('tbody tr').length,
  tooWide: document.documentElement.scrollWidth > innerWidth,
  clipped: all('details[open] figure > svg text').filter(node => {
    const inner = node.getBoundingClientRect(), outer = node.closest('svg').getBoundingClientRect();
    return inner.left < outer.left - 1 || inner.right > outer.right + 1;
  }).map(node => node.textContent),
};
const box = document.querySelector('input');
box.value = SEARCH;
box.dispatchEvent(new Event('input'));
facts.found = all('tbody td:first-child').filter(node => node.offsetParent).map(n => n.textContent);
document.body.textContent = 'FACTS' + JSON.stringify(facts) + 'END';
</script>"""


def whole_run():
    rows = [row(name, time, busbw_GBps=400 - 7000 / time) for name, time in SWEEP.items()]
    for ranks in (1, 2, 4):
        percentiles = {f"p{percent}_ms": 20 + ranks * percent / 100 for percent in (50, 75, 90, 95)}
        name = f"ddp_step/resnet50/ddp/eager/batch:32/size:224/ranks:{ranks}/manual_time"
        rates = {"total_examples_per_second": 1400 * ranks**0.9, "scaling_efficiency": ranks**-0.1}
        rows.append(row(name, 21, "ms", **percentiles, **rates))
    for mode, copy in (("pageable", 6), ("pinned", 1)):
        name = f"memory_pinning/cifar10/small/{mode}/size:32/batch:4/workers:0/ranks:1/manual_time"
        rows.append(row(name, 11 + copy, "ms", data_wait_ms=3, copy_ms=copy, compute_ms=8))
    for number, pairs in enumerate((("0_1", "2_3"), ("0_2", "1_3"), ("0_3", "1_2"))):
        name = f"pair_bandwidth/bandwidth/round:{number}/bytes:1048576/ranks:4/manual_time"
        rows.append(
            row(name, 5, **{f"pair{pair}_GBps": 90 if pair == "1_3" else 370 for pair in pairs})
        )
    return rows


class PagesTest(CompareTest):
    def open_page(self, *arguments, status=0, search=""):
        page = self.run_tool(*arguments, "--format=html", status=status)
        self.assertNotRegex(page, r"https?:|\bnan\b|\binf\b")
        path = self.folder / self.write(
            "page.html", page + PROBE.replace("SEARCH", json.dumps(search))
        )
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        flags += [
            "--disable-component-update",
            "--no-first-run",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ]
        flags += ["--window-size=1400,900", f"--user-data-dir={self.folder}/profile", "--dump-dom"]
        shown = subprocess.run(
            [CHROMIUM, *flags, path.as_uri()], capture_output=True, text=True, timeout=200
        )
        report = re.search(r"FACTS(\{.*\})END", shown.stdout, re.S)
        self.assertTrue(report, shown.stderr)
        facts = json.loads(html.unescape(report[1]))
        soundness = {
            key: facts[key] for key in ("loaded", "scripts", "deadLinks", "tooWide", "clipped")
        }
        self.assertEqual(
            soundness, {"loaded": 0, "scripts": 2, "deadLinks": 0, "tooWide": False, "clipped": []}
        )
        return facts

    def assert_some(self, texts, *parts):
        for part in parts:
            self.assertTrue(any(part in text for text in texts), f"{part} is not in {texts[:40]}")

    def test_show_plots_every_kind_of_benchmark(self):
        facts = self.open_page(
            "show", self.write("run.json", document(whole_run(), **GPU, note=MARKUP))
        )
        captions = (
            "busbw",
            "Time",
            "Scaling efficiency",
            "Percentiles",
            "time goes",
            "pairs of ranks",
        )
        self.assert_some(facts["captions"], *captions)
        self.assert_some(facts["labels"], "GB/s", "4 KiB", "100 us")
        self.assert_some(
            facts["tips"], "4 KiB: 20.0 us", "ranks 1 and 3: 90.0 GB/s", "copy: 6.00 ms"
        )
        self.assertIn("Machine and settings", facts["sections"])

    def test_a_matrix_keeps_both_directions_of_each_variant(self):
        rows = [
            row(
                f"peer_copy/{variant}/round:0/bytes:4096/ranks:2",
                5,
                pair0_1_GBps=up,
                pair1_0_GBps=20,
            )
            for variant, up in (("read", 300), ("write", 400))
        ]
        run = self.write("run.json", document(rows))
        self.assertRegex(self.run_tool("show", run), r"ranks 0 to 1 +300 .*\n +ranks 1 to 0 +20.0")
        page = self.run_tool("show", run, "--format=html")
        self.assertEqual(
            re.findall(r"ranks (\d to \d: \S+)", page),
            ["0 to 1: 300", "1 to 0: 20.0", "0 to 1: 400", "1 to 0: 20.0"],
        )

    def test_an_unknown_family_gets_a_column_and_a_plot_from_its_description(self):
        tflops = {"title": "speed", "unit": "TFLOP/s", "better": "higher", "headline": True}
        for arguments, label in (
            (("bytes:1024", "bytes:4096"), "4 KiB"),
            (("hidden:1024/ranks:1", "hidden:4096/ranks:1"), "hidden"),
            (("bf16", "fp8"), "fp8"),
        ):
            rows = [row(f"mlp/{part}", 5, tflops=700 + n, a=1) for n, part in enumerate(arguments)]
            content = json.loads(document(rows))
            plain = self.write("plain.json", json.dumps(content))
            self.assertNotIn("TFLOP/s", self.run_tool("show", plain, "--format=html"))
            content["families"] = {"mlp": {"counters": {"tflops": tflops}}}
            path = self.write("run.json", json.dumps(content))
            self.assertRegex(self.run_tool("show", path), r"time +speed TFLOP/s +a\n.* 700 ")
            facts = self.open_page("show", path)
            self.assert_some(facts["captions"], "speed")
            self.assert_some(facts["labels"], "TFLOP/s", label)
            self.assert_some(facts["tips"], "701")

    def test_a_comparison_of_1000_benchmarks_leads_with_the_news_and_can_be_searched(self):
        times = {
            f"family{number // 20}/bytes:{2 ** (number % 20)}": 1 + number for number in range(1000)
        }
        times[MARKUP] = 1
        before = self.write("a.json", document(times, driver_version="570"))
        after = self.write(
            "b.json",
            document(slowed(times, {"family42/bytes:1024", MARKUP}, 2), driver_version=MARKUP),
        )
        facts = self.open_page(before, after, status=1, search="family42 regressed")
        self.assertEqual(facts["title"], "FAIL: 2 regressed, 999 unchanged")
        self.assertEqual(facts["sections"][:2], ["What differs in the context", "Findings"])
        self.assertEqual(facts["sections"][-1], "Benchmarks")
        self.assertLess(len(facts["sections"]), 40)
        self.assertEqual((facts["rows"], facts["found"]), (1001, ["family42 1 KiB"]))
        self.assert_some(
            facts["tips"], "baseline, 1 KiB: 851 us", "contender, 1 KiB: 1.70 ms", MARKUP
        )

    def test_history_marks_the_change_of_driver(self):
        for number in range(10):
            times = noisy({"a": 1.3 if number >= 6 else 1, MARKUP: 1}, number)
            driver = "580.65" if number >= 6 else "570.86"
            self.write(
                f"runs/{number}.json",
                document(
                    times,
                    date=date(24 * number),
                    driver_version=driver,
                    kernel=number // 7 + number // 8 + number // 9,
                ),
            )
        facts = self.open_page("history", "runs")
        self.assertEqual(set(facts["captions"]), {"a", MARKUP})
        self.assert_some(facts["labels"], "driver_version 570.86 -> 580.65", "2026-03-10")
        # The chart with the step names only its cause, and the other the latest changes.
        named = [label.split()[0] for label in facts["labels"] if " -> " in label]
        self.assertEqual(named, ["driver_version", "kernel", "kernel", "kernel"])
        self.assert_some(facts["tips"], "2026-03-07 00:00, 6.json: 1.3")


if __name__ == "__main__":
    if CHROMIUM is None:
        print("skipped: Chromium is not installed")
        sys.exit(77)
    unittest.main()
