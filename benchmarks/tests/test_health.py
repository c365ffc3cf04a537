"""The health preset and the burn-in. The host has no line rate, so the tests give it one."""

import json

from hosts import Hosts
from launch import BUILD, COMPARE, PROBE, LaunchTest, main

COPIES = "--benchmark_filter=^(h2d|d2h)_copy/pinned"
RIGGED = BUILD / "test-bin" / "rigged"


def line_rate(gigabytes):
    return f"--benchmark_context=line_rate.host_link_GBps={gigabytes}"


class HealthTest(LaunchTest):
    length = "--preset=health"

    def verdict(self, *flags, status=3, **options):
        """The one host's verdict, which the run and `check` must agree on."""
        self.run_ = self.launch("--benchmark_min_time=2x", *flags, status=status, **options)
        check = self.execute([COMPARE, "check", self.file, "--format=json"])
        self.assertEqual(check.status == 1, status == 1, check.stderr)
        (host,) = json.loads(check.stdout)["hosts"]
        ending = [f"Verdict: of 1 host, 1 {host['verdict']}"]
        ending += [f"  {host['name']} {host['verdict']}: {text}" for text in host["reasons"][:1]]
        ending += [{0: "PASS", 1: "FAIL", 3: "UNDECIDED"}[status]]
        self.assertEqual(self.run_.ending.splitlines()[-len(ending) :], ending)
        return host["verdict"]

    def test_it_has_few_rows_and_none_of_families_that_do_not_ask(self):
        names = self.launch("--benchmark_list_tests", ranks=2).stdout.split()
        families = {name.split("/")[0] for name in names}
        self.assertLessEqual({"h2d_copy", "d2h_copy", "all_reduce", "pair_bandwidth"}, families)
        self.assertFalse({"ddp_step", "pinning_cost", "d2d_copy"} & families)
        self.assertLess(len(names), 40)
        self.program = PROBE
        self.assertIn("belongs to --preset=health", self.launch(status=2).messages[0])

    def test_the_verdict_follows_the_line_rate(self):
        flags = [COPIES, "--sizes=16MiB"]
        self.assertEqual(self.verdict(*flags), "unknown")
        self.assertNotIn("of limit", self.run_.stdout)
        self.assertEqual(self.verdict(*flags, line_rate(0.001), status=0), "healthy")
        self.assertRegex(self.run_.stdout, r"\d+% of 0.001")
        self.assertIn("UNDECIDED", self.launch(*flags, "--allow-undecided").stdout)

    def test_a_given_line_rate_does_not_pass_a_machine_on_which_no_gpu_was_found(self):
        flags = [COPIES, "--sizes=16MiB", line_rate(0.001), "--backend=auto", "--allow-undecided"]
        run = self.launch(*flags)
        if run.context["backend"] != "host":
            self.skipTest("needs a machine without a GPU")
        self.assertIn("1 unknown", run.ending)

    def test_a_slow_rank_fails_its_host_under_this_preset_alone(self):
        self.program = RIGGED
        flags = [COPIES, "--sizes=5MB", line_rate(1)]
        options = {"ranks": 2, "env": {"RIG": "slow_rank"}}
        self.assertEqual(self.verdict(*flags, status=1, **options), "failed")
        self.assertRegex(self.run_.stdout, r"failed: rank 1 on .* 0\.0\d+ GB/s, \d% of its limit")
        run = self.launch(*flags, "--preset=quick", "--benchmark_min_time=1x", **options)
        self.assertNotIn("Verdict", run.stdout)
        self.assertIn("very_low_share", [entry["kind"] for entry in run.json["finding_details"]])

    def test_ranks_that_share_a_switch_are_measured_alone_and_pass(self):
        self.program = RIGGED
        flags = ["--benchmark_filter=^h2d_copy/pinned", "--sizes=5MB", "--benchmark_min_time=1x"]
        options = {"ranks": 4, "env": {"RIG": "switch", "SWITCH": str(self.folder)}}
        self.assertEqual(self.verdict(*flags, line_rate(0.025), status=0, **options), "healthy")
        (row,) = self.run_.rows.values()
        self.assertLess(row["algbw_GBps"], 0.35 * 0.025)

    def test_a_pair_that_another_holds_back_is_measured_alone(self):
        self.program = RIGGED
        rows = "--benchmark_filter=^peer_copy/write/engine/one_way/round:1/"
        options = {"ranks": 4, "env": {"RIG": "switch", "SWITCH": str(self.folder)}}
        flags = [rows, "--sizes=5MB", "--benchmark_min_time=1x", "--allow-undecided"]
        (row,) = self.launch(*flags, **options).rows.values()
        self.assertEqual(len([key for key in row if key.startswith("pair")]), 2 + 1, row)
        (alone,) = [key for key in row if key.endswith("_alone_GBps")]
        self.assertEqual(row[alone.replace("_alone", "")], row["algbw_GBps"])

    def test_only_the_health_and_core_presets_hold_the_network_to_a_share(self):
        flags = ["--benchmark_filter=^all_reduce", "--sizes=8", "--benchmark_min_time=1x"]
        for preset, share in (("health", 0.25), ("core", 0.25), ("quick", 0)):
            run = self.launch(*flags, f"--preset={preset}", "--allow-undecided", ranks=2)
            counters = run.json["families"]["all_reduce"]["counters"]
            limits = {limit["line_rate"]: limit for limit in counters["busbw_GBps"]["limits"]}
            self.assertEqual(limits["line_rate.network_GBps"].get("healthy", 0), share, preset)

    def test_a_slow_link_between_hosts_fails_the_run(self):
        self.program = RIGGED
        flags = ["--benchmark_filter=^pair_bandwidth/bandwidth", "--sizes=1MiB"]
        run = self.execute(Hosts(self, 3).command(*flags, ranks_each=1), {"RIG": "slow_link"})
        self.assertEqual(run.status, 1, run.stdout + run.stderr)
        self.assertIn("3 suspect", run.ending)
        self.assertIn("FAIL: the run has failed, with no one host to blame", run.ending)

    def test_a_burn_in_keeps_its_last_round_and_its_course(self):
        self.verdict(COPIES, "--sizes=4KiB", "--duration=1s")
        timeline = self.run_.json["timeline"]
        self.assertGreaterEqual(timeline["seconds"][-1], 1)
        self.assertGreater(int(self.run_.context["burn_in_rounds"]), 1)
        self.assertEqual(len(self.run_.json["benchmarks"]), 2)
        self.assertEqual([series["unit"] for series in timeline["series"]], ["GB/s"] * 2)
        self.assertEqual(self.run_.stdout.count("algbw"), 2)
        page = self.execute([COMPARE, "show", self.file, "--format=html"]).stdout
        self.assertIn("Over time: h2d_copy/pinned", page)

    def test_a_burn_in_ends_at_a_result_that_differs_from_the_first(self):
        self.program = RIGGED
        flags = ["--benchmark_filter=^gemm/tf32", "--gemm_sizes=16", "--duration=1h"]
        self.assertEqual(self.verdict(*flags, status=1, ranks=2, env={"RIG": "decay"}), "failed")
        self.assertIn("another result than before", self.run_.stdout)
        self.assertEqual(self.run_.context["burn_in_rounds"], "2")

    def test_bad_durations_are_refused(self):
        for text in ["0", "10min", "nan"]:
            run = self.execute(self.arguments(f"--duration={text}"))
            self.assertEqual(run.status, 2)
            self.assertIn("such as 90s", run.stderr)


if __name__ == "__main__":
    main()
