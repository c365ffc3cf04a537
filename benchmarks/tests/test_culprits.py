"""The data checks can fail, and what is wrong or slow gets named."""

import re
import unittest
from itertools import chain, combinations

from hosts import Hosts
from launch import BUILD, LaunchTest
from test_acceptance import OF_ONE_GPU, SMALL
from test_families import BUS_FACTORS, FAMILIES, POINT_TO_POINT, family, only

RIGGED_SIZE = "--sizes=5MB"


class Culprits(LaunchTest):
    program = BUILD / "test-bin" / "rigged"

    def test_no_benchmark_forgets_to_wait(self):
        run = self.launch(only(FAMILIES), "--sizes=8,100001", ranks=2, env={"RIG": "defer"})
        measured = {family(name) for name, row in run.rows.items() if row["real_time"] > 0}
        self.assertEqual(measured, FAMILIES)

    def test_every_check_notices_that_nothing_was_sent(self):
        families = POINT_TO_POINT | set(BUS_FACTORS)
        run = self.launch(only(families), "--sizes=8,4K", ranks=2, status=1, env={"RIG": "drop"})
        self.assertEqual(set(map(family, run.rows)), families)
        for name, row in run.rows.items():
            self.assertRegex(row.get("error_message", "passed"), r"^rank \d on .*wrong data", name)

    def test_one_wrong_value_names_its_rank(self):
        families = ["h2d_copy", "d2h_copy", "d2d_copy", "bidirectional_copy", "all_reduce"]
        run = self.launch(only(families), RIGGED_SIZE, ranks=3, status=1, env={"RIG": "corrupt"})
        for row in run.rows.values():
            self.assertRegex(row["error_message"], r"^rank 1 on \S+: wrong .* byte 499999[69]: ")
        self.assertEqual(len(run.messages), 10)

    def test_so_they_do_in_slices(self):
        self.length = "--preset=quick"
        families = ["h2d_copy", "bidirectional_copy", "all_reduce"]
        run = self.launch(only(families), RIGGED_SIZE, ranks=2, status=1, env={"RIG": "corrupt"})
        self.assertEqual(len(run.messages), 7)

    def test_no_benchmark_of_kernels_forgets_to_wait(self):
        rows = only(OF_ONE_GPU | {"peer_copy"})
        run = self.launch(rows, *SMALL, ranks=2, env={"RIG": "defer"})
        measured = {family(name) for name, row in run.rows.items() if row["real_time"] > 0}
        self.assertEqual(measured, OF_ONE_GPU | {"peer_copy"})

    def test_every_check_notices_that_no_kernel_ran(self):
        rows = only(["gemm", "hbm", "memory_latency", "kernel_launch/kernel"])
        run = self.launch(rows, *SMALL, status=1, env={"RIG": "drop"})
        self.assertEqual(len(run.messages), 4 + 4 + 2 + 2)

    def test_a_wrong_bit_in_a_kernels_copy_names_its_place(self):
        rows = only(["kernel_copy", "hbm/copy", "peer_copy/write/.*/both_ways"])
        run = self.launch(rows, RIGGED_SIZE, ranks=2, status=1, env={"RIG": "corrupt"})
        self.assertEqual(len(run.rows), 5)
        for name, row in run.rows.items():
            culprit = r"^rank 0 .* from rank 1" if family(name) == "peer_copy" else r"^rank 1 .*"
            self.assertRegex(row["error_message"], culprit + " at byte 499999[29]")

    def test_a_product_must_stay_the_same_to_the_bit(self):
        flags = (only(["gemm/tf32"]), *SMALL)
        self.launch(*flags, ranks=2, env={"RIG": "decay"})
        run = self.launch(
            *flags, "--benchmark_repetitions=2", ranks=2, status=1, env={"RIG": "decay"}
        )
        self.assertRegex(run.messages[0], r"rank 1 on \S+: the same input gave another result")

    def test_a_small_allocation_pins_a_block_of_its_own_in_every_slice(self):
        self.length = "--preset=quick"
        rows = "--benchmark_filter=^pinning_cost/allocate|^h2d_copy/pinned"
        run = self.launch(rows, "--sizes=4KiB,1MiB", env={"RIG": "blocks"})
        for size in (4096, 1048576):
            row = run.rows[f"pinning_cost/allocate/bytes:{size}/ranks:1_median"]
            self.assertGreaterEqual(row["repetitions"], 6)
            self.assertGreaterEqual(row["real_time"], 5000)  # The rig sleeps for a new block.

    def findings(self, rig, length="--benchmark_min_time=5x"):
        rows = "--benchmark_filter=^h2d_copy/pinned|^pair_bandwidth/bandwidth"
        run = self.launch(rows, RIGGED_SIZE, length, ranks=3, env={"RIG": rig})
        for finding in run.json["findings"]:
            self.assertIn(finding, run.ending)
        return run.json["findings"]

    def test_a_slow_rank_is_named_first(self):
        self.assertRegex(self.findings("slow_rank")[0], r"^rank 1 on \S+ is slow")

    def test_a_dry_run_calls_nothing_slow(self):
        self.assertNotRegex(" ".join(self.findings("slow_rank", "--benchmark_dry_run")), "is slow")

    def test_a_slow_link_is_named_first(self):
        self.assertRegex(self.findings("slow_link")[0], r"^the link between rank 0 .* and rank 2 ")

    def test_groups_within_and_across_hosts(self):
        flags = (only(["all_gather"], ".*/in_place/pipe"), "--sizes=4K")
        groupings = "--groups=per_host,across_hosts,3,2:3"
        run = self.execute(Hosts(self, 3).command(*flags, groupings, ranks_each=2))
        self.assertEqual(run.status, 0, run.stderr)
        self.assertEqual(run.context["layout"], "3x2")
        for variant, groups, size in (
            ("per_host", 3, 4096),
            ("across_hosts", 2, 4080),
            ("group_size:3/group_stride:1", 2, 4080),
            ("group_size:2/group_stride:3", 3, 4096),
        ):
            row = run.rows[f"all_gather/float32/in_place/pipelined/{variant}/bytes:{size}/ranks:6"]
            times = [row[f"group{group}_ms"] for group in range(groups)]
            self.assertNotIn(f"group{groups}_ms", row)
            self.assertAlmostEqual(max(times), row["real_time"] / 1000)
            slowest = min(row[f"group{group}_busbw_GBps"] for group in range(groups))
            self.assertAlmostEqual(slowest, row["busbw_GBps"])

    def test_pairs_meet_within_hosts_and_then_between_whole_hosts(self):
        command = Hosts(self, 3).command(only(POINT_TO_POINT), "--sizes=4K", ranks_each=2)
        run = self.execute(command)
        self.assertEqual(run.status, 0, run.stdout + run.stderr)
        rounds = [
            [(int(a), int(b)) for a, b in re.findall(r"pair(\d)_(\d)_GBps", " ".join(row))]
            for name, row in run.rows.items()
            if name.startswith("pair_bandwidth/bandwidth")
        ]
        self.assertEqual(rounds[0], [(0, 1), (2, 3), (4, 5)])
        for (a, b), (c, d) in rounds[1:]:
            self.assertEqual((a // 2, b // 2), (c // 2, d // 2))
        self.assertEqual(sorted(chain(*rounds)), list(combinations(range(6), 2)))
        self.assertNotIn("group", run.stdout)


if __name__ == "__main__":
    unittest.main()
