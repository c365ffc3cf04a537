"""overlap, fsdp_traffic and replay, on the backend that RANKBENCH_TEST_BACKEND names."""

import re
import unittest

from launch import BUILD, LaunchTest, main
from traces import DDP, call, save, trace, with_kernels

ON_GPU = LaunchTest.backend == "cuda"
SMALL = ("--sizes=100001", "--overlap_product=96", "--fsdp_models=tiny", "--fsdp_sequence_length=8")
SIDES = ",".join(map(str, range(1, 100)))


def tasks(run, row=0):
    """What --print_schedule printed for a row, without the tasks' numbers."""
    schedules = re.findall(r"manual_time\n((?:\d+: .*\n)+)", run.stdout)
    return [line.split(": ", 1)[1] for line in schedules[row].splitlines()]


def every_kind(rank):
    """Three ranks' calls: a mesh would not explain them, and each rank sends before it receives."""
    rows = [[1, 0, 2], [3, 3, 3], [0, 5, 1]]
    sends, receives = rows[rank], [row[rank] for row in rows]
    return [
        call("_allgather_base", 100, out=300, dtype="BFloat16"),
        call("_reduce_scatter_base", 300, out=100, dtype="BFloat16"),
        *([call("allreduce", 7, group=[0, 2])] if rank != 1 else []),
        *([call("broadcast", 9, group=[1, 2], Rank=1)] if rank != 0 else []),
        call("reduce", 10, dtype="Long", Rank=2),
        call("gather", 10, out=30, Rank=1),
        call("scatter", 30, out=10, Rank=2),
        call("all_to_all", 33),
        call(
            "all_to_allv",
            8 * sum(sends),
            out=8 * sum(receives),
            In_split_size=str(sends),
            Out_split_size=str(receives),
        ),
        call("send", 100_000, Dst_Rank=(rank + 1) % 3),
        call("recv", 100_000, Rank=(rank - 1) % 3),
        call("barrier", dtype="Byte"),
    ]


class TrafficTest(LaunchTest):
    def folder_of(self, *traces):
        for i, content in enumerate(traces):
            save(self.folder / "traces" / f"{i}.json.gz", content)
        return self.folder / "traces"

    def replay(self, path, *flags, ranks=2, **options):
        flags = (f"--trace={path}", "--benchmark_filter=^replay/", "--print_schedule", *flags)
        return self.launch(*flags, ranks=ranks, **options)


class Products(TrafficTest):
    def test_the_parts_of_a_step(self):
        run = self.launch("--benchmark_filter=^overlap|^fsdp", *SMALL, ranks=2)
        self.assertEqual(
            list(run.rows),
            [
                "overlap/all_reduce/product:96/bytes:100004/ranks:2",
                "overlap/all_gather/product:96/bytes:100008/ranks:2",
                "overlap/reduce_scatter/product:96/bytes:100008/ranks:2",
                "overlap/h2d_copy/product:96/bytes:100004/ranks:2",
                "overlap/d2h_copy/product:96/bytes:100004/ranks:2",
                "fsdp_traffic/tiny/sequence:8/batch:1/ranks:2",
            ],
        )
        for row in run.rows.values():
            for counter in ("comm_ms", "compute_ms", "comm_slowdown", "compute_slowdown"):
                self.assertGreater(row[counter], 0)
            exposed = max(row["real_time"] / 1000 - row["compute_ms"], 0)
            self.assertAlmostEqual(row["exposed_comm_ms"], exposed)
        self.assertIn("not a training step", run.stdout)

    def test_fsdp_has_the_collectives_of_fully_shard(self):
        """They are those that tools/peers/torch_fsdp.py prints."""
        run = self.launch("--benchmark_filter=^fsdp", "--print_schedule", *SMALL, ranks=2)
        gather, scatter = "all_gather bfloat16 106752", "reduce_scatter float32 213504"
        forward = ["all_gather bfloat16 256640", *[gather] * 4]
        backward = [gather, *[gather, scatter] * 3, scatter, "reduce_scatter float32 513280"]
        self.assertEqual(
            [task.split(" B ")[0] for task in tasks(run) if not task.startswith("products")],
            forward + backward,
        )
        (row,) = run.rows.values()
        self.assertEqual((row["collectives"], row["bytes"]), (14, 2_477_952))

    def test_a_layer_waits_for_its_weights_and_the_next_are_gathered_meanwhile(self):
        shape = ("--fsdp_shape=3,8,8,8,8", "--fsdp_sequence_length=8")
        run = self.launch("--benchmark_filter=^fsdp", "--print_schedule", *shape)
        self.assertEqual(
            " ".join(task[0] + task.partition(", after ")[2] for task in tasks(run)),
            "a a a p1 a3 p2 p4 p a7 p a9 p8 r11 a11 p10 r14 p13 r16 r16",
        )

    def test_flags_that_ask_for_too_much_are_refused_before_any_work(self):
        for flags, limit in [
            (("--fsdp_shape=1000,1,1,1,1", "--fsdp_sequence_length=1048576"), "limit of 100000"),
            (("--sizes=1K:4M:+1K", "--overlap_product=" + SIDES), "limit of 500000 benchmarks"),
        ]:
            run = self.launch("--benchmark_list_tests", *flags, status=2)
            self.assertIn(limit, run.messages[0])

    def test_the_quick_preset_has_overlap(self):
        names = self.launch("--preset=quick", "--benchmark_list_tests").stdout.split()
        ours = [name.split("/")[1] for name in names if re.match("overlap|fsdp|replay", name)]
        self.assertEqual(ours, ["all_reduce", "h2d_copy"])


class Replay(TrafficTest):
    def test_one_step_of_a_ddp_job(self):
        path = save(self.folder / "t.json.gz", trace(DDP[:1], DDP, DDP[1:], gap_us=20_000))
        run = self.replay(path)
        self.assertEqual(
            tasks(run, 1),
            [
                "broadcast int64 424 B from member 0 on ranks 0-1",
                "all_reduce float32 12000 B on ranks 0-1, at 20000 us",
                "all_reduce float32 4000 B on ranks 0-1, at 40000 us",
            ],
        )
        back_to_back, recorded = run.rows.values()
        self.assertEqual((back_to_back["collectives"], back_to_back["bytes"]), (3, 16_424))
        self.assertEqual(back_to_back["label"], "step 1 of rank 0, which stands for all")
        self.assertGreater(recorded["real_time"], 40_000)
        self.assertRegex(run.stdout, r"all_reduce float32, all sizes +2 +16000 .* 500 us\n")
        self.assertRegex(run.stdout, r"broadcast int64 +1 +424 .* 100 us\n")
        shares = re.findall(r"^ *(?:all_reduce|broadcast) \w+ .* ([\d.]+)%", run.stdout, re.M)[:3]
        self.assertEqual(shares, sorted(shares, key=float, reverse=True))
        self.assertAlmostEqual(sum(map(float, shares)), 100, delta=0.2)

    def test_every_kind_of_collective_in_its_group(self):
        traces = [trace(every_kind(rank), rank=rank, ranks=3) for rank in (2, 0, 1)]
        (self.folder_of(*traces) / "README").touch()
        run = self.replay(self.folder / "traces", ranks=3)
        self.assertEqual(
            [task.removesuffix(" on ranks 0-2") for task in tasks(run)],
            [
                "all_gather bfloat16 600 B",
                "reduce_scatter bfloat16 600 B",
                "all_reduce float32 28 B on ranks 0,2",
                "broadcast float32 36 B from member 1 on ranks 1-2",
                "reduce int64 80 B to member 2",
                "gather float32 120 B to member 1",
                "scatter float32 120 B from member 2",
                "all_to_all float32 132 B",
                "all_to_all_v float32 288 B on ranks 0-2 [32 0 64] [96 96 96] [0 160 32]",
                "send float32 400000 B from member 0 to member 1",
                "send float32 400000 B from member 2 to member 0",
                "send float32 400000 B from member 1 to member 2",
                "all_reduce float32 4 B",
            ],
        )
        self.assertEqual([row["collectives"] for row in run.rows.values()], [12, 12])
        self.assertRegex(run.messages[0], "README is left out")

    def test_one_trace_stands_for_all_ranks_of_a_mesh(self):
        calls = [call("allreduce", 5, group=[2, 3]), call("allreduce", 6, group=[1, 3])]
        path = save(self.folder / "t.json", trace(calls, rank=3, ranks=4))
        self.assertCountEqual(
            [task.split("float32 ")[1] for task in tasks(self.replay(path, ranks=4))],
            ["20 B on ranks 0-1", "20 B on ranks 2-3", "24 B on ranks 0,2", "24 B on ranks 1,3"],
        )

    def test_rescaling_keeps_the_totals(self):
        calls = [call("allreduce", 5), call("_allgather_base", 3, out=3 * 63)]
        run = self.replay(save(self.folder / "t.json", trace(calls, ranks=63)))
        self.assertEqual(
            tasks(run),
            ["all_reduce float32 20 B on ranks 0-1", "all_gather float32 760 B on ranks 0-1"],
        )
        self.assertIn("rescaled from 63 ranks", run.stdout)
        self.assertNotIn("in the trace", run.stdout)

    def test_the_name_has_the_times_only_where_they_are_replayed(self):
        def digests(content, *flags):
            run = self.replay(save(self.folder / "t.json", content), *flags, ranks=1)
            return [name.split("/")[2] for name in run.rows]

        # Users' baselines hold such names, so they must never change.
        self.assertEqual(digests(trace(DDP[1:], DDP), "--trace_step=1"), ["6f5662ff", "ead65179"])
        back_to_back, recorded_times = digests(trace(DDP, gap_us=2000))
        self.assertEqual(back_to_back, "6f5662ff")
        self.assertNotEqual(recorded_times, "ead65179")

    def test_communication_without_a_record_is_a_finding(self):
        content = with_kernels(trace(DDP[1:2]), *["multimem_all_reduce_kernel"] * 5)
        run = self.replay(save(self.folder / "t.json", content))
        said = "leaves out 5 communication kernels of rank 0, with 2000 of the 2100 us"
        self.assertIn(said, run.messages[0])
        found = [one for one in run.json["finding_details"] if one["kind"] == "left_out"]
        self.assertEqual([said in one["text"] for one in found], [True])
        for row in run.rows.values():
            self.assertEqual((row["left_out_count"], row["left_out_trace_ms"]), (5, 2))
            self.assertRegex(row["label"], "^a part of step 0")
        self.assertIn("share of the replayed part", run.stdout)
        self.assertRegex(run.stdout, r"not replayed +5 +2.00 ms\n")

    def test_a_missing_trace_is_named_as_the_cause(self):
        run = self.launch("--benchmark_filter=^replay/", status=2)
        self.assertIn("replay has no benchmarks without --trace", run.messages[0])

    def test_all_ranks_stop_for_unusable_input(self):
        run = self.replay(self.folder_of(trace(DDP), b"{"), status=2)
        self.assertRegex(run.messages[0], "1.json.gz: it is cut short")
        run = self.replay(save(self.folder / "t.json", trace(DDP, DDP)), "--trace_step=7", status=2)
        self.assertRegex(run.messages[0], "steps 0-1, and none in step 7")


@unittest.skipIf(ON_GPU, "needs no GPU")
class Checks(TrafficTest):
    program = BUILD / "test-bin" / "rigged"

    def rigged(self, rig, status):
        folder = self.folder_of(*(trace(every_kind(r), rank=r, ranks=3) for r in range(3)))
        rows = "--benchmark_filter=^(overlap/(all|red|h2d)|fsdp|replay/back)"
        run = self.replay(folder, rows, *SMALL, ranks=3, status=status, env={"RIG": rig})
        self.assertEqual(len(run.rows), 6)
        return run.rows.values()

    def test_nothing_is_used_before_it_was_waited_for(self):
        for row in self.rigged("defer", status=0):
            self.assertGreater(row["real_time"], 0)

    def test_the_checks_notice_that_nothing_was_sent_or_computed(self):
        for row in self.rigged("drop", status=1):
            what = "the product" if "h2d" in row["name"] else r"block \d of the (all|reduce)_"
            self.assertRegex(row["error_message"], "wrong data in " + what)


if __name__ == "__main__":
    main()
