"""tools/run with the real launcher and the real programs."""

import os
import shutil
import subprocess
import unittest

from launch import BUILD, MPIEXEC, LaunchTest, strict_json
from sandbox import copy_scripts

SHORT = ["--backend=host", "--sizes=4KiB", "--benchmark_min_time=2x"]


class RealRunTest(LaunchTest):
    def setUp(self):
        super().setUp()
        self.checkout = self.folder / "my checkout"
        copy_scripts(self.checkout)
        self.build = self.checkout / "build"
        self.build.mkdir()
        (self.build / "cmake_install.cmake").touch()
        (self.build / "CMakeCache.txt").write_text(
            f"CMAKE_COMMAND:INTERNAL={shutil.which('true')}\nMPIEXEC_EXECUTABLE:FILEPATH={MPIEXEC}\n"
        )
        # The script has to see to root, oversubscription and binding by itself.
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(
                ("RANKBENCH_", "OMPI_ALLOW", "PRTE_", "OMPI_MCA_hwloc", "OMPI_MCA_rmaps")
            )
        }

    def run_script(self, *flags, status=0):
        done = subprocess.run(
            ["tools/run", *flags], cwd=self.checkout, env=self.env, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_the_closing_command_compares_two_runs(self):
        (self.build / "bin").symlink_to(BUILD / "bin")
        run = self.run_script(*SHORT, "--benchmark_filter=^h2d_copy/pageable")
        briefly = " ab --launches=2 --confirm=0 --format=json -- "
        command = run.stderr.splitlines()[-3].replace(" ab -- ", briefly)
        done = subprocess.run(
            command, shell=True, cwd=self.checkout, env=self.env, capture_output=True
        )
        report = strict_json(done.stdout)
        self.assertTrue(report["paired"], done.stderr)
        (row,) = report["benchmarks"]
        self.assertEqual(row["name"], "h2d_copy/pageable/bytes:4096/ranks:2/manual_time")

    def test_a_bad_flag_gets_one_line_and_no_banner(self):
        (self.build / "bin").symlink_to(BUILD / "bin")
        (line,) = self.run_script("-n", "3", "--sizes=many", status=2).stderr.splitlines()
        self.assertIn("--sizes", line)

    def test_the_launcher_binds_no_rank(self):
        program = self.build / "bin/rankbench"
        program.parent.mkdir()
        program.write_text("#!/bin/sh\nenv -u OMP_NUM_THREADS nproc\n")
        program.chmod(0o755)
        cores = str(len(os.sched_getaffinity(0)))
        self.assertEqual(self.run_script("-n", "2").stdout.split(), [cores, cores])


if __name__ == "__main__":
    unittest.main()
