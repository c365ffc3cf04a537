"""Reading and joining profiler traces, which needs no ranks."""

import gzip
import json
import random
import subprocess
import unittest

from launch import BUILD, LaunchTest
from traces import DDP, call, save, trace


class Traces(LaunchTest):
    def join(self, *contents, ranks=1):
        paths = [save(self.folder / f"{i}.json", content) for i, content in enumerate(contents)]
        command = [BUILD / "test-bin" / "join_traces", str(ranks), *paths]
        done = subprocess.run(command, capture_output=True, errors="replace")
        return done.returncode, done.stdout

    def schedule(self, *contents, ranks=2):
        status, text = self.join(*contents, ranks=ranks)
        self.assertEqual(status, 0, text)
        return text

    def assert_refused(self, cause, *contents, ranks=1):
        status, text = self.join(*contents, ranks=ranks)
        self.assertEqual(status, 2, text)
        self.assertRegex(text, cause)

    def test_the_forms_of_a_trace_give_one_schedule(self):
        plain = self.schedule(trace(DDP))
        self.assertEqual(self.schedule(trace(DDP, kernels=False)), plain)
        self.assertEqual(self.schedule(trace(DDP, kernel_arguments=False)), plain)
        self.assertEqual(self.schedule(gzip.compress(json.dumps(trace(DDP)).encode())), plain)
        self.assertEqual(self.schedule(trace(DDP, rank=1), trace(DDP)), plain)
        self.assertNotEqual(self.schedule(trace(DDP[::-1])), plain)

    def test_an_id_with_a_decimal_point_still_leads_to_its_kernel(self):
        content = trace(DDP)
        content["traceEvents"][0]["ts"] += 500
        plain = self.schedule(content)
        for event in content["traceEvents"]:
            if "External id" in event["args"]:
                event["args"]["External id"] *= 1.0
        self.assertEqual(self.schedule(content), plain)

    def test_a_group_whose_list_is_cut_off_or_absent(self):
        evens = call("allreduce", group=[0, 2, 4, 6], Process_Group_Ranks="[0, 2, ..., 6]")
        self.assertRegex(self.schedule(trace([evens], ranks=8), ranks=8), "0,2,4,6\n.*1,3,5,7\n$")
        content = trace([evens | {"Process Group Name": "7", "Process Group Ranks": "[]"}], ranks=8)
        content["distributedInfo"]["pg_config"] = [{"pg_name": "7", "ranks": [0, 1, 5, 6]}]
        self.assert_refused("ranks 0-1,5-6 that is no part of a mesh", content, ranks=8)

    def test_an_unusable_trace_is_refused_with_the_cause(self):
        text = json.dumps(trace(DDP)).encode()
        packed = gzip.compress(text)
        uneven = {"In_split_size": "[1, 3]", "Out_split_size": "[1, 3]"}
        for cause, content in [
            ("it is empty", b""),
            ("it is cut short", text[:-40]),
            ("it is cut short", packed[:-4]),
            ("gzip data is damaged", packed[:-8] + bytes(8)),
            ("not JSON, at byte 1", b"PK\3\4"),
            ("no traceEvents", {"benchmarks": []}),
            ("it has no collectives", trace([])),
            ("have no sizes", text.replace(b"Collective name", b"other")),
            ("no 'In msg nelems'", text.replace(b"In msg nelems", b"other")),
            ("no number for ts", text.replace(b'"ts"', b'"other"', 2)),
            ("no distributedInfo", text.replace(b"distributedInfo", b"other")),
            ("'-1', which is not from 0 to", trace([call("allreduce", -1)])),
            (r"'\\x1b' at ts \d+: rankbench cannot replay it", trace([call("\x1b")])),
            ("dtype 'QInt8' is unknown", trace([call("allreduce", dtype="QInt8")])),
            ("not equal blocks", trace([call("all_gather", 4, out=9)])),
            ("no list of 2 ranks", trace([call("allreduce", group=[0, 9])], ranks=4)),
            ("beyond 30 ranks", trace([call("all_to_allv", 4, In_split_size="[1, ..., 3]")])),
            ("rescaled to 1: .* uneven splits", trace([call("all_to_allv", 4, **uneven)])),
            ("rescaled to 1: .* only ranks 0-1", trace([call("allreduce", group=[0, 1])], ranks=4)),
            ("rescaled to 1: .* root is rank 1", trace([call("broadcast", Rank=1)])),
        ]:
            with self.subTest(cause):
                self.assert_refused(f"0.json: .*{cause}", content)
        self.assert_refused("the traces of all 2 ranks", trace([call("send", Rank=1)]), ranks=2)

    def test_ranks_that_disagree_are_refused(self):
        splits = [call("all_to_allv", 4, In_split_size="[1, 3]", Out_split_size="[1, 3]")]
        for cause, first, second in [
            ("call 2 of ranks 0-1: .* 12000 B, and .* 4000 B", DDP, trace(DDP[::2], rank=1)),
            ("call 3 of ranks 0-1: .*1.json has none", DDP, trace(DDP[:2], rank=1)),
            ("4 B for rank 0, and .* 12 B from rank 1", splits, trace(splits, rank=1)),
            ("both of rank 0", DDP, trace(DDP)),
            ("jobs of 2 and 3 ranks", DDP, trace(DDP, rank=1, ranks=3)),
            ("different steps", DDP, trace([], DDP, rank=1)),
        ]:
            with self.subTest(cause):
                self.assert_refused(cause, trace(first), second)
        self.assert_refused("no trace of ranks 1,3", *(trace(DDP, rank=r, ranks=4) for r in (0, 2)))

    def test_a_wrong_digit_is_read_or_refused(self):
        splits = {"In_split_size": "[1, 3]", "Out_split_size": "[1, 1]"}
        calls = [*DDP, call("all_to_allv", 4, out=2, **splits), call("send", 5, Rank=1)]
        splits = {"In_split_size": "[1, 2]", "Out_split_size": "[3, 2]"}
        other = trace(
            [*DDP, call("all_to_allv", 3, out=5, **splits), call("recv", 5, Rank=0)], rank=1
        )
        text = json.dumps(trace(calls, kernels=False)).encode()
        digits = [i for i, byte in enumerate(text) if chr(byte).isdigit()]
        draw = random.Random(1)
        statuses = set()
        for at in draw.sample(digits, 150):
            wrong = draw.choice([b"0", b"2", b"-1", b"99999999999999999999", b"1e30"])
            statuses.add(self.join(text[:at] + wrong + text[at + 1 :], other, ranks=2)[0])
        self.assertEqual(statuses, {0, 2})


if __name__ == "__main__":
    unittest.main()
