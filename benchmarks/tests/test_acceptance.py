"""The families that run kernels, on the backend that RANKBENCH_TEST_BACKEND names."""

import re
import unittest
from collections import defaultdict
from itertools import permutations

from launch import LaunchTest, main
from test_families import ON_GPU, family, only

OF_ONE_GPU = {"gemm", "hbm", "kernel_copy", "memory_latency", "kernel_launch"}
SMALL = ("--sizes=100001", "--gemm_sizes=64")


class Acceptance(LaunchTest):
    def test_rates_follow_from_the_time_on_every_rank(self):
        run = self.launch(only(OF_ONE_GPU), *SMALL, ranks=2)
        self.assertEqual(set(map(family, run.rows)), OF_ONE_GPU)
        arrays = {"read": 1, "write": 1, "copy": 2, "triad": 3}
        for name, row in run.rows.items():
            if row.get("skipped"):
                self.assertRegex(name, "gemm/fp8" if ON_GPU else "kernel_launch/graph")
                continue
            us = row["real_time"]
            counter, expected = {
                "gemm": ("tflops", 2 * 64**3 / us / 1e6),
                "hbm": ("algbw_GBps", arrays.get(name.split("/")[1], 0) * 100000 / us / 1e3),
                "kernel_copy": ("algbw_GBps", 100001 / us / 1e3),
                "memory_latency": ("ns", us * 1e3),
                "kernel_launch": ("us", us),
            }[family(name)]
            self.assertAlmostEqual(row[counter] / expected, 1, msg=name)
            own = [row[f"rank{rank}_{counter.removeprefix('algbw_')}"] for rank in range(2)]
            if "/isolated/" not in name:
                slowest = max(own) if counter in ("ns", "us") else min(own)
                self.assertAlmostEqual(slowest / expected, 1, msg=name)

    def test_slices_keep_their_data_right(self):
        self.length = "--preset=quick"
        rows = "--benchmark_filter=^(gemm/bf16|hbm|memory_latency/host|peer_copy/read/kernel/one)"
        run = self.launch(rows, *SMALL, ranks=2)
        self.assertEqual(sum(name.endswith("_median") for name in run.rows), 8)

    def test_every_slot_of_a_small_array_is_filled(self):
        run = self.launch(only(["hbm/read"]), "--sizes=8,1000", "--benchmark_min_time=100x")
        self.assertEqual([row["bytes"] for row in run.rows.values()], [16, 992])

    def test_peers_copy_in_every_direction(self):
        for ranks in (2, 4) if ON_GPU else (3,):
            run = self.launch(only(["peer_copy"]), *SMALL, ranks=ranks)
            flows = defaultdict(list)
            for name, row in run.rows.items():
                variant = name.rsplit("/", 3)[0]
                flows[variant] += re.findall(r"pair(\d)_(\d)_GBps", " ".join(row))
                sources = ranks - 1 if "all_to_one" in name else 1
                self.assertAlmostEqual(row["algbw_GBps"] * row["real_time"] * 1e3 / 100001, sources)
            self.assertEqual(len(flows), 2 * 2 * 3)
            everyone = list(permutations(map(str, range(ranks)), 2))
            for variant, pairs in flows.items():
                if "all_to_one" not in variant:
                    self.assertEqual(sorted(pairs), everyone, variant)

    @unittest.skipUnless(ON_GPU, "the host has no line rate of its own")
    def test_a_given_line_rate_replaces_the_derived_one(self):
        key = "line_rate.gpu_memory_GBps"
        flags = (only(["hbm/copy"]), "--sizes=1GiB", f"--benchmark_context={key}=123456")
        run = self.launch(*flags)
        self.assertEqual(float(run.context[key]), 123456)
        self.assertIn("% of 123456", run.stdout)

    def test_one_rank_has_no_peer(self):
        for row in self.launch(only(["peer_copy"])).rows.values():
            self.assertEqual(row["skip_message"], "a peer copy needs two ranks on one host")

    def test_a_size_that_the_tensor_cores_cannot_take_is_refused(self):
        run = self.launch("--gemm_sizes=100", status=2)
        self.assertRegex(run.messages[0], "--gemm_sizes: 100 is not a multiple of 16")


if __name__ == "__main__":
    main()
