"""Every family that needs no LibTorch, on the backend that RANKBENCH_TEST_BACKEND names."""

import unittest
from pathlib import Path

from launch import BUILD, LaunchTest, main

ON_GPU = LaunchTest.backend == "cuda"
COPIES = {"h2d_copy", "d2h_copy", "d2d_copy", "bidirectional_copy", "pinning_cost"}
POINT_TO_POINT = {"send_recv_chain", "pair_bandwidth"}
BUS_FACTORS = {
    "all_reduce": lambda n: 2 * (n - 1) / n,
    "all_gather": lambda n: (n - 1) / n,
    "reduce_scatter": lambda n: (n - 1) / n,
    "all_to_all": lambda n: (n - 1) / n,
    "all_to_all_v": lambda n: (n - 1) / n,
    "gather": lambda n: (n - 1) / n,
    "scatter": lambda n: (n - 1) / n,
    "broadcast": lambda n: 1,
    "reduce": lambda n: 1,
    "send_recv_ring": lambda n: 1,
}
FAMILIES = COPIES | POINT_TO_POINT | set(BUS_FACTORS)


def only(families, rest=""):
    return f"--benchmark_filter=^({'|'.join(families)})/{rest}"


def family(name):
    return name.split("/")[0]


class Families(LaunchTest):
    def listed(self, *flags, ranks=1):
        return self.launch("--benchmark_list_tests", *flags, ranks=ranks).stdout.split()

    def sizes(self, prefix, *flags, ranks=1):
        names = self.listed(f"--benchmark_filter=^{prefix}", *flags, ranks=ranks)
        return [int(name.split("bytes:")[1].split("/")[0]) for name in names]

    def test_default_sweeps(self):
        for prefix, first, last_on_gpu in [
            ("h2d_copy/pinned", 12, 30),
            ("all_reduce/float32/sum/in_place/pipelined", 3, 32),
            ("all_gather/float32/out_of_place/isolated", 3, 32),
        ]:
            last = last_on_gpu if ON_GPU else 26
            self.assertEqual(self.sizes(prefix), [2**i for i in range(first, last + 1)])
        self.assertLessEqual({131072, 393216}, set(self.sizes("send_recv_chain/latency")))

    def test_a_size_that_does_not_divide_is_rounded_to_aligned_blocks(self):
        asked = "--sizes=8,32,64,120,1MiB,1000003"
        blocks = [12, 24, 48, 120, 999984, 1048560]
        for prefix, moved in {
            "all_gather/float32": blocks,
            "scatter/float32": blocks,
            "all_reduce/float32/sum": [8, 32, 64, 120, 1000000, 1048576],
        }.items():
            self.assertEqual(self.sizes(f"{prefix}/in_place/pipelined", asked, ranks=3), moved)

    def test_the_quick_preset_has_every_family_and_gives_way_to_a_filter(self):
        quick = self.listed("--preset=quick")
        self.assertLessEqual(FAMILIES, set(map(family, quick)))
        self.assertLess(len(quick), 150)
        self.assertTrue(self.listed("--preset=quick", "--benchmark_filter=bytes:16384/"))

    def test_an_exclusion_only_removes_rows_from_a_preset(self):
        for preset in ("quick", "core", "health", "full"):
            rows = self.listed(f"--preset={preset}")
            left = self.listed(f"--preset={preset}", "--benchmark_filter=-^h2d_copy")
            self.assertEqual(left, [name for name in rows if family(name) != "h2d_copy"])
            self.assertLess(len(left), len(rows))

    def test_the_core_preset_has_its_six_families_and_the_reference_rows(self):
        core = self.listed("--preset=core")
        self.assertEqual(
            set(map(family, core)) - {"ddp_step", "memory_pinning"},  # Their own tests have these.
            {"host_speed", "h2d_copy", "all_reduce", "all_gather", "send_recv_chain"},
        )
        sizes = [name.split("/")[5] for name in core if family(name) == "all_reduce"]
        self.assertEqual(sizes, [f"bytes:{2**i}" for i in range(22, 33 if ON_GPU else 27)])

    def test_the_summary_of_the_core_preset_has_an_answer_or_a_reason_for_each_family(self):
        flags = ["--preset=core", "--sizes=4KiB", "--benchmark_filter=-^ddp_step|^memory_pinning"]
        run = self.launch(*flags)
        summary = run.stdout.split("\nSummary")[1]
        self.assertRegex(summary, r"h2d_copy +[\d.]+ GB/s")
        self.assertIn("Only local copies on one rank: all_reduce, all_gather", summary)
        self.assertIn("send_recv_chain: skipped: a chain needs two ranks", summary)
        self.assertEqual(
            "Not in this build: ddp_step, memory_pinning" in summary,
            run.context["torch_version"] == "none",
        )
        summary = self.launch(*flags, ranks=2).stdout.split("\nSummary")[1]
        for name in ("all_reduce", "all_gather", "send_recv_chain"):
            self.assertRegex(summary, name + r" +[\w. ]+ GB/s")

    def test_every_name_of_release_0_1_0_is_still_listed(self):
        lines = (Path(__file__).parent / f"names_0_1_0_{self.backend}.txt").read_text().splitlines()
        listed = {}
        for line in lines[1:]:
            preset, ranks, pattern, *sizes = line.split()
            if (preset, ranks) not in listed:
                listed[preset, ranks] = set(self.listed(f"--preset={preset}", ranks=int(ranks)))
            names = listed[preset, ranks]
            if family(pattern) not in FAMILIES and not any("ddp_step" in name for name in names):
                continue  # This build has no LibTorch.
            self.assertLessEqual({pattern.format(size) for size in sizes or [0]}, names)

    def test_slices_of_every_family_on_two_ranks(self):
        self.length = "--preset=quick"
        if not ON_GPU:
            self.program = BUILD / "test-bin" / "rigged"
        run = self.launch(only(FAMILIES), "--sizes=1MiB", ranks=2)
        medians = {name: row for name, row in run.rows.items() if name.endswith("_median")}
        self.assertEqual(set(map(family, medians)), FAMILIES)
        self.assertLessEqual({row["repetitions"] for row in medians.values()}, {6, 12, 24})
        self.assertTrue(run.json["families"]["all_reduce"]["counters"]["busbw_GBps"]["headline"])

    def test_reference_rows_and_rows_that_time_nothing(self):
        self.length = "--preset=quick"
        run = self.launch("--benchmark_filter=^host_speed|^all_reduce.*pipelined", "--sizes=4K")
        self.assertEqual(
            [name for name, info in run.json["families"].items() if info["reference"]],
            ["host_speed"],
        )
        self.assertGreater(run.rows["host_speed/cpu/ranks:1_median"]["real_time"], 0)
        (idle,) = [row for row in run.json["benchmarks"] if row.get("no_work")]
        self.assertIn("/in_place/", idle["name"])
        self.assertEqual(idle["iterations"], 100)

    def test_one_rank(self):
        run = self.launch(only(FAMILIES), "--sizes=1000")
        self.assertEqual(run.context["backend"], self.backend)
        self.assertEqual(set(map(family, run.rows)), FAMILIES)
        for name, row in run.rows.items():
            self.assertEqual(row.get("skipped", False), family(name) in POINT_TO_POINT, name)
            if family(name) in BUS_FACTORS:
                self.assertNotIn("algbw_GBps", row)
                self.assertRegex(row["label"], "^one rank")

    def test_several_ranks(self):
        for ranks in (2, 4) if ON_GPU else (2, 3):
            sizes = "--sizes=8,1000001" if ON_GPU else "--sizes=100001"
            run = self.launch(only(FAMILIES), sizes, ranks=ranks)
            self.assertEqual(set(map(family, run.rows)), FAMILIES)
            for name, row in run.rows.items():
                with self.subTest(name):
                    self.check_row(name, row, ranks)

    def check_row(self, name, row, ranks):
        seconds = row["real_time"] / 1e6
        self.assertIn(f"/bytes:{row['bytes']}/ranks:{ranks}", name)
        self.assertIn(row["slowest_rank"], range(ranks))
        if "/pipelined/" in name:
            self.assertNotIn("p50_ms", row)
        if "algbw_GBps" in row:
            moved = row["bytes"] * (2 if family(name) == "bidirectional_copy" else 1)
            self.assertAlmostEqual(row["algbw_GBps"] * 1e9 * seconds / moved, 1)
        if family(name) in BUS_FACTORS:
            factor = BUS_FACTORS[family(name)](ranks)
            self.assertAlmostEqual(row["busbw_GBps"] / row["algbw_GBps"], factor)
        if family(name) == "all_gather":
            self.assertEqual(row["bytes"] % (4 * ranks), 0)
        if family(name) == "bidirectional_copy":
            self.assertGreater(min(row["h2d_GBps"], row["d2h_GBps"]), 0)
        if name.startswith("send_recv_chain/latency"):
            self.assertAlmostEqual(row["hop_ms"] * (ranks - 1), seconds * 1e3)

    def test_types_and_operations(self):
        if not ON_GPU:
            self.program = BUILD / "test-bin" / "rigged"  # Its small rings make 150 rows quick.
        run = self.launch(
            only(["all_reduce", "reduce_scatter", "reduce"], ".*/in_place/pipelined"),
            "--data_types=float32,float16,bfloat16,float64,int8,uint8,int32,int64,float8_e4m3,float8_e5m2",
            "--reduce_ops=sum,prod,min,max,avg",
            "--sizes=40000",
            ranks=3 if ON_GPU else 2,
        )
        self.assertEqual(len(run.rows), 3 * 10 * 5)
        for name, row in run.rows.items():
            lacking = not ON_GPU and ("float16" in name or "float8" in name or "/avg/" in name)
            self.assertEqual(row.get("skip_message", "").startswith("MPI "), lacking, name)
            self.assertEqual(row["real_time"] > 0, not lacking, name)

    def test_groups_of_any_size_and_stride(self):
        rows = only(["all_gather"], ".*/in_place/pipe")
        run = self.launch(rows, "--groups=2,2:2,1:4,2:1", "--sizes=4K", ranks=4)
        for (name, row), (size, stride) in zip(
            run.rows.items(), [(2, 1), (2, 2), (1, 4)], strict=True
        ):
            self.assertIn(f"/group_size:{size}/group_stride:{stride}/bytes:", name)
            self.assertIn(f"group{4 // size - 1}_ms", row)
            self.assertNotIn(f"group{4 // size}_ms", row)
        for groups, words in (("2:3", "a multiple of 6 ranks"), ("2:", "--groups"), ("x", "world")):
            self.assertIn(words, self.launch(rows, f"--groups={groups}", status=2).stderr)

    def test_start_up_and_skews(self):
        rows = "--benchmark_filter=^communicator_init|^all_to_all_v/.*/pipelined"
        run = self.launch(rows, "--skew=1,7,1000", "--sizes=1KiB", ranks=2)
        self.assertEqual(len(run.rows), 5)
        self.assertGreater(min(row["real_time"] for row in run.rows.values()), 0)

    @unittest.skipIf(ON_GPU, "test_nccl_paths.py runs these")
    def test_the_host_skips_what_only_nccl_has(self):
        rows = only(["all_gather"], ".*/in_place/pipe")
        run = self.launch(
            rows, "--paths=plain,symmetric,copy_engines", "--max_ctas=0,4", "--sizes=8"
        )
        skipped = [row.get("skipped", False) for row in run.rows.values()]
        self.assertEqual(skipped, [False] + 5 * [True])

    def test_graphs_and_registration(self):
        for flag, variant in (("--cuda_graph", "graph"), ("--register_buffers", "registered")):
            rows = only(BUS_FACTORS if ON_GPU else ["all_reduce"], ".*/pipelined")
            run = self.launch(rows, flag, "--sizes=16MiB", ranks=2)
            for name, row in run.rows.items():
                skew = "skew:4/" if family(name) == "all_to_all_v" else ""
                self.assertIn(f"/pipelined/{variant}/{skew}bytes:", name)
                self.assertEqual(row.get("skipped", False), not ON_GPU, name)

    @unittest.skipUnless(ON_GPU, "needs a GPU")
    def test_small_sizes_go_through_many_graphs(self):
        rows = only(["all_reduce"], ".*/pipelined")
        flags = ("--cuda_graph", "--sizes=4KiB,1MiB", "--benchmark_min_time=70x")
        run = self.launch(rows, *flags, "--benchmark_repetitions=2")
        self.assertEqual(sum(name.endswith("_median") for name in run.rows), 4)

    def test_a_size_that_does_not_fit_is_skipped(self):
        run = self.launch(only(["all_reduce"], ".*/in_place/pipe"), "--sizes=8,1024GiB", ranks=2)
        small, huge = run.rows.values()
        self.assertGreater(small["real_time"], 0)
        self.assertRegex(huge["skip_message"], "memory")

    @unittest.skipUnless(ON_GPU, "needs a GPU")
    def test_ranks_share_a_gpu_only_when_allowed(self):
        flags = (only(["all_reduce"], ".*/in_place/pipe"), "--sizes=8")
        one_gpu = {"CUDA_VISIBLE_DEVICES": "0"}
        run = self.launch(*flags, "--share_gpu=false", ranks=2, status=2, env=one_gpu)
        self.assertEqual(len(run.messages), 1)
        self.assertRegex(run.messages[0], "ranks 0-1 would share GPU-")
        run = self.launch(*flags, ranks=2, env=one_gpu)
        self.assertEqual(run.context["gpu_shared"], "true")
        self.assertEqual(run.context["nccl_network"], "Socket")
        self.assertIn("not a fabric", run.stdout)


if __name__ == "__main__":
    main()
