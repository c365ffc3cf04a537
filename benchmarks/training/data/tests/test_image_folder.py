"""Class folders in the layouts that users have, and the images in them."""

import os
import statistics
import unittest
from pathlib import Path

from data_files import flat_jpeg, noise_png, png, write
from reading import ReaderTest

IMAGE = flat_jpeg(10)


class LayoutTest(ReaderTest):
    def holding(self, *paths):
        folder = self.folder()
        for path in paths:
            write(folder / path, IMAGE)
        return folder

    def index(self, folder):
        return [(Path(fields[0]).name, int(fields[1])) for fields in self.read(folder)]

    def test_orders_and_labels_as_torchvision_does(self):
        folder = self.holding("b/2.png", "b/1.JPEG", "b/deep/0.jpg", "a/3.Jpg", "B/ü 4.jpeg")
        expected = [("ü 4.jpeg", 0), ("3.Jpg", 1), ("1.JPEG", 2), ("2.png", 2), ("0.jpg", 2)]
        self.assertEqual(self.index(folder), expected)
        self.assertIn("indexed 2\n", self.warnings)

    def test_finds_the_training_set_from_any_folder_above_it(self):
        inner = "download/ILSVRC/Data/CLS-LOC"
        root = self.holding(
            f"{inner}/train/a/1.JPEG",
            f"{inner}/train/b/2.JPEG",
            f"{inner}/val/3.JPEG",
            f"{inner}/test/4.JPEG",
            "download/ILSVRC/Annotations/CLS-LOC/train/a/1.xml",
        )
        for folder in [root / inner / "train", *(root / inner / "train").parents[:5]]:
            self.assertEqual(self.index(folder), [("1.JPEG", 0), ("2.JPEG", 1)], folder)

    def test_train_may_be_a_class(self):
        folder = self.holding("car/1.jpg", "train/2.jpg")
        self.assertEqual(self.index(folder), [("1.jpg", 0), ("2.jpg", 1)])

    def test_splits_may_have_capitals(self):
        folder = self.holding("Train/a/1.jpg", "Train/b/2.jpg", "Val/a/3.jpg")
        self.assertEqual(self.index(folder), [("1.jpg", 0), ("2.jpg", 1)])
        self.assertNotIn("left out", self.warnings)
        folder = self.holding("ILSVRC2012_img_train/a/1.jpg", "ILSVRC2012_img_val/2.jpg")
        self.assertEqual(self.index(folder), [("1.jpg", 0)])

    def test_names_what_is_passed_over_beside_a_split(self):
        for other, split in (("ILSVRC2012_img_train.tar", "val"), ("car/red/2.jpg", "train")):
            folder = self.holding(other, f"{split}/a/1.jpg")
            self.assertEqual(self.index(folder), [("1.jpg", 0)])
            self.assertIn(f"only {folder / split} is read", self.warnings)
            self.assertIn(f"such as {folder / other.split('/')[0]}\n", self.warnings)

    def test_a_flat_folder_is_one_class(self):
        root = self.holding("val/1.JPEG", "val/2.JPEG", "val/thumbnails/1.jpg")
        for folder in [root, root / "val"]:
            self.assertEqual(self.index(folder), [("1.JPEG", 0), ("2.JPEG", 0)])
            self.assertIn("flat folder", self.warnings)

    def test_leaves_out_what_copies_add(self):
        folder = self.holding(
            *("a/1.jpg", "c/2.jpg", "a/._1.jpg", "a/.ipynb_checkpoints/1.jpg", "a/notes.txt"),
            *(".ipynb_checkpoints/3.jpg", "__MACOSX/a/1.jpg", "b/b.tar", "cover.png"),
        )
        self.assertEqual(self.index(folder), [("1.jpg", 0), ("2.jpg", 1)])
        for path in ["b\n", "b/b.tar\n", "cover.png\n"]:
            self.assertIn(f"{folder}/{path}", self.warnings)

    def test_follows_links_but_not_in_circles(self):
        folder = self.holding("a/1.jpg")
        (folder / "b").symlink_to(self.holding("2.jpg"))
        (folder / "a/up").symlink_to(folder)
        self.assertEqual(self.index(folder), [("1.jpg", 0), ("2.jpg", 1)])

    def test_refuses_a_folder_without_images(self):
        folder = self.holding("a/notes.txt")
        self.assert_refused(folder / "absent", folder / "absent", "No such file")
        self.assert_refused(folder / "a/notes.txt", "Not a directory")
        self.assert_refused(folder, folder, "no images")
        pointer = write(folder / "a/1.jpg", b"version 1\noid sha256:0\n")
        self.assert_refused(folder, "no images", pointer, "neither JPEG nor PNG")

    def test_names_an_archive_that_was_never_unpacked(self):
        for archive, *others in [["train.tar"], ["train/n01.tar", "val/1.JPEG"], ["a/1.ZIP"]]:
            folder = self.holding(archive, *others)
            self.assert_refused(folder, folder / archive, "never unpacked")
            self.assert_refused(folder / archive, folder / archive, "never unpacked")


class DecodingTest(ReaderTest):
    def decode(self, contents):
        folder = self.folder()
        write(folder / "a/1.JPEG", contents)
        write(folder / "a/2.JPEG", IMAGE)
        return self.read(folder)[0][2:]

    def test_jpeg_colour_spaces(self):
        for contents, rgb in [
            (flat_jpeg(77), [77, 77, 77]),
            (flat_jpeg(100, 90, 160), [145, 90, 33]),
            (flat_jpeg(10, 20, 30, adobe_transform=0), [10, 20, 30]),
            (flat_jpeg(255, 100, 0, 51, adobe_transform=0), [51, 20, 0]),
            (flat_jpeg(100, 90, 160, 51, adobe_transform=2), [22, 33, 44]),
            (flat_jpeg(77) + b"a trailer", [77, 77, 77]),
        ]:
            self.assertEqual(self.decode(contents), ["8", "8", bytes(rgb * 64).hex()])

    def test_png_colour_types_under_a_jpegs_name(self):
        palette = [(b"PLTE", bytes(range(1, 7))), (b"tRNS", b"\0")]
        for contents, rgb in [
            (png(2, 1, [range(6)], extra=[(b"gAMA", b"\0\1\x86\xa0")]), range(6)),
            (png(2, 1, [[1, 2, 3, 0, 4, 5, 6, 9]], colour_type=6), range(1, 7)),
            (png(2, 1, [[1, 0]], colour_type=3, extra=palette), [4, 5, 6, 1, 2, 3]),
            (png(2, 1, [[7, 0, 8, 0]], colour_type=4), [7, 7, 7, 8, 8, 8]),
            (png(2, 1, [[0x80]], colour_type=0, depth=1), [255, 255, 255, 0, 0, 0]),
            (png(2, 1, [range(12)], depth=16), range(0, 12, 2)),
        ]:
            self.assertEqual(self.decode(contents), ["2", "1", bytes(rgb).hex()])

    def test_gives_the_cause_for_what_it_cannot_decode(self):
        for contents, cause in [
            (b"", "empty"),
            (b"GIF89a", "neither JPEG nor PNG"),
            (IMAGE[:40], "cut short"),
            (IMAGE[:-3], "cut short"),
            (IMAGE.replace(b"\x08\0\x08\0\x08", b"\x08\x75\x30\x75\x30"), "30000x30000 is past"),
            (IMAGE.replace(b"\xff\xc0", b"\xff\xc7"), "Unsupported JPEG process"),
            (noise_png(0)[:-100], "cut short"),
            (png(20000, 20000, []), "20000x20000 is past the limit"),
        ]:
            (fault,) = self.decode(contents)
            self.assertIn(cause, fault)

    def test_a_pipe_and_a_broken_link_are_faults(self):
        folder = write(self.folder() / "a/3.jpg", IMAGE).parent
        os.mkfifo(folder / "1.jpg")
        (folder / "2.jpg").symlink_to("absent")
        causes = [fields[2] for fields in self.read(folder.parent)]
        self.assertEqual(
            causes, ["not a regular file", "cannot be opened: No such file or directory", "8"]
        )

    def test_the_stand_in_costs_what_imagenet_does(self):
        folder = self.folder()
        self.assertEqual(self.launch("synthetic", folder, 100).returncode, 0)
        files = [path.read_bytes() for path in folder.glob("*/*.JPEG")]
        self.assertAlmostEqual(statistics.mean(map(len, files)), 110_000, delta=10_000)
        full_chroma = sum(b"\x03\x01\x11\x00\x02\x11\x01" in file[:300] for file in files)
        self.assertAlmostEqual(full_chroma / 100, 0.76, delta=0.05)


if __name__ == "__main__":
    unittest.main()
