"""A small log of nccl-tests in pieces, and a test that converts it."""

import json

from support import CompareTest

PREAMBLE = """\
# nccl-tests version 2.17.1 nccl-headers=22705 nccl-library=22703
# Collective test starting: all_reduce_perf
# nThread 1 nGpus 1 minBytes 8 maxBytes 9 step: 2(factor) warmup iters: 5 iters: 20 graph: 0
"""
DEVICES = "".join(
    f"#  Rank {rank} Group 0 Pid 7 on node{rank // 2} device {rank % 2} [0:{rank}:0] Test GPU\n"
    for rank in range(4)
)
HEADER = (
    "#  size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong\n"
)
SMALL = "      8        2  float  sum  -1    20.00   0.00   0.00  0    21.00   0.00   0.00  0\n"
LARGE = "4000000  1000000  float  sum  -1   200.00  20.00  30.00  0   250.00  16.00  24.00  0\n"
FOOTER = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 13.5\n"
LOG = PREAMBLE + DEVICES + HEADER + SMALL + LARGE + FOOTER
INFO = "node0:7:9 [0] NCCL INFO Connected all rings\n"


def name(size, place="out_of_place", operation="all_reduce/float32/sum", ranks=4):
    return f"{operation}/{place}/pipelined/bytes:{size}/ranks:{ranks}/manual_time"


TIMES = {name(8): 20, name(8, "in_place"): 21, name(4000000): 200, name(4000000, "in_place"): 250}


class NcclTest(CompareTest):
    def convert(self, text, *options):
        """Microseconds by name. The whole file is in `self.converted`."""
        self.converted = json.loads(self.run_tool("convert", self.write("run.log", text), *options))
        self.rows = {entry["name"]: entry for entry in self.converted["benchmarks"]}
        return {key: round(entry["real_time"], 6) for key, entry in self.rows.items()}

    def failures(self):
        return {key for key, entry in self.rows.items() if entry.get("error_occurred")}
