"""A comparison names what NCCL chose differently, at the sizes where it did."""

import unittest

from support import CompareTest, all_reduce, row

MIB = 2**20
SIZES = [MIB * 2**power for power in range(8)]


def sweep(changes):
    """`changes` has the time, the label and the channels of the sizes that are not as usual."""
    rows = ((size, *changes.get(size, (100, "Tree/LL128", 16))) for size in SIZES)
    return [row(all_reduce(size), time, label=label, channels=n) for size, time, label, n in rows]


class ChoiceTest(CompareTest):
    def test_a_finding_ends_where_the_choice_does(self):
        changes = {size * MIB: (118, "Ring/Simple", size) for size in (4, 8, 16, 32)}
        changes[64 * MIB] = (118, "Tree/LL128", 8)
        changes[MIB] = (100, "Ring/LL", 16)
        self.side("before", 3 * [sweep({})])
        self.side("after", 3 * [sweep(changes)])
        text = self.run_tool("before", "after", status=1)
        self.assertIn("4 MiB to 32 MiB: 18% slower, Tree/LL128 -> Ring/Simple", text)
        self.assertIn("64 MiB: 100 us -> 118 us, 18% slower, 16 -> 8 channels", text)
        benchmarks = self.judge("before", "after", status=1)
        self.assertEqual(benchmarks[all_reduce(MIB)]["choice"], "Tree/LL128 -> Ring/LL")
        self.assertNotIn("choice", benchmarks[all_reduce(2 * MIB)])

    def test_other_labels_and_sides_that_do_not_say_are_no_change(self):
        before = [row(all_reduce(size), 100, label="before") for size in SIZES]
        for entry in self.compare(before, sweep({})).values():
            self.assertNotIn("choice", entry)


if __name__ == "__main__":
    unittest.main()
