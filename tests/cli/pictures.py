"""Makes picture files from ORL, also of the kinds that Pillow does not write."""

import functools
import io
import struct
import zlib

import numpy as np
from PIL import Image, PngImagePlugin

from conftest import ORL

ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7.append((0, 1, 1, 2))
# What a camera stores, for each EXIF orientation.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def face(person=2, number=1, width=92):
    picture = Image.open(ORL / f"s{person}" / f"{number}.png")
    return picture.resize((width, width * 112 // 92), Image.Resampling.BICUBIC)


def photo(size, *placed, shade=120):
    """A plain background with faces, each given as (picture, left, top)."""
    scene = Image.new("L", size, shade)
    for picture, left, top in placed:
        scene.paste(picture, (left, top))
    return scene


def portrait(person, number, left=110):
    return photo((320, 240), (face(person, number), left, 60))


def tinted(picture):
    """In colours whose grey is the picture's, and which a change of channels would spoil."""
    grey = np.asarray(picture, float)
    tint = np.minimum(grey, 255 - grey) * 0.8
    colours = [grey + tint, grey - tint * (0.299 - 0.114) / 0.587, grey - tint]
    return Image.fromarray(np.stack(colours, -1).round().astype(np.uint8))


def encode(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def as_stored(picture, orientation):
    return picture.transpose(STORED[orientation]) if orientation > 1 else picture


def turned(picture, kind, orientation, **options):
    exif = Image.Exif()
    exif[0x112] = orientation
    return encode(as_stored(picture, orientation), kind, exif=exif, **options)


def xmp(orientation, element=False):
    """A packet with the orientation as an attribute, or else as an element."""
    value = f' tiff:Orientation="{orientation}">'
    if element:
        value = f">\n <tiff:Orientation>{orientation}</tiff:Orientation>\n"
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/"{value}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def png_with_xmp(picture, packet, compressed=False):
    info = PngImagePlugin.PngInfo()
    info.add_itxt("Comment", "tiff:Orientation='3'")
    info.add_itxt("XML:com.adobe.xmp", packet.decode(), zip=compressed)
    return encode(picture, "PNG", pnginfo=info)


def gif_with_xmp(picture, packet):
    """The falling bytes lead any reader of blocks to the extension's end."""
    extension = b"!\xff\x0bXMP DataXMP" + packet + b"\1" + bytes(range(255, -1, -1)) + b"\0"
    return encode(picture, "GIF")[:-1] + extension + b";"


def damaged_jpeg(picture):
    """Its scan has bytes left over, as when a changed bit makes the decoder lose its place."""
    return encode(picture, "JPEG", quality=95)[:-2] + b"left over " * 5 + b"\xff\xd9"


def lossless_jpeg(samples, bits):
    """Each sample is coded as its difference from the one to its left, or else the one above."""
    samples = np.atleast_3d(samples).astype(int)
    height, width, count = samples.shape
    predicted = np.roll(samples, 1, axis=1)
    predicted[1:, 0] = samples[:-1, 0]
    predicted[0, 0] = 1 << bits - 1

    @functools.cache
    def code(difference):
        length = abs(difference).bit_length()
        digits = difference if difference > 0 else difference + (1 << length) - 1
        return f"{length:05b}" + (f"{digits:0{length}b}" if 0 < length < 16 else "")

    text = "".join(map(code, ((samples - predicted + 32768) % 65536 - 32768).ravel().tolist()))
    text += "1" * (-len(text) % 8)
    scan = int(text, 2).to_bytes(len(text) // 8, "big").replace(b"\xff", b"\xff\0")
    names = b"RGB"[:count]
    frame = struct.pack(">BHHB", bits, height, width, count)
    segments = {
        0xC3: frame + b"".join(bytes([name, 0x11, 0]) for name in names),
        0xC4: bytes(5) + b"\x11" + bytes(11) + bytes(range(17)),
        0xDA: bytes([count]) + b"".join(bytes([name, 0]) for name in names) + b"\1\0\0",
    }
    head = b"".join(
        struct.pack(">BBH", 255, n, len(body) + 2) + body for n, body in segments.items()
    )
    return b"\xff\xd8" + head + scan + b"\xff\xd9"


def ycck(picture):
    """Pillow stores the four channels inverted; Adobe's marker says what they are."""
    flat = [Image.new("L", picture.size, value) for value in (127, 127, 0)]
    file = bytearray(encode(Image.merge("CMYK", [picture, *flat]), "JPEG", quality=95))
    file[file.index(b"Adobe") + 11] = 2
    return bytes(file)


def png(width, height, depth, kind, rows, interlaced=False):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlaced)
    chunks = (header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def packed(samples, depth):
    """One row, at `depth` bits a sample."""
    bits = samples.reshape(-1, 1).astype(int) >> np.arange(depth - 1, -1, -1) & 1
    return np.packbits(bits).tobytes()


def scaled(picture, maximum):
    return (np.asarray(picture, int) * maximum + 127) // 255


def deep_png(picture, depth, interlaced=False, used=None):
    samples = scaled(picture, 2 ** (used or depth) - 1)
    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    rows = [row for x, y, dx, dy in passes for row in samples[y::dy, x::dx]]
    data = b"".join(b"\0" + packed(row, depth) for row in rows)
    return png(*picture.size, depth, 2 if picture.mode == "RGB" else 0, data, interlaced)


def pnm(picture, maximum=255, plain=False, space="\n", white=None):
    samples = scaled(picture, white or maximum)
    kind = (3 if picture.mode == "RGB" else 2) + (0 if plain else 3)
    header = space.join(map(str, (f"P{kind}", *picture.size, maximum, ""))).encode()
    if plain:
        return header + space.join(" ".join(map(str, row.flat)) for row in samples).encode()
    return header + samples.astype(">u2" if maximum > 255 else "u1").tobytes()


def bmp(size, depth, pixels, packing=0, table=b"", core=False):
    if core:
        info = struct.pack("<IHHHH", 12, *size, 1, depth)
    else:
        info = struct.pack("<IiiHHI20x", 40, *size, 1, depth, packing)
    start = 14 + len(info) + len(table)
    return struct.pack("<2sI4xI", b"BM", start + len(pixels), start) + info + table + pixels


def palette_bmp(picture, depth, runs=False, core=False):
    """With `runs`, a row is ten pixels one at a time and then the rest as they are."""
    levels = 2**depth - 1
    table = b"".join(bytes([i * 255 // levels] * (3 if core else 4)) for i in range(levels + 1))
    data = b""
    for row in scaled(picture, levels)[::-1]:
        if runs:
            data += b"".join(b"\1" + packed(value, depth) for value in row[:10])
            data += bytes([0, len(row) - 10]) + packed(row[10:], depth)
            data += bytes(len(data) % 2 + 2)
        else:
            data += packed(row, depth)
            data += bytes(-len(data) % 4)
    packing = {8: 1, 4: 2}[depth] if runs else 0
    return bmp(picture.size, depth, data + (b"\0\1" if runs else b""), packing, table, core)


def top_down_565_bmp(picture):
    red, green, blue = map(scaled, picture.split(), (31, 63, 31))
    pixels = (red << 11 | green << 5 | blue).astype("<u2").tobytes()
    masks = struct.pack("<3I", 0xF800, 0x7E0, 0x1F)
    return bmp((picture.width, -picture.height), 16, pixels, 3, masks)


def write(folder, files):
    """Returns the paths."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, contents in files.items():
        (folder / name).write_bytes(contents)
    return [folder / name for name in files]
