"""driver_call, startup and memory_footprint, on the backend that RANKBENCH_TEST_BACKEND names."""

import json
import subprocess
import sys
import unittest

from launch import BUILD, COMPARE, LaunchTest, main
from test_families import ON_GPU, only

RIGGED = BUILD / "test-bin" / "rigged"
ONCE = only(["startup", "memory_footprint"])

# Holds a context and a GiB on the first GPU until its input ends. Given an argument, it takes more.
NEIGHBOR = """
import ctypes, select, sys
cuda, context, memory = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
print(cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0),
      cuda.cuCtxSetCurrent(context),
      cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(2**30)), flush=True)
while not select.select([sys.stdin], [], [], 0.005)[0]:
    if sys.argv[1:]:
        cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(2**21))
"""


def footprints(run):
    return {
        name.split("/")[1]: row["gpu_MiB"] for name, row in run.rows.items() if "gpu_MiB" in row
    }


class Driver(LaunchTest):
    def test_every_row_runs_or_says_why_not(self):
        run = self.launch(only(["driver_call", "startup", "memory_footprint"]), ranks=2)
        self.assertEqual(len(run.rows), 11 + 2 + 3)
        for name, row in run.rows.items():
            needs_gpu = any(word in name for word in ("pointer", "graph", "context", "footprint"))
            if needs_gpu and not ON_GPU:
                self.assertRegex(row["skip_message"], "backend has no ", name)
            else:
                self.assertGreater(row["real_time"], 0, name)

    def test_calls_are_sliced_and_start_up_is_measured_once(self):
        self.length = "--preset=quick"
        if not ON_GPU:
            self.program = RIGGED
        rows = "--benchmark_filter=^driver_call/[^q]|queue|query_event|^startup/first"
        run = self.launch(rows, env={"RIG": "gpu"})
        self.assertEqual(sum(name.endswith("_median") for name in run.rows), 8)
        (first,) = [row for row in run.json["benchmarks"] if row["name"].startswith("startup")]
        self.assertEqual(first["iterations"], 1)

    def test_start_up_asks_for_a_wide_threshold(self):
        families = self.launch(only(["startup"])).json["families"]
        self.assertEqual(families["startup"]["least_threshold"], 0.5)

    def test_the_first_communicator_is_made_before_any_other_row_needs_one(self):
        names = self.launch("--benchmark_list_tests").stdout.split()
        families = list(dict.fromkeys(name.split("/")[0] for name in names))
        self.assertEqual(families[:3], ["host_speed", "startup", "memory_footprint"])

    def test_the_quick_preset_has_them_on_a_gpu_and_a_burn_in_only_the_calls(self):
        for flags, expected in [
            (["--preset=quick"], [6, 2, 3] if ON_GPU else [0, 0, 0]),
            (["--duration=1s"], [11, 0, 0]),
        ]:
            names = self.launch("--benchmark_list_tests", *flags).stdout.split()
            families = [name.split("/")[0] for name in names]
            counts = list(map(families.count, ["driver_call", "startup", "memory_footprint"]))
            self.assertEqual(counts, expected)


@unittest.skipIf(ON_GPU, "needs the rigged host backend")
class Rigged(LaunchTest):
    program = RIGGED

    def test_no_call_forgets_to_wait_and_lost_kernels_are_noticed(self):
        self.launch(only(["driver_call", "startup"]), ranks=2, env={"RIG": "defer"})
        run = self.launch(only(["driver_call/launch_kernel"]), status=1, env={"RIG": "drop"})
        self.assertIn("0 kernels ran", run.messages[0])

    def test_a_footprint_is_the_same_whatever_else_runs(self):
        shuffled = ["--benchmark_repetitions=3", "--benchmark_enable_random_interleaving"]
        for flags, ranks in [
            ([only(["memory_footprint"])], 1),
            ([ONCE], 2),
            ([only(["startup", "memory_footprint", "all_reduce"]), "--sizes=8", *shuffled], 2),
        ]:
            run = self.launch(*flags, ranks=ranks, env={"RIG": "gpu"})
            self.assertEqual(footprints(run), {"first_communicator": 7, "graph": 3})

    def test_memory_that_another_process_frees_is_not_taken_for_a_footprint(self):
        run = self.launch(ONCE, env={"RIG": "neighbor"})
        row = run.rows["memory_footprint/first_communicator/ranks:1"]
        self.assertIn("another process", row["skip_message"])

    def test_the_gate_judges_the_bytes_and_not_the_time(self):
        result = self.launch(only(["memory_footprint/graph"]), env={"RIG": "gpu"}).json
        for key, status in (("real_time", 0), ("gpu_MiB", 1)):
            for launch in range(5):
                for side, factor in (("before", 1), ("after", 2)):
                    rows = [row | {key: row[key] * factor} for row in result["benchmarks"]]
                    context = result["context"] | {"date": f"2026-01-01T00:{launch:02}:0{factor}Z"}
                    file = self.folder / side / f"{launch}.json"
                    file.parent.mkdir(exist_ok=True)
                    file.write_text(json.dumps(result | {"benchmarks": rows, "context": context}))
            run = self.execute([COMPARE, self.folder / "before", self.folder / "after"])
            self.assertEqual(run.status, status, run.stdout + run.stderr)


@unittest.skipUnless(ON_GPU, "needs a GPU")
class OnGpu(LaunchTest):
    def beside_neighbor(self, *arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", NEIGHBOR, *arguments], **pipes) as neighbor:
            self.assertEqual(neighbor.stdout.readline().split(), ["0"] * 4)
            return self.launch(ONCE)

    def test_footprints_are_skipped_beside_a_process_that_allocates(self):
        rows = self.beside_neighbor("grows").rows
        reasons = [row.get("skip_message") for name, row in rows.items() if "footprint" in name]
        self.assertEqual(reasons, ["another process took or freed GPU memory meanwhile"] * 3)

    def test_footprints_are_the_same_beside_another_process(self):
        alone = footprints(self.launch(ONCE))
        self.assertEqual(set(alone), {"context", "first_communicator", "graph"})
        self.assertGreater(min(alone.values()), 0)
        beside = footprints(self.beside_neighbor())
        for name, mebibytes in alone.items():
            self.assertAlmostEqual(beside[name], mebibytes, delta=2 + 0.02 * mebibytes, msg=name)

    def test_the_context_names_the_libraries_that_ran(self):
        context = self.launch(only(["startup/context"])).context
        self.assertTrue(context["libcuda_path"].endswith(".so." + context["libcuda_version"]))
        self.assertRegex(context["cublas_version"], r"^1\d\.\d+\.\d+$")


if __name__ == "__main__":
    main()
