"""Every collective on each of NCCL's paths, with ranks that share a GPU. Data is always checked.

AsNode is skipped unless the NCCL that is loaded is 2.30 or later, as LD_PRELOAD can arrange.
"""

from launch import LaunchTest, main
from test_families import BUS_FACTORS, family, only

KERNELS = {"all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce"}
PIPELINED = only(BUS_FACTORS, ".*/pipelined")


class AsHosts(LaunchTest):
    length = "--benchmark_min_time=1x"
    shared_as = "hosts"
    ranks = 2
    transport = "NET/Socket"

    def measure(self, *flags, **env):
        one_gpu = {"CUDA_VISIBLE_DEVICES": "0"} | env
        shared_as = f"--share_gpu_as={self.shared_as}"
        run = self.execute(self.command(shared_as, *flags, ranks=self.ranks), one_gpu)
        if "is too old for --share_gpu_as" in run.stderr:
            self.skipTest(run.messages[0])
        self.assertEqual(run.status, 0, run.stdout + run.stderr)
        self.assertTrue(run.rows)
        return run

    def assert_all_measured(self, run):
        for name, row in run.rows.items():
            self.assertGreater(row["real_time"], 0, f"{name}: {row.get('skip_message')}")

    def test_rows_and_header_say_what_nccl_did(self):
        run = self.measure(only(BUS_FACTORS), "--sizes=1MiB", NCCL_ALGO="Ring", NCCL_PROTO="Simple")
        self.assert_all_measured(run)
        for name, row in run.rows.items():
            self.assertEqual(row.get("label"), "Ring/Simple" if family(name) in KERNELS else None)
            self.assertEqual(row.get("channels", 0) > 0, family(name) in KERNELS, name)
        self.assertEqual(run.context["gpu_shared_as"], self.shared_as)
        self.assertEqual(run.context["nccl_transports"], self.transport)
        over_network = self.transport.startswith("NET")
        self.assertEqual(run.context.get("nccl_gpudirect"), "off" if over_network else None)
        self.assertIn(f"transports {self.transport}", run.stdout)

    def test_no_size_gets_the_registration_of_an_earlier_one(self):
        rows = only(["all_reduce"], ".*/out_of_place")
        flags = ("--cuda_graph", "--paths=plain,registered", "--sizes=1MiB:8MiB:x2")
        self.assert_all_measured(self.measure(rows, *flags))

    def test_registered_buffers(self):
        self.assert_all_measured(self.measure(PIPELINED, "--register_buffers", "--sizes=4MiB"))

    def test_graphs(self):
        flags = ("--cuda_graph", "--register_buffers", "--sizes=64MiB", "--benchmark_dry_run")
        self.assert_all_measured(self.measure(only(BUS_FACTORS, ".*/out_of_place"), *flags))

    def test_a_row_is_named_for_a_path_only_if_that_ran(self):
        run = self.measure(PIPELINED, "--paths=symmetric,copy_engines", "--sizes=4KiB,4MiB")
        if self.shared_as == "node":
            self.assert_all_measured(run)
        for name, row in run.rows.items():
            if self.shared_as == "hosts":
                self.assertRegex(row["skip_message"], "NCCL", name)
            else:
                self.assertRegex(
                    row["label"], "^Symmetric/" if "/symmetric/" in name else "^CopyEngine$"
                )

    def test_a_symmetric_kernel_that_nccl_lacks_is_skipped(self):
        rows = only(["all_reduce"], ".*/pipelined")
        run = self.measure(rows, "--paths=symmetric", "--reduce_ops=avg", "--sizes=4KiB")
        for row in run.rows.values():
            self.assertIn("no symmetric kernel", row["skip_message"])

    def test_the_limit_on_ctas_holds_or_its_row_is_skipped(self):
        flags = (only(["all_reduce"], ".*/in_place/pipe"), "--max_ctas=1,2", "--sizes=8MiB")
        self.assertEqual([row["channels"] for row in self.measure(*flags).rows.values()], [1, 2])
        for row in self.measure(*flags, NCCL_MAX_CTAS="4").rows.values():
            self.assertIn("NCCL_MAX_CTAS", row["skip_message"])

    def test_groups_and_start_up(self):
        rows = "--benchmark_filter=^all_(reduce|to_all_v)/.*/pipelined|^communicator_init"
        groups = f"--groups=2,2:{self.ranks // 2}"
        self.assert_all_measured(self.measure(rows, groups, "--sizes=64KiB"))


class UsersLog(LaunchTest):
    def test_sockets_are_seen_and_the_user_gets_the_log(self):
        flags = (only(["all_reduce"], ".*/in_place/pipe"), "--sizes=1MiB", "--share_gpu_as=hosts")
        for file in ({}, {"NCCL_DEBUG_FILE": str(self.folder / "nccl.%p.log")}):
            env = {"CUDA_VISIBLE_DEVICES": "0", "NCCL_DEBUG": "INFO"} | file
            run = self.launch(*flags, ranks=2, env=env)
            self.assertEqual(run.context["nccl_network"], "Socket")
            self.assertEqual(run.context["nccl_transports"], "NET/Socket")
            logs = [run.stdout, *(log.read_text() for log in self.folder.glob("nccl.*.log"))]
            counts = [log.count("Using network Socket") for log in logs]
            self.assertEqual(counts, [0, 1, 1] if file else [2])


class AsFourHosts(AsHosts):
    ranks = 4


class AsNode(AsHosts):
    shared_as = "node"
    transport = "P2P/CUMEM"


if __name__ == "__main__":
    main()
