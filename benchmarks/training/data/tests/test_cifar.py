"""CIFAR-10 in every form that it is saved in, and in some that it must not be."""

import collections
import os
import pickle
import subprocess
import sys
import types
import unittest

from data_files import CIFAR_BYTES, cifar_binary, cifar_images, cifar_python2, write
from reading import DUMP, ReaderTest

LABELS = [3, 0, 9]
IMAGES = cifar_images(3)


def named(module, name):
    """Something that pickles as module.name, so that these tests need no NumPy."""
    parts = module.split(".")
    for end in range(1, len(parts) + 1):
        sys.modules.setdefault(".".join(parts[:end]), types.ModuleType(module))
    return vars(sys.modules[module]).setdefault(name, type(name, (), {"__module__": module}))


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def dtype(code):
    return Call(named("numpy", "dtype"), (code, False, True), (3, "<", None, None, None, -1, -1, 0))


def array(data, shape, code="u1", fortran=False, core="numpy._core"):
    arguments = (named("numpy", "ndarray"), (0,), b"b")
    state = (1, shape, dtype(code), fortran, data)
    return Call(named(core + ".multiarray", "_reconstruct"), arguments, state)


def saved(protocol=4, **changes):
    batch = {"labels": LABELS, "data": array(b"".join(IMAGES), (3, CIFAR_BYTES)), "names": ["a"]}
    return pickle.dumps(batch | changes, protocol)


def pickled_forms():
    flat, shape = b"".join(IMAGES), (3, CIFAR_BYTES)
    columns = bytes(image[i] for i in range(CIFAR_BYTES) for image in IMAGES)
    from_buffer = named("numpy._core.numeric", "_frombuffer")
    scalar = named("numpy._core.multiarray", "scalar")
    wide = [label.to_bytes(8, "little") for label in LABELS]
    byte_keys = {b"labels": LABELS, b"data": array(flat, shape)}
    return {
        "python 2": cifar_python2(LABELS, IMAGES),
        **{f"protocol {protocol}": saved(protocol) for protocol in range(2, 6)},
        "keys as bytes": pickle.dumps(byte_keys),
        "keys as encoded bytes": pickle.dumps(byte_keys, 2),
        "numpy 1": saved(data=array(flat, shape, core="numpy.core")),
        "buffer": saved(5, data=Call(from_buffer, (bytearray(flat), dtype("u1"), shape, "C"))),
        "column major": saved(data=array(columns, shape, fortran=True)),
        "labels as an array": saved(labels=array(b"".join(wide), (3,), "i8")),
        "labels as scalars": saved(labels=[Call(scalar, (dtype("i8"), n)) for n in wide]),
        "other entries": saved(2, mean=0.5, huge=2**70, nothing=None, empty=b""),
    }


def interleaved(image):
    return bytes(image[c * 1024 + i] for i in range(1024) for c in range(3)).hex()


class CifarTest(ReaderTest):
    kind = "cifar"

    def holding(self, contents, name="data_batch_1"):
        return write(self.folder() / name, contents).parent

    def assert_reads(self, folder):
        expected = [
            [str(n), "32", "32", interleaved(i)] for n, i in zip(LABELS, IMAGES, strict=True)
        ]
        self.assertEqual([fields[1:] for fields in self.read(folder)], expected)

    def test_every_form_gives_the_same_images(self):
        forms = {"binary": cifar_binary(LABELS, IMAGES), **pickled_forms()}
        for form, contents in forms.items():
            with self.subTest(form):
                self.assert_reads(self.holding(contents))

    def test_finds_the_batches_below_the_root_and_takes_them_by_number(self):
        for inner, suffix, encode in [("bin", ".bin", cifar_binary), ("py", "", cifar_python2)]:
            root = self.folder()
            folder = root / f"cifar-10-batches-{inner}"
            write(folder / f"data_batch_2{suffix}", encode(LABELS[:1], IMAGES[:1]))
            write(folder / f"data_batch_10{suffix}", encode(LABELS[1:], IMAGES[1:]))
            for stray in ["test_batch.bin", "batches.meta", "._data_batch_2", "data_batch_2.bak"]:
                write(folder / stray, b"not a batch")
            write(root / "cifar-10-python.tar.gz", b"left over")
            self.assert_reads(root)
            self.assert_reads(folder)

    def test_names_the_file_and_the_cause(self):
        faults = [
            (b"", "empty"),
            (cifar_binary(LABELS, IMAGES)[:-1], "cut short"),
            (cifar_python2(LABELS, IMAGES)[:-100], "cut short"),
            (cifar_binary([1, 10, 2], IMAGES), "record 2 has the label 10"),
            (saved(labels=[0, 1, -1]), "record 3 has the label -1"),
            (saved(labels=[0, 1, 256]), "label 256"),
            (saved(labels=[0, 1, 2.0]), "integer"),
            (saved(labels=[0, 1]), "2 labels for 3 images"),
            (saved(data=array(bytes(12), (3, 4))), "N x 3072"),
            (saved(data=array(bytes(12), (3, CIFAR_BYTES))), "does not match"),
            (saved(data=array(bytes(4 * CIFAR_BYTES), (1, CIFAR_BYTES), "f4")), "'f4'"),
            (saved(labels=[], data=array(b"", (0, CIFAR_BYTES))), "no images"),
            (pickle.dumps({"data": array(IMAGES[0], (1, CIFAR_BYTES))}), "no entry 'labels'"),
            (pickle.dumps([1, 2]), "dict"),
            (saved(extra=collections.OrderedDict()), "other than data"),
            (saved(0), "protocol 2 to 5"),
            (b"\x80\x04" + b"N" * 3_000_000, "limit"),
        ]
        for contents, cause in faults:
            with self.subTest(cause):
                folder = self.holding(contents)
                self.assert_refused(folder, folder / "data_batch_1", cause)

    def test_runs_nothing_in_a_pickle(self):
        marker = self.folder() / "made"
        for protocol in range(2, 6):
            contents = saved(protocol, extra=Call(os.mkdir, (str(marker),)))
            self.assert_refused(self.holding(contents), "other than data", "mkdir")
        self.assertFalse(marker.exists())

    def test_refuses_a_folder_without_batches(self):
        folder = self.folder()
        self.assert_refused(folder / "absent", folder / "absent", "No such file")
        self.assert_refused(folder, folder, "no CIFAR-10 images")
        archive = write(folder / "cifar-10-binary.tar.gz", b"packed")
        self.assert_refused(folder, archive, "never unpacked")
        self.assert_refused(archive, archive, "never unpacked")

    def test_a_damaged_pickle_is_refused_or_sound(self):
        mutants = 1000
        for seed, (form, contents) in enumerate(pickled_forms().items()):
            with self.subTest(form):
                file = write(self.folder() / "data_batch_1", contents)
                command = [DUMP.with_name("pickle_fuzzer"), file, str(seed), str(mutants)]
                done = subprocess.run(command, capture_output=True, errors="replace", timeout=120)
                self.assertEqual(done.returncode, 0, done.stderr)
                # A reader that refused everything would be sound too.
                read, refused = map(int, done.stdout.split())
                self.assertGreater(read, 0.1 * mutants)
                self.assertGreater(refused, 0.4 * mutants)


if __name__ == "__main__":
    unittest.main()
