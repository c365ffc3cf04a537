"""`check`: a verdict for each host, without a baseline."""

import itertools
import json
import re
import unittest
from xml.etree import ElementTree

from check_support import HOSTS, CheckTest, at, limited
from nccl_support import DEVICES, LOG, PREAMBLE
from support import (
    SWEEP,
    CompareTest,
    all_reduce,
    document,
    failed,
    h100_launches,
    repeated,
    row,
    slowed,
)

LARGEST = all_reduce(2**27)


class SingleHostTest(CheckTest):
    def test_a_healthy_fleet_takes_one_line(self):
        self.fleet([f"n{index}" for index in range(300)])
        self.assertEqual(self.run_tool("check", "fleet"), "PASS: of 300 hosts, 300 healthy\n")
        self.assertEqual(self.run_tool("check", "fleet", "--strict", "--format=hostlist"), "")

    def test_real_launches_as_hosts_fail_only_when_slowed(self):
        launches = h100_launches()
        for index, times in enumerate(launches):
            self.run_on(f"n{index}", [row(*entry) for entry in times.items()])
        self.assertNotIn("failed", self.check(status=(0, 3)).values())
        self.run_on("n5", at(0.7, launches[5]))
        self.assertEqual(self.run_tool("check", "fleet", "--format=hostlist", status=1), "n5\n")

    def test_slow_hosts_come_worst_first(self):
        self.fleet()
        for host, speed in {"n2": 0.87, "n3": 0.7, "n7": 0.3}.items():
            self.run_on(host, at(speed))
        verdicts = list(self.check(status=1).items())
        self.assertEqual(verdicts, [("n7", "failed"), ("n3", "failed"), ("n2", "suspect")])
        self.assertRegex(self.reasons["n7"], "all_reduce, 1 MiB to 128 MiB: 30% of the median")
        self.assertEqual(self.run_tool("check", "fleet", "--format=hostlist", status=1), "n7,n3\n")
        self.assertEqual(self.check("--threshold=10%", status=1)["n2"], "failed")

    def test_one_faster_gpu_is_enough_to_doubt_the_others_but_not_one_faster_copy(self):
        for rate, status in (("gpu_memory_GBps", 3), ("host_link_GBps", 0)):
            for host in HOSTS:
                rows = [row("a/bytes:1024", 100 if host == "n1" else 130, bw=1)]
                self.run_on(host, rows, families={"a": limited("bw", rate)})
            self.assertEqual(list(self.check(status=status)), HOSTS[1:] if status else [])

    def test_a_copy_may_be_slower_by_up_to_the_threshold_and_the_gpu_by_half_of_it(self):
        for rate, time, status in (
            ("host_link", 115, 0),
            ("host_link", 125, 1),
            ("gpu_memory", 115, 3),
        ):
            for host in HOSTS:
                rows = [row("a/bytes:1024", time if host == "n1" else 100, bw=1)]
                self.run_on(host, rows, families={"a": limited("bw", f"{rate}_GBps")})
            self.assertEqual(list(self.check(status=status)), ["n1"] if status else [])

    def test_three_in_four_of_a_fleet_fail_and_more_are_suspect(self):
        self.fleet(HOSTS[:4])
        self.fleet(HOSTS[4:], rows=at(0.5))
        self.assertEqual(self.check(status=1), dict.fromkeys(HOSTS[4:], "failed"))
        self.run_on("n4", at(0.5))
        self.assertEqual(self.check(status=1), dict.fromkeys(HOSTS[3:], "failed"))
        self.run_on("n3", at(0.5))
        self.assertEqual(self.check(status=1), dict.fromkeys(HOSTS[2:], "failed"))
        self.run_on("n1", at(0.5))
        self.assertEqual(self.check(status=3), dict.fromkeys(["n1", *HOSTS[2:]], "suspect"))
        self.assertRegex(self.reasons["n1"], r"(49|50|51)% of the fastest's speed")
        self.assertIn("could go unnoticed in all_reduce", self.report["notes"][0])
        self.check("--strict", status=1)
        self.check("--rules=" + self.write("rules", "version 1\n:134217728/ real_time<=3ms\n"))

    def test_a_rate_without_a_limit_may_have_two_healthy_levels(self):
        times = {f"allocate/bytes:{2**power}": power for power in range(20, 24)}
        self.fleet(HOSTS[:3], rows=times)
        self.fleet(HOSTS[3:], rows=at(0.75, times))
        self.assertEqual(self.check(), {})
        self.fleet(HOSTS[3:], rows=at(0.5, times))
        self.assertEqual(self.check(status=1), dict.fromkeys(HOSTS[3:], "failed"))

    def test_weak_evidence_is_only_suspect(self):
        self.run_on("n1")
        self.run_on("n2", at(0.5))
        self.assertEqual(self.check(status=3), {"n2": "suspect"})
        self.assertRegex(self.run_tool("check", "fleet", status=3), "^UNDECIDED: of 2 hosts")
        self.assertEqual(self.json("check", "fleet", "--allow-undecided")["verdict"], "undecided")
        self.check("--strict", "--allow-undecided", status=1)
        self.fleet(rows=SWEEP | {"loader": 10})
        self.run_on("n1", SWEEP | {"loader": 15})
        self.run_on("n2", SWEEP | {"loader": 25})
        self.run_on("n3", slowed(SWEEP, [all_reduce(4096), all_reduce(8192)], 3) | {"loader": 10})
        self.assertEqual(self.check(status=3), {"n2": "suspect"})

    def test_a_lone_host_is_unknown_until_a_rule_sets_a_limit(self):
        self.run_on("n1")
        self.assertEqual(self.check(status=3), {"n1": "unknown"})
        self.check("--strict", status=1)
        rules = "--rules=" + self.write("rules", "version 1\n:134217728/ real_time<=2ms\n")
        self.assertEqual(self.check(rules, "--strict"), {})
        self.run_on("n1", at(0.5))
        self.assertEqual(self.check(rules, status=1), {"n1": "failed"})
        self.assertIn("over the limit of 2", self.reasons["n1"])

    def test_what_a_file_says_itself(self):
        self.fleet()
        rows = [row(name, time) for name, time in SWEEP.items() if name != LARGEST]
        self.run_on("n1", [*rows, failed(LARGEST, "wrong values")])
        self.run_on("n2", [], rankbench_complete="false")
        self.run_on("n3", rows)
        self.run_on("n4", details=[{"kind": "hardware", "host": "n4", "text": "odd"}])
        self.run_on("n5", details=[{"kind": "slow_rank", "host": "n5", "text": "rank 3 is slow"}])
        bad = dict.fromkeys(["n1", "n2", "n5"], "failed") | dict.fromkeys(["n3", "n4"], "suspect")
        self.assertEqual(self.check(status=1), bad)
        self.assertIn("wrong values", self.reasons["n1"])
        self.assertEqual(self.reasons["n4"], "odd")
        rules = self.write("rules", "version 1\n:134217728/ allow=failed allow=missing\n")
        self.assertEqual(self.check("--rules", rules, status=1).keys(), {"n2", "n4", "n5"})
        self.run_tool("check", "fleet/n2.json", status=1)

    def test_the_worst_reason_names_another_process_on_the_gpu(self):
        self.fleet()
        self.run_on("n1", at(0.004), [{"kind": "other_process", "host": "n1", "text": "shared"}])
        self.run_on("n2", at(0.5))
        self.check(status=1)
        worst = self.reasons["n1"].splitlines()[0]
        self.assertRegex(worst, r"0\.4% of the median speed.*; another process was on the GPU$")
        self.assertNotIn("another process", self.reasons["n2"])

    def test_a_slow_rank_without_a_gpu_is_only_suspect(self):
        details = [{"kind": "slow_rank", "host": "n1", "text": "rank 1 is slow"}]
        self.run_on("n1", details=details, backend="host")
        self.assertEqual(self.check(status=3), {"n1": "suspect"})

    def test_a_host_that_stalls_in_11_of_24_slices(self):
        def sliced(stalled):
            slices = [3 if index % 2 and index < 2 * stalled else 1 for index in range(24)]
            times = {name: [time * factor for factor in slices] for name, time in SWEEP.items()}
            return [entry for name in SWEEP for entry in repeated(name, times[name])]

        self.fleet(HOSTS[:4], rows=sliced(0), method="slices")
        self.run_on("n1", sliced(2), method="slices")
        self.run_on("n2", sliced(11), method="slices")
        self.assertEqual(self.check(status=1), {"n2": "failed"})
        self.assertIn("stall for 3.0 times", self.reasons["n2"])
        self.fleet(HOSTS[:4], rows=sliced(11), method="slices")
        self.assertEqual(self.check(), {})

    def test_no_scatter_excuses_a_host_that_is_many_times_slower(self):
        for host, speed in zip(HOSTS, (1, 1.4, 2, 2.7, 0.7, 0.5, 1.2, 0.1), strict=True):
            self.run_on(f"{host},m{host}", at(speed))
        self.check(status=1)
        links = [link["hosts"] for link in self.report["links"] if link["verdict"] == "failed"]
        self.assertEqual(links, [["mn8", "n8"]])

    def test_unusable_input(self):
        self.fleet()
        self.refuses(["check", self.write("plain.json", document(SWEEP))], "names no host")
        self.refuses(["check", "fleet", "absent.json"], "absent.json")
        self.refuses(["check", "fleet", self.write("notes.txt", "Hello")], "notes.txt", "neither")
        self.refuses(["check", self.write("empty/n1.json", "")], "n1.json", "empty")
        self.refuses(["check", "fleet", "--filter=nothing"], "no benchmark")
        self.refuses(["check", "fleet", "--output=fleet/n1.json"], "overwrite")
        self.refuses(["history", "fleet", "--format=hostlist"], "hostlist")

    def test_the_host_list_has_only_names_of_one_host(self):
        self.fleet([f"n{index}" for index in range(20)])
        names = ["ALL", "all", "node[1-8]", "a b", "-x", "localhost", "a=b", "$(x)", "7"]
        self.fleet([*names, "gpu-7_a.site.org"], rows=at(0.5))
        hosts = self.run_tool("check", "fleet", "--format=hostlist", status=1)
        self.assertEqual(hosts, "gpu-7_a.site.org\n")
        for name in names:
            self.assertIn(f"'{name}' has failed, but is not in the host list", self.stderr)

    def test_maps_name_each_of_256_hosts(self):
        hosts = [f"a-long-name-of-a-cluster-node{index:03}" for index in range(256)]
        self.fleet(hosts)
        self.fleet([f"{hosts[index]},{hosts[index + 128]}" for index in range(128)])
        page = self.run_tool("check", "fleet", "--format=html")
        self.assertEqual(page.count("<figure>"), 16)
        self.assertEqual(len(re.findall(r"node\d{3}</text>", page)), 512)
        self.assertIn(f"<title>{hosts[255]}, {hosts[127]}: ", page)

    def test_other_formats_keep_names_as_text(self):
        self.fleet()
        self.run_on("<b>", at(0.5))
        self.run_on("n1", at(0.87))
        self.run_tool("check", "fleet", "--output=a.html", "--output=a.xml", status=1)
        page = (self.folder / "a.html").read_text()
        self.assertNotIn("<b>", page)
        self.assertEqual(len(re.findall(r", all_reduce: \d+%</title>", page)), 9)
        suite = ElementTree.parse(self.folder / "a.xml").find("testsuite")
        self.assertEqual(
            [suite.get(key) for key in ("tests", "failures", "skipped")], ["9", "1", "1"]
        )
        self.assertEqual(suite.find("testcase[failure]").get("name"), "<b>")


class LimitTest(CheckTest):
    LINK = {"pcie_generation": "5", "pcie_width": "16", "ranks": "1"}

    def copies(self, verdict, rate, size=2**26, details=(), **context):
        """Expects `verdict` on a file that, like those of release 0.1.0, has no line rates."""
        name = f"h2d_copy/pinned/bytes:{size}/ranks:1/manual_time"
        rows = [row(name, size / rate / 1e3, algbw_GBps=rate)]
        self.run_on("n1", rows, details, **self.LINK | context)
        self.assertEqual(
            self.check(status={"failed": 1, "healthy": 0}.get(verdict, 3)).get("n1", "healthy"),
            verdict,
        )

    def test_a_lone_host_is_held_against_its_link(self):
        expected = {52: "healthy", 39: "healthy", 24: "suspect", 20: "failed", 4: "failed"}
        for rate, verdict in expected.items():
            self.copies(verdict, rate)
            self.assertEqual(len(self.report["notes"]), int(rate == 39))
        self.assertIn("4.00 GB/s, 6% of its limit of 63.0", self.reasons["n1"])
        self.assertIn("6% of 63.0", self.run_tool("show", "fleet/n1.json"))
        page = self.run_tool("show", "fleet/n1.json", "--format=html")
        self.assertIn("s limit: 63", page)
        self.copies("healthy", 26, pcie_generation="4")

    def test_what_is_no_fault_of_the_link(self):
        self.copies("unknown", 4, size=2**20)
        self.copies("unknown", 4, gpu_shared="true")
        self.copies("unknown", 4, pcie_width="16 (rank 0); 8 (rank 1)")
        self.assertIn("unknown", self.run_tool("show", "fleet/n1.json"))
        self.copies("suspect", 25, ranks="8")  # Its ranks were not measured alone.
        self.copies("failed", 2, ranks="8")

    def test_one_row_with_a_limit_is_enough_to_fail_among_other_hosts(self):
        others = [row(name, time) for name, time in SWEEP.items()]
        for host in HOSTS:
            rate = 35 if host == "n4" else 50
            copy = row("h2d_copy/pinned/bytes:268435456", 2**28 / rate / 1e3, algbw_GBps=rate)
            self.run_on(host, [copy, *others])
        self.assertEqual(self.check(status=1), {"n4": "failed"})

    def test_the_worst_reason_names_another_process(self):
        details = [{"kind": "other_process", "host": "n1", "text": "a process"}]
        self.copies("suspect", 50, details=details)
        self.copies("failed", 4, details=details)
        self.assertIn("; another process was on the GPU", self.run_tool("check", "fleet", status=1))

    def test_a_described_limit_holds_unless_the_row_is_left_out(self):
        limit = {"line_rate": "line_rate.nvlink_GBps", "factor": 1, "healthy": 0.6}
        content = json.loads(document([row("a", 9000, bw=100), row("b", 1)], host_names="n1"))
        content["families"] = {"a": {"counters": {"bw": {"unit": "GB/s", "limits": [limit]}}}}
        content["context"]["line_rate.nvlink_GBps"] = "478"
        self.write("fleet/n1.json", json.dumps(content))
        self.assertEqual(self.check(status=3), {"n1": "unknown"})
        content["context"]["gpu_nvswitch"] = "true"
        self.write("fleet/n1.json", json.dumps(content))
        self.assertEqual(self.check(status=1), {"n1": "failed"})
        self.assertEqual(self.check("--filter=^b", status=3), {"n1": "unknown"})


class PairTest(CheckTest):
    def test_the_hosts_that_slow_pairs_have_in_common_fail(self):
        self.pairs(lambda *pair: 0.7 if {"n3", "n6"} & set(pair) else 1)
        self.assertEqual(self.check(status=1), {"n3": "failed", "n6": "failed"})
        self.assertIn("7 of its 7 pairs", self.reasons["n3"])
        self.assertEqual(self.report["links"], [])
        page = self.run_tool("check", "fleet", "--format=html", status=1)
        self.assertEqual(len(re.findall(r"<title>n\d, n\d: \d+%", page)), 56)

    def test_a_network_that_is_mostly_slow_is_undecided(self):
        self.pairs(lambda *pair: 0.65 if {"n1", "n2", "n3"} & set(pair) else 1)
        self.assertEqual(self.check(status=3), dict.fromkeys(HOSTS[:3], "suspect"))
        self.pairs(lambda *pair: 1.5 if pair == ("n1", "n2") else 1)
        self.check()

    def test_a_few_fast_pairs_do_not_hide_the_host_at_fault(self):
        self.pairs(lambda *pair: 0.1 if "n8" in pair else 2 if pair == ("n1", "n2") else 1)
        self.check(status=1)
        self.assertEqual(self.run_tool("check", "fleet", "--format=hostlist", status=1), "n8\n")

    def test_sound_gpus_do_not_vouch_for_the_links_between_their_hosts(self):
        copy = row("h2d_copy/pinned/bytes:268435456", 5, "ms", algbw_GBps=54)
        joint = row("all_reduce/bytes:268435456", 400, "ms", busbw_GBps=1.2)
        context = {"line_rate.host_link_GBps": "63"}
        self.run_on("n1,n2", [copy], **context)
        self.check()
        families = {"all_reduce": limited("busbw_GBps", "network_GBps")}
        self.run_on("n1,n2", [copy, joint], families=families, **context)
        self.check(status=3)
        self.assertIn("n1,n2: there is nothing to hold", self.report["doubts"][0])
        self.check("--rules=" + self.write("rules", "^all_reduce busbw_GBps>=1"))
        self.check("--rules=" + self.write("rules", "^h2d_copy algbw_GBps>=1"), status=3)

    def network(self, hosts, rate, **more):
        for pair in itertools.combinations(hosts, 2):
            joint = row("all_reduce/bytes:268435456", 500 / rate(*pair), "ms", busbw_GBps=1)
            families = {"all_reduce": limited("busbw_GBps", "network_GBps")}
            self.run_on(",".join(pair), [joint], families=families, **more)

    def test_peers_do_not_vouch_for_a_network_whose_ports_are_all_down(self):
        self.network(HOSTS, lambda *pair: 1.2, rdma_active_ports="0")  # They have no adapters.
        self.check()
        down = [{"kind": "adapter_unused", "text": "mlx5_0 is down"}]
        self.network(HOSTS, lambda *pair: 1.2, details=down, rdma_active_ports="4")
        self.check()
        self.network(HOSTS, lambda *pair: 1.2, details=down, rdma_active_ports="0")
        self.assertEqual(self.check(status=3), {})
        self.check("--rules=" + self.write("rules", "^all_reduce busbw_GBps>=1"))

    def test_one_fast_pair_is_luck_only_among_many(self):
        self.network(HOSTS[:3], lambda *pair: 210 if "n3" in pair else 350)
        self.assertEqual(self.check(status=3), {"n3": "suspect"})
        self.network(HOSTS, lambda *pair: 350 if pair == ("n1", "n2") else 210)
        self.check()

    def test_pairs_do_not_stand_in_for_the_run_that_the_others_had_alone(self):
        self.pairs(lambda *pair: 1)
        self.fleet(HOSTS[1:])
        self.assertEqual(self.check(status=3), {"n1": "unknown"})

    def test_a_link_with_nothing_to_hold_it_against_is_undecided(self):
        self.fleet(HOSTS[:2])
        self.run_on("n1,n2", at(0.05))
        self.assertEqual(self.check(status=3), {})
        self.assertIn("n1,n2: there is nothing to hold", self.report["doubts"][0])
        junit = self.run_tool("check", "fleet", "--format=junit", "--strict", status=1)
        self.assertEqual(len(ElementTree.fromstring(junit).findall(".//failure")), 1)

    def test_scattered_slow_pairs_accuse_nobody(self):
        links = [["n1", "n2"], ["n1", "n5"], ["n4", "n7"]]
        self.pairs(lambda *pair: 0.2 if list(pair) in links else 1)
        self.assertEqual(self.check(status=1), {})
        self.assertCountEqual([link["hosts"] for link in self.report["links"]], links)
        self.assertCountEqual(self.report["run_again"], links)
        lines = self.run_tool("check", "fleet", "--format=reruns", status=1).splitlines()
        self.assertCountEqual(lines, map(",".join, links))
        junit = self.run_tool("check", "fleet", "--format=junit", status=1)
        self.assertEqual(len(ElementTree.fromstring(junit).findall(".//failure")), 3)

    def test_one_slow_host_of_three_does_not_pass(self):
        self.run_on("n1,n2")
        self.fleet(["n1,n3", "n2,n3"], rows=at(0.2))
        self.assertEqual(self.check(status=3), {"n3": "suspect"})

    def test_a_link_that_is_a_little_slow_leaves_it_undecided(self):
        self.pairs(lambda *pair: 0.87 if pair == ("n1", "n2") else 1)
        self.assertEqual(self.check(status=3), {})
        self.assertEqual(self.report["links"][0]["verdict"], "suspect")

    def test_wrong_data_or_a_killed_rank_fails_a_run_with_nobody_to_blame(self):
        self.run_on("n1,n2,n3", [failed(LARGEST, "wrong values")])
        self.assertEqual(self.check(status=1), dict.fromkeys(HOSTS[:3], "suspect"))
        self.assertEqual(self.report["run_again"], [])
        self.run_on("n1,n2,n3", rankbench_complete="false")
        self.assertEqual(self.check(status=1), dict.fromkeys(HOSTS[:3], "suspect"))
        self.assertEqual(self.run_tool("check", "fleet", "--format=hostlist", status=1), "")

    def test_a_host_with_some_good_pairs_is_only_suspect(self):
        self.pairs(lambda a, b: 0.2 if a == "n1" and b < "n7" else 1)
        self.assertEqual(self.check(status=1), {"n1": "suspect"})

    def test_the_pairs_to_run_again_settle_a_crash(self):
        self.fleet(["n1,n2", "n3,n4", "n5,n6"])
        self.run_on("n7,n8", [], rankbench_complete="false")
        self.assertEqual(self.check(status=1), {"n7": "suspect", "n8": "suspect"})
        for pair in self.report["run_again"]:
            self.run_on(",".join(pair), rankbench_complete=str("n8" not in pair).lower())
        self.assertEqual(self.check(status=1), {"n8": "failed"})

    def test_a_host_that_ran_only_with_a_failed_one_is_unknown(self):
        self.pairs(lambda *pair: 0.5 if "n1" in pair else 1)
        self.run_on("n1,n9", at(0.5))
        self.assertEqual(self.check(status=1), {"n1": "failed", "n9": "unknown"})

    def test_a_stored_slow_link_accuses_neither_end(self):
        details = [{"kind": "slow_link", "host": "n1", "text": "a link is slow"}]
        self.run_on("n1,n2,n3", details=details)
        self.assertEqual(self.check(status=1), dict.fromkeys(HOSTS[:3], "suspect"))
        self.assertIn("a link is slow", self.report["links"][0]["reasons"][0])

    def test_a_log_that_hung_before_its_first_row_counts(self):
        self.write("fleet/a.log", LOG.replace("node", "a"))
        self.write("fleet/b.log", LOG.replace("node", "b"))
        self.write("fleet/hung.log", PREAMBLE + DEVICES)
        self.assertEqual(self.check(status=1), {"node0": "suspect", "node1": "suspect"})


class ManyRanksTest(CompareTest):
    def test_show_lists_the_worst_of_many_pairs(self):
        counters = {f"pair{rank}_{rank + 1}_GBps": 40 for rank in range(0, 4096, 2)}
        counters |= {"pair100_101_GBps": 4, "pair8_9_GBps": 50}
        self.write("run.json", document([row("pair_bandwidth/round:0", 9, **counters)]))
        lines = [" ".join(line.split()) for line in self.run_tool("show", "run.json").splitlines()]
        self.assertEqual(lines[-6], "ranks 100 and 101 4.00 GB/s")
        self.assertEqual(lines[-3], "2045 more from 40.0 GB/s to 50.0 GB/s")


if __name__ == "__main__":
    unittest.main()
