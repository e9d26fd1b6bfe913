#!/usr/bin/env python3
"""Write small valid inputs for each fuzz target into FOLDER/NAME/. Run from the root of the tree."""

import struct
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path


def pnm() -> Iterator[bytes]:
    yield b"P1\n# comment\n3 2\n010 1 0 1\n"
    yield b"P2\r\n2 2\r\n1000\r\n0 10\r\n999 1000\r\n"
    yield b"P3 1 2 15 1 2 3 4 5 6\n"
    yield b"P4 9 2\n\xaa\x80\x55\x00"
    yield b"P5\n2 2\n255\n\n \x00\xff"
    yield b"P5 2 1 255 \r\n\x07"
    yield b"P6 1 1 65535\n\x01\x02\x03\x04\x05\x06"


def bitmap(header: bytes, table: bytes, pixels: bytes) -> bytes:
    start = 14 + len(header) + len(table)
    return struct.pack("<2sI4xI", b"BM", start + len(pixels), start) + header + table + pixels


def bmp() -> Iterator[bytes]:
    def info(depth: int, packing: int = 0, height: int = 2) -> bytes:
        return struct.pack("<IiiHHI20x", 40, 3, height, 1, depth, packing)

    palette, pixels = bytes(range(16)), bytes(range(24))
    for depth in (1, 4, 8):
        yield bitmap(info(depth), palette, pixels)
    for depth in (16, 24, 32):
        yield bitmap(info(depth, height=-2), b"", pixels)
    yield bitmap(info(16, 3), struct.pack("<3I", 0xF800, 0x7E0, 0x1F), pixels)
    yield bitmap(info(8, 1), palette, bytes([0, 3, 1, 2, 3, 0, 0, 0, 0, 2, 1, 0, 2, 1, 0, 1]))
    yield bitmap(info(4, 2), palette, bytes([3, 0x12, 0, 0, 0, 3, 0x12, 0x30, 0, 1]))
    yield bitmap(struct.pack("<IHHHH", 12, 3, 2, 1, 8), palette, pixels)


def exif() -> Iterator[bytes]:
    yield b"Exif\0\0II*\0" + struct.pack("<IHHHIH2x", 8, 1, 0x112, 3, 1, 6)
    yield b"MM\0*" + struct.pack(">IHHHIIHHII", 8, 2, 0x100, 4, 1, 9, 0x112, 4, 1, 8)


def frames() -> Iterator[bytes]:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    jpeg = b"\xff\xd8\xff\xe1\0\x06\xff\xd8\xff\xd9\xff\xda\0\x02\x01\xff\0\xff\xd0\x02\xff\xd9"
    png = b"\x89PNG\r\n\x1a\n" + chunk(b"IDATabc") + chunk(b"IEND")
    yield jpeg + b"\0\n" + jpeg[:-4] + jpeg
    yield png + b"junk" + next(bmp())
    yield b"".join(pnm())


def lists() -> Iterator[bytes]:
    text = 'path;person\r\ns1/1.png;Zoë\r\n\r\n "s2\\2.png" ; "a ""b""; c"\r\n'
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252"):
        yield text.encode(encoding)
    yield b"A title\ns1/1.png,ana\ns2/1.png,=bo\n"
    yield b"sep=\t\nana\ts1/1.png\n"
    yield b"s1/1.png\ns1/2.png\n"


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "pnm": pnm,
    "bmp": bmp,
    "exif": exif,
    "frames": frames,
    "list": lists,
}


def main() -> None:
    for target, seeds in SEEDS.items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds()):
            (folder / str(number)).write_bytes(seed)


if __name__ == "__main__":
    main()
