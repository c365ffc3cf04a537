"""tools/recipes/check.sbatch, under a real Slurm, and with stand-ins for a large cluster."""

import json
import os
import pathlib
import subprocess
import unittest

from launch import COMPARE, RANKBENCH
from slurm import Slurm, wait_until
from support import GPU, SWEEP, CompareTest, document, slowed

RECIPE = pathlib.Path(__file__).resolve().parents[2] / "recipes" / "check.sbatch"


def has_begun(result):
    return result.exists() and result.stat().st_size > 0


class RecipeTest(CompareTest):
    def install(self, **scripts):
        """An installation with these shell scripts, first on the PATH that is returned."""
        scripts |= {"rankbench-run": "exit 9", "rankbench-compare": f'exec "{COMPARE}" "$@"'}
        for name, body in scripts.items():
            (self.folder / self.write(f"bin/{name}", f"#!/bin/bash\n{body}\n")).chmod(0o755)
        return f"{self.folder}/bin:{os.environ['PATH']}"

    def report(self):
        return json.loads((self.folder / "rankbench-check-1/report.json").read_text())


class RealSlurmTest(RecipeTest):
    def test_it_names_the_slowed_node_and_the_killed_one(self):
        slurm = Slurm(self, 6)
        # Without a limit, the healthy links would differ 40-fold by the scheduler's choices alone.
        for node in (f"node{index}" for index in range(1, 7)):
            rate = "2mbit" if node == "node2" else "40mbit"
            throttle = f"qdisc add dev data root tbf rate {rate} burst 16k limit 4m"
            subprocess.run(["tc", "-n", slurm.namespace(node), *throttle.split()], check=True)
        # node4 runs until it is killed.
        endless = '[[ $SLURMD_NODENAME == node4 ]] && set -- "$@" --duration=10m'
        path = self.install(rankbench=f'{endless}\nexec "{RANKBENCH}" "$@"')
        # All nodes share a few cores, so only a gross slowdown means anything, and none in a copy
        # that takes microseconds.
        rules = self.write("rules", "version 1\n/ranks:1/ threshold=100000000%\n")
        options = ["--threshold=500%", f"--rules={rules}"]
        flags = [
            "--backend=host",
            "--benchmark_filter=^all_reduce/float32/sum/out_of_place/pipelined/",
            "--sizes=256K",
            "--benchmark_min_time=1x",
            "--benchmark_repetitions=3",
        ]
        sbatch = ["--nodes=6", "--ntasks-per-node=1", RECIPE]
        job = slurm.submit(*sbatch, *options, "--", *flags, PATH=path)
        result = self.folder / "rankbench-check-1/results/alone/node4.json"
        wait_until(lambda: job.has_ended() or has_begun(result), "node4 measures")
        slurm.kill(4)

        status, output = job.wait()
        self.assertEqual(status, 1, output)
        self.assertEqual(output.splitlines()[-1], "Nodes to drain: node4,node2", output)
        reasons = {host["name"]: "\n".join(host["reasons"]) for host in self.report()["hosts"]}
        self.assertIn("Node failure on node4", reasons["node4"])
        self.assertIn("2 of its 2 pairs are bad", reasons["node2"])


class LargeClusterTest(RecipeTest):
    def run_job(self, count, *options, slow="none", silent="none", **variables):
        """`slow` and `silent` are patterns of the shell for hosts such as n1, or n1,n2."""
        for name, factor in (("good", 1), ("slow", 2)):
            shape = {"host_names": "HOSTS", "layout": "LAYOUT"}
            self.write(name, document(slowed(SWEEP, SWEEP, factor), **GPU | shape))
        path = self.install(
            scontrol="echo $3 | tr , '\\n'",
            squeue="[[ $3 == *%N ]] && echo $SLURM_JOB_NODELIST || date --date='1 hour' +%FT%T",
            srun='export HOSTS=${2#*=}; while [[ $1 == --* ]]; do shift; done; exec "$@"',
            rankbench=f"""echo "${{2#*results/}} ${{*:3}}" >>launches
                case $HOSTS in {silent}) exit 1 ;; {slow}) file=slow ;; *) file=good ;; esac
                [[ $HOSTS == *,* ]] && layout=2x8 || layout=1x8
                sed "s/HOSTS/$HOSTS/; s/LAYOUT/$layout/" $file >"${{2#*=}}" """,
        )
        environment = (
            os.environ
            | variables
            | {
                "PATH": path,
                "SLURM_JOB_ID": "1",
                "SLURM_JOB_NODELIST": ",".join(f"n{index}" for index in range(count)),
                "SLURM_NTASKS_PER_NODE": "8",
            }
        )
        command = ["bash", RECIPE, *options]
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        self.output = done.stderr + done.stdout
        return done.returncode

    def stages(self):
        """The hosts of each launch, by stage."""
        folders = (self.folder / "rankbench-check-1/logs").iterdir()
        return {stage.name: [log.stem.split(",") for log in stage.iterdir()] for stage in folders}

    def test_a_healthy_cluster_takes_three_rounds_of_new_pairs(self):
        self.assertEqual(self.run_job(24, "--duration=10m"), 0, self.output)
        self.assertTrue(self.output.endswith("Nodes to drain: none\n"), self.output)
        stages = self.stages()
        self.assertCountEqual(stages, ["alone", "pairs1", "pairs2", "pairs3"])
        for launches in stages.values():
            self.assertCountEqual(sum(launches, []), [f"n{index}" for index in range(24)])
        self.assertEqual(len({frozenset(hosts) for hosts in sum(stages.values(), [])}), 24 + 36)
        for line in (self.folder / "launches").read_text().splitlines():
            self.assertEqual("--duration=10m" in line, line.startswith("alone/"), line)
            self.assertIn("--backend=cuda", line)

    def test_it_ends_with_the_hosts_and_the_links_at_fault(self):
        status = self.run_job(13, slow="n11|n5,*|*,n5|n0,n1", silent="n12")
        self.assertEqual(status, 1, self.output)
        self.assertCountEqual(self.output.split()[-1].split(","), ["n5", "n11", "n12"])
        self.assertEqual([link["hosts"] for link in self.report()["links"]], [["n0", "n1"]])
        self.assertEqual(self.stages()["again1"], [["n0", "n1"]])
        self.assertNotIn("n11", sum(self.stages()["pairs1"], []))

    def test_it_names_a_rack_of_slow_adapters(self):
        self.assertEqual(self.run_job(20, slow="n[0-3],*|*,n[0-3]"), 1, self.output)
        self.assertCountEqual(self.output.split()[-1].split(","), [f"n{i}" for i in range(4)])

    def test_a_requeued_job_starts_afresh(self):
        self.write("rankbench-check-1/results/alone/n9.json", "")
        self.assertEqual(self.run_job(4, SLURM_RESTART_COUNT="1"), 0, self.output)

    def test_what_is_the_fault_of_the_job_drains_nobody(self):
        for option, words in (("--duration=2h", "--time=180"), ("--duration=x", "90s")):
            self.assertEqual(self.run_job(4, option), 2)
            self.assertIn(words, self.output)
        self.assertEqual(self.run_job(4, silent="*"), 2)
        self.assertIn("No node left a result", self.output)


if __name__ == "__main__":
    unittest.main()
