#!/usr/bin/env python3
"""Write small valid inputs for each fuzz target into FOLDER/NAME/."""

import gzip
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
    yield b"II*\0" + struct.pack("<IHHHIIIHHHII", 8, 1, 330, 4, 1, 26, 0, 1, 262, 3, 1, 32803)
    yield b"<tiff:Orientation xmlns:tiff='x'>6</tiff:Orientation>"
    yield b'<rdf:Description tiff:Orientation="8"/>'


def tags() -> Iterator[bytes]:
    def box(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body) + 8) + kind + body

    def segment(body: bytes) -> bytes:
        return b"\xff\xe1" + struct.pack(">H", len(body) + 2) + body

    date, packet = b"2001:12:25 18:30:00\0", b'<a photoshop:SidecarForExtension="JPG"/>'
    entries = struct.pack("<" + "HHII" * 3, 274, 3, 1, 6, 700, 1, 9, 0, 34665, 4, 1, 46)
    tiff = b"II*\0\x08\0\0\0\3\0" + entries + struct.pack("<HHHII", 1, 36867, 2, 20, 60) + date
    yield from (date, packet, tiff, b"FUJIFILM Exif\0\0" + tiff)
    heads = (b"xap/1.0/\0", b"xmp/extension/\0" + bytes(40))
    packets = b"".join(segment(b"http://ns.adobe.com/" + head + packet) for head in heads)
    yield b"\xff\xd8" + segment(b"Exif\0\0" + tiff) + packets
    text = b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(packet)
    yield b"\x89PNG\r\n\x1a\n" + struct.pack(">I", len(text)) + b"iTXt" + text + bytes(4)
    yield b"RIFF\0\0\0\0WEBPXMP \1\0\0\0<\0EXIF" + struct.pack("<I", len(tiff)) + tiff
    yield box(b"JXL ", bytes(4)) + box(b"xml ", packet) + box(b"Exif", bytes(4) + tiff)
    items = box(b"infe", b"\2\0\0\0\0\1\0\0Exif") + box(b"infe", b"\2\0\0\0\0\1\0\0mime")
    places = box(b"iloc", struct.pack(">I6HII", 1 << 24, 0x4400, 1, 1, 1, 0, 1, 0, 84))
    turns = box(b"iprp", box(b"ipco", box(b"irot", b"\3") + box(b"imir", b"\1")))
    meta = box(b"iinf", bytes(6) + items) + places + turns + box(b"idat", bytes(4) + tiff)
    yield box(b"ftyp", b"heic") + box(b"meta", bytes(4) + meta)
    yield b"[Contacts2]\n8e=Ana;;\r\n[A.JPG]\nfaces=rect64(3f845bcb59418507),8e;rect64(1),f\n"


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


TINY_STAGE = """name = tiny
[filter]
planes = 2
side = 3
window = 2
edge = zeros
c = 1 2
    3 4
{rule}
[pool]
side = 1
window = 3
{pool}
"""
TINY_CHAPTER = (
    TINY_STAGE.format(
        rule="output = divisive\nlearning = seed-cells\nrate = 10\ncolumns = all\nactive = 0.5",
        pool="output = saturating\nd = mean",
    )
    + "[readout]\nkind = strongest-plane\n"
)
TINY_ROBUST = (
    TINY_STAGE.format(
        rule="output = subtractive\ninhibition = 0\nsoftness = 1\nlearning = whitened-windows\n"
        "samples = 9\nrounds = 1\nridge = 1",
        pool="output = rms\nd = gaussian\nsigma = 1",
    )
    + "[mix]\nplanes = 2\nridge = 1\n[readout]\nkind = whitened-cosine\nrank = 1\nlambda = 1\n"
    "ridge = 1\nmirror = no\nmoves = 1 0 1 0 0 0\n"
)


def descriptions() -> Iterator[bytes]:
    yield from (path.read_bytes() for path in sorted(Path("weights").glob("*.txt")))
    yield from (path.read_bytes() for path in sorted(Path("tests/networks").glob("*.txt")))
    yield TINY_CHAPTER.encode()
    yield TINY_ROBUST.replace("\n", "\r\n").encode("utf-16")


def reals(count: int, code: str = "f") -> bytes:
    return struct.pack(f"<{count}{code}", *[0.5] * count)


def models() -> Iterator[bytes]:
    settings = bytes(8) + reals(3) + b"method\0" + struct.pack("<4I", 1, 0, 92, 112) + b"\0"
    ana, nobody = struct.pack("<I", 1) + b"ana\0", bytes(8)
    people = ana + bytes(4) + nobody
    yield (
        TINY_CHAPTER.encode() + b"\0" + reals(12) + settings + people + struct.pack("<2i", 0, -1)
    )
    people = ana + struct.pack("<Ii", 1, 0) + bytes(57 * 57) + b"1.png\0" + nobody
    whitening = struct.pack("<2I", 1, 1) + reals(3) + reals(6, "e")
    yield TINY_ROBUST.encode() + b"\0" + reals(12) + settings + people + whitening


TINY_FACE_NETWORK = """name = tiny
[pretrained]
weights = tiny.onnx
size = 8 9
channels = rgb
mean = 1 2 3
spread = 4
points = 2 2 6 2 4 4 3 6 5 6
threshold = 0.5
deviation = 0.1
mirror = no
portrait = {side}
"""


def sections() -> Iterator[bytes]:
    def faces(side: int, names: list[bytes], persons: list[int]) -> bytes:
        count = len(persons)
        heading = struct.pack("<5I", side, side, 3, 2, len(names)) + b"".join(names)
        arrays = bytes(count * side * side * 3) + bytes(4 * count) + reals(count) + reals(2 * count)
        return heading + struct.pack(f"<I{count}i", count, *persons) + arrays + b"a\0" * count

    for side in (0, 2):
        parts = {
            b"NETW": TINY_FACE_NETWORK.format(side=side).encode() + b"\0",
            b"WGHT": b"0" * 64 + b"\0/tiny.onnx\0" + struct.pack("<I", 2),
            b"SETT": bytes(8) + reals(3) + b"method\0" + bytes(16) + b"yunet\0\1\0\0\0",
            b"PEOP": faces(side, [b"ana\0", b"bo\0", b"cy\0"], [0, 1, 1, 2, 2]),
            b"note": b"passed over",
            b"BACK": faces(side, [b"di\0"], [0]),
            b"READ": reals(6),
        }
        yield b"".join(tag + struct.pack("<Q", len(part)) + part for tag, part in parts.items())
    yield from (path.read_bytes()[24:] for path in sorted(Path("tests/formats").glob("v2-tiny-*")))


def repositories() -> Iterator[bytes]:
    texts = [
        b"Zo\xeb\r\n\r\nbo\r\n",
        b"# note\nthreshold = 0.5\nfaces = whole\nwidth = 9\ndetector = x\n",
    ]
    for half in (
        reals(1),
        b"\x80" + bytes(5),
        reals(1, "d"),
        bytes(7) + b"\x80\xfe\x3f",
    ):
        files = [struct.pack("<3i", 1, 1, 1), half * 50, half * 50, half * 26]
        files += [half + struct.pack("<i", person) for person in (0, 0, 2)]
        for chosen in (files, files + texts):
            yield b"".join(struct.pack("<H", len(file)) + file for file in chosen)


def dlib_networks() -> Iterator[bytes]:
    def ints(*numbers: int) -> bytes:
        return b"".join(bytes([1, number]) for number in numbers)

    def name(text: bytes) -> bytes:
        return ints(len(text)) + text

    def tensor(count: int) -> bytes:
        return ints(2, count, 1, 1, 1) + struct.pack("<f", 0.5) * count

    def layer(kind: bytes, record: bytes = b"") -> bytes:
        return name(kind) + record + b"110" + tensor(0) * 3

    def con(planes: int, inputs: int, stride: int) -> bytes:
        window = ints(3, 3, stride, stride, 1, 1)
        views = ints(1, planes, inputs, 3, 3, 1, 1, planes, 1, 1)
        weights = tensor(planes * (9 * inputs + 1))
        return layer(b"con_4", weights + ints(planes) + window + views + ints(1, 0) * 4)

    affine = layer(b"affine_", tensor(2) + ints(1, 1, 1, 1, 1) * 2 + ints(0))
    dense = ints(2, 2) + tensor(6) + ints(1, 2, 2, 1, 1, 1, 1, 2, 1, 1, 0) + ints(1, 0) * 4
    mark, add = b"", layer(b"add_prev_")
    layers = [affine, layer(b"max_pool_2", ints(2, 2, 1, 1, 0, 0))]
    layers += [mark, con(1, 1, 1), add, layer(b"relu_")]
    layers += [mark, con(2, 1, 2), mark, mark, layer(b"avg_pool_2", ints(2, 2, 2, 2, 0, 0)), add]
    layers += [layer(b"avg_pool_2", ints(0, 0, 1, 1, 0, 0)), layer(b"fc_2", dense)]
    for rest in ([], layers):
        versions = ints(*(2 if x else 1 for x in reversed(rest)), 3)
        head = ints(1) + name(b"loss_metric_2") + ints(1, 0) * 2 + versions
        pictures = name(b"input_rgb_image_sized") + ints(120, 0) * 3 + ints(8, 6)
        yield head + pictures + con(1, 3, 1) + ints(1) + b"".join(rest)


def idx_pairs() -> Iterator[bytes]:
    labels = struct.pack(">2I2B", 0x801, 2, 7, 255)
    grey = struct.pack(">4I", 0x803, 2, 3, 2) + bytes(range(12))
    colour = struct.pack(">5I", 0x804, 2, 1, 2, 3) + bytes(range(12))
    for pictures in (grey, colour, gzip.compress(grey, mtime=0)):
        yield bytes([len(labels)]) + labels + pictures


def tables() -> Iterator[bytes]:
    yield b'Title\r\n\r\nday;a;"b;c"\r\n1.1.2020;1,5;2.000,25\r\n2.1.2020;-3e2;7 %\r\nTotal;1;2\r\n'
    yield b',0,1,2\n0,$1.5,.5,1e-40\n1,2,"1,234",3\n# end\n'
    yield b"# a b\n 1  2\n 3  4\n"
    yield "a\n1,5\n2\n".encode("utf-16")
    for kind, order in ("<f4", False), (">i2", True), ("<f2", False), ("<f8", True):
        header = f"{{'descr': '{kind}', 'fortran_order': {order}, 'shape': (3, 2), }}\n".encode()
        yield b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + bytes(range(48))


def topologies() -> Iterator[bytes]:
    yield b"8-3-1"
    for path in sorted((Path(__file__).parents[2] / "examples/topologies").iterdir()):
        yield path.read_bytes()


def classic_networks() -> Iterator[bytes]:
    for path in sorted((Path(__file__).parents[1] / "formats").glob("classic-*.net")):
        yield path.read_bytes()[:-4]


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "pnm": pnm,
    "bmp": bmp,
    "exif": exif,
    "tags": tags,
    "frames": frames,
    "list": lists,
    "idx": idx_pairs,
    "description": descriptions,
    "model": models,
    "sections": sections,
    "delphi": repositories,
    "dlib": dlib_networks,
    "table": tables,
    "topology": topologies,
    "classic": classic_networks,
}


def main() -> None:
    for target, seeds in SEEDS.items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds()):
            (folder / str(number)).write_bytes(seed)


if __name__ == "__main__":
    main()
