"""The peers' output is read right, and the ratios follow from it."""

import json
import unittest

import beside
import contests
import gates


class Beside(unittest.TestCase):
    def test_sides_take_turns_and_stay_apart(self):
        order = []
        pairs = beside.alternate(
            lambda: order.append("ours") or {"a": 1}, lambda: order.append("peer") or {"a": 2}, 2
        )
        self.assertEqual(order, ["ours", "peer", "peer", "ours"])
        self.assertEqual(pairs, [({"a": 1}, {"a": 2})] * 2)

    def test_ratio_of_medians_and_range_of_pairs(self):
        times = [(1e-3, 2e-3), (2e-3, 3e-3), (4e-3, 4e-3)]
        pairs = [({"a": ours, "b": 1}, {"a": peer}) for ours, peer in times]
        self.assertEqual(
            list(beside.table_rows("p", pairs)),
            ["| `a` | p | 3 ms | 2 ms | 1.500 | 1.000 to 2.000 | 3 |"],
        )

    def test_nvbandwidth(self):
        case = {"name": "device_to_host_memcpy_ce", "bandwidth_matrix": [["50.0"]]}
        times = contests.read_nvbandwidth(json.dumps({"nvbandwidth": {"testcases": [case]}}), 10**9)
        self.assertEqual(times, {"d2h_copy/pinned/bytes:1000000000/ranks:1/manual_time": 0.02})

    def test_the_latency_of_nvbandwidth_is_in_nanoseconds(self):
        case = {"name": "host_device_latency_sm", "bandwidth_matrix": [["1200"]]}
        times = contests.read_nvbandwidth(json.dumps({"nvbandwidth": {"testcases": [case]}}), 1)
        self.assertEqual(times, {"memory_latency/host/ranks:1/manual_time": 1.2e-6})

    def test_nccl_tests(self):
        log = "# size count\n 4096 1024 float sum -1 8.0 0.5 0.0 0 0.4 10.2 0.0 0\n"
        self.assertEqual(
            contests.read_nccl_tests(log, "x"),
            {"x/out_of_place/pipelined/bytes:4096/ranks:1/manual_time": 8e-6},
        )


class Gates(unittest.TestCase):
    def test_compare_py_needs_both_its_test_and_the_threshold(self):
        def row(name, p, time):
            repetitions = [{"real_time": 100, "real_time_other": time}]
            test = {"time_pvalue": p}
            return {
                "name": name,
                "run_type": "iteration",
                "utest": test,
                "measurements": repetitions,
            }

        report = [row("both", 0.01, 106), row("small", 0.01, 104), row("unsure", 0.06, 120)]
        self.assertEqual(gates.read_compare_py(report), {"both"})

    def test_alarms_and_finds_are_counted_over_all_deals(self):
        def over_15_percent(*folders):
            before, after = (json.loads((f / "0.json").read_text())["benchmarks"] for f in folders)
            pairs = zip(before, after, strict=True)
            return {b["name"] for a, b in pairs if b["real_time"] > 1.15 * a["real_time"]}

        launch = {"benchmarks": [{"name": name, "real_time": 1} for name in "ab"]}
        rows = gates.table_rows({"15": over_15_percent, "a": lambda *_: {"a"}}, [launch] * 4)
        self.assertEqual(
            [row.rsplit(" | ", 1)[0] for row in rows],
            ["| 15 | 0 of 4 | 0 of 4 | 4 of 4", "| a | 4 of 4 | 2 of 4 | 2 of 4"],
        )


if __name__ == "__main__":
    unittest.main()
