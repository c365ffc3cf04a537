"""upgrade.sbatch under a real Slurm, with a stand-in for rankbench whose times the test chooses."""

import os
import pathlib
import unittest

from slurm import Slurm
from support import GPU, PROGRAM, SWEEP, CompareTest, date, document, noisy, slowed

RECIPE = pathlib.Path(__file__).resolve().parents[2] / "recipes" / "upgrade.sbatch"
ROWS = dict(list(SWEEP.items())[-4:])

# Hands out the files of its host's folder one by one.
RANKBENCH = """\
#!/bin/bash
for word; do if [[ $word == --benchmark_out=* ]]; then out=${word#*=}; fi; done
files=("next/$(hostname)"/*)
mv "${files[0]}" "$out"
"""


class UpgradeTest(CompareTest):
    def setUp(self):
        super().setUp()
        for name in ("rankbench", "rankbench-run"):
            (self.folder / self.write(f"bin/{name}", RANKBENCH)).chmod(0o755)
        (self.folder / "bin/rankbench-compare").symlink_to(PROGRAM)
        self.slurm = Slurm(self, 3)
        self.hour = 0

    def job(self, side, **nodes):
        """`nodes` has each node's driver, and the factor on its times."""
        for node, (driver, factor) in nodes.items():
            for number in range(5):
                self.hour += 1
                times = noisy(slowed(ROWS, ROWS, factor), self.hour, 0.002)
                context = {"date": date(self.hour), "host_names": node, "driver_version": driver}
                self.write(f"next/{node}/{number}", document(times, **GPU, **context))
        options = [f"--nodes={len(nodes)}", f"--nodelist={','.join(nodes)}", "--ntasks-per-node=1"]
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        return self.slurm.submit(*options, RECIPE, side, "the fleet", PATH=path).wait()

    def test_an_upgrade_that_reaches_one_node_late_and_slows_it(self):
        old, new = ("580.65", 1), ("590.44", 1)
        status, output = self.job("before", node1=old, node2=old, node3=old)
        self.assertEqual(status, 0, output)
        self.assertIn("--nodelist=node[1-3]", output)

        status, output = self.job("after", node1=new, node2=old, node3=new)
        self.assertEqual(status, 3, output)
        self.assertIn("Nodes that kept the old driver: node2\n", output)

        status, output = self.job("after", node2=("590.44", 2))
        self.assertEqual(status, 1, output)
        self.assertRegex(output, r"on node2: .* 100% slower")
        self.assertNotIn("kept", output)

        status, output = self.job("before", node1=new)
        self.assertEqual(status, 2, output)
        self.assertEqual(len(list(self.folder.glob("the fleet/before/node1/*.json"))), 5)


if __name__ == "__main__":
    unittest.main()
