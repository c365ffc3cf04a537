"""Logs of nccl-tests as people post and keep them: excerpts, forks, and runs that went wrong."""

import os
import subprocess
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
from support import PROGRAM

ALL_REDUCE = "--operation=all_reduce"
LARGE_TIMES = {name(4000000): 200, name(4000000, "in_place"): 250}


def line(size, *half, reduction="sum", count=None):
    cells = " ".join(map(str, half))
    return f"{size} {count or size // 4} float {reduction} -1 {cells} {cells}\n"


def log(rows, program="all_reduce", header=HEADER):
    return PREAMBLE.replace("all_reduce", program) + DEVICES + header + rows + FOOTER


class PrintedFiguresTest(NcclTest):
    def test_a_busbw_of_zero_is_one_rank(self):
        alone = HEADER + line(4000000, "4.00", "1000.0", "0.00", 0) + FOOTER
        self.assertEqual(self.convert(alone, ALL_REDUCE, "--ranks=1")[name(4000000, ranks=1)], 4)
        self.refuses(["convert", "run.log", ALL_REDUCE, "--ranks=16"], "each rank ran alone")

    def test_two_scales_are_no_repetitions(self):
        def run(ranks, time):
            algbw = 8e9 / time / 1e3
            busbw = algbw * 2 * (ranks - 1) / ranks
            last = f"# Rank {ranks - 1} Group 0 Pid 1 on n device 3 [0x01] GPU\n"
            return last, HEADER + line(8 * 10**9, time, f"{algbw:.2f}", f"{busbw:.2f}", 0) + FOOTER

        small, large = run(64, 20000), run(1024, 45000)
        for parts, cause in ((small + large, "rank 1023"), ((small[1], large[1]), "do not fit")):
            path = self.write("run.log", "".join(parts))
            self.refuses(["convert", path, ALL_REDUCE, "--ranks=64"], cause)

    def test_a_device_list_that_was_cut_off(self):
        text = LOG.replace(DEVICES, "".join(DEVICES.splitlines(keepends=True)[:2]) + "...\n")
        self.convert(text)
        self.assertIn("do not fit all_reduce on 2 ranks", self.stderr)
        self.assertEqual(self.convert(text, "--ranks=4"), TIMES)
        self.assertEqual((self.stderr, self.converted["context"].get("layout")), ("", None))

    def test_the_time_to_enqueue_is_not_the_operations(self):
        rows = (SMALL + LARGE).replace("200.00", "5.00").replace("250.00", "5.00")
        times = self.convert(log(rows, header=HEADER.replace(" time", " cputime")))
        self.assertLessEqual(LARGE_TIMES.items(), times.items())
        self.assertIn("-C 1", self.rows[name(8)]["skip_message"])

    def test_a_rounded_time_yields_to_a_bandwidth_with_more_digits(self):
        before = log(line(2**34, "1.0e+07", 1.64, 1.64, 0), "sendrecv")
        after = log(line(2**34, "1.1e+07", 1.63, 1.63, 0), "sendrecv")
        for entry in self.compare(before, after).values():
            self.assertAlmostEqual(entry["change"], 1.64 / 1.63 - 1)
        self.assertEqual(self.stderr, "")


class TablesTest(NcclTest):
    def test_rows_without_a_header(self):
        old = "4000000 1000000 float sum 0.200 20.00 30.00 1e-07 0.250 16.00 24.00 1e-07\n"
        for rows in (LARGE, old, LARGE.replace("-1", "")):
            self.assertEqual(self.convert(rows, ALL_REDUCE, "--ranks=4"), LARGE_TIMES)
            self.assertEqual(self.failures(), set())

    def test_columns_of_words(self):
        header = HEADER.replace("\n", " algo proto nchannels\n")
        for ending in (" RING LL 1\n", "\n"):
            self.assertEqual(
                self.convert(log((SMALL + LARGE).replace("\n", ending), header=header)), TIMES
            )
            self.assertEqual(self.stderr, "")

    def test_a_size_that_is_no_multiple_of_its_count(self):
        rows = line(3999952, "200.00", "20.00", "15.00", 0, reduction="none", count=250000)
        for text in (log(rows, "alltoallv"), HEADER + rows):
            times = self.convert(text, "--operation=alltoallv", "--ranks=4")
            self.assertEqual(times[name(3999952, operation="all_to_all_v/float32")], 200)

    def test_numbers_after_the_footer_are_no_torn_row(self):
        self.assertEqual(self.convert(LOG + "hits 8 2937 133.2 2939 133.5\n"), TIMES)
        self.assertEqual(self.stderr, "")

    def test_the_header_names_the_halves(self):
        one = "# size count type redop root time algbw busbw #wrong\n"
        start, first, second = "4000000 1000000 float sum -1", "200 20 30 0", "250 16 24 0"
        in_place = {name(4000000, "in_place"): 250}
        for header, rows, expected in (
            ("# in-place\n" + one, f"{start} {second}\n", in_place),
            ("# out-of-place\n" + one, f"{start} {first}\n", {name(4000000): 200}),
            ("# in-place out-of-place\n" + HEADER, f"{start} {second} {first}\n", LARGE_TIMES),
            ("in-place\n" + HEADER, LARGE, LARGE_TIMES),
            (HEADER, f"{start}{' ' * 36}{second}\n", in_place),
        ):
            self.assertEqual(self.convert(log(rows, header=header)), expected)

    def test_each_table_may_have_a_prefix_of_its_own(self):
        other = LOG.replace("all_reduce", "reduce").replace(LARGE, "")
        for prefix in (
            " " * 40,
            "> > ",
            "# ",
            "[rank0]:",
            "job-1 | ",
            "Mar 1 10:00:00 n run[7]: x ",
        ):
            text = LOG + "".join(prefix + part for part in other.splitlines(keepends=True))
            self.assertEqual(len(self.convert(text)), 6, prefix)
            self.assertEqual(self.stderr, "", prefix)

    def test_a_table_that_cannot_be_read_is_reported(self):
        for table in ("# length time algbw busbw\n8 1.0 0.00 0.00\n", DEVICES + HEADER + FOOTER):
            self.assertEqual(self.convert(LOG + table), TIMES)
            self.assertIn("left out 1 table", self.stderr)

    def test_a_cell_that_nccl_tests_does_not_judge_is_not_wrong(self):
        for check, header in (("1e+00", HEADER.replace("#wrong", "error")), ("77", HEADER)):
            rows = f"8 2 float none -1 20.0 0.00 0.00 0 21.0 0.00 0.00 {check}\n"
            for program, failures in (("alltoall", 0), ("sendrecv", 0), ("all_gather", 1)):
                self.convert(log(rows, program, header).replace(FOOTER, ""))
                self.assertEqual(len(self.failures()), failures, program)

    def test_a_files_name_may_give_the_operation(self):
        files = {"2x2_AllReduce_v2.log": "all_reduce", "reduce-scatter.txt": "reduce_scatter"}
        for file in files:
            self.write(f"logs/{file}", DEVICES + HEADER + SMALL + FOOTER)
        families = {key.split("/")[0] for key in self.judge("logs", "logs", "--allow-missing")}
        self.assertEqual(families, set(files.values()))
        both = self.write("gather_and_scatter.log", DEVICES + HEADER + SMALL + FOOTER)
        self.refuses(["convert", both], "--operation")


class ContextTest(NcclTest):
    def context(self, text):
        self.convert(text)
        return self.converted["context"]

    def test_only_a_whole_address_shows_a_shared_gpu(self):
        for address, shared in (("0x01", None), ("0000:01:00", "true")):
            devices = "".join(f"# Rank {n} Pid 1 on a device 0 [{address}] GPU\n" for n in range(4))
            self.assertEqual(self.context(LOG.replace(DEVICES, devices)).get("gpu_shared"), shared)

    def test_what_nccl_logs(self):
        messages = (
            "cudaDriverVersion 12080",
            "NCCL_IB_DISABLE set by environment to 1.",
            "NCCL_SOCKET_IFNAME set by environment to eth0",
            "NCCL_IB_SECRET set by environment to hidden",
        )
        context = self.context("".join(f"a:1:1 [0] NCCL INFO {m}\n" for m in messages) + LOG)
        self.assertEqual(
            {key: value for key, value in context.items() if key.startswith(("env.", "cuda_"))},
            {
                "cuda_driver_version": "12080",
                "env.NCCL_IB_DISABLE": "1",
                "env.NCCL_SOCKET_IFNAME": "eth0",
            },
        )

    def test_rccl_has_a_version_of_its_own(self):
        context = self.context(LOG.replace("nccl-", "rccl-"))
        self.assertEqual((context["rccl_version"], context.get("nccl_version")), ("2.27.3", None))

    def test_a_prefix_dates_the_run(self):
        for day, prefix in enumerate(
            ("2026-08-0{}T09:30:28.572913519-07:00 ", "[2026-08-0{} 16:30:28] ")
        ):
            lines = LOG.splitlines(keepends=True)
            self.write(
                f"runs/{'ba'[day]}.log", "".join(prefix.format(day + 1) + text for text in lines)
            )
        series = self.json("history", "runs")["series"][0]
        self.assertEqual((series["first_file"], self.stderr), ("runs/b.log", ""))

    def test_a_crash_before_the_first_row_keeps_its_hosts(self):
        self.write("fleet/good.log", LOG)
        crash = PREAMBLE + DEVICES.replace("node", "bad") + "bad0: Test NCCL failure common.cu:1\n"
        self.write("fleet/crash.log", crash)
        self.assertIn(
            "bad0,bad1", self.run_tool("history", "fleet", "--by=host_names", "--format=json")
        )
        self.refuses(["show", "fleet/crash.log"], "Test NCCL failure")


class SizeTest(NcclTest):
    def test_memory_does_not_grow_with_a_log(self):
        def peak_kib(megabytes):
            command = [PROGRAM, "convert", "/dev/stdin"]
            quiet = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=1"}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
            with subprocess.Popen(command, env=quiet, **pipes) as process:
                for _ in range(megabytes):
                    process.stdin.write(INFO.replace("\n", "x" * 955 + "\n").encode() * 1000)
                process.stdin.write(LOG.encode())
                process.stdin.close()
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = status
            self.assertEqual(status, 0)
            return usage.ru_maxrss

        self.assertLess(peak_kib(40) - peak_kib(2), 10_000)


if __name__ == "__main__":
    unittest.main()
