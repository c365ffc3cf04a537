"""`check`: whose each file is, which runs count, and what each host has."""

import itertools
import json
import os
import unittest

from check_support import HOSTS, CheckTest, at, limited
from nccl_support import DEVICES, LOG, PREAMBLE
from support import SWEEP, all_reduce, date, failed, row, slowed

CUDA_FAILURE = "n9: Test CUDA failure common.cu:1030 'system not yet initialized'\n"
NAMING_N9 = [
    PREAMBLE + CUDA_FAILURE,
    " .. n9 pid 100: Test failure common.cu:937\n",
    "srun: error: n9: tasks 0-7: Segmentation fault\n",
    "srun: error: Node failure on n9\n",
    "mpirun noticed that process rank 1 with PID 0 on node n9 exited on signal 9 (Killed).\n",
    "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   PID 7 RUNNING AT n9\n",
]
NAMING_NOBODY = ["", "\0" * 4096, "bash: rankbench: command not found\n", PREAMBLE, "Killed\n"]


def log_of(host):
    return LOG.replace("node0", host).replace("node1", host).replace("[0:", f"[{host}:")


class LostLaunchTest(CheckTest):
    def with_file(self, name, text, *options):
        """The host list, with one more file in the folder."""
        path = self.write(f"fleet/{name}", text)
        self.check(*options, status=1)
        hosts = self.run_tool("check", "fleet", "--format=hostlist", *options, status=1)
        self.assertEqual(self.report["unusable_files"], [] if hosts else [path])
        (self.folder / path).unlink()
        return hosts.strip()

    def test_a_file_among_others_that_are_named_after_their_hosts(self):
        self.fleet(HOSTS[:3])
        for text in [*NAMING_NOBODY, '{"context": {"num_cpus": 8, "date": "20']:
            with self.subTest(text[:30]):
                self.assertEqual(self.with_file("n9.json", text), "n9")
        self.assertEqual(self.with_file("n9.err", "Segmentation fault (core dumped)\n"), "n9")
        self.assertEqual(self.with_file("crash.log", "Segmentation fault (core dumped)\n"), "")
        self.assertEqual(self.with_file("new.json", ""), "")
        self.write("fleet/n9.json", "")
        self.run_tool("check", "fleet/n1.json", "fleet/n9.json", status=1)

    def test_other_ways_to_name_files(self):
        cases = [
            ("{}/health.log", ["gpu1", "gpu2", "gpu3"], "gpu14"),
            ("N1_G4_{}_0301.log", ["c2-001", "c2-002", "c3-001"], "c3-002"),
            ("{}.log", ["pool-x7kq", "pool-b2mm", "pool-99za"], "pool-kkqr"),
        ]
        for pattern, hosts, dead in cases:
            with self.subTest(pattern):
                paths = [
                    self.write(f"fleet/{pattern.format(host)}", log_of(host)) for host in hosts
                ]
                self.assertEqual(self.with_file(pattern.format(dead), PREAMBLE), dead)
                self.assertEqual(self.with_file("crash.log", "Killed\n"), "")
                for path in paths:
                    (self.folder / path).unlink()

    def test_files_that_are_not_named_after_hosts(self):
        for index, host in enumerate(HOSTS[:3]):
            self.write(f"fleet/job{index}.log", log_of(host))
        for text in NAMING_NOBODY:
            self.assertEqual(self.with_file("job7.log", text), "")
        for text in NAMING_N9:
            self.assertEqual(self.with_file("job7.log", text), "n9", text)
        self.write("fleet/n1_smi.log", "NVSMI LOG\nGPU 0\n  Name\n  ECC Errors : 0\n")
        self.write("fleet/env.log", "NCCL_ASYNC_ERROR_HANDLING=1\n")
        self.assertEqual(self.check(), {})
        self.assertEqual(
            self.with_file("start.log", "ssh: connect to host n9 port 22: refused"), "n9"
        )
        half_a_list = PREAMBLE + DEVICES.splitlines(keepends=True)[2]
        self.assertEqual(self.with_file("job7.log", half_a_list), "")

    def test_a_file_that_cannot_be_read_fails_and_drains_nobody(self):
        self.fleet(HOSTS[:3])
        self.assertEqual(self.with_file("n9.log", LOG.replace(PREAMBLE + DEVICES, "")), "")

    def test_the_lost_launch_of_a_pair_is_one_of_its_pairs(self):
        self.pairs(lambda *pair: 1)
        self.write("fleet/n1,n2.json", "")
        self.assertEqual(self.check(status=1), {})
        self.assertEqual(self.report["run_again"], [["n1", "n2"]])
        for partner in HOSTS[2:]:
            self.write(f"fleet/n1,{partner}.json", "")
        self.assertEqual(self.check(status=1), {"n1": "failed"})

    def test_all_that_there_is_of_a_host_is_no_stray_file(self):
        self.fleet(HOSTS[:3])
        self.assertEqual(self.with_file("n9.log", "CUDA error 802: not yet initialized\n"), "n9")
        self.assertEqual(self.with_file("n9.json.tmp", ""), "n9")
        self.assertEqual(self.with_file("n9.json.gz", b"\x1f\x8b\x08\x01"), "")
        self.assertEqual(self.with_file("CRASH.LOG", NAMING_N9[2]), "n9")
        (self.folder / "fleet/n9").symlink_to(self.folder)
        self.assertEqual(self.check(status=1), {})
        self.assertEqual(self.report["unusable_files"], ["fleet/n9"])

    def test_a_log_that_hung_in_its_table_never_passes(self):
        def hung(host):
            return log_of(host).split("# Out of bounds")[0].rstrip().rsplit("\n", 1)[0] + "\n"

        for host in HOSTS[:3]:
            self.write(f"fleet/{host}.log", hung(host))
        self.assertEqual(self.check(status=3), dict.fromkeys(HOSTS[:3], "suspect"))
        for host in HOSTS[:3]:
            os.utime(self.folder / self.write(f"fleet/{host}.log", log_of(host)), (0, 0))
        self.write("fleet/new/n1.log", hung("n1"))
        self.assertEqual(self.check(status=1), {"n1": "failed"})

    def test_stray_files_are_left_out(self):
        self.fleet()
        strays = {
            "notes.txt": "Last week: srun: error: n3: task 0: Killed\n",
            "README": "Segmentation fault means that it crashed.\n",
            "why.md": CUDA_FAILURE,
            "config.json": '{"on_error": "Killed"}',
            "report.txt": "FAIL: of 1 host\n  n3 failed: Test CUDA failure\n",
            "n1.err": "",
            "n2.log": "3 measured, 0 skipped, 0 failed.\nsrun: error: n2: task 0: exit code 3\n",
            "n3.log": "n3:7:7 [0] NCCL WARN Cuda failure 'invalid argument'\n",
        }
        for name, text in strays.items():
            self.write(f"fleet/{name}", text)
        self.assertEqual(self.check("--strict"), {})
        for name in strays:
            self.assertIn(name, self.stderr)

    def test_a_comparison_refuses_a_crash_log_beside_json(self):
        self.side("before", [SWEEP] * 3)
        self.side("after", [SWEEP] * 3)
        self.write("after/slurm-7.out", "srun: error: n9: task 3: Killed\n")
        self.refuses(["before", "after"], "slurm-7.out", "left no result")


class NewestRunTest(CheckTest):
    def nights(self, host, *runs, **context):
        """Later dates get earlier names and are written first."""
        for night, rows in reversed(list(enumerate(runs))):
            self.run_on(host, rows, file=f"{9 - night}/{host}", date=date(night + 1), **context)

    def test_the_newest_run_counts(self):
        self.fleet(date=date(0))
        self.nights("n1", SWEEP, SWEEP, SWEEP, at(1 / 1.5))
        self.nights("n2", at(0.5), [failed(all_reduce(4096))], at(0.5), SWEEP)
        self.assertEqual(self.check(status=1), {"n1": "failed"})
        self.assertEqual(
            self.report["notes"], ["fleet/8/n2.json went wrong, but a newer run counts instead"]
        )

    def test_a_crash_stands_until_all_its_families_have_run_again(self):
        self.fleet(date=date(5))
        for rows in ([], SWEEP):
            path = self.run_on("n1", rows, file="old/n1", date=date(0), rankbench_complete="false")
            crashed = json.loads((self.folder / path).read_text())
            self.write(path, json.dumps(crashed | {"families": {"all_reduce": {}}}))
            self.assertEqual(self.check(), {})
            self.write(path, json.dumps(crashed | {"families": {"all_reduce": {}, "gemm": {}}}))
            self.assertEqual(self.check(status=1), {"n1": "failed"})

    def test_fewer_ranks_and_skipped_rows_clear_no_crash(self):
        old = {"file": "old/n1", "date": date(0), "rankbench_complete": "false"}
        self.run_on("n1", date=date(5), ranks="2")
        path = self.run_on("n1", [], ranks="8", **old)
        crashed = json.loads((self.folder / path).read_text())
        self.write(path, json.dumps(crashed | {"families": {"all_reduce": {}}}))
        self.assertEqual(self.check(status=1), {"n1": "failed"})
        self.run_on("n1", [row("a", 0, skipped=True), row("b", 1)], date=date(5))
        self.run_on("n1", [row("a", 1)], **old)
        self.assertEqual(self.check(status=1), {"n1": "failed"})

    def test_a_repair_clears_a_crash_a_finding_and_a_lost_gpu(self):
        self.fleet(date=date(5), ranks="8")
        old = {"date": date(0), "ranks": "8"}
        self.run_on("n1", [], file="old/n1", rankbench_complete="false", **old)
        self.run_on("n2", details=[{"kind": "memory_fault", "text": "ECC"}], file="old/n2", **old)
        seven = {name.replace("ranks:8", "ranks:7"): time for name, time in SWEEP.items()}
        self.run_on("n3", seven, file="old/n3", date=date(0), ranks="7", layout="1x7")
        os.utime(self.folder / self.write("fleet/old/n4.json", ""), (0, 0))
        self.assertEqual(self.check(), {})
        self.write("fleet/new/n4.json", "")
        self.run_on("n3", seven, file="new/n3", date=date(9), ranks="7", layout="1x7")
        self.assertEqual(self.check(status=1), {"n3": "failed", "n4": "failed"})

    def test_a_run_of_other_benchmarks_clears_nothing(self):
        self.fleet(date=date(0))
        self.nights("n1", at(0.5), {all_reduce(4096): SWEEP[all_reduce(4096)]})
        self.assertEqual(self.check(status=1), {"n1": "failed"})

    def test_a_skipped_row_clears_no_failure(self):
        name = all_reduce(4096)
        self.nights("n1", [failed(name)], [row(name, 0, skipped=True, skip_message="no memory")])
        self.assertEqual(self.check(status=1), {"n1": "failed"})

    def memory_test(self, hour, rate, **more):
        """A run of n1 whose copies are sound. `rate` is that of its memory, or None for a skip."""
        copy = row("h2d_copy/pinned/bytes:268435456", 5, "ms", algbw_GBps=54)
        memory = (
            row("hbm/read", 4000 / rate, "ms", bw=rate)
            if rate
            else row("hbm/read", 0, skipped=True)
        )
        rates = {"line_rate.host_link_GBps": "63", "line_rate.gpu_memory_GBps": "4800"}
        families = {"hbm": limited("bw", "gpu_memory_GBps", 0.7)}
        options = {"file": f"{hour}/n1", "date": date(hour), "families": families} | rates | more
        return self.run_on("n1", [copy, memory], **options)

    def test_a_rerun_that_could_not_have_shown_the_fault_clears_nothing(self):
        for old in ({"rate": 400}, {"rate": 4400, "rankbench_complete": "false"}):
            self.memory_test(0, **old)
            for rate, more in (
                (None, {}),
                (4400, {"dry_run": "true"}),
                (4400, {"backend": "host"}),
            ):
                self.memory_test(1, rate, **more)
                self.assertEqual(self.check(status=1), {"n1": "failed"})
            self.memory_test(1, 4400)
            self.check()

    def test_only_another_burn_in_clears_a_bad_one(self):
        def burn_in(hour, rates):
            path = self.memory_test(hour, 4400)
            series = {"name": "hbm/read", "unit": "GB/s", "benchmark": True, "values": rates}
            timeline = {"seconds": list(range(1, len(rates) + 1)), "series": [series]}
            content = json.loads((self.folder / path).read_text())
            self.write(path, json.dumps(content | {"timeline": timeline}))

        burn_in(0, [4400] * 12 + [1500] * 8)
        self.memory_test(1, 4400)
        burn_in(2, [4400] * 10)
        self.assertEqual(self.check(status=1), {"n1": "failed"})
        burn_in(3, [4400] * 19)
        self.check()
        self.memory_test(4, 4400)
        self.check()

    def test_the_products_of_a_burn_in_are_held_only_against_those_of_others(self):
        def products(host, time, seconds):
            families = {"gemm": limited("tflops", "matrix_8bit_tflops")}
            path = self.run_on(host, [row("gemm/fp8", time, tflops=1)], families=families)
            content = json.loads((self.folder / path).read_text())
            self.write(path, json.dumps(content | {"timeline": {"seconds": seconds, "series": []}}))

        for host in HOSTS:
            products(host, 125, [60])
        products("n1", 100, [])
        self.assertEqual(self.check(status=3), {"n1": "unknown"})
        products("n2", 100, [])
        products("n3", 160, [60])
        self.assertEqual(self.check(status=1), {"n3": "failed"})

    def test_what_is_left_of_an_older_run_is_not_taken_for_all_of_it(self):
        small = row("h2d_copy/pinned/bytes:1048576", 25, algbw_GBps=42)
        huge = row("h2d_copy/pinned/bytes:68719476736", 0, skipped=True)
        self.memory_test(1, 4400)
        for extra in (small, huge):
            path = self.memory_test(0, 4400, preset="health")
            content = json.loads((self.folder / path).read_text())
            self.write(path, json.dumps(content | {"benchmarks": [*content["benchmarks"], extra]}))
            self.check()

    def test_an_empty_file_asks_for_no_more_than_its_host_usually_runs(self):
        self.fleet(HOSTS[1:], families={"all_reduce": {}, "more": {}}, ranks="8", date=date(2))
        os.utime(self.folder / self.write("fleet/old/n1.json", ""), (0, 0))
        own = {"families": {"all_reduce": {}}, "ranks": "4", "gpu_name": "Small GPU"}
        self.nights("n1", SWEEP, **own)
        self.assertEqual(self.check(status=1), {"n1": "failed"})
        self.assertIn("no later run has tried more", self.reasons["n1"])
        self.nights("n1", SWEEP, SWEEP, **own)
        self.assertNotIn("failed", self.check(status=3).values())

    def test_more_ranks_clear_no_failure_of_another_variant(self):
        self.run_on("n1", [failed("gemm/fp8/ranks:1")], file="old/n1", date=date(0), ranks="1")
        self.fleet(rows=[row("gemm/bf16/ranks:2", 1)], date=date(1), ranks="2")
        self.assertEqual(self.check(status=1), {"n1": "failed"})

    def test_an_empty_or_cut_file_stands_until_the_families_of_its_like_have_run(self):
        rows = {"a": 1, "b": 1}
        whole = {"rows": rows, "families": {name: {} for name in rows}, "date": date(1)}
        self.fleet(HOSTS[1:], **whole)
        text = (self.folder / self.run_on("n1", **whole | {"date": date(0)})).read_text()
        for remains in ("", text[: text.index('"name": "b"')]):
            os.utime(self.folder / self.write("fleet/n1.json", remains), (0, 0))
            self.run_on("n1", {"a": 1}, file="new/n1", families={"a": {}}, date=date(1))
            self.assertEqual(self.check(status=1), {"n1": "failed"})
            self.run_on("n1", file="new/n1", **whole)
            self.check()

    def test_a_copied_file_that_outdates_its_rerun_says_why(self):
        self.fleet(date=date(0))
        self.write("fleet/old/n1.json", "")
        self.assertEqual(self.check(status=1), {"n1": "failed"})
        self.assertIn("fleet/old/n1.json, placed by time of writing", self.stderr)

    def test_hosts_that_all_found_no_gpu_do_not_pass(self):
        self.fleet(backend="host", backend_reason="as asked", date=date(1))
        self.check()
        self.fleet(backend="host", backend_reason="none was found", date=date(1))
        self.assertEqual(self.check(status=3), dict.fromkeys(HOSTS, "unknown"))
        for host in HOSTS:
            self.run_on(host, file=f"old/{host}", date=date(0))
        self.assertEqual(self.check(status=1), dict.fromkeys(HOSTS, "failed"))

    def test_rankbench_clears_no_crash_of_nccl_tests(self):
        self.fleet(HOSTS[:3], date=date(0), ranks="1")
        for host in HOSTS[:2]:
            os.utime(self.folder / self.write(f"fleet/{host}.log", log_of(host)), (0, 0))
        self.assertEqual(self.check(), {})
        os.utime(self.folder / self.write("fleet/n3.log", PREAMBLE), (0, 0))
        self.assertEqual(self.check(status=1), {"n3": "failed"})

    def test_a_host_that_missed_the_last_round_is_unknown(self):
        self.fleet(date=date(24))
        self.run_on("n3", date=date(0))
        self.assertEqual(self.check(status=3), {"n3": "unknown"})
        self.assertIn("24 hours older", self.reasons["n3"])
        self.run_on("n3", date=date(500))
        self.assertEqual(self.check(), {})
        for day, host in enumerate(HOSTS):
            self.run_on(host, date=date(24 * day))
        self.assertEqual(self.check(), {})

    def test_a_run_on_one_gpu_clears_no_other_gpu(self):
        def on_gpu(host, index, rate, hour, count):
            copy = row("h2d_copy/pinned/bytes:268435456", 2**28 / rate / 1e3, algbw_GBps=rate)
            gpu = {"gpu_pci_addresses": f"0:{index}", "gpu_uuids": f"GPU-{index}", "ranks": "1"}
            self.run_on(
                host, [copy], file=f"{index}/{host}", date=date(hour), gpu_count=count, **gpu
            )

        for count, hours in (("4", 2), ("1", 0.1)):
            for host, index in itertools.product(HOSTS[:3], range(4)):
                on_gpu(host, index, 35 if (host, index) == ("n2", 1) else 50, index * hours, count)
            self.assertEqual(self.check(status=1), {"n2": "failed"})
            self.assertIn("GPU-1", self.reasons["n2"])
        on_gpu("n2", 4, 50, 5, "1")
        self.assertEqual(self.check(), {})

    def test_machines_that_share_a_name_are_refused(self):
        self.fleet(date=date(0), gpu_uuids="GPU-a")
        self.run_on("n1", file="other", date=date(0.01), gpu_uuids="GPU-b")
        self.refuses(["check", "fleet"], "n1.json and fleet/other.json", "both called 'n1'")
        self.run_on("n1", file="other", date=date(2), gpu_uuids="GPU-b")
        self.assertEqual(self.check(), {})

    def test_logs_without_a_date_go_by_their_time_of_writing(self):
        for host in HOSTS[:3]:
            self.write(f"fleet/{host}_all_reduce_2.log", log_of(host))
        for name in ("n1_all_reduce_1", "n2_all_gather_1"):
            os.utime(self.folder / self.write(f"fleet/{name}.log", PREAMBLE), (0, 0))
        self.assertEqual(self.check(status=1), {"n2": "failed"})
        self.assertIn("time of writing", self.stderr)

    def test_older_runs_confirm_a_lone_slow_row(self):
        rows = SWEEP | {"loader": 10}
        self.fleet(rows=rows, date=date(0))
        self.nights("n1", slowed(rows, ["loader"], 1.5))
        self.assertEqual(self.check(), {})
        self.nights("n1", *[slowed(rows, ["loader"], 1.5)] * 2)
        self.assertEqual(self.check(status=1), {"n1": "failed"})


class EquipmentTest(CheckTest):
    WHOLE = {
        "gpu_count": "8",
        "ranks": "8",
        "pcie_width": "16",
        "gpu_active_nvlinks": "18",
        "rdma_active_ports": "8",
        "gpu_vbios": "96.00.74",
        "rdma_firmware": "28.39",
        "gpu_ecc": "on",
    }

    def unlike(self, host, **context):
        self.run_on(host, **self.WHOLE | context)

    def test_a_host_with_less_than_its_peers_fails(self):
        self.fleet([f"n{index}" for index in range(1, 12)], **self.WHOLE)
        self.unlike("n1", pcie_width="16 (ranks 0-6); 8 (rank 7)")
        self.unlike("n2", gpu_active_nvlinks="0")
        self.unlike("n3", rdma_active_ports="0")
        self.unlike("n4", rdma_active_ports="7")
        self.unlike("n5", gpu_count="7")
        self.unlike("n6", ranks="7", layout="1x7")
        verdicts = dict.fromkeys(HOSTS[:5], "failed") | {"n6": "suspect"}
        self.assertEqual(self.check(status=1), verdicts)
        self.assertEqual(
            self.reasons["n2"], "gpu_active_nvlinks is 0, where 10 of 11 hosts have 18"
        )

    def test_links_that_are_down_everywhere_fail_only_if_expected(self):
        bare = self.WHOLE | {"gpu_active_nvlinks": "0", "rdma_active_ports": "0", "pcie_width": "8"}
        self.fleet(**bare)
        self.assertEqual(self.check(), {})
        verdicts = self.check("--expect=rdma_active_ports=8", "--expect=gpu_count=8", status=1)
        self.assertEqual(verdicts, dict.fromkeys(HOSTS, "failed"))
        self.assertEqual(self.reasons["n1"], "rdma_active_ports is 0, where 8 is expected")
        self.fleet(HOSTS[:3], **self.WHOLE)
        self.assertEqual(self.check(status=1), dict.fromkeys(HOSTS[3:], "failed"))

    def test_one_host_with_more_accuses_nobody_else(self):
        self.fleet(**self.WHOLE)
        self.unlike("n1", rdma_active_ports="9")
        self.assertEqual(self.check(status=3), {"n1": "suspect"})

    def test_odd_settings_and_firmware_show(self):
        self.fleet(**self.WHOLE)
        self.unlike("n1", gpu_ecc="off")
        self.unlike("n2", gpu_vbios="96.00.30")
        self.unlike("n3", rdma_firmware="28.36")
        self.unlike("n4", **{"env.NCCL_P2P_DISABLE": "1"})
        self.assertEqual(self.check(status=3), dict.fromkeys(HOSTS[:4], "suspect"))
        self.assertEqual(self.reasons["n1"], "gpu_ecc is off, where 7 of 8 hosts have on")

    def test_each_kind_of_machine_has_its_own_peers(self):
        self.fleet(**self.WHOLE)
        self.fleet(["m1", "m2"], **self.WHOLE | {"gpu_name": "Small", "gpu_active_nvlinks": "0"})
        self.assertEqual(self.check(), {})
        self.unlike("n1", cpu_model="Other")
        self.assertEqual(self.check(status=3), {"n1": "suspect"})

    def test_hosts_that_found_no_gpu_are_not_each_others_peers(self):
        self.fleet()
        self.fleet(HOSTS[:2], backend="host")
        self.fleet(["login1", "login2"], backend="host", cpu_model="Other")
        self.assertEqual(self.check(status=1), dict.fromkeys(HOSTS[:2], "failed"))
        self.assertIn("without a GPU, unlike 6 of the 8 hosts", self.reasons["n1"])

    def test_a_host_is_one_with_and_without_its_domain(self):
        self.fleet([*HOSTS[:3], "m.a.org", "m.b.org"], date=date(1))
        self.run_on("n1.site", at(0.5), date=date(0))
        xid = [{"kind": "xid", "host": "n2.site", "text": "Xid 79"}]
        self.run_on("n2.site,n3.site", details=xid, date=date(1))
        for hosts in ([], ["--hosts=n1,n2,n3"]):
            self.assertEqual(self.check(*hosts, status=1), {"n2": "failed"})
            self.assertEqual(len(self.report["hosts"]), 5)
        self.assertEqual(self.check("--hosts=n1.site,n2.site", status=1), {"n2.site": "failed"})

    def test_what_is_expected(self):
        self.fleet(**self.WHOLE)
        self.assertEqual(self.check("--expect=gpu_count=08"), {})
        for typo in ("gpu_count=eight", "gpu_count=>7", "gpu_ecc="):
            self.refuses(["check", "fleet", f"--expect={typo}"], "--expect")
        self.unlike("n7", gpu_count="7")
        self.run_on("n8")
        self.run_on("m1,m2", gpu_count="8 (ranks 0-7); 7 (ranks 8-14)")
        verdicts = self.check("--expect=gpu_count=8", status=1)
        self.assertEqual(
            verdicts, {"n7": "failed", "n8": "unknown", "m1": "suspect", "m2": "suspect"}
        )
        self.refuses(["check", "fleet", "--expect=gpus=8"], "no result has the key 'gpus'")
        self.refuses(["check", "fleet", "--expect=8"], "KEY=VALUE")

    def test_hosts_that_must_be_there(self):
        self.fleet(HOSTS[:3])
        self.run_on("n4.site.org")
        self.run_on("ip-10-0-0-7", at(0.5), file="n5")
        self.run_on("n1", file="n6")
        hosts = ["--hosts=n1,n2,n3,n4", "--hosts=n5\nn6\n"]
        self.assertEqual(self.check(*hosts, status=1), {"n5": "failed", "n6": "failed"})
        self.assertIn("left no result", self.reasons["n6"])
        self.refuses(["check", "fleet", "--hosts=n[1-4]"], "scontrol show hostnames")
        self.refuses(["check", "fleet", "--hosts", " "], "names no host")

    def test_a_slow_gpu_is_named(self):
        gpus = {"gpu_indices": "4,5", "gpu_pci_addresses": "0:1b,0:43", "gpu_uuids": "GPU-a,GPU-b"}
        for host in HOSTS:
            rate = 39 if host == "n4" else 50
            rates = {"algbw_GBps": rate, "rank0_GBps": 50, "rank1_GBps": rate, "slowest_rank": 1}
            copy = row("h2d_copy/pinned/bytes:268435456", 2**28 / rate / 1e3, **rates)
            self.run_on(host, [copy], ranks="2", **gpus)
        self.assertEqual(self.check(status=1), {"n4": "failed"})
        self.assertRegex(self.reasons["n4"], r"78% of the median.*is GPU 5 \(0:43, GPU-b\)")

    def test_a_burn_in_that_collapses(self):
        name = "h2d_copy/pinned/bytes:268435456"
        for host in HOSTS:
            path = self.folder / self.run_on(host, [row(name, 2**28 / 50e3, algbw_GBps=50)])
            rates = [50] * 3 + [20 if host == "n4" else 49] * 4 + [50] * 3
            series = {"name": name, "unit": "GB/s", "benchmark": True, "values": rates}
            timeline = {"seconds": list(range(1, 11)), "series": [series]}
            path.write_text(json.dumps(json.loads(path.read_text()) | {"timeline": timeline}))
        self.assertEqual(self.check(status=1), {"n4": "failed"})
        self.assertIn("40% of the burn-in", self.reasons["n4"])


if __name__ == "__main__":
    unittest.main()
