"""What set-up installs on machines that lack one thing or another."""

import unittest

from sandbox import SandboxTest

# Fails with the lines of ~/missing until it is pointed at something that set-up has installed.
CMAKE = """
[[ $1 == --version ]] && exec echo cmake version 3.28.3
[[ $1 == --build || $1 == --install ]] && exit
cat "$HOME/cache" - >"$4/CMakeCache.txt" <<END
CMAKE_COMMAND:INTERNAL=$HOME/bin/$FAKE_CMAKE
CMAKE_CTEST_COMMAND:INTERNAL=$HOME/bin/true
END
if [[ -s $HOME/missing && $* != *-DCMAKE_PREFIX_PATH=/* && $* != *_ROOT=* ]]; then
  cp "$HOME/missing" "$4/missing.txt"
  exit 1
fi
touch "$4/cmake_install.cmake"
"""
CONDA = 'mkdir -p "$5/bin" && cp "$HOME/bin/$FAKE_CMAKE" "$5/bin/cmake"'
PYTHON = """
case $2 in
  venv) mkdir -p "$4/bin" && cp "$0" "$4/bin/python3" ;;
  import*) echo /site ;;
esac
"""


class SetupTest(SandboxTest):
    def setUp(self):
        super().setUp()
        self.env["FAKE_CMAKE"] = "cmake"
        self.fake("cmake", CMAKE)
        self.fake("c++")
        self.fake("make")
        self.lacks()

    def lacks(self, *parts, cache=""):
        (self.home / "missing").write_text("".join(f"{part}: not found\n" for part in parts))
        (self.home / "cache").write_text(cache)

    def configurations(self):
        return [call for call in self.calls("cmake") if call[0] == "-S"]


class WithoutInstallerTest(SetupTest):
    def test_the_health_preset_sets_up_libtorch_neither_first_nor_again(self):
        for preset in ["health", "health", "quick", "health"]:
            self.tool("run", "--launcher=true", f"--preset={preset}")
        wanted = ["-DRANKBENCH_TORCH=ON" in call for call in self.configurations()]
        self.assertEqual(wanted, [False, True])

    def test_a_complete_machine_is_configured_once(self):
        self.tool("test")
        self.tool("test")
        self.assertEqual(len(self.configurations()), 1)

    def test_another_mpi_or_a_new_gpu_configures_again(self):
        self.tool("test")
        self.fake("mpicxx")
        self.tool("test")
        self.gpus(1)
        self.tool("test")
        insists = ["-DRANKBENCH_CUDA=ON" in call for call in self.configurations()]
        self.assertEqual(insists, [False, False, True])

    def test_what_is_missing_is_listed_every_time(self):
        self.lacks("MPI", "CUDA")
        for _ in range(2):
            self.assertIn("  MPI: not found\n  CUDA: not found", self.tool("test", status=2).stderr)

    def test_an_error_of_cmake_is_shown_and_installs_nothing(self):
        self.fake("micromamba")
        self.fake("cmake", "echo cmake version 3.28.3; echo a typo; [[ $1 == --version ]]")
        self.assertIn("a typo", self.tool("test", status=2).stderr)
        self.assertEqual(self.calls("micromamba"), [])

    def test_bad_settings_are_refused(self):
        self.assertIn("It takes auto", self.tool("test", status=2, RANKBENCH_SETUP="yum").stderr)
        self.assertIn("It takes MPI", self.tool("test", status=2, RANKBENCH_INSTALL="mpi").stderr)


class CondaTest(SetupTest):
    def setUp(self):
        super().setUp()
        self.fake("micromamba", CONDA)

    def installed(self, **env):
        self.tool("test", **env)
        return " ".join(self.calls("micromamba")[-1])

    def test_own_mpi_and_pytorch_are_kept(self):
        self.lacks("CLI11", cache=f"LibTorch_INCLUDE_DIR:PATH={self.home}\n")
        self.assertNotRegex(self.installed(), "mpich|libtorch|cuda|nccl")
        self.assertIn(f"-DLibTorch_INCLUDE_DIR={self.home}", self.configurations()[-1])

    def test_own_mpi_is_replaced_on_request(self):
        self.assertIn("mpich=", self.installed(RANKBENCH_INSTALL="MPI"))

    def test_a_host_with_efa_gets_no_other_mpi_unless_that_is_asked_for(self):
        adapter = self.home / "sys/class/infiniband/rdmap16s27/device"
        adapter.mkdir(parents=True)
        (adapter / "uevent").write_text("DRIVER=efa\nPCI_ID=1D0F:EFA1\n")
        self.lacks("MPI", "CLI11")
        self.assertRegex(self.tool("test", status=2).stderr, "(?s)MPI_HOME.*has EFA")
        self.assertEqual(self.calls("micromamba"), [])
        self.assertIn("mpich=", self.installed(RANKBENCH_INSTALL="MPI"))
        self.lacks("CLI11")
        self.assertNotIn("mpich=", self.installed())

    def test_without_a_gpu_libtorch_is_the_cpu_build(self):
        self.lacks("MPI", "LibTorch")
        packages = self.installed()
        self.assertRegex(packages, r"benchmark=.* mpich=\S+ libtorch=\S+=cpu")
        self.assertNotIn("cuda", packages)

    def test_a_gpu_without_a_toolkit_gets_one_that_it_can_run(self):
        self.lacks("CUDA", "NCCL", "LibTorch-CUDA")
        for driver, capability, major in [
            ("580.1", "9.0", 13),
            ("570.9", "9.0", 12),
            ("580.1", "7.0", 12),
        ]:
            self.gpus(1, driver, capability)
            packages = self.installed(RANKBENCH_CMAKE_FLAGS=f"-DFOR={driver}-{capability}")
            self.assertRegex(
                packages, rf"cuda-cudart-dev .* nccl=\S+ libtorch=\S+=cuda\* cuda-version={major}$"
            )

    def test_the_toolkit_fits_the_users_pytorch(self):
        self.gpus(1)
        self.lacks("CUDA", cache="RANKBENCH_CUDA_MAJOR:INTERNAL=12\n")
        packages = self.installed()
        self.assertIn("cuda-version=12", packages)
        self.assertNotRegex(packages, "libtorch|nccl")

    def test_a_machine_without_cmake_gets_it_first_and_then_the_rest(self):
        (self.bin / "cmake").rename(self.bin / "conda-cmake")
        self.env["FAKE_CMAKE"] = "conda-cmake"
        self.lacks("MPI")
        self.tool("test")
        self.assertEqual(["mpich" in " ".join(c) for c in self.calls("micromamba")], [False, True])

    def test_the_environment_avoids_the_space_in_the_checkouts_name(self):
        self.lacks("MPI")
        self.tool("test")
        self.assertEqual(
            (self.checkout / ".env/conda").resolve().parent, self.home / ".cache/rankbench"
        )

    def test_an_environment_is_made_once_and_a_failed_one_again(self):
        self.lacks("MPI")
        self.fake("micromamba", "exit 1")
        self.assertIn("MPI: not found", self.tool("test", status=2).stderr)
        self.fake("micromamba", CONDA)
        self.tool("test")
        self.tool("test", RANKBENCH_CMAKE_FLAGS="-DRANKBENCH_WERROR=ON")
        self.assertEqual(len(self.calls("micromamba")), 2)


class AptTest(SetupTest):
    def setUp(self):
        super().setUp()
        self.fake("apt-get")
        self.fake("apt-cache", "echo '  Candidate: 1.8.3-3'")
        self.fake("dpkg-query", "[[ $4 == python3-venv ]] && echo installed")
        self.fake("sudo", '"$@"')
        self.fake("python3", PYTHON)
        self.lacks("CLI11", "LibTorch")

    def wheels(self):
        return " ".join(next(call for call in self.calls("python3") if call[1] == "pip"))

    def test_it_says_what_it_installs_and_installs_only_what_is_missing(self):
        self.assertIn("apt-get will install: libcli11-dev\n", self.tool("test").stderr)
        self.assertEqual(self.calls("sudo")[-1][-2:], ["--no-install-recommends", "libcli11-dev"])
        self.assertIn("torch==2.11", self.wheels())
        self.assertIn("-DLibTorch_ROOT=/site/torch", self.configurations()[-1])

    def test_on_arm_it_is_used_although_conda_is_there(self):
        self.fake("uname", "echo Linux aarch64")
        self.fake("conda", CONDA)
        self.assertIn("apt-get will install: libcli11-dev\n", self.tool("test").stderr)
        self.assertEqual(self.calls("conda"), [])
        self.assertIn("x86-64", self.tool("test", status=2, RANKBENCH_SETUP="conda").stderr)

    def test_on_a_terminal_it_asks_first(self):
        self.assertIn("nothing was installed", self.tool("test", typed="n\n", status=2).stderr)
        self.assertEqual(self.calls("apt-get") + self.calls("python3"), [])
        self.tool("test", typed="\n")

    def test_without_root_it_prints_the_command(self):
        (self.bin / "sudo").unlink()
        self.assertIn("apt-get install libcli11-dev", self.tool("test", status=2).stderr)

    def test_a_distribution_that_is_too_old_is_left_alone(self):
        self.fake("apt-cache", "echo '  Candidate: 1.6.1-1'")
        self.assertIn("too old", self.tool("test", status=2).stderr)
        self.assertEqual([call[0] for call in self.calls("apt-get")], ["update"])

    def test_a_gpu_without_a_toolkit_gets_wheels_or_a_refusal(self):
        self.lacks("CUDA", "NCCL", "LibTorch-CUDA")
        self.gpus(1, driver="570.86")
        self.assertIn("CUDA: not found", self.tool("test", status=2).stderr)
        self.gpus(1)
        self.tool("test")
        self.assertRegex(self.wheels(), "torch==.*cudart.*nccl-cu13")
        self.assertIn("-DCUDARuntime_ROOT=/site/nvidia/cu13", self.configurations()[-1])


class InstallTest(SetupTest):
    """tools/install with fakes. install_test.sh runs it for real."""

    def setUp(self):
        super().setUp()
        self.prefix = self.home / "prefix"
        self.fake("ldd")
        self.fake("micromamba", CONDA)

    def installations(self):
        return [call[-1] for call in self.calls("cmake") if call[0] == "--install"]

    def test_the_environment_is_under_the_prefix_and_cuda_needs_no_gpu(self):
        self.lacks("CUDA")
        self.tool("install", "--cuda=12", "../prefix", RANKBENCH_ENVIRONMENTS=".env")
        (created,) = self.calls("micromamba")
        self.assertLessEqual({f"{self.prefix}/lib/rankbench/conda", "cuda-version=12"}, {*created})
        wanted = {"-DRANKBENCH_CUDA=ON", "-DRANKBENCH_TESTS=OFF"}
        self.assertLessEqual(wanted, set(self.configurations()[-1]))
        self.assertEqual(self.installations(), [str(self.prefix)])
        self.assertFalse((self.checkout / ".env").exists())
        self.assertFalse((self.build / "CMakeCache.txt").exists())

    def test_a_library_or_a_launcher_inside_the_checkout_is_refused(self):
        inside = self.checkout / ".env"
        (self.home / "link").symlink_to(inside)
        for folder in (inside, self.home / "link"):
            self.fake("ldd", f"echo 'libmpi.so => {folder}/libmpi.so (0x7f00)'")
            self.assertIn("/libmpi.so", self.tool("install", self.prefix, status=2).stderr)
        self.fake("ldd")
        self.lacks(cache=f"MPIEXEC_EXECUTABLE:FILEPATH={inside}/mpiexec\n")
        self.assertIn(".env/mpiexec", self.tool("install", self.prefix, status=2).stderr)
        self.assertEqual(self.installations(), [])

    def test_a_prefix_that_cannot_serve_is_refused(self):
        self.lacks("MPI")
        for arguments, cause in [
            ([], "give the folder"),
            (["../a", "../b"], "one PREFIX"),
            (["--cuda=11", "../a"], "no option --cuda=11"),
            (["."], "go away with the checkout"),
            (["../missing/a"], "cannot be written"),  # That is a file.
            (["../a b"], "without spaces"),
        ]:
            self.assertIn(cause, self.tool("install", *arguments, status=2).stderr)
        self.assertEqual(self.calls("micromamba") + self.installations(), [])


if __name__ == "__main__":
    unittest.main()
