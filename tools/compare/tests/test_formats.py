"""The reports for terminals and CI systems."""

import json
import unittest
from xml.etree import ElementTree

from support import GPU, CompareTest, document, failed, row

AWKWARD = "f<a&b>|`c`*[d](http://e) @f \x1b[2J\n\uffff"


class FormatsTest(CompareTest):
    def sides(self, before, after, **context):
        return self.write("a.json", document(before)), self.write(
            "b.json", document(after, **context)
        )

    def test_writes_several_formats_in_one_call(self):
        sides = self.sides({"a": 1, "b": 1}, {"a": 2, "b": 1})
        outputs = ["--output=r.md", "--output=r.xml", "--output=r.html", "--output", "json:verdict"]
        self.assertTrue(
            self.run_tool(*outputs, *sides, status=1).startswith("FAIL: 1 regressed, 1 unchanged")
        )
        for name, form in {
            "r.md": "markdown",
            "r.xml": "junit",
            "r.html": "html",
            "verdict": "json",
        }.items():
            self.assertEqual(
                (self.folder / name).read_text(), self.run_tool(*sides, "--format", form, status=1)
            )

    def test_json_has_the_keys_that_scripts_rely_on(self):
        report = self.json(*self.sides({"a": 1000}, {"a": 1200}), status=1)
        self.assertEqual(
            (report["schema"], report["verdict"], report["context_changes"]), (1, "fail", [])
        )
        self.assertAlmostEqual(report["geomean_change"], 0.2)
        (entry,) = report["benchmarks"]
        for key, value in {
            "baseline_seconds": 1e-3,
            "contender_seconds": 1.2e-3,
            "change": 0.2,
        }.items():
            self.assertAlmostEqual(entry[key], value)

    def test_junit_fails_exactly_where_the_gate_does(self):
        before = [row("slow", 1), row("same", 1), row("gone", 1), failed("broken")]
        sides = self.sides(before, [row("slow", 2), row("same", 1), failed("broken")])
        suite = ElementTree.fromstring(self.run_tool(*sides, "--format=junit", status=1)).find(
            "testsuite"
        )
        self.assertEqual(
            [suite.get(key) for key in ("tests", "failures", "skipped")], ["4", "2", "1"]
        )
        self.assertEqual(
            [case.get("name") for case in suite.findall("testcase[failure]")], ["slow", "gone"]
        )

    def test_names_and_context_values_stay_text(self):
        sides = self.sides({AWKWARD: 1}, {AWKWARD: 2}, note=AWKWARD)
        text = self.run_tool(*sides, status=1)
        self.assertNotIn("\x1b", text)
        self.assertIn(r"@f \x1b[2J\x0a", text)
        markdown = self.run_tool(*sides, "--format=markdown", status=1)
        self.assertEqual(
            markdown.count(r"f&lt;a&amp;b&gt;\|\`c\`\*\[d\](http:&#8288;//e) @&#8288;f"), 3
        )
        case = ElementTree.fromstring(self.run_tool(*sides, "--format=junit", status=1)).find(
            ".//testcase"
        )
        self.assertTrue(case.get("name").startswith("f<a&b>|`c`"))
        self.assertEqual(list(self.judge(*sides, status=1)), [AWKWARD])

    def test_bidirectional_controls_are_spelled_out_in_every_format(self):
        codes = [0x61C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
        name = "µ\u2030\u05d0" + "".join(map(chr, codes))
        sides = self.sides({name: 1}, {name: 2}, note=name)
        for form in ("text", "markdown", "html", "junit", "json"):
            report = self.run_tool(*sides, "--format", form, status=1)
            self.assertIn(json.dumps(name[:3])[1:-1] if form == "json" else name[:3], report)
            for code in codes:
                self.assertNotIn(chr(code), report, form)
                self.assertIn(f"\\u{code:04x}", report, form)
        self.assertEqual(list(self.judge(*sides, status=1)), [name])

    def test_unchanged_rows_do_not_bury_a_regression(self):
        times = {f"quiet_{number}": 1 for number in range(500)}
        sides = self.sides(times | {"slow": 1}, times | {"slow": 2})
        for form in ("text", "markdown"):
            lines = self.run_tool(*sides, "--format", form, status=1).splitlines()
            self.assertLess(len(lines), 30)
            self.assertIn("slow: 100% slower", "\n".join(lines[:10]))
        self.assertEqual(self.run_tool(*sides, "--all", status=1).count("quiet_"), 500)

    def test_markdown_fits_in_a_comment(self):
        names = [f"{'long' * 200}{number}" for number in range(300)]
        sides = self.sides(dict.fromkeys(names, 1), dict.fromkeys(names, 2))
        markdown = self.run_tool(*sides, "--format=markdown", status=1)
        self.assertLess(len(markdown), 65_536)
        self.assertIn("does not fit", markdown)

    def test_show_prints_header_tables_and_findings(self):
        rows = [row("h2d_copy/pinned/bytes:1048576/ranks:1/manual_time", 25, algbw_GBps=41.9)]
        content = json.loads(document(rows, **GPU)) | {"findings": ["rank 3 is slow"]}
        text = self.run_tool("show", self.write("run.json", json.dumps(content)))
        self.assertRegex(
            text, r"(?s)backend +cuda.+Test GPU.*pinned +1 MiB +1 +25.0 us +41.9.*rank 3 is slow"
        )


if __name__ == "__main__":
    unittest.main()
