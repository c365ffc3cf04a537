"""The forms that Google Benchmark's files take in the wild."""

import json
import re
import unittest

from support import CompareTest, aggregate, document, failed, repeated, row, verdicts

CLEAN = document({"BM_a": 10, "BM_b/8": 20}, date="2026-03-01T00:00:00+00:00", host_name="node")


def old(name, time, iterations=1000):
    return {"name": name, "iterations": iterations, "real_time": time, "time_unit": "us"}


class RowsTest(CompareTest):
    def test_the_slowest_rank_of_repetitions_is_one_that_was_slowest(self):
        rows = repeated("a/ranks:8", [1, 1])
        rows[0]["slowest_rank"], rows[1]["slowest_rank"] = 6, 0
        rules = self.write("rules", "a lower=slowest_rank")
        self.assertEqual(
            self.compare(rows, rows, f"--rules={rules}")["a/ranks:8"]["baseline_value"], 6
        )

    def test_converts_units(self):
        before = [row("a", 1500, "ns"), row("b", 2, "ms"), row("c", 0.5, "s")]
        result = self.compare(before, {"a": 1.5, "b": 2000, "c": 250_000})
        self.assertEqual(verdicts(result), {"a": "unchanged", "b": "unchanged", "c": "improved"})
        self.assertAlmostEqual(result["a"]["baseline_seconds"], 1.5e-6, delta=1e-15)
        self.assertAlmostEqual(result["c"]["change"], -0.5)

    def test_refuses_an_unknown_unit(self):
        name = self.write("a.json", document([row("a", 1, "days")]))
        self.refuses([name, name], "a.json", "days")

    def test_only_a_row_from_before_time_unit_may_lack_it(self):
        ancient = {"name": "a", "iterations": 9, "real_time": 1500}
        self.assertAlmostEqual(self.compare([ancient], {"a": 1.5})["a"]["change"], 0)
        self.assertIn("no time_unit in 1 row", self.stderr)
        for more in ({"time_unit": ""}, {"time_unit": None}, {"run_type": "iteration"}):
            name = self.write("a.json", document([ancient | more]))
            self.refuses([name, name], "a.json", "'a' has no time_unit")

    def test_aggregates_alone_give_the_median_or_else_the_mean(self):
        spread = [aggregate("a", "stddev", 0.1), aggregate("a", "cv", 0.01)]
        before = [aggregate("a", "mean", 11), aggregate("a", "median", 10), *spread]
        after = repeated("a", [9.9, 10, 30]) + [row("b", 7)]
        result = self.compare([*before, aggregate("b", "mean", 7)], after, status=3)
        self.assertEqual(result["a"]["stall"]["measure"], "mean")
        self.assertEqual(
            {name: entry["change"] for name, entry in result.items()}, {"a": 0, "b": 0}
        )

    def test_stddev_and_cv_are_spread(self):
        for spread in (aggregate("a", "stddev", 2), aggregate("a", "cv", 0.2)):
            result = self.compare([aggregate("a", "mean", 10), spread], {"a": 11}, status=3)
            self.assertEqual(verdicts(result), {"a": "inconclusive"})

    def test_old_files_mark_aggregates_by_suffix(self):
        rows = [old("a/8", 9), old("a/8", 10), old("a/8", 14), old("a/8_mean", 11, 1000)]
        rows += [old("a/8_stddev", 2, 0), old("a/8_min", 9), old("b_mean", 5), old("b_stddev", 0)]
        rows += [old("running_mean", 3), old("a_BigO", 1), old("a_RMS", 1)]
        result = self.compare(rows, {"a/8": 10, "b": 5, "running_mean": 3})
        self.assertEqual(
            {name: entry["change"] for name, entry in result.items()},
            {"a/8": 0, "b": 0, "running_mean": 0},
        )

    def test_complexity_and_custom_aggregates_are_not_benchmarks(self):
        fit = {"run_name": "a", "run_type": "aggregate"}
        extra = [
            fit | {"name": "a_BigO", "aggregate_name": "BigO", "big_o": "N", "real_coefficient": 4},
            fit | {"name": "a_RMS", "aggregate_name": "RMS", "rms": 0.01},
            aggregate("a/8", "min", 1),
            aggregate("a/8", "p_99", 100),
        ]
        self.assertEqual(
            verdicts(self.compare([row("a/8", 5), *extra], {"a/8": 5})), {"a/8": "unchanged"}
        )

    def test_an_error_or_a_zero_time_is_a_failure(self):
        result = self.compare(
            {"a": 1, "b": 1, "c": 1}, [failed("a"), row("b", 0), row("c", 2)], status=1
        )
        self.assertEqual(verdicts(result), {"a": "failed", "b": "failed", "c": "regressed"})
        self.assertIsNone(result["a"]["change"])
        self.assertEqual(result["a"]["note"], "broke")
        self.assertAlmostEqual(self.report["geomean_change"], 1)

    def test_failing_on_both_sides_is_shown_and_passes(self):
        rows = [failed("a"), row("b", 1)]
        self.assertEqual(verdicts(self.compare(rows, rows)), {"a": "failed", "b": "unchanged"})

    def test_skipped_counts_as_missing_if_it_ran_before(self):
        skipped = [row("a", 0, skipped=True, skip_message="no GPU"), row("b", 1)]
        self.assertEqual(self.compare(skipped, skipped)["a"]["verdict"], "skipped")
        self.assertEqual(self.compare(skipped, {"a": 1, "b": 1})["a"]["verdict"], "new")
        result = self.compare({"a": 1, "b": 1}, skipped, status=1)
        self.assertEqual(
            (result["a"]["verdict"], result["a"]["note"]), ("missing", "now skipped: no GPU")
        )

    def test_the_label_of_release_0_1_0_marks_a_row_without_work(self):
        def rows(time):
            return [row("a", time, label="one rank: nothing moves"), row("b", 1)]

        self.assertEqual(self.compare(rows(1), rows(9))["a"]["verdict"], "no_work")

    def test_findings_come_from_their_details_or_else_their_sentences(self):
        old = json.loads(CLEAN) | {"findings": ["an old sentence"]}
        details = [{"kind": "slow_rank", "host": "a", "rank": None, "text": "a new sentence"}]
        for content, sentence in ((old, "an old"), (old | {"finding_details": details}, "a new")):
            shown = self.run_tool("show", self.write("run.json", json.dumps(content)))
            self.assertEqual(re.findall(r"(.*) sentence", shown), [f"  {sentence}"])

    def test_run_length_is_not_part_of_a_benchmark(self):
        before = {"a/iterations:10": 1, "b/8/repeats:3/real_time": 1, "c/min_time:0.500": 1}
        after = {"a/iterations:99": 1, "b/8/real_time": 1, "c/min_time:2.000": 1}
        self.assertEqual(verdicts(self.compare(before, after)), dict.fromkeys(before, "unchanged"))

    def test_one_file_may_hold_two_run_lengths(self):
        before = {"a/iterations:1": 5, "a/iterations:9": 1}
        result = self.compare(before, dict(reversed(before.items())))
        self.assertEqual(verdicts(result), dict.fromkeys(before, "unchanged"))

    def test_a_name_registered_twice_stays_two_benchmarks(self):
        forms = [
            lambda t: [row("a", t, family_index=1), row("a", 1, family_index=0)],
            lambda t: repeated("a", [1, 1]) + repeated("a", [t, t]),
            lambda t: [old(n, x) for x in (1, t) for n in ("a", "a", "a_mean")],
        ]
        for form in forms:
            result = self.compare(form(100), form(150), status=1)
            self.assertEqual(verdicts(result), {"a": "unchanged", "a#2": "regressed"})
            self.assertIn("more than once", self.stderr)

    def test_says_when_it_cannot_tell_twins_from_repetitions(self):
        self.compare([old("a", 1), old("a", 3)], {"a": 2})
        self.assertIn("taken as repetitions", self.stderr)

    def test_values_that_are_not_finite_are_absent(self):
        for word in ("NaN", "nan", "-nan", "Infinity", "-Infinity", "inf", "-inf", "-nan(ind)"):
            rows = [row("a", 1, rate="@"), row("b", "@"), *repeated("c", [2, "@", 2])]
            text = document(rows).replace('"@"', word)
            result = self.compare({"a": 1, "b": 1, "c": 2}, text, status=1)
            self.assertEqual(verdicts(result), {"a": "unchanged", "b": "failed", "c": "unchanged"})

    def test_the_first_of_a_repeated_key_counts(self):
        text = document([row("a", 1, threads=1, later=9, other=4)])
        text = text.replace("later", "real_time").replace("other", "threads")
        self.assertEqual(self.compare({"a": 1}, text)["a"]["change"], 0)

    def test_warns_when_threaded_times_straddle_1_9_0(self):
        def straddles(before, after, threads=4):
            rows = [row(f"a/threads:{threads}", 1, threads=threads)]
            self.compare(document(rows, **before), document(rows, library_version=after))
            return "1.9.0" in self.stderr

        self.assertTrue(straddles({"library_version": "v1.8.5"}, "v1.9.0"))
        self.assertTrue(straddles({}, "v1.10.1-3-gabc"))
        self.assertFalse(straddles({"library_version": "v1.9.1"}, "v1.10.0"))
        self.assertFalse(straddles({}, "v1.9.0", threads=1))


class TextTest(CompareTest):
    def reads_as_clean(self, content):
        result = self.compare(CLEAN, content)
        self.assertEqual(
            {name: entry["change"] for name, entry in result.items()}, {"BM_a": 0, "BM_b/8": 0}
        )
        self.assertEqual((self.report["context_changes"], self.stderr), ([], ""))

    def test_encodings_and_line_ends(self):
        windows = CLEAN.replace("\n", "\r\n")
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            self.reads_as_clean(windows.encode(encoding))
        self.reads_as_clean(b"\xfe\xff" + CLEAN.encode("utf-16-be"))
        self.reads_as_clean(json.dumps(json.loads(CLEAN), sort_keys=True))

    def test_names_read_alike_however_they_are_encoded(self):
        plain = json.dumps(json.loads(document({"é": 1, "😀": 1})), ensure_ascii=False)
        for content in (plain, plain.encode("utf-16")):
            self.assertEqual(set(self.compare({"é": 1, "😀": 1}, content)), {"é", "😀"})

    def test_an_invalid_byte_is_replaced_and_takes_nothing_with_it(self):
        content = document({"a@": 1, "@b": 1}).encode().replace(b"@", b"\xe9")
        self.assertEqual(set(self.compare(content, content)), {"a\ufffd", "\ufffdb"})

    def test_valid_json_means_what_json_says(self):
        values = {"context": "nightly", "schema": "2", "verdict": "ok", "benchmarks": "all"}
        values |= {"path": "A:\tb\u00e9", "quote": 'a", "b\\', "log": '{"benchmarks": [ NaN'}
        text = json.dumps({"context": values, "benchmarks": [row("a", 1)]}, indent=2)
        for content in (text, f"loading\n{text}"):
            self.compare({"a": 1}, content)
            changes = self.report["context_changes"]
            self.assertEqual({change["key"]: change["contender"] for change in changes}, values)

    def test_a_context_key_named_context_hides_no_unfinished_run(self):
        text = document({"a": 1}, rankbench_complete="false", context="nightly")
        self.compare({"a": 1}, text, status=1)

    def test_numbers_in_quotes(self):
        self.reads_as_clean(json.dumps(json.loads(CLEAN, parse_int=str)))

    def test_results_that_a_script_wrapped(self):
        self.reads_as_clean(f'{{"runs": [{CLEAN}]}}')

    def test_a_result_after_a_long_log_keeps_its_line_numbers(self):
        for lines in (2**17 - 20, 2**17 - 50, 2**19):
            self.reads_as_clean("x\n" * lines + CLEAN)
            self.compare(CLEAN, "x\n" * lines + CLEAN[:-1], status=1)
            self.assertIn(f"line {lines + len(CLEAN.splitlines())}", self.report["problems"][0])

    def test_raw_control_bytes_backslashes_and_quotes(self):
        text = document([row("a", 1, label="@1"), row("@2", 1)], executable="@3", folder="@4")
        for mark, raw in enumerate(("x\x01\ty\nz", 'f<"q">', r"C:\new\table.exe", "..\\out\\"), 1):
            text = text.replace(f"@{mark}", raw)
        self.assertEqual(set(self.compare({"a": 1, 'f<"q">': 1}, text)), {"a", 'f<"q">'})
        values = [change["contender"] for change in self.report["context_changes"]]
        self.assertEqual(values, [r"C:\new\table.exe", "..\\out\\"])

    def test_log_text_around_and_between_rows(self):
        for log in (
            "loading...",
            '{"name": "event", "n": [1]}',
            '[rank 0] said "hi} ]',
            "{oops",
            "]",
        ):
            between = CLEAN.replace("    },\n", f"    }}{log}\n{log}\n,\n")
            first = between.replace("[\n", f"[\n{log}\n", 1).replace("    }\n", f"    }}{log}\n")
            self.reads_as_clean(f"{log}\n{first}\n{log}\n")

    def test_reads_on_after_thousands_of_broken_objects(self):
        self.reads_as_clean(CLEAN.replace("    },\n", "    },\n" + '{"step": 1 of 9\n' * 50_000))

    def test_launcher_prefixes_and_other_ranks(self):
        for tag in ("[1,{}]<stdout>:", "[{}] ", " {}: ", "[job-node-7@1,{}]<stdout>: "):
            lines = [
                f"{tag.format(0)}{line}\n{tag.format(1)}rank one {{\n" for line in CLEAN.split("\n")
            ]
            self.reads_as_clean("".join(lines))

    def test_caches_are_one_value_of_the_context(self):
        def machine(size):
            caches = [{"type": "Data", "level": 1, "size": 32768, "num_sharing": 2}]
            return document(
                {"a": 1}, caches=[*caches, {"type": "Unified", "level": 3, "size": size}]
            )

        self.compare(machine(2**25), machine(2**26))
        self.assertEqual(
            [(change["key"], change["contender"]) for change in self.report["context_changes"]],
            [("caches", "L1 Data 32 KiB, L3 Unified 64 MiB")],
        )

    def test_reads_the_output_of_several_programs(self):
        self.reads_as_clean(document({"BM_a": 10}, host_name="node") + document({"BM_b/8": 20}))

    def test_names_a_decimal_comma_as_the_cause(self):
        for broken in (
            '"iterations": 2.000,',
            '"iterations": 2,000,',
            '"iterations": 7, "x": 1,5e+00,',
        ):
            name = self.write("comma.json", CLEAN.replace('"iterations": 100,', broken))
            self.refuses([name, name], "comma.json", "locale", "LC_ALL=C")

    def test_a_file_cut_short_is_shown_and_never_passes(self):
        for cut in (CLEAN.index("},\n    {") + 1, CLEAN.rindex("real_time") + 13, len(CLEAN) - 1):
            for ending in ("", "\nSegmentation fault\n"):
                result = self.compare(CLEAN, CLEAN[:cut] + ending, "--allow-missing", status=1)
                self.assertEqual(result["BM_a"]["verdict"], "unchanged")
                self.assertIn(result["BM_b/8"]["change"], (None, 0))
                self.assertRegex(self.report["problems"][0], "after.json.*cut short")
        self.compare(CLEAN[:-3], CLEAN, status=1)
        self.assertIn("INCOMPLETE", self.run_tool("show", "before.json"))

    def test_a_key_without_a_value_is_damage(self):
        torn = CLEAN.replace('"iterations": 100', '"iterations": ', 1)
        self.compare(CLEAN, torn, "--allow-missing", status=1)
        self.assertRegex(self.report["problems"][0], "after.json.*damaged")

    def test_a_run_that_did_not_finish_never_passes(self):
        text = document({"a": 1}, rankbench_complete="false")
        self.assertEqual(verdicts(self.compare(text, text, status=1)), {"a": "unchanged"})

    def test_unusable_files_are_named_with_the_cause(self):
        good = self.write("good.json", CLEAN)
        causes = {
            "": "empty",
            "\n": "empty",
            document([]): "no benchmarks",
            document({"other": 1}): "no benchmark name in common",
            "name,time\na,1\n": "neither",
            re.sub(r'"benchmarks".*', "", document([], num_cpus=2), flags=re.S): "cut short",
        }
        for content, cause in causes.items():
            self.refuses([good, self.write("bad.json", content)], "bad.json", cause)
        self.refuses([good, "absent.json"], "absent.json", "No such file")

    def test_refuses_what_is_past_a_limit(self):
        deep = CLEAN.replace('"iterations": 100', '"x": ' + "[" * 100_000, 1)
        self.refuses([self.write("deep.json", deep), "deep.json"], "nesting", "64")
        self.refuses([self.write("long.json", document({"x" * 70_000: 1})), "long.json"], "64 KiB")
        with open(self.folder / "huge.json", "wb") as sparse:
            sparse.write(CLEAN.encode())
            sparse.truncate(2**30)
        self.refuses(["huge.json", "huge.json"], "512 MiB")

    def test_a_filter_copes_with_a_very_long_name(self):
        times = {"ab" * 30_000 + "c": 1, "other": 1}
        self.assertEqual(len(self.compare(times, times, "--filter=^(a|b)*c$")), 1)

    def test_a_folder_leaves_out_other_files_and_says_so(self):
        for day, name in enumerate(("runs/1.json", "runs/2.json", "runs/older/3.json"), 1):
            self.write(name, CLEAN.replace("2026-03-01", f"2026-03-0{day}"))
        self.write("runs/README.md", "# Results")
        self.write("runs/schema.json", '{"context": {"num_cpus": {}}, "benchmarks": {}}')
        self.write("runs/.DS_Store", b"\0\0\0\1Bud1")
        self.run_tool("runs", "runs", "--output=runs/verdict.json")
        self.judge("runs", "runs")
        self.assertEqual(self.report["baseline"]["launches"], 2)
        self.assertIn(".DS_Store, README.md, older, schema.json, verdict.json", self.stderr)

    def test_a_folder_does_not_hide_a_launch_that_left_nothing(self):
        self.write("runs/1.json", CLEAN)
        self.write("runs/2.json", "")
        self.refuses(["runs", "runs"], "runs/2.json", "empty")


if __name__ == "__main__":
    unittest.main()
