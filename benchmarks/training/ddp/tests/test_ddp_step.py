"""ddp_step as a user runs it."""

from hosts import Hosts
from launch import MPIEXEC, LaunchTest, main

TINY = ("--models=resnet50", "--batch_size=4", "--image_size=32")
NO_DDP = "ddp_step/resnet50/no_ddp/eager/batch:4/size:32/ranks:1"


def ddp(ranks):
    return f"ddp_step/resnet50/ddp/eager/batch:4/size:32/bucket_mb:25/ranks:{ranks}"


class DdpStepTest(LaunchTest):
    def test_one_launch_sweeps_the_ranks(self):
        run = self.launch("--benchmark_filter=ddp_step/.*eager", *TINY, ranks=3)
        self.assertEqual(list(run.rows), [NO_DDP, ddp(1), ddp(2), ddp(3)])
        for row in run.rows.values():
            ranks = int(row["ranks"])
            percentiles = [row[f"p{percent}_ms"] for percent in (50, 75, 90, 95)]
            self.assertEqual(percentiles, sorted(percentiles))
            self.assertEqual(row["time_unit"], "us")
            self.assertAlmostEqual(row["examples_per_second"] * row["real_time"] / 1e6, 4)
            self.assertAlmostEqual(
                row["total_examples_per_second"] / ranks, row["examples_per_second"]
            )
            self.assertEqual((row["parameters"], row["hosts"]), (25_557_032, 1))
            # Weights, gradients and momentum.
            self.assertGreater(row["peak_memory_bytes"], 3 * 4 * row["parameters"])
            computes = [name for name in row if name.endswith("_compute_ms")]
            self.assertEqual(computes, [f"rank{rank}_compute_ms" for rank in range(ranks)])

        one, three = run.rows[ddp(1)], run.rows[ddp(3)]
        self.assertAlmostEqual(three["scaling_efficiency"], one["real_time"] / three["real_time"])
        self.assertTrue(0 < three["exposed_comm_ms"] < three["p50_ms"], three)
        self.assertNotIn("exposed_comm_ms", run.rows[NO_DDP])
        self.assertIn(f"PyTorch {run.context['torch_version']}", run.stdout)
        self.assertRegex(run.stdout, r"no ddp .*\n *1M/1R .*\n *1M/2R .*\n *1M/3R ")

    def test_the_sweep_goes_on_to_whole_hosts(self):
        if self.backend != "host":
            self.skipTest("the tests keep NCCL on loopback")
        run = self.execute(Hosts(self, 2).command("--benchmark_filter=/ddp/eager", *TINY))
        self.assertEqual(run.status, 0, run.stderr)
        self.assertEqual([run.rows[ddp(ranks)]["hosts"] for ranks in (1, 2)], [1, 2])
        self.assertRegex(run.stdout, r"1M/1R .*\n *2M/1R ")

    def test_a_transformer_counts_tokens_and_skips_what_does_not_fit(self):
        run = self.launch(
            "--benchmark_filter=ddp_step/gpt2/ddp/eager",
            "--batch_size=3",
            "--sequence_length=1000000,4",
            "--benchmark_min_time=1x",
        )
        huge, row = run.rows.values()
        self.assertIn("memory", huge["skip_message"])
        self.assertEqual(row["parameters"], 124_439_808)
        self.assertAlmostEqual(row["tokens_per_second"] * row["real_time"] / 1e6, 3 * 4)
        flop_per_token = row["model_tflops"] * 1e12 / row["tokens_per_second"]
        self.assertAlmostEqual(flop_per_token / row["parameters"], 6, delta=0.1)
        self.assertIn("gpt2, eager, batches of 3 x 4 tokens", run.stdout)

    def test_the_transformers_stay_out_of_the_quick_preset(self):
        self.assertNotIn("gpt2", self.launch("--benchmark_list_tests", "--preset=quick").stdout)

    def test_the_core_preset_has_the_step_of_the_four_resnets(self):
        names = self.launch("--benchmark_list_tests", "--preset=core").stdout.split()
        models = ["resnet50", "resnet101", "resnext50_32x4d", "resnext101_32x8d"]
        self.assertEqual(
            [name.split("/")[1:4] for name in names if name.startswith("ddp_step")],
            [[model, "ddp", "eager"] for model in models],
        )

    def test_every_flag_takes_a_list(self):
        run = self.launch(
            "--benchmark_list_tests",
            "--benchmark_filter=ddp_step/.*/ddp/eager",
            "--models=resnet101,large,resnext50_32x4d",
            "--batch_size=2,3",
            "--image_size=40,50",
            "--bucket_mb=5,100",
        )
        expected = [
            f"ddp_step/{model}/ddp/eager/batch:{batch}/size:{size}/bucket_mb:{mb}/ranks:1/manual_time"
            for model in ("resnet101", "resnext50_32x4d")
            for batch in (2, 3)
            for size in (40, 50)
            for mb in (5, 100)
        ]
        self.assertEqual(run.stdout.split(), expected)

    def test_an_unknown_model_lists_the_known_ones(self):
        run = self.launch("--benchmark_filter=ddp_step", "--models=resnet18", ranks=2, status=2)
        self.assertRegex(run.stderr, "resnet18.*resnet50, resnet101, resnext50_32x4d, resnext101")

    def test_a_model_of_the_other_family_is_named_as_the_cause(self):
        for family, model in (("ddp_step", "small"), ("memory_pinning", "resnet50")):
            run = self.launch(f"--benchmark_filter=^{family}", f"--models={model}", status=2)
            self.assertIn(f"--models: {family} has no model {model}. It has ", run.stderr)
        run = self.launch("--benchmark_filter=^fsdp_traffic", "--models=llama3_8b", status=2)
        self.assertIn("fsdp_traffic, which takes --fsdp_models", run.stderr)

    def test_an_input_too_small_for_batch_norm_is_refused(self):
        run = self.launch("--benchmark_filter=ddp_step", *TINY, "--batch_size=1", status=2)
        self.assertIn("--image_size=32 is too small", run.stderr)

    def test_a_row_that_does_not_fit_is_skipped_and_the_run_goes_on(self):
        run = self.launch(
            "--benchmark_filter=ddp_step/.*eager/batch:(1000000/size:16384|4/size:32).*ranks:2",
            *TINY,
            "--batch_size=1000000,4",
            "--image_size=16384,32",
            ranks=2,
        )
        huge, tiny = run.rows.values()
        self.assertIn("memory", huge["skip_message"])
        self.assertGreater(tiny["real_time"], 0)
        # The filter left out the row on one rank.
        self.assertNotIn("scaling_efficiency", tiny)

    def test_one_rank_that_lacks_memory_does_not_hang_the_other(self):
        if self.backend != "host":
            self.skipTest("the limit is on host memory")
        program = self.arguments(
            "--benchmark_filter=ddp_step/.*eager.*ranks:2", *TINY, "--models=resnext101_32x8d"
        )
        limited = ["prlimit", "--data=1500000000", *program]
        run = self.execute([MPIEXEC, "-n", "1", *program, ":", "-n", "1", *limited])
        self.assertEqual(run.status, 0, run.stderr)
        (row,) = run.rows.values()
        self.assertRegex(row["skip_message"], "^rank 1 on .*memory")

    def test_tuned_runs_on_a_gpu_and_says_why_not_elsewhere(self):
        run = self.launch("--benchmark_filter=ddp_step/.*tuned", *TINY, ranks=2)
        self.assertEqual(len(run.rows), 3)
        for row in run.rows.values():
            if self.backend == "host":
                self.assertIn("CUDA graphs", row["skip_message"])
            else:
                self.assertGreater(row["real_time"], 0)


if __name__ == "__main__":
    main()
