"""What tools/run asks of the launcher, in a build that is ready."""

import os
import pty
import re
import shlex
import shutil
import subprocess
import unittest

from sandbox import TOOLS, SandboxTest

LAUNCHER = """
[[ $1 == --version ]] && exec echo "$VERSION"
env >"$HOME/environment"
[[ $STATUS == 2 ]] && exit 2
for word; do [[ $word == --benchmark_out=* ]] && echo {} >"${word#*=}"; done
echo table
exit "${STATUS:-0}"
"""
OPEN_MPI = "mpiexec (OpenRTE) 4.1.6"


class RunTest(SandboxTest):
    def setUp(self):
        super().setUp()
        self.fake("cmake", "echo compiling")
        self.fake("mpiexec.linked", LAUNCHER)
        self.fake("srun", LAUNCHER)
        (self.build / "bin").mkdir(parents=True)
        (self.build / "bin/rankbench-compare").touch()
        (self.build / "cmake_install.cmake").touch()
        (self.build / "CMakeCache.txt").write_text(
            f"CMAKE_COMMAND:INTERNAL={self.bin}/cmake\n"
            f"MPIEXEC_EXECUTABLE:FILEPATH={self.bin}/mpiexec.linked\n"
        )

    def launched(self, *arguments, launcher="mpiexec.linked", **env):
        """The launcher's own arguments, and rankbench's."""
        self.tool("run", *arguments, **env)
        words = self.calls(launcher)[-1]
        program = words.index(str(self.build / "bin/rankbench"))
        return words[:program], words[program + 1 :]

    def test_defaults_are_two_ranks_the_quick_preset_and_a_saved_file(self):
        launcher, flags = self.launched()
        (saved,) = (self.checkout / "results/local").glob("*.json")
        self.assertEqual(launcher, ["-n", "2"])
        self.assertEqual(flags, ["--preset=quick", f"--benchmark_out={saved}"])

    def test_standard_output_holds_only_the_results(self):
        self.assertEqual(self.tool("run").stdout, "table\n")

    def test_a_filter_or_a_preset_replaces_the_quick_preset(self):
        for flags in (["--benchmark_filter=a b|$c*"], ["--preset", "full"]):
            self.assertEqual(self.launched(*flags)[1][:-1], flags)
        self.assertEqual(self.launched(BENCHMARK_FILTER="copy")[1][:-1], [])

    def test_an_exclusion_keeps_the_quick_preset(self):
        flag = "--benchmark_filter=-ddp_step"
        self.assertEqual(self.launched(flag)[1][:-1], [flag, "--preset=quick"])

    def test_flags_with_dashes_and_those_of_nccl_tests_count_too(self):
        flags = ["--benchmark-filter", "copy", "--benchmark-out=a-b.json", "-b", "8", "-e", "1M"]
        self.assertEqual(self.launched(*flags, "-n", "3"), (["-n", "3"], flags))

    def test_a_listing_gets_no_flags_added(self):
        self.assertEqual(self.launched("--benchmark_list_tests")[1], ["--benchmark_list_tests"])
        self.assertEqual(self.launched(BENCHMARK_LIST_TESTS="true")[1], [])
        self.assertFalse((self.checkout / "results").exists())
        self.assertIn("--preset=quick", self.launched("--benchmark_list_tests=false")[1])

    def test_a_named_file_replaces_the_saved_one(self):
        self.launched("--benchmark_out=mine.json")
        self.launched(BENCHMARK_OUT="mine.json")
        self.assertFalse((self.checkout / "results").exists())

    def test_it_ends_with_the_commands_that_compare_such_runs(self):
        flags = ["-n", "1", "--benchmark_filter=^a|b c"]
        run = self.tool("run", "--benchmark_out", "a", *flags, "--benchmark_out=a b.json")
        *_, paired, _, recorded = map(shlex.split, run.stderr.splitlines())
        ab, again = ["build/bin/rankbench-compare", "ab"], ["tools/run", *flags]
        self.assertEqual(paired, [*ab, "--", *again, "--", "env", "NAME=VALUE", *again])
        self.assertEqual(recorded, [*ab, "--out=before", "--", *again])

    def test_a_build_without_the_comparison_tool_suggests_no_comparison(self):
        (self.build / "bin/rankbench-compare").unlink()
        self.assertTrue(self.tool("run").stderr.splitlines()[-1].startswith("Saved"))

    def test_the_status_is_that_of_rankbench_and_an_old_file_is_not_called_saved(self):
        self.assertIn("Saved", self.tool("run", "--benchmark_out=a", status=1, STATUS="1").stderr)
        self.assertNotIn(
            "Saved", self.tool("run", "--benchmark_out=a", status=2, STATUS="2").stderr
        )

    def test_one_rank_per_visible_gpu(self):
        self.gpus(8)
        self.assertEqual(self.launched()[0], ["-n", "8"])
        self.assertEqual(self.launched("-n", "3")[0], ["-n", "3"])
        self.assertEqual(self.launched("--backend=host")[0], ["-n", "2"])
        for visible, ranks in {
            "5": 1,
            "0,2,7": 3,
            "GPU-a1": 1,
            "1,-1,2": 1,
            "0,8": 1,
            "": 2,
        }.items():
            self.assertEqual(self.launched(CUDA_VISIBLE_DEVICES=visible)[0], ["-n", str(ranks)])

    def test_hosts_share_the_ranks(self):
        self.gpus(4)
        for arguments, expected in {
            "--hosts=a,b": "-n 8 -hosts a:4,b:4",
            "--hosts a,b -n3": "-n 3 -hosts a:2,b:1",
            "--hosts=a:1,b": "-n 5 -hosts a:1,b:4",
        }.items():
            self.assertEqual(self.launched(*arguments.split())[0], expected.split())

    def test_open_mpi_is_told_to_hand_on_nccl_settings(self):
        launcher, _ = self.launched("--hosts=a,b", VERSION=OPEN_MPI, NCCL_ALGO="Ring", TOKEN="x")
        self.assertEqual(" ".join(launcher), "-n 4 --oversubscribe --host a:2,b:2 -x NCCL_ALGO")

    def test_every_variable_that_is_recorded_is_handed_on(self):
        source = (TOOLS.parent / "common/base/variables.cc").read_text()
        recorded = re.findall(r"\b[A-Z]\w+", source.split("kRecorded =")[1].split(";")[0])
        self.assertLessEqual({"OFI_NCCL_", "NVIDIA_TF32_OVERRIDE"}, set(recorded))
        launcher, _ = self.launched("--hosts=a,b", VERSION=OPEN_MPI, **dict.fromkeys(recorded, ""))
        # Open MPI hands on its own.
        self.assertEqual(set(recorded) - set(launcher), {"OMPI_MCA_btl", "OMPI_MCA_pml"})

    def test_a_launcher_is_split_like_a_command_and_not_expanded(self):
        option = "--launcher=srun --comment '$(a) b' *"
        self.assertEqual(self.launched(option, launcher="srun")[0], ["--comment", "$(a) b", "*"])
        self.assertEqual(
            self.launched("--launcher=srun", "-n", "6", launcher="srun")[0], ["-n", "6"]
        )
        self.assertIn("SLURM_CPU_BIND=none\n", (self.home / "environment").read_text())

    def test_bad_options_stop_before_the_build(self):
        for arguments, cause in [
            (["-n", "0"], "-n takes"),
            (["-n"], "-n takes"),
            (["--hosts=a,,b"], "--hosts takes"),
            (["--hosts=-oProxyCommand"], "--hosts takes"),
            (["--launcher=absent"], "no command"),
            (["--launcher="], "no command"),
            (["--launcher=srun 'a"], "quote"),
            (["--launcher=srun", "--hosts=a"], "--hosts is for mpiexec"),
        ]:
            self.assertIn(cause, self.tool("run", *arguments, status=2).stderr)
        self.assertEqual(self.calls("cmake"), [])

    def test_torchrun_is_refused_and_its_variables_alone_are_not(self):
        job = {"RANK": "0", "WORLD_SIZE": "8"}
        refusal = self.tool("run", status=2, TORCHELASTIC_RUN_ID="none", **job).stderr
        self.assertIn("Run tools/run once, without torchrun", refusal)
        self.assertEqual(self.launched(**job)[0], ["-n", "2"])

    def test_the_slurm_job_builds_only_where_nothing_is_installed(self):
        shutil.copytree(TOOLS / "recipes", self.checkout / "tools/recipes")
        os.chmod(self.checkout / "tools/recipes/job.sbatch", 0o755)
        self.tool("recipes/job.sbatch", SLURM_JOB_ID="7")
        self.assertEqual((len(self.calls("cmake")), len(self.calls("srun"))), (1, 1))

        (self.checkout / "tools/run").rename(self.checkout / "away")
        self.assertIn("on PATH", self.tool("recipes/job.sbatch", status=2).stderr)
        (self.checkout / "away").rename(self.checkout / "tools/run")

        self.fake("rankbench-run")
        self.tool("recipes/job.sbatch", "--preset=core", SLURM_JOB_ID="7")
        flags = ["--launcher=srun", "--benchmark_out=rankbench-7.json", "--preset=core"]
        self.assertEqual((len(self.calls("cmake")), self.calls("rankbench-run")), (1, [flags]))

    def test_ranks_that_do_not_fit_the_hosts_are_refused(self):
        self.assertIn("no rank for b", self.tool("run", "--hosts=a,b", "-n1", status=2).stderr)
        self.assertIn("adds up to 3", self.tool("run", "--hosts=a:1,b:2", "-n4", status=2).stderr)

    def test_a_failed_build_launches_nothing(self):
        self.fake("cmake", "exit 1")
        self.assertIn("the build failed", self.tool("run", status=2).stderr)
        self.assertEqual(self.calls("mpiexec.linked"), [])

    def test_progress_is_asked_for_on_a_terminal(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        script = self.checkout / "tools/run"
        subprocess.run(script, env=self.env, stdout=terminal, stderr=terminal, check=True)
        self.assertIn("--progress=always", self.calls("mpiexec.linked")[-1])

    def test_ending_the_script_ends_the_launcher(self):
        self.fake("srun", "trap 'exit 7' TERM; echo started; for _ in {1..600}; do sleep 0.1; done")
        command = [self.checkout / "tools/run", "--launcher=srun"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=self.env, **pipes) as script:
            script.stdout.readline()
            script.terminate()
            self.assertEqual(script.wait(), 7)


if __name__ == "__main__":
    unittest.main()
