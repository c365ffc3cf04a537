"""Installs and packages the build, and uses the result as someone without the checkout would."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from launch import BUILD, MPIEXEC, strict_json
from slurm import Slurm

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[2]
CMAKE = os.environ["CMAKE"]
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M))
REFERENCE_ROWS = [
    f"host_speed/{row}/ranks:2/manual_time" for row in ("cpu", "memcpy/bytes:4194304")
]


def run(*command):
    done = subprocess.run(
        [str(word) for word in command], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def libraries(program):
    """The file of each shared library that the program loads."""
    found = re.findall(r"^\t(\S+) => (.*?)(?: \(0x\w+\))?$", run("ldd", program), re.M)
    return {name: os.path.realpath(file) for name, file in found}


class PackagingTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="rankbench ")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        run(CMAKE, "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved")

    def measure_and_compare(self, prefix, program, *flags):
        """Returns the names in the comparison of a run on two ranks with itself."""
        file = self.folder / "run.json"
        short = ["--backend=host", "--sizes=4KiB", "--benchmark_min_time=2x"]
        run(MPIEXEC, "-n", 2, program, *short, f"--benchmark_out={file}", *flags)
        report = run(prefix / "bin/rankbench-compare", "--format=json", file, file)
        return [row["name"] for row in strict_json(report)["benchmarks"]]

    def configure(self, project, *flags):
        inherited = ["CMAKE_CXX_COMPILER", "CMAKE_MAKE_PROGRAM", "CMAKE_EXE_LINKER_FLAGS"]
        toolchain = ["-G", CACHE["CMAKE_GENERATOR"], *(f"-D{n}={CACHE[n]}" for n in inherited)]
        run(CMAKE, "-S", project, "-B", project / "build", *toolchain, *flags)

    def test_installed_program_loads_the_libraries_of_the_built_one(self):
        installed = libraries(self.prefix / "bin/rankbench")
        self.assertTrue(any("mpi" in name for name in installed))
        self.assertEqual(installed, libraries(BUILD / "bin/rankbench"))

    def test_the_installed_launcher_works_from_a_link_and_the_recipes_can_run(self):
        link = self.folder / "rankbench-run"
        link.symlink_to(self.prefix / "bin/rankbench-run")
        flags = ["--backend=host", "--benchmark_filter=^host_speed/cpu", "--benchmark_dry_run"]
        run("env", "-C", self.folder, link, *flags)
        (saved,) = (self.folder / "rankbench-results").iterdir()
        (row,) = strict_json(saved.read_text())["benchmarks"]
        self.assertEqual(row["name"], REFERENCE_ROWS[0])
        self.assertTrue(os.access(self.prefix / "share/rankbench/recipes/nightly.sh", os.X_OK))

    def test_the_slurm_job_runs_the_installation_on_two_nodes(self):
        slurm = Slurm(self, 2)
        script = self.prefix / "share/rankbench/recipes/job.sbatch"
        flags = ["--backend=host", "--benchmark_filter=^all_reduce", "--benchmark_dry_run"]
        path = f"{self.prefix}/bin:{os.environ['PATH']}"
        job = slurm.submit(
            "--ntasks-per-node=1", script, *flags, "--sizes=4KiB", cwd=self.folder, PATH=path
        )
        status, output = job.wait()
        self.assertEqual(status, 0, output)
        result = strict_json((self.folder / f"rankbench-{job.number}.json").read_text())
        self.assertEqual({row["ranks"] for row in result["benchmarks"]}, {2})
        self.assertIn("node2", str(result["context"]))

    def build(self, source):
        """Builds a copy of a project against the installed package. Returns the build folder."""
        project = self.folder / source.name
        if not project.exists():
            shutil.copytree(source, project)
            self.configure(project, f"-DCMAKE_PREFIX_PATH={self.prefix}")
            run(CMAKE, "--build", project / "build")
        return project / "build"

    def test_example_builds_against_the_installed_package_and_runs_on_two_ranks(self):
        build = self.build(SOURCE / "tools/example")
        self.assertLessEqual(len((build.parent / "neighbor_swap.cc").read_text().splitlines()), 40)
        self.assertEqual(
            self.measure_and_compare(self.prefix, build / "neighbor_swap"),
            ["neighbor_swap/bytes:4096/ranks:2/manual_time", *REFERENCE_ROWS],
        )
        families = strict_json((self.folder / "run.json").read_text())["families"]
        self.assertTrue(families["host_speed"]["reference"])
        with self.assertRaisesRegex(AssertionError, "no benchmark of this program belongs"):
            run(MPIEXEC, "-n", 1, build / "neighbor_swap", "--backend=host", "--preset=core")
        self.assertNotIn("--models", run(build / "neighbor_swap", "--help"))

    def test_so_does_the_example_of_release_0_2_0(self):
        program = self.build(HERE / "release_0_2_0") / "neighbor_swap"
        self.assertEqual(
            self.measure_and_compare(self.prefix, program),
            ["neighbor_swap/bytes:4096/ranks:2/manual_time", *REFERENCE_ROWS],
        )

    def test_a_request_for_version_0_2_is_accepted_and_one_for_0_1_is_not(self):
        project = self.folder / "asks for versions"
        project.mkdir()
        (project / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\n"
            "project(asks LANGUAGES CXX)\n"
            "foreach(version 0.1 0.1.0 0.2 0.1...<1 99)\n"
            "  find_package(rankbench ${version} QUIET)\n"
            '  file(APPEND found.txt "${version}=${rankbench_FOUND} ")\n'
            "endforeach()\n"
        )
        self.configure(project, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertEqual(
            (project / "found.txt").read_text(), "0.1=0 0.1.0=0 0.2=1 0.1...<1=1 99=0 "
        )

    def test_an_outsider_gets_its_flag_column_plot_and_finding(self):
        program = self.build(HERE / "outsider") / "outsider"
        file = self.folder / "product.json"
        self.assertRegex(run(program, "--help"), r"--hidden LIST +Widths of the matrices")
        self.assertNotIn("--hidden", run(self.prefix / "bin/rankbench", "--help"))
        flags = ["--backend=host", "--benchmark_filter=^product", "--benchmark_min_time=3x"]
        console = run(
            MPIEXEC, "-n", 3, program, *flags, "--hidden=512,2048", f"--benchmark_out={file}"
        )
        self.assertRegex(console, r"time +tflops TFLOP/s.*\n +hidden:512 ")
        (finding,) = strict_json(file.read_text())["finding_details"]
        self.assertEqual((finding["kind"], finding["rank"]), ("slow_rank", 1))
        compare = self.prefix / "bin/rankbench-compare"
        self.assertIn("tflops TFLOP/s", run(compare, "show", file))
        plots = re.findall(r"<svg.*?</svg>", run(compare, "show", file, "--format=html"), re.S)
        self.assertTrue(any("TFLOP/s" in plot for plot in plots))
        quick = run(MPIEXEC, "-n", 1, program, flags[0], "--preset=quick", "--benchmark_list_tests")
        self.assertEqual(re.findall(r"^product/(\S+?)/", quick, re.M), ["hidden:1024"])

    @unittest.skipUnless(shutil.which("nvidia-smi"), "needs a GPU")
    def test_an_outsider_reaches_the_handles_of_nccl_cuda_and_mpi(self):
        program = self.build(HERE / "outsider") / "outsider"
        flags = ["--benchmark_filter=^RawHandles", "--benchmark_min_time=2x", "--share_gpu"]
        output = run(MPIEXEC, "-n", 2, program, *flags, "--benchmark_format=json")
        (row,) = strict_json(output[output.index("{") :])["benchmarks"]
        self.assertEqual((row["by_nccl"], row["by_mpi"]), (2, 2))

    def test_a_compiler_that_cannot_link_the_package_is_refused(self):
        project = shutil.copytree(SOURCE / "tools/example", self.folder / "other library")
        flags = (
            f"-DCMAKE_PREFIX_PATH={self.prefix}",
            "-DCMAKE_CXX_FLAGS=-D_GLIBCXX_USE_CXX11_ABI=0",
        )
        with self.assertRaisesRegex(AssertionError, r"cannot\s+link\s+this\s+rankbench"):
            self.configure(project, *flags)

    def test_example_configures_with_fetch_content(self):
        project = shutil.copytree(SOURCE / "tools/example", self.folder / "fetching")
        found = [n for n in CACHE if re.fullmatch(r"(CLI11|benchmark|fmt|nlohmann_json)_DIR", n)]
        self.configure(
            project,
            "-DRANKBENCH_URL=unused",
            f"-DFETCHCONTENT_SOURCE_DIR_RANKBENCH={SOURCE}",
            f"-DCMAKE_PREFIX_PATH={CACHE.get('CMAKE_PREFIX_PATH', '')}",
            *(f"-D{name}={CACHE[name]}" for name in found),
        )
        targets = run(CMAKE, "--build", project / "build", "--target", "help")
        self.assertIn("rankbench_host_speed", targets)
        self.assertNotIn("_tests", targets)

    def test_built_in_benchmarks_and_installed_headers_include_only_what_is_installed(self):
        include = self.prefix / "include"
        users = [*include.rglob("*.h")]
        for suffix in ("h", "cc"):
            files = (SOURCE / "benchmarks").rglob(f"*.{suffix}")
            users += [file for file in files if "tests" not in file.relative_to(SOURCE).parts]
        pattern = r'#include "(rankbench/(?:common|fixtures)/.*)"'
        needed = {name for file in users for name in re.findall(pattern, file.read_text())}
        self.assertIn("rankbench/fixtures/suite.h", needed)
        self.assertEqual({name for name in needed if not (include / name).exists()}, set())

    def package(self, generator, pattern):
        """Returns the package of the benchmarks and that of the comparison tool."""
        output = self.folder / generator
        config = BUILD / "CPackConfig.cmake"
        run(os.environ["CPACK"], "--config", config, "-G", generator, "-B", output)
        benchmarks, compare = sorted(output.glob(pattern), key=lambda file: "compare" in file.name)
        return benchmarks, compare

    def check_unpacked(self, prefix):
        names = self.measure_and_compare(
            prefix, prefix / "bin/rankbench", "--benchmark_filter=^h2d_copy/pageable"
        )
        self.assertEqual(names, ["h2d_copy/pageable/bytes:4096/ranks:2/manual_time"])
        for name in libraries(prefix / "bin/rankbench-compare"):
            self.assertNotRegex(name, "mpi|cuda|nccl|torch")

    def test_archives_run_where_they_are_unpacked(self):
        prefix = self.folder / "unpacked"
        prefix.mkdir()
        for archive in self.package("TGZ", "*.tar.gz"):
            run("tar", "-xf", archive, "-C", prefix)
        self.check_unpacked(prefix)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
    def test_debian_packages_run_and_the_comparison_tool_depends_on_no_mpi(self):
        benchmarks, compare = self.package("DEB", "*.deb")
        self.assertEqual(run("dpkg-deb", "--field", benchmarks, "Package"), "rankbench\n")
        depends = run("dpkg-deb", "--field", compare, "Depends")
        self.assertIn("libc6", depends)
        self.assertNotRegex(depends, "mpi|cuda|nccl|torch|rankbench")
        for package in (benchmarks, compare):
            run("dpkg-deb", "--extract", package, self.folder / "root")
        self.check_unpacked(self.folder / "root/usr")


if __name__ == "__main__":
    unittest.main()
