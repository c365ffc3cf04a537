"""memory_pinning and data_loading, through the program."""

import ctypes
import os
import re
import resource
import shutil

from data_files import cifar_binary, cifar_images, cifar_python2, flat_jpeg, noise_png, write
from launch import BUILD, COMPARE, LaunchTest, main

CPU_MODES = ["pageable", "pinned", "overlapped", "tuned"]
SMALL = ["--image_size=32", "--batch_size=4", "--workers=2"]
SETTING = "size:32/batch:4/workers:2"


def limit_locked_memory():
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))
    # Root is exempt from the limit until it gives up this capability.
    pr_capbset_drop, cap_ipc_lock = 24, 14
    ctypes.CDLL(None).prctl(pr_capbset_drop, cap_ipc_lock, 0, 0, 0)


class PinningTest(LaunchTest):
    def images(self, count):
        for i in range(count):
            contents = noise_png(i, 30 + i, 50 - i) if i % 2 else flat_jpeg(9 * i, 100, 150 + i)
            write(self.folder / f"train/class{i % 3}/{i}.JPEG", contents)
        return f"--imagenet={self.folder}"

    def test_flags_replace_the_defaults_in_the_names(self):
        flags = ["--benchmark_list_tests", "--benchmark_filter=memory_pinning|data_loading"]
        names = self.launch(*flags).stdout.split()
        self.assertEqual(len(names), 3 * (4 + 4 + 5))
        tutorial = "cifar10_synthetic/large/pinned/size:32/batch:4/workers:0/ranks:1/manual_time"
        self.assertIn(f"memory_pinning/{tutorial}", names)

        flags += ["--models=large", "--image_size=40", "--batch_size=2,3", "--workers=5"]
        names = self.launch(*flags, "--epochs=2", "--cifar10=unopened").stdout.split()
        expected = [
            f"{start.format(data)}/{mode}/size:40/batch:{batch}/workers:5/epochs:2/ranks:1/manual_time"
            for start in ["memory_pinning/{}/large", "data_loading/{}"]
            for data, more in [("cifar10", []), ("imagenet_synthetic", ["tuned_nvjpeg"])]
            for batch in [2, 3]
            for mode in CPU_MODES + more
        ]
        self.assertEqual(names, expected)

    def test_the_core_preset_pins_both_data_sets_for_both_models_and_names_stand_ins(self):
        others = "--benchmark_filter=-^(?!memory_pinning|data_loading)"
        run = self.launch("--preset=core", others, self.images(8), *SMALL)
        expected = [
            f"memory_pinning/{data}/{model}/{mode}/{SETTING}/ranks:1"
            for data in ["cifar10_synthetic", "imagenet"]
            for model in ["small", "large"]
            for mode in ["pageable", "pinned"]
        ]
        self.assertEqual(list(run.rows), expected)
        summary = run.stdout.split("\nSummary")[1]
        self.assertIn("cifar10_synthetic: a generated stand-in, not the real set", summary)
        self.assertNotIn("imagenet_synthetic", summary)
        self.assertIn("No batch crosses" if self.backend == "host" else "pinning help?", summary)

    def test_every_mode_trains_on_the_stand_ins(self):
        temporary = self.folder / "tmp"
        temporary.mkdir()
        run = self.launch(
            "--benchmark_filter=memory_pinning/.*/small",
            *SMALL,
            ranks=2,
            env={"TMPDIR": str(temporary)},
        )
        self.assertEqual(list(temporary.glob("rankbench*")), [])
        for data, parameters in [("cifar10_synthetic", 62_006), ("imagenet_synthetic", 146_156)]:
            self.assertEqual(run.context[f"{data}_fits_page_cache"], "true")
            self.assertIn(f"{data}: a generated stand-in", run.stdout)
            images = int(run.context[f"{data}_images"])
            for mode in CPU_MODES:
                row = run.rows[f"memory_pinning/{data}/small/{mode}/{SETTING}/ranks:2"]
                self.assertEqual(row["parameters"], parameters)
                self.assertAlmostEqual(row["examples_per_second"] * row["real_time"] / 1e6, 4)
                self.assertAlmostEqual(row["total_examples_per_second"] * row["real_time"] / 1e6, 8)
                self.assertAlmostEqual(
                    row["total_examples_per_second"] * row["epoch_seconds"], images
                )
                self.assertGreater(row["compute_ms"], 0)
                self.assertLess(row["pixel_error"], 1e-3)
        nvjpeg = run.rows[f"memory_pinning/imagenet_synthetic/small/tuned_nvjpeg/{SETTING}/ranks:2"]
        self.assertEqual(
            nvjpeg.get("skip_message"), "nvJPEG needs a GPU" if self.backend == "host" else None
        )

    def test_the_console_and_show_choose_the_same_among_several_values(self):
        self.length = "--preset=quick"
        run = self.launch(
            "--benchmark_filter=data_loading/cifar10_synthetic/pageable/size:32", "--workers=0,1"
        )
        choice = run.stdout[run.stdout.index("Which --workers?") :].splitlines()[:3]
        self.assertRegex(choice[2], r"pageable/size:32/batch:4/ranks:1 .*( is the |too noisy)")
        self.assertIn("\n".join(choice), self.execute([COMPARE, "show", self.file]).stdout)

    def test_no_row_of_epochs_is_the_first_to_read_a_file(self):
        if self.backend != "host":
            self.skipTest("needs a row that is prepared and then skipped")
        flags = [self.images(19), "--benchmark_filter=data_loading/imagenet/tuned_nvjpeg"]
        libc, in_access = ctypes.CDLL(None), 1
        with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
            for folder in self.folder.glob("train/*"):
                libc.inotify_add_watch(events.fileno(), bytes(folder), in_access)
            # Opening the data set reads one image.
            for more, count in (([], 1), (["--epochs=1"], 19)):
                self.launch(*flags, *more, ranks=2)
                read = re.findall(rb"\d+\.JPEG", events.read(1 << 16) or b"")
                self.assertEqual(len(set(read)), count)

    def test_epochs_pass_over_every_image_but_the_bad_ones(self):
        flags = [self.images(19), "--benchmark_filter=data_loading/imagenet/", "--epochs=3"]
        cut = write(self.folder / "train/class0/cut.jpg", flat_jpeg(1, 2, 3)[:-4])
        page = write(self.folder / "train/class1/a\npage.png", b"<html>")
        run = self.launch(*flags, *SMALL, ranks=2)
        measured = [row for row in run.rows.values() if not row.get("skipped")]
        self.assertEqual(len(measured), 4 if self.backend == "host" else 5)
        for row in measured:
            self.assertEqual(row["iterations"], 9)  # 3 x 11 images in batches of 4.
            seconds = row["iterations"] * row["real_time"] / 1e6
            self.assertAlmostEqual(row["total_examples_per_second"] * seconds, 3 * 19)
            self.assertAlmostEqual(row["epoch_seconds"] * 3 / seconds, 1)
            self.assertEqual(row["images_left_out"], 2)
        self.assertEqual(run.stderr.count(f"{cut}: the JPEG is cut short"), 1)
        self.assertEqual(run.stderr.count(f"{page.parent}/a\\x0apage.png: neither JPEG nor PNG"), 1)

    def test_no_row_reads_ahead_for_another(self):
        """The files that cannot be decoded show which ones a row has read."""
        flags = [self.images(3), "--image_size=32", "--batch_size=16", "--workers=1"]
        for number in range(200):
            write(self.folder / f"train/class0/bad{number}.jpg", b"<html>")
            write(self.folder / f"train/class0/good{number}.jpg", flat_jpeg(1, 2, 3))
        read = []
        for mode in ("pageable", "pinned"):
            row = f"--benchmark_filter=data_loading/imagenet/{mode}/"
            run = self.launch(*flags, row, "--benchmark_min_time=1x")
            read.append(set(re.findall(r"bad\d+\.jpg", run.stderr)))
        self.assertTrue(read[0] - read[1] and read[1] - read[0], read)

    def test_nvjpeg_decodes_every_kind_of_chroma_and_says_when_it_has_no_engines(self):
        if self.backend == "host":
            self.skipTest("needs a GPU")
        flags = ["--benchmark_filter=data_loading/.*/tuned_nvjpeg", "--workers=3"]
        [usual] = self.launch(*flags).rows.values()
        # LD_PRELOAD takes no path with a space.
        mock = shutil.copy(BUILD / "test-bin/libno_jpeg_engines.so", self.folder)
        [without] = self.launch(*flags, env={"LD_PRELOAD": mock}).rows.values()
        for row in (usual, without):
            self.assertEqual(row["gpu_decoded_share"], 1)
            self.assertLess(row["pixel_error"], 1)
        self.assertEqual(without["label"], "without JPEG engines")

    def test_reads_pickles_and_warns_of_too_many_workers(self):
        contents = cifar_python2(range(10), cifar_images(10))
        write(self.folder / "cifar-10-batches-py/data_batch_1", contents)
        run = self.launch(
            f"--cifar10={self.folder}",
            "--benchmark_filter=data_loading/cifar10/tuned/size:32",
            f"--workers={os.cpu_count() + 1}",
        )
        self.assertEqual(run.context["cifar10_images"], "10")
        self.assertEqual(run.stderr.count("workers are more than"), 1)

    def test_bad_input_stops_the_run_before_anything_is_measured(self):
        batch = write(self.folder / "data_batch_1.bin", cifar_binary([1, 77], cifar_images(2)))
        for flag, cause in [
            (f"--cifar10={self.folder}", f"{batch}: record 2 has the label 77"),
            (f"--imagenet={self.folder}/absent", f"{self.folder}/absent: cannot read the folder"),
            (self.images(1), "too few images for 2 ranks"),
            ("--image_size=15", "model small needs 16"),
        ]:
            run = self.launch("--benchmark_filter=h2d_copy|memory_pinning", flag, ranks=2, status=2)
            self.assertIn(cause, run.stderr)
            self.assertNotIn("h2d_copy", run.stdout)

    def test_skips_what_cannot_be_pinned(self):
        if self.backend != "host":
            self.skipTest("the limit does not bind CUDA")
        run = self.launch(
            "--benchmark_filter=data_loading/cifar10_synthetic/.*/size:32",
            "--batch_size=100",
            preexec_fn=limit_locked_memory,
        )
        pageable, *others = run.rows.values()
        self.assertGreater(pageable["examples_per_second"], 0)
        self.assertEqual(
            [bool(re.search("ulimit -l", row["skip_message"])) for row in others], [True] * 3
        )


if __name__ == "__main__":
    main()
