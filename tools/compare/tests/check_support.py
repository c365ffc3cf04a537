"""Writes the results of a fleet, and runs `check` on them."""

import itertools
import json

from support import GPU, SWEEP, CompareTest, document, noisy, slowed

HOSTS = [f"n{index}" for index in range(1, 9)]


def at(speed, times=SWEEP):
    return slowed(times, times, 1 / speed)


def limited(counter, line_rate, healthy=0):
    """The description of a family whose counter the hardware bounds."""
    limit = {"line_rate": f"line_rate.{line_rate}", "factor": 1, "healthy": healthy}
    return {"counters": {counter: {"unit": "GB/s", "limits": [limit]}}}


class CheckTest(CompareTest):
    def run_on(self, hosts, rows=SWEEP, details=(), file=None, families=None, **context):
        """`hosts` are separated by commas."""
        shape = {"host_names": hosts, "layout": f"{hosts.count(',') + 1}x8"}
        rows = noisy(rows, hosts) if isinstance(rows, dict) else rows
        content = json.loads(document(rows, **GPU | shape | context))
        content["finding_details"] = list(details)
        if families:
            content["families"] = families
        return self.write(f"fleet/{file or hosts}.json", json.dumps(content))

    def fleet(self, hosts=HOSTS, **context):
        for host in hosts:
            self.run_on(host, **context)

    def pairs(self, speed):
        for pair in itertools.combinations(HOSTS, 2):
            self.run_on(",".join(pair), at(speed(*pair)))

    def check(self, *options, status=0):
        """The verdicts of the hosts that are not healthy."""
        self.report = self.json("check", "fleet", *options, status=status)
        if isinstance(status, int):
            self.assertEqual(self.report["verdict"], {0: "pass", 1: "fail", 3: "undecided"}[status])
        hosts = self.report["hosts"]
        self.reasons = {host["name"]: "\n".join(host["reasons"]) for host in hosts}
        return {host["name"]: host["verdict"] for host in hosts if host["verdict"] != "healthy"}
