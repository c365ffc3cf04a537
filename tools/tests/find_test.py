"""Which CUDA, NCCL, LibTorch and mpiexec the CMake modules choose, among files that stand in."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

MODULES = Path(__file__).resolve().parents[1] / "cmake"
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(probe LANGUAGES NONE)
set(CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}" "${MODULES}")
set(CMAKE_FIND_ROOT_PATH "${PROJECT_SOURCE_DIR}")
foreach(kind INCLUDE LIBRARY PROGRAM)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
macro(rankbench_lack part explanation)
  message(STATUS "lacks ${part}")
endmacro()
include(Launcher)
rankbench_match_launcher()
include(Optional)
"""


class FindTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="rankbench ")
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()
        self.write("CMakeLists.txt", PROJECT)
        for codec in ("JPEG", "PNG"):
            self.write(f"Find{codec}.cmake", f"set({codec}_FOUND ON)")
        self.write("usr/local/cuda/include/crt/host_config.h")
        self.write("usr/local/cuda/include/cuda_runtime_api.h", "#define CUDART_VERSION  13000\n")
        self.write("usr/local/cuda/lib64/libcudart.so")
        self.nccl("usr", patch=3)

    def write(self, path, text=""):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def nccl(self, prefix, patch, minor=28):
        defines = f"#define NCCL_MAJOR 2\n#define NCCL_MINOR {minor}\n#define NCCL_PATCH {patch}\n"
        self.write(f"{prefix}/include/nccl.h", defines)
        self.write(f"{prefix}/lib/libnccl.so.2")

    def wheel(self, minor=11, cuda=13):
        version = f"#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR {minor}\n"
        self.write("site/torch/include/torch/headeronly/version.h", version)
        self.write("site/torch/include/torch/csrc/api/include/torch/types.h")
        self.write("site/torch/lib/libtorch_cpu.so")
        if cuda:
            self.write("site/torch/lib/libtorch_cuda.so")
            self.write("site/torch/lib/libc10_cuda.so", f"\0libcudart.so.{cuda}\0")
            self.nccl("site/nvidia/nccl", patch=9)

    def configure(self, *flags):
        command = [os.environ["CMAKE"], "-S", self.root, "-B", tempfile.mkdtemp(dir=self.root)]
        command += [f"-DMODULES={MODULES}", f"-DCMAKE_MAKE_PROGRAM={os.environ['MAKE']}"]
        command += ["-DRANKBENCH_CUDA=AUTO", "-DRANKBENCH_TORCH=AUTO"]
        command += [f"-DCMAKE_PREFIX_PATH={self.root}/site/torch/share/cmake", *flags]
        (self.root / "site/torch/share/cmake").mkdir(parents=True, exist_ok=True)
        hints = ("CUDA", "NCCL", "LibTorch", "CMAKE_PREFIX_PATH")
        env = {name: value for name, value in os.environ.items() if not name.startswith(hints)}
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.replace(str(self.root), "")

    def test_nccl_is_that_of_libtorch_unless_libtorch_is_off(self):
        self.wheel()
        self.assertIn("NCCL 2.28.9 at /site/nvidia/nccl/lib/libnccl.so.2", self.configure())
        self.assertIn("NCCL 2.28.3 at /usr/lib/", self.configure("-DRANKBENCH_TORCH=OFF"))

    def test_a_libtorch_for_another_cuda_stays_off_the_gpu(self):
        self.wheel(cuda=12)
        summary = self.configure()
        self.assertIn("left out: LibTorch needs a toolkit of CUDA 12, not 13.0", summary)
        self.assertIn("NCCL 2.28.3", summary)
        self.assertNotIn("lacks", summary)
        self.assertIn("lacks CUDA\n", self.configure("-DRANKBENCH_REQUIRE_TORCH_CUDA=ON"))

    def test_a_cpu_build_does_not_serve_a_gpu(self):
        self.wheel(cuda=None)
        self.assertIn("lacks LibTorch-CUDA", self.configure("-DRANKBENCH_REQUIRE_TORCH_CUDA=ON"))

    def test_an_old_libtorch_is_left_out_or_missing(self):
        self.wheel(minor=9)
        self.assertRegex(self.configure(), "Training: +left out: LibTorch 2.10 or later")
        self.assertIn("lacks LibTorch\n", self.configure("-DRANKBENCH_TORCH=ON"))

    def test_an_old_nccl_is_left_out_or_missing(self):
        self.nccl("usr", patch=6, minor=18)
        self.assertRegex(self.configure(), "CUDA backend: +left out: NCCL 2.19 or later")
        self.assertIn("lacks NCCL\n", self.configure("-DRANKBENCH_CUDA=ON"))

    def test_nvjpeg_needs_nvrtc_and_cuda_12_1(self):
        self.wheel()
        self.write("usr/local/cuda/lib64/libnvjpeg.so.13")
        header = "usr/local/cuda/include/nvjpeg.h"
        self.write(header, "#define NVJPEG_FLAGS_DEFAULT 0\n")
        self.assertIn("Decoding on GPUs: left out: its resizing needs NVRTC", self.configure())
        self.write("usr/local/cuda/include/nvrtc.h")
        self.write("usr/local/cuda/lib64/libnvrtc.so.13")
        self.assertIn("Decoding on GPUs: left out: before 12.1", self.configure())
        self.write(header, "#define NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION 1<<5\n")
        self.assertIn("Decoding on GPUs: /usr/local/cuda/lib64/libnvjpeg", self.configure())

    def test_cublas_and_nvrtc_are_optional_and_the_wheels_come_first(self):
        self.assertRegex(self.configure(), "left out: cuBLAS was not found\n.*left out: NVRTC was")
        self.wheel()
        for part in ("cublasLt", "nvrtc"):
            self.write(f"usr/local/cuda/include/{part}.h")
            self.write(f"usr/local/cuda/lib64/lib{part}.so.13")
        self.write("site/nvidia/cu13/lib/libcublasLt.so.13")
        summary = self.configure()
        self.assertRegex(summary, "Matrix products: +/site/nvidia/cu13/lib/libcublasLt")
        self.assertRegex(summary, "GPU kernels: +/usr/local/cuda/lib64/libnvrtc")

    def test_a_wheel_without_a_toolkit_lacks_only_that(self):
        self.wheel()
        for header in ("usr/local/cuda/include/crt/host_config.h", "usr/include/nccl.h"):
            (self.root / header).unlink()
        lines = self.configure("-DRANKBENCH_CUDA=ON").splitlines()
        self.assertEqual([line for line in lines if "lacks" in line], ["-- lacks CUDA"])

    def test_mpiexec_follows_the_compiler_wrapper_unless_it_is_set(self):
        for name in ("mpiexec", "mpiexec.mpich", "mpicxx.mpich"):
            self.write(f"usr/bin/{name}")
        (self.root / "alternative").symlink_to("usr/bin/mpicxx.mpich")
        (self.root / "usr/bin/mpicxx").symlink_to(self.root / "alternative")
        wrapper = f"-DMPI_CXX_COMPILER={self.root}/usr/bin/mpicxx"
        self.assertIn(", /usr/bin/mpiexec.mpich\n", self.configure(wrapper))
        self.assertIn(", /my/srun\n", self.configure(wrapper, "-DMPIEXEC_EXECUTABLE=/my/srun"))


if __name__ == "__main__":
    unittest.main()
