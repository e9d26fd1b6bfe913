"""Makes TIFF, camera raw, HEIC, AVIF and JPEG XL files."""

import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps, features

from conftest import ROOT
from pictures import encode, packed

LONG_TAGS = {254, 273, 279, 324, 325, 330}


def page(samples, tile=None, planes=False, bits=None, tags=None):
    """A TIFF directory as (tags, blocks), in square tiles or else in strips of ten rows."""
    samples = np.atleast_3d(samples)
    height, width, count = samples.shape
    across, down = (tile, tile) if tile else (width, 10)
    if tile:
        samples = np.pad(samples, ((0, -height % tile), (0, -width % tile), (0, 0)))
    blocks = [
        plane[y : y + down, x : x + across]
        for plane in (np.dsplit(samples, count) if planes else [samples])
        for y in range(0, height, down)
        for x in range(0, width, across)
    ]
    described = {
        256: [width],
        257: [height],
        258: [bits or 8 * samples.itemsize] * count,
        259: [1],
        262: [2 if count > 2 else 1],
        277: [count],
        284: [2 if planes else 1],
        339: [1 + "uif".index(samples.dtype.kind)] * count,
        **({322: [tile], 323: [tile]} if tile else {278: [down]}),
        **({338: [2]} if count % 2 == 0 else {}),
    }
    return described | (tags or {}), [
        b"".join(packed(row, bits) for row in block) if bits else block.tobytes()
        for block in blocks
    ]


def tiff(*pages, child=None):
    """`child` hangs from the first page. The pixels come first and the first directory last."""
    file = bytearray(b"II*\0" + bytes(4))

    def add(data):
        file.extend(bytes(len(file) % 2) + data)
        return len(file) - len(data)

    def add_directory(tags, blocks, following):
        offsets, sizes = (324, 325) if 322 in tags else (273, 279)
        tags = tags | {offsets: [*map(add, blocks)], sizes: [*map(len, blocks)]}
        entries = b""
        for tag, values in sorted(tags.items()):
            kind, code = (4, "I") if tag in LONG_TAGS else (3, "H")
            if isinstance(values, bytes):
                kind, code = 1, "B"
            data = struct.pack(f"<{len(values)}{code}", *values)
            value = data if len(data) <= 4 else struct.pack("<I", add(data))
            entries += struct.pack("<HHI4s", tag, kind, len(values), value)
        return add(struct.pack("<H", len(tags)) + entries + struct.pack("<I", following))

    following = 0
    for number, (tags, blocks) in reversed(list(enumerate(pages))):
        children = {330: [add_directory(*child, 0)]} if child and number == 0 else {}
        following = add_directory(tags | children, blocks, following)
    file[4:8] = struct.pack("<I", following)
    return bytes(file)


def dng(picture, preview=None, tags=None):
    """A sensor's mosaic of linear light, under a thumbnail or a JPEG preview."""
    shade = np.asarray(picture.convert("RGB")) / 255
    light = np.where(shade < 0.04045, shade / 12.92, ((shade + 0.055) / 1.055) ** 2.4)
    y, x = np.indices(light.shape[:2])
    mosaic = (light[y, x, y % 2 + x % 2] * 65535).round().astype("u2")
    pattern = {262: [32803], 33421: [2, 2], 33422: bytes([0, 1, 1, 2]), 50717: [65535]}
    sensor = page(mosaic, tags=pattern | {278: [len(mosaic)]})[0], [mosaic.tobytes()]
    about = {254: [1], 50706: bytes([1, 4, 0, 0]), 50708: b"Test Camera\0"} | (tags or {})
    first = page(np.asarray(preview or picture.convert("RGB").resize((8, 10))), tags=about)
    if preview:
        jpeg = {259: [7], 262: [6], 278: [preview.height]}
        first = first[0] | jpeg, [encode(preview, "JPEG", quality=95)]
    return tiff(first, child=sensor)


def box(kind, *parts, version=None):
    body = (b"" if version is None else bytes([version, 0, 0, 0])) + b"".join(parts)
    return struct.pack(">I", len(body) + 8) + kind + body


def heic(packet=None, quarter_turns=None, as_ios_18=False):
    """ORL's s2/1, tinted. Not every libheif can encode, so the coded picture comes from a file,
    which `heif-enc -q 50` made. iOS 18 adds a `tmap` item, which the metadata describes as well."""
    stored = (ROOT / "tests" / "formats" / "face.heic").read_bytes()

    def stored_box(kind):
        at = stored.index(kind) - 4
        return stored[at : at + int.from_bytes(stored[at : at + 4], "big")]

    items = [(b"hvc1\0", stored_box(b"mdat")[8:])]
    items += [(b"mime\0application/rdf+xml\0", packet)] if packet else []
    items += [(b"tmap\0", bytes(8))] if as_ios_18 else []
    properties = [stored_box(b"hvcC"), stored_box(b"ispe")]
    properties += [] if quarter_turns is None else [box(b"irot", bytes([quarter_turns]))]
    described = [1, 3] if as_ios_18 else [1]
    link = box(b"cdsc", struct.pack(f">HH{len(described)}H", 2, len(described), *described))
    brands = box(b"ftyp", b"heic", bytes(4), b"mif1heic", b"tmap" if as_ios_18 else b"miaf")
    names, places, at = [], [], len(brands) + 8
    for number, (name, data) in enumerate(items, 1):
        names.append(box(b"infe", struct.pack(">HH", number, 0), name, version=2))
        places.append(struct.pack(">HHHII", number, 0, 1, at, len(data)))
        at += len(data)
    count = struct.pack(">H", len(items))
    used = bytes([0, 0, 0, 1, 0, 1, len(properties), 0x81, 2, 0x83][: 7 + len(properties)])
    meta = [
        stored_box(b"hdlr"),
        stored_box(b"pitm"),
        box(b"iloc", b"\x44\0", count, *places, version=0),
        box(b"iinf", count, *names, version=0),
        box(b"iref", link, version=0) if packet else b"",
        box(b"iprp", box(b"ipco", *properties), box(b"ipma", used, version=0)),
    ]
    return brands + box(b"mdat", *(data for _, data in items)) + box(b"meta", *meta, version=0)


def avif(picture, orientation=None, frames=1, **options):
    """Later frames are the negative. Pillow stores the orientation in the file's own boxes, and
    crashes if that is a sequence. So such a file is a still, with a brand that libheif leaves."""
    if "avif" not in features.get_supported_modules():
        pytest.skip("Pillow cannot write AVIF")
    exif = Image.Exif()
    if orientation:
        exif[0x112] = orientation
        options["exif"] = exif
    later = [ImageOps.invert(picture.convert("L")).convert(picture.mode)] * (frames - 1)
    options |= {"save_all": frames > 1, "append_images": later, "max_threads": 1}
    file = encode(picture, "AVIF", quality=95, speed=10, **options)
    return file.replace(b"ftypavif", b"ftypmiaf") if orientation else file


def jxl(source, *options, packet=None):
    """From a PNG or a JPEG."""
    if not shutil.which("cjxl"):
        pytest.skip("cjxl is missing")
    with tempfile.TemporaryDirectory() as folder:
        given = Path(folder, "in.png" if source.startswith(b"\x89") else "in.jpg")
        made = Path(folder, "out.jxl")
        given.write_bytes(source)
        command = ["cjxl", given, made, "-e", "3", *options, *["--container=1"] * bool(packet)]
        subprocess.run(command, capture_output=True, check=True)
        return made.read_bytes() + (box(b"xml ", packet) if packet else b"")
