"""Reading and joining profiler traces, which needs no ranks."""

import gzip
import json
import random
import re
import subprocess
import unittest

from launch import BUILD, LaunchTest
from traces import DDP, call, event, nccl2, save, trace, with_kernels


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
        for one in content["traceEvents"]:
            if "External id" in one["args"]:
                one["args"]["External id"] *= 1.0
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
            ("not a JSON object", b"PK\3\4"),
            ("no traceEvents", {"benchmarks": []}),
            ("it has no collectives", trace([])),
            ("have no sizes", json.dumps(trace(DDP, kernels=False)).replace("Coll", "").encode()),
            ("no record of their sizes.* 3 of them", text.replace(b"Collective name", b"other")),
            ("more than one trace", text + text),
            ("damaged near", text.replace(b'"dtype":', b'"dtype"', 1)),
            ("damaged near", text.replace(b"}}, {", b"}}, " + bytes(9) + b"{", 1)),
            ("dtype '' is unknown", text.replace(b'"Float"', b"")),
            ("no splits.*USE_NCCL2=0", trace([nccl2("all_to_all_v_single", [4], [4])])),
            ("'batch_op_issue'.*no peers.*USE_NCCL2=0", trace([nccl2("batch_op_issue", [4], [])])),
            ("not equal", trace([nccl2("all_gather_v", [1, 2, 3], [2])], ranks=3)),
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

    def tasks(self, *contents, ranks=2):
        return re.findall(
            r"^\d+: (.*?)(?:, at \d+ us)?$", self.schedule(*contents, ranks=ranks), re.M
        )

    def test_nccl2_and_torchcomms_give_the_schedule_of_the_older_backend(self):
        def older(_rank):
            return [
                call("allreduce", 8),
                *[call("all_gather", 4, out=8)] * 4,
                *[call("reduce_scatter", 8, out=4)] * 4,
                *[call("all_to_all", 8)] * 3,
                call("gather", 4, out=8, Rank=1),
                call("scatter", 8, out=4, Rank=0),
                call("broadcast", 8, Rank=1),
                call("broadcast", 8, Rank=0),
                call("barrier"),
            ]

        def newer(rank):
            return [
                nccl2("all_reduce", [8], Rank=rank),
                *(nccl2(name, [4], [8]) for name in ("allGatherSingleImpl", "all_gather_single")),
                *(nccl2(name, [4, 4], [4]) for name in ("all_gather", "all_gather_v")),
                *(nccl2(n, [8], [4]) for n in ("reduceScatterSingleImpl", "reduce_scatter_single")),
                *(nccl2(name, [4, 4], [4]) for name in ("reduce_scatter", "reduce_scatter_v")),
                *(nccl2(name, [8]) for name in ("allToAllSingleImpl", "all_to_all_single")),
                nccl2("all_to_all", [4, 4]),
                nccl2("gather", [4], [4, 4] if rank == 1 else [], Rank=1),
                nccl2("scatter", [4, 4] if rank == 0 else [], [4], Rank=0),
                nccl2("broadcast", [8], Rank=1),
                nccl2("broadcast", [8], Rank=rank),
                nccl2("barrier", [], dtype="Byte"),
            ]

        expected, found = (
            self.tasks(*(trace(calls(rank), rank=rank) for rank in (0, 1)))
            for calls in (older, newer)
        )
        self.assertEqual(len(found), 17)
        self.assertEqual(found, expected)

    def test_the_groups_of_nccl2_are_in_the_distributed_info(self):
        content = trace([nccl2("all_reduce", [8], group=[0, 2], Process_Group_Name="tp")], ranks=4)
        content["distributedInfo"]["pg_config"] = [{"pg_name": "tp", "ranks": [0, 2]}]
        self.assertRegex(self.schedule(content, ranks=4), "ranks 0,2\n.*ranks 1,3\n$")

    def test_a_lone_communicator_is_the_job(self):
        traces = [trace([nccl2("all_reduce", [8], Rank=rank)]) for rank in (1, 0)]
        traces = [{"traceEvents": content["traceEvents"]} for content in traces]
        self.assertEqual(self.tasks(*traces), ["all_reduce float32 32 B on ranks 0-1"])

    def test_an_uneven_all_to_all_on_lists(self):
        lists = [([1, 3], [1, 5]), ([5, 2], [3, 2])]
        for twice in (False, True):
            calls = [nccl2("all_to_all", *own) for own in lists]
            if twice:
                calls = [own | {"Out msg nelems": own["In msg nelems"]} for own in calls]
            self.assertEqual(
                self.tasks(trace(calls[:1]), trace(calls[1:], rank=1)),
                ["all_to_all_v float32 28 B on ranks 0-1 [4 12] [20 8]"],
            )

    def test_the_float8_types_of_rocm(self):
        for rocm, cuda in (("e4m3fnuz", "e4m3fn"), ("e5m2fnuz", "e5m2")):
            found, expected = (
                self.schedule(trace([call("broadcast", 7, dtype=f"Float8_{name}")]))
                for name in (rocm, cuda)
            )
            self.assertEqual(found, expected)

    def test_kernels_without_a_record_are_counted(self):
        for name, shown in [
            (
                "void vllm::cross_device_reduce_1stage<bf16, 8>(int)",
                "vllm::cross_device_reduce_1stage",
            ),
            ("void (anonymous namespace)::two_shot_all_reduce<8>(int)", "two_shot_all_reduce"),
            ("void deep_ep::intranode::dispatch<8>(int4*)", "deep_ep::intranode::dispatch"),
            ("ncclDevKernel_AllReduce(ncclDevKernelArgs)", "ncclDevKernel_AllReduce"),
        ]:
            content = with_kernels(trace(DDP, DDP, DDP), name, name, step=1)
            self.assertRegex(
                self.schedule(with_kernels(content, name, step=2)),
                rf" 2 communication kernels of rank 0, with 800 of the 1400 us \(57%.*: {shown}$",
            )
            self.assert_refused(
                rf"0.json: all its communication .* 1 of them, with 400 us \({shown}\)",
                with_kernels(trace([]), name),
            )
        worst = with_kernels(trace(DDP, rank=1), "nvshmemi_barrier", us=900)
        text = self.schedule(with_kernels(trace(DDP), "nvshmemi_barrier"), worst)
        self.assertIn("1 communication kernel of rank 1, with 900 of the 1500 us", text)

    def test_copies_between_gpus_are_counted_and_no_others(self):
        copies = [f"Memcpy {ends} (Device -> Device)" for ends in ("PtoP", "DtoD")]
        text = self.schedule(with_kernels(trace(DDP), *copies, category="gpu_memcpy"))
        self.assertRegex(text, r" 1 communication kernel .* 400 of the 1000 us .*: Memcpy PtoP$")

    def test_other_kernels_are_not_counted(self):
        plain = self.schedule(trace(DDP))
        names = ["void at::native::reduce_kernel<AllReduceOp>(int)", "small_reduce_kernel"]
        names += ["triton_poi_fused_all_reduce_mul_3", "deep_ep::layout::get_dispatch_layout"]
        self.assertEqual(self.schedule(with_kernels(trace(DDP), *names)), plain)
        # Records that are not linked to their kernels hide no more than their own number.
        for count, arguments, left_out in (
            (3, {}, []),
            (5, {}, ["2"]),
            (3, {"graph id": 4}, ["3"]),
        ):
            content = with_kernels(trace(DDP, kernels=False), *["ncclKernel"] * count, **arguments)
            self.assertEqual(re.findall(r"leaves out (\d+)", self.schedule(content)), left_out)

    def test_the_profilers_own_invalid_json_is_read(self):
        calls = [own | {"Process Group Description": "@value"} for own in DDP]
        content = trace(calls)
        for at in (0, 3, len(content["traceEvents"]) + 2):
            content["traceEvents"].insert(at, event("python_function", "@name", 1, 2, {"id": 1}))
        plain = self.schedule(content)
        names = [b'{"device": "cpu", "kernel": "f"}(12): run', b'5" disk', b'f(a="x", b="y")']
        names += [b'x = {"a": b,', b'd["k"]', b'"""Text."""', b"\xff\x01", b"C:\\users"]
        for indent in (None, 1):
            text = json.dumps(content, indent=indent).encode().replace(b'"@value"', b"")
            for name in [*names, b'",".join(a)'] if indent else names:
                with self.subTest(name=name, indent=indent):
                    self.assertEqual(self.schedule(text.replace(b"@name", name)), plain)

    def test_a_long_trace_is_read_and_input_past_a_limit_is_refused(self):
        def packed(head, piece, pieces, tail=b""):
            return gzip.compress(head) + gzip.compress(piece) * pieces + gzip.compress(tail)

        head, tail = json.dumps(trace(DDP)).encode().split(b'"traceEvents": [')
        head += b'"traceEvents": ['
        filler = b'{"name": "' + b"x" * 2**16 + b'"},'
        self.assertEqual(self.schedule(packed(head, filler, 300, tail)), self.schedule(trace(DDP)))
        for start, byte in ((b"", b" "), (head + b'{"name": "', b"x"), (head + b'{"ts": ', b"1")):
            self.assert_refused("0.json: .*limit of 16 MiB", packed(start, byte * 2**20, 4096))
        self.assert_refused(
            "0.json: .*limit of 64 levels", packed(head + b'{"a":', b"[" * 999, 999)
        )
        calls = [call("allreduce", Process_Group_Name=str(i)) for i in range(257)]
        self.assert_refused("0.json: .*limit of 256 groups", trace(calls, gap_us=10))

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
