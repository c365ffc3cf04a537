"""Writes small data sets with the standard library alone."""

import random
import struct
import zlib
from pathlib import Path

CIFAR_BYTES = 3072


def write(path, contents):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    return path


def png(width, height, lines, colour_type=2, depth=8, extra=()):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)),
        *extra,
        (b"IDAT", zlib.compress(b"".join(b"\0" + bytes(line) for line in lines))),
        (b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)


def noise_png(seed, width=20, height=12):
    generator = random.Random(seed)
    return png(width, height, [generator.randbytes(3 * width) for _ in range(height)])


def flat_jpeg(*levels, adobe_transform=None):
    """8 x 8 pixels with one level in each component: only the blocks' means are coded."""

    def segment(marker, body):
        return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + bytes(body)

    bits = ""
    for level in levels:
        mean = level - 128
        size = abs(mean).bit_length()
        coded = format(mean if mean > 0 else mean + 2**size - 1, f"0{size}b") if size else ""
        bits += format(size, "04b") + coded + "0"
    bits += "1" * (-len(bits) % 8)
    scan = int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    ids = range(1, len(levels) + 1)
    adobe = [] if adobe_transform is None else [*b"Adobe\0d\0\0\0\0", adobe_transform]
    return b"".join(
        [
            b"\xff\xd8",
            segment(0xEE, adobe),
            segment(0xDB, [0] + [8] * 64),
            segment(0xC0, [8, 0, 8, 0, 8, len(ids), *(x for i in ids for x in (i, 0x11, 0))]),
            segment(0xC4, [0x00, 0, 0, 0, 9, *[0] * 12, *range(9)]),
            segment(0xC4, [0x10, 1, *[0] * 15, 0]),
            segment(0xDA, [len(ids), *(x for i in ids for x in (i, 0)), 0, 63, 0]),
            scan,
            b"\xff\xd9",
        ]
    )


def cifar_images(count, seed=0):
    generator = random.Random(seed)
    return [generator.randbytes(CIFAR_BYTES) for _ in range(count)]


def cifar_binary(labels, images):
    return b"".join(bytes([label]) + image for label, image in zip(labels, images, strict=True))


def cifar_python2(labels, images):
    """As Python 2 and NumPy 1 pickled the original files."""
    data = b"".join(images)
    return b"".join(
        [
            b"\x80\x02}q\x01(U\x0bbatch_labelq\x02U\x05batchq\x03U\x06labelsq\x04]q\x05(",
            *(b"K" + bytes([label]) for label in labels),
            b"eU\x04dataq\x06cnumpy.core.multiarray\n_reconstruct\nq\x07cnumpy\nndarray\nq\x08",
            b"K\x00\x85U\x01b\x87Rq\x09(K\x01M" + struct.pack("<H", len(images)) + b"M\x00\x0c\x86",
            b"cnumpy\ndtype\nq\nU\x02u1K\x00K\x01\x87Rq\x0b",
            b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89",
            b"T" + struct.pack("<I", len(data)) + data + b"tbu.",
        ]
    )
