"""The logs and JSON of nccl-tests, in each version's layout."""

import json
import unittest

from nccl_support import (
    DEVICES,
    FOOTER,
    HEADER,
    INFO,
    LARGE,
    LOG,
    PREAMBLE,
    SMALL,
    TIMES,
    NcclTest,
    name,
)
from support import all_reduce, document, having, row, verdicts


def as_json(wrong=0.0, **config):
    def half(time):
        return {"time": time, "alg_bw": 0.0, "bus_bw": 0.0, "nwrong": wrong}

    device = {
        "group": 0,
        "hostname": "node0",
        "device_hex": "0000:10:00",
        "device_info": "Test GPU",
    }
    results = [
        {"size": size, "type": "float", "redop": "sum", "root": "    -1"}
        | {"out_of_place": half(first), "in_place": half(second)}
        for size, first, second in ((8, 20, 21), (4000000, 200, 250))
    ]
    return json.dumps(
        {
            "start_time": "2026-03-01 04:05:06",
            "args": ["./build/all_reduce_perf", "-J", "out.json"],
            "env": [
                "NCCL_ALGO=Ring",
                "AWS_SECRET_ACCESS_KEY=hidden",
                "HOME=/hidden",
                "NCCL_NET_PWD=hidden",
                "NCCL_NET_password=hidden",
            ],
            "nccl_version": 22703,
            "config": {"nthreads": 1, "ngpus": 4, "blocking_collectives": "false"}
            | {"devices": [device | {"rank": 0, "device": 0}]}
            | config,
            "results": results,
            "out_of_bounds": {"count": int(wrong), "okay": "false" if wrong else "true"},
            "errors": [""],
        }
    )


class VersionsTest(NcclTest):
    def test_a_current_log_gets_our_names_counters_and_context(self):
        self.assertEqual(self.convert(LOG), TIMES)
        self.assertEqual(self.stderr, "")
        large = self.rows[name(4000000)]
        self.assertAlmostEqual(large["algbw_GBps"], 20)
        self.assertAlmostEqual(large["busbw_GBps"], 30)
        self.assertAlmostEqual(self.rows[name(8)]["algbw_GBps"], 0.0004)
        wanted = {
            "layout": "2x2",
            "gpu_name": "Test GPU",
            "nccl_version": "2.27.3",
            "gpu_shared": "false",
        }
        self.assertEqual({key: self.converted["context"][key] for key in wanted}, wanted)

    def test_2017_has_milliseconds_and_may_have_one_half(self):
        text = "#   Rank  0 on n device  0 [0x04] P100\n#   Rank  1 on n device  1 [0x05] P100\n"
        text += "# bytes N type root time algbw busbw res\n"
        text += " 4000000 1000000 half 1 0.400 10.00 10.00 0e+00\n"
        expected = (
            "broadcast/float16/out_of_place/pipelined/root:1/bytes:4000000/ranks:2/manual_time"
        )
        self.assertEqual(self.convert(text + FOOTER, "--operation=broadcast"), {expected: 400})

    def test_2019_has_a_float_error_and_an_older_algbw(self):
        text = "# size count type time algbw busbw error time algbw busbw error\n"
        text += " 4000000 250000 float 200.0 15.00 15.00 1e-07 250.0 12.00 12.00 1e-07\n"
        self.convert(text, "--operation=allgather", "--ranks=4")
        entry = self.rows[name(4000000, operation="all_gather/float32")]
        self.assertEqual((round(entry["algbw_GBps"], 6), round(entry["busbw_GBps"], 6)), (20, 15))
        self.assertEqual(self.failures(), set())
        self.convert(text.replace("1e-07", "5e-01", 1), "--operation=all_gather", "--ranks=4")
        self.assertEqual(self.failures(), {entry["name"]})

    def test_a_blank_reduction_column(self):
        text = "# size count type redop time algbw busbw error time algbw busbw error\n"
        text += " 8 2 float        20.0 0.00 0.00 0e+00 21.0 0.00 0.00 N/A\n"
        times = self.convert(text, "--operation=alltoall", "--ranks=4")
        self.assertEqual(times[name(8, operation="all_to_all/float32")], 20)

    def test_per_iteration_columns_and_dates(self):
        extra = "#wrong i_min i_max i_p99 i_cv%"
        header = HEADER.replace("#wrong", extra).replace("\n", " timestamp\n")
        rows = (
            (SMALL + LARGE)
            .replace("  0 ", "  0 1 2 3 4 ")
            .replace("  0\n", "  0 5 6 7 8 2026-03-01 04:05:06\n")
        )
        self.assertEqual(self.convert(PREAMBLE + DEVICES + header + rows + FOOTER), TIMES)
        self.assertEqual(self.converted["context"]["date"], "2026-03-01 04:05:06")

    def test_json_keeps_only_allowed_variables(self):
        self.assertEqual(self.convert(as_json()), TIMES)
        self.assertEqual(self.converted["context"]["env.NCCL_ALGO"], "Ring")
        self.assertNotIn("hidden", json.dumps(self.converted))

    def test_json_that_another_program_saved_again(self):
        for parse in (float, str):
            self.assertEqual(
                self.convert(json.dumps(json.loads(as_json(), parse_int=parse))), TIMES
            )

    def test_json_booleans_are_strings(self):
        self.assertIn(
            "/isolated/graph/",
            next(iter(self.convert(as_json(blocking_collectives="true", graph=2)))),
        )
        self.convert(as_json(wrong=3.0))
        self.assertEqual(self.failures(), set(TIMES))

    def test_json_cut_short_never_passes(self):
        text = as_json()
        self.compare(text, text[: text.rindex("in_place")], "--allow-missing", status=1)

    def test_asks_for_what_a_log_does_not_say(self):
        excerpt = self.write("excerpt.log", HEADER + LARGE)
        self.refuses(["convert", excerpt, "--ranks=4"], "excerpt.log", "--operation")
        self.refuses(["convert", excerpt, "--operation=all_reduce"], "excerpt.log", "--ranks")
        self.refuses(["convert", excerpt, "--operation=shuffle"], "shuffle", "all_gather")
        self.assertEqual(
            self.convert(HEADER + LARGE, "--operation=all_reduce", "--ranks=4")[name(4000000)], 200
        )
        self.assertIn("no footer", self.stderr)
        self.refuses(["convert", excerpt, "--operation=all_reduce", "--ranks=2"], "do not fit")

    def test_operations_in_their_spelling_or_ours(self):
        for spelling in ("sendrecv", "sendrecv_perf", "send_recv_ring"):
            times = self.convert(HEADER + SMALL, f"--operation={spelling}", "--ranks=4")
            self.assertEqual(times[name(8, operation="send_recv_ring/float32")], 20)

    def test_launcher_prefixes_encodings_and_log_lines(self):
        chatty = LOG.replace(SMALL, INFO + SMALL + INFO)
        others = (
            "2026-03-01T10:00:00.1Z ",
            "[2026-03-01 10:00:00] ",
            "node0: ",
            "[pod/a/b] ",
            "> ",
        )
        for tag in ("[1,0]<stdout>:", "[0] ", "0: ", *others):
            text = "".join(tag + line for line in chatty.splitlines(keepends=True))
            self.assertEqual(self.convert(text.replace("\n", "\r\n").encode("utf-16")), TIMES)
            self.assertEqual(self.stderr, "")

    def test_the_mixed_output_of_several_hosts_is_a_run_of_each(self):
        logs = {"a": LOG, "b": LOG.replace("all_reduce", "reduce")}
        lines = [[f"{host}: {line}\n" for line in log.splitlines()] for host, log in logs.items()]
        times = self.convert("".join(map("".join, zip(*lines, strict=True))))
        self.assertEqual(times, TIMES | {key.removeprefix("all_"): t for key, t in TIMES.items()})

    def test_a_log_copied_from_a_page_or_a_terminal(self):
        self.assertEqual(self.convert("$ all_reduce_perf\n" + LOG.replace("  ", "\xa0 ")), TIMES)
        self.assertEqual(self.convert(LOG.replace(SMALL, f"\x1b[1;32m{SMALL}\x1b[0m")), TIMES)
        self.assertEqual(self.convert(f"```json\n{as_json()}\n```"), TIMES)

    def test_rejoins_a_row_that_a_log_line_tore(self):
        for log in (
            INFO,
            " " + INFO,
            "3f2a9:7:9 [0] NCCL INFO x\n",
            "\n" + INFO + "2 more messages\n",
        ):
            torn = LARGE.replace("-1", "-1" + log).replace("30.00  0", "30.00  0" + log)
            self.assertEqual(self.convert(LOG.replace(LARGE, torn)), TIMES)
            self.assertEqual((self.failures(), self.stderr), (set(), ""))

    def test_a_row_torn_anywhere_is_rejoined_or_reported(self):
        for cut in range(1, len(LARGE) - 1):
            times = self.convert(LOG.replace(LARGE, LARGE[:cut] + "7b" + INFO + LARGE[cut:]))
            self.assertLessEqual(times.items(), TIMES.items(), cut)
            self.assertEqual(self.failures(), set(), cut)
            self.assertTrue(times == TIMES or "torn" in self.stderr, cut)

    def test_size_zero_is_dropped_and_a_repeated_size_is_a_repetition(self):
        rows = (
            SMALL.replace(" 8 ", " 0 ")
            + SMALL
            + SMALL.replace("20.00", "30.00").replace("  0\n", " N/A\n")
        )
        self.convert(LOG.replace(SMALL, rows))
        self.assertEqual(set(self.rows), set(TIMES))
        self.assertAlmostEqual(self.judge("run.log", "run.log")[name(8)]["baseline_seconds"], 25e-6)

    def test_several_runs_in_one_log(self):
        times = self.convert(LOG + LOG.replace("all_reduce", "reduce").replace(LARGE, ""))
        self.assertEqual(len(times), 6)
        self.assertEqual(times[name(8, operation="reduce/float32/sum")], 20)

    def test_failed_gives_failed_benchmarks(self):
        condemned = LOG.replace("0 OK", "2 FAILED")
        self.convert(condemned)
        self.assertEqual(self.failures(), set(TIMES))
        self.convert(condemned.replace("30.00  0", "30.00  2"))
        self.assertEqual(self.failures(), {name(4000000)})
        self.assertEqual(self.compare(LOG, condemned, status=1)[name(8)]["verdict"], "failed")

    def test_a_crash_never_passes_even_after_conversion(self):
        self.convert(LOG.replace(FOOTER, "node0: Test NCCL failure common.cu:1 'internal error'\n"))
        self.compare(LOG, json.dumps(self.converted), status=1)

    def test_a_launchers_error_is_a_crash_unless_the_run_had_finished(self):
        for error in (
            "mpirun noticed that process rank 1 with PID 0 on node a exited on signal 11\n",
            "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n",
            "slurmstepd: error: *** JOB 12 CANCELLED DUE TO TIME LIMIT ***\n",
            "Segmentation fault (core dumped)\n",
        ):
            self.compare(LOG, LOG.replace(FOOTER, error), status=1)
            self.assertIn(error.strip()[:30], self.report["problems"][0])
            self.compare(LOG, LOG + error)

    def test_a_launch_that_died_or_hung_is_not_left_out_of_its_side(self):
        for index, side in enumerate(("before", "before", "after", "after")):
            self.write(f"{side}/run{index}.log", LOG.replace("30.00", f"30.0{index}"))
        self.write("after/notes.log", "The driver was upgraded at noon.\n")
        self.write("after/empty.txt", "")
        self.judge("before", "after")
        for file, content in (
            ("run7.log", "starting\n"),
            ("other.log", ""),
            ("other.log", bytes(100)),
            ("other.log", "mpirun noticed that process rank 0 on node a exited on signal 11\n"),
            ("other.log", "a: Test CUDA failure common.cu:891 'unsupported driver'\n"),
        ):
            path = self.write(f"after/{file}", content)
            self.refuses(["before", "after"], path, "left no result")
            (self.folder / path).unlink()
        self.write("after/run7.log", LOG.replace(FOOTER, ""))
        self.judge("before", "after")
        self.write("after/run7.log", PREAMBLE + DEVICES + HEADER + SMALL)
        self.judge("before", "after", status=1)
        self.assertRegex(self.report["problems"][0], "run7.log: it is cut short")

    def test_tables_of_several_layouts_may_come_in_any_order(self):
        one_host = "".join(DEVICES.splitlines(keepends=True)[:2])
        two = LOG.replace(DEVICES, one_host).replace("30.00", "20.00").replace("24.00", "16.00")
        result = self.compare(two + LOG, LOG + two)
        self.assertEqual(list(verdicts(result).values()), ["unchanged"] * 8)

    def test_a_whole_log_with_wrong_data_is_no_crash(self):
        gather = LOG.replace("all_reduce", "all_gather").replace("sum", "none")
        gather = gather.replace("30.00", "15.00").replace("24.00", "12.00")
        wrong = gather.replace("0 OK", "4 FAILED") + " .. node0 pid 7: Test failure common.cu:9\n"
        result = self.compare(LOG + wrong, LOG + wrong)
        self.assertNotIn("ended early", self.stderr)
        self.assertEqual(having("unchanged", result), TIMES.keys())
        self.assertEqual(len(having("failed", result)), 4)
        self.compare(LOG + gather, LOG + wrong, status=1)
        self.convert(wrong + "node0: Test CUDA failure common.cu:1 'unknown error'\n")
        self.assertIn("ended early", self.stderr)

    def test_runs_of_different_layouts_are_no_repetitions(self):
        log = self.write("both.log", LOG + LOG.replace("node1 device ", "node0 device 1"))
        self.refuses(["convert", log], "both.log", "layouts 2x2 and 1x4")

    def test_convert_overwrites_only_an_earlier_conversion(self):
        log = self.write("run.log", LOG)
        for _ in range(2):
            self.run_tool("convert", log, "--output=converted.json")
        for content in (document({"a": 1}), LOG, as_json()):
            kept = self.write("kept.json", content)
            self.refuses(["convert", log, f"--output={kept}"], "would overwrite")
            self.assertEqual((self.folder / kept).read_text(), content)

    def test_a_log_with_no_complete_row_is_unusable(self):
        for text in (PREAMBLE, PREAMBLE + DEVICES + HEADER + SMALL[:40]):
            self.refuses(["convert", self.write("short.log", text)], "short.log", "no complete row")

    def test_gates_two_logs_directly(self):
        slower = LOG.replace("200.00  20.00  30.00", "400.00  10.00  15.00").replace(
            "=22703", "=22803"
        )
        result = self.compare(LOG, slower, status=1)
        self.assertAlmostEqual(result[name(4000000)]["change"], 1)
        change = {"key": "nccl_version", "baseline": "2.27.3", "contender": "2.28.3"}
        self.assertEqual(self.report["context_changes"], [change])
        self.assertIn("30.0", self.run_tool("show", "before.json"))

    def test_against_our_results_the_mean_over_ranks_counts(self):
        ours = [row(name(8), 40, rank_mean_ms=0.020), row("h2d_copy/pinned", 1)]
        result = self.compare(document(ours, backend="cuda", layout="2x2"), LOG)
        self.assertEqual(verdicts(result)[name(8)], "unchanged")
        self.assertAlmostEqual(result[name(8)]["baseline_seconds"], 20e-6)

    def test_rates_beside_a_log_are_those_of_the_times_that_were_compared(self):
        large = all_reduce(2**28)
        theirs = [row(large, 1000, rank_mean_ms=1, busbw_GBps=268)]
        ours = [row(large, 1250, rank_mean_ms=1, busbw_GBps=268 / 1.25)]
        self.compare(document(theirs, source="nccl-tests"), ours)
        text = self.run_tool("before.json", "after.json")
        self.assertRegex(text, r"268 GB/s +268 GB/s +\+?0\.0% +unchanged")
        rules = "--rules=" + self.write("gate.rules", "all_reduce judge=busbw_GBps")
        self.assertAlmostEqual(self.judge("before.json", "after.json", rules)[large]["change"], 0)


if __name__ == "__main__":
    unittest.main()
