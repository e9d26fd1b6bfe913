"""Every ordinary kind of picture file gives the same face, and a bad one costs only itself."""

import os
import resource
import shutil
import struct
import subprocess

import numpy as np
import pytest
from PIL import Image

from containers import avif, dng, heic, jxl, page, tiff
from pictures import (
    as_stored,
    bmp,
    deep_png,
    encode,
    face,
    gif_with_xmp,
    palette_bmp,
    png,
    png_with_xmp,
    pnm,
    scaled,
    tinted,
    top_down_565_bmp,
    turned,
    write,
    xmp,
    ycck,
)

GREY = face()
COLOUR = tinted(GREY)
DEEP = Image.fromarray(np.asarray(GREY, np.uint16) * 257)
HALF_CLEAR = Image.merge("RGBA", [*COLOUR.split(), Image.new("L", GREY.size, 128)])
SIDEWAYS = as_stored(GREY, 6)
LEVELS = np.asarray(GREY)
THUMBNAIL = np.asarray(COLOUR.resize((9, 11)))
TWICE = np.asarray(face(3, width=184))
RAMP = list(range(0, 65536, 257))
RAW = pnm(GREY)
SECOND_FRAME = {"save_all": True, "append_images": [face(3)]}

unsanitized = pytest.mark.skipif(
    bool(os.environ.get("SANITIZE")), reason="a sanitizer's own memory hides the program's"
)


def first_pixel(value):
    picture = GREY.copy()
    picture.putpixel((0, 0), value)
    return picture


def plain_tiff(samples, kind, **layout):
    return tiff(page(np.asarray(samples).astype(kind), **layout))


# For each format: the files, and by how many grey levels their crops may be off on average.
VARIANTS = {
    "JPEG": lambda: {
        "grey": (encode(GREY, "JPEG", quality=95), 1),
        "colour": (encode(COLOUR, "JPEG", quality=95), 1),
        "progressive": (encode(COLOUR, "JPEG", quality=95, progressive=True), 1),
        "restarts": (encode(COLOUR, "JPEG", quality=95, restart_marker_blocks=2), 1),
        "cmyk": (encode(COLOUR.convert("CMYK"), "JPEG", quality=95), 1),
        "ycck": (ycck(GREY), 1),
        "no_end": (encode(GREY, "JPEG", quality=95)[:-2], 1),
        "half_an_end": (encode(GREY, "JPEG", quality=95)[:-1], 1),
        "progressive_no_end": (encode(COLOUR, "JPEG", quality=95, progressive=True)[:-2], 1),
        "xmp": (encode(SIDEWAYS, "JPEG", quality=95, xmp=xmp(6)), 1),
        "xmp_element": (encode(SIDEWAYS, "JPEG", quality=95, xmp=xmp(6, element=True)), 1),
        "exif_over_xmp": (turned(GREY, "JPEG", 1, quality=95, xmp=xmp(6)), 1),
        "trailer": (encode(GREY, "JPEG", quality=95) + b"a phone's video", 1),
        **{f"exif{n}": (turned(COLOUR, "JPEG", n, quality=95), 1) for n in range(1, 9)},
    },
    "PNG": lambda: {
        **{f"bits{n}": (deep_png(GREY, n), 127 // (2**n - 1)) for n in (1, 2, 4, 8, 16)},
        "deep_colour": (deep_png(COLOUR, 16), 0.1),
        "interlaced": (deep_png(GREY, 8, interlaced=True), 0),
        "interlaced_colour": (deep_png(COLOUR, 16, interlaced=True), 0.1),
        "palette": (encode(COLOUR.quantize(256), "PNG", transparency=3), 0.5),
        "alpha": (encode(HALF_CLEAR, "PNG"), 0.1),
        "grey_alpha": (encode(GREY.convert("LA"), "PNG"), 0),
        "exif": (turned(GREY, "PNG", 6), 0),
        "xmp": (png_with_xmp(SIDEWAYS, xmp(6)), 0),
        "xmp_compressed": (png_with_xmp(SIDEWAYS, xmp(6), compressed=True), 0),
        "no_end": (encode(GREY, "PNG")[:-12], 0),
        "half_an_end": (encode(GREY, "PNG")[:-5], 0),
        **{f"used{n}": (deep_png(GREY, 16, used=n), 0) for n in (8, 10, 12, 14)},
        "used12_colour": (deep_png(COLOUR, 16, interlaced=True, used=12), 0.1),
    },
    "PNM": lambda: {
        "raw": (RAW, 0),
        "raw_colour": (pnm(COLOUR), 0.1),
        "plain": (pnm(GREY, plain=True), 0),
        "plain_colour": (pnm(COLOUR, 1000, plain=True), 0.1),
        "plain_crlf": (pnm(GREY, plain=True, space="\r\n"), 0),
        "comments": (RAW.replace(b"\n", b"# one\n#two 3\n", 2), 0),
        "plain_comments": (pnm(GREY, plain=True, space=" # 7 7\n"), 0),
        **{f"most{n}": (pnm(GREY, n), 127 / n) for n in (15, 100, 256, 4095, 65535)},
        **{f"first{n}": (pnm(first_pixel(n)), 0.02) for n in (10, 13, 32, 35)},
        **{f"used{n}": (pnm(GREY, 65535, white=2**n - 1), 0) for n in (10, 12, 14)},
        "used10_plain": (pnm(COLOUR, 65535, plain=True, white=1023), 0.1),
        "cr_then_10": (pnm(first_pixel(10), space="\r"), 0.02),
        "newline_after": (RAW + b"\n", 0),
        "bits": (encode(GREY.convert("1"), "PPM"), 30),
    },
    "BMP": lambda: {
        "grey": (encode(GREY, "BMP"), 0),
        "colour": (encode(COLOUR, "BMP"), 0.1),
        "alpha": (encode(HALF_CLEAR, "BMP"), 0.1),
        "bits1": (encode(GREY.convert("1"), "BMP"), 30),
        "bits4": (palette_bmp(GREY, 4), 8),
        "runs4": (palette_bmp(GREY, 4, runs=True), 8),
        "runs8": (palette_bmp(GREY, 8, runs=True), 0),
        "core": (palette_bmp(GREY, 8, core=True), 0),
        "fields": (top_down_565_bmp(COLOUR), 1),
    },
    "GIF": lambda: {
        "plain": (encode(GREY, "GIF", interlace=False), 0),
        "interlaced": (encode(COLOUR.quantize(256), "GIF", interlace=True, comment="a"), 0.5),
        "animated": (encode(GREY, "GIF", **SECOND_FRAME), 0),
        "xmp": (gif_with_xmp(SIDEWAYS, xmp(6)), 0),
    },
    "TIFF": lambda: {
        "grey": (encode(GREY, "TIFF"), 0),
        "strips": (encode(COLOUR, "TIFF", compression="tiff_lzw", strip_size=4000), 0.1),
        "deep": (encode(DEEP, "TIFF"), 0),
        "alpha": (encode(HALF_CLEAR, "TIFF"), 0.1),
        "cmyk": (encode(COLOUR.convert("CMYK"), "TIFF"), 0.1),
        "pages": (encode(GREY, "TIFF", **SECOND_FRAME), 0),
        **{f"turned{n}": (turned(GREY, "TIFF", n), 0) for n in (3, 6)},
        "xmp": (plain_tiff(SIDEWAYS, "u1", tags={700: xmp(6)}), 0),
        "small_tiles": (plain_tiff(GREY, "u1", tile=16), 0),
        "deep_tiles": (plain_tiff(DEEP, "u2", tile=32), 0),
        "alpha_tiles": (plain_tiff(GREY.convert("LA"), "u1", tile=32), 0),
        "plane_tiles": (plain_tiff(scaled(HALF_CLEAR, 65535), "u2", tile=48, planes=True), 0.1),
        "plane_strips": (plain_tiff(COLOUR, "u1", planes=True), 0.1),
        "palette_tiles": (plain_tiff(GREY, "u1", tile=16, tags={262: [3], 320: RAMP * 3}), 0),
        "negative": (plain_tiff(255 - LEVELS, "u1", tags={262: [0]}), 0),
        "packed12": (plain_tiff(scaled(GREY, 4095), "u2", bits=12), 0),
        **{f"used{n}": (plain_tiff(scaled(GREY, 2**n - 1), "u2"), 0) for n in (10, 12, 14)},
        "used12_colour": (plain_tiff(scaled(COLOUR, 4095), "u2"), 0.1),
        "whole32": (plain_tiff(scaled(GREY, 2**32 - 1), "u4"), 0),
        "signed8": (plain_tiff(scaled(GREY, 255) - 128, "i1"), 0),
        "signed16": (plain_tiff(scaled(GREY, 65535) - 32768, "i2"), 0),
        "signed16_positive": (plain_tiff(scaled(GREY, 32767), "i2"), 0),
        "signed32_used8": (plain_tiff(GREY, "i4"), 0),
        **{f"float{8 * n}": (plain_tiff(LEVELS / 255, f"f{n}"), 0) for n in (2, 4, 8)},
        "float_to_255": (plain_tiff(COLOUR, "f4", tile=32), 0.1),
        "float_to_65535": (plain_tiff(DEEP, "f4"), 0),
        "thumbnail": (tiff(page(THUMBNAIL, tags={254: [1]}), page(LEVELS), page(TWICE)), 0),
        "thumbnail_unmarked": (tiff(page(THUMBNAIL), page(LEVELS)), 0),
        "thumbnail_above": (tiff(page(THUMBNAIL, tags={254: [1]}), child=page(LEVELS)), 0),
        "larger_second_page": (tiff(page(LEVELS), page(TWICE)), 0),
    },
    "WebP": lambda: {
        "lossy": (encode(COLOUR, "WEBP", quality=95), 1),
        "lossless": (encode(GREY, "WEBP", lossless=True), 0),
        "alpha": (encode(HALF_CLEAR, "WEBP", quality=95), 1),
        "animated": (encode(GREY, "WEBP", lossless=True, **SECOND_FRAME), 0),
        "exif": (turned(GREY, "WEBP", 8, lossless=True), 0),
        "xmp": (encode(SIDEWAYS, "WEBP", lossless=True, xmp=xmp(6)), 0),
    },
    "HEIC": lambda: {
        "colour": (heic(), 2),
        "boxes_over_xmp": (heic(packet=xmp(6), quarter_turns=0), 2),
    },
    "AVIF": lambda: {
        "still": (avif(COLOUR), 1),
        "alpha": (avif(HALF_CLEAR, frames=2), 1),
        "sequence": (avif(COLOUR, frames=2), 1),
        "xmp": (avif(SIDEWAYS, xmp=xmp(6)), 1),
        "sequence_xmp": (avif(SIDEWAYS, xmp=xmp(6), frames=2), 1),
        **{f"turned{n}": (avif(as_stored(GREY, n), n), 1) for n in range(2, 9)},
    },
    "JPEG XL": lambda: {
        "lossy": (jxl(encode(COLOUR, "PNG"), "-d", "0.5"), 1),
        "alpha": (jxl(encode(HALF_CLEAR, "PNG"), "-d", "0"), 0.1),
        "used12": (jxl(deep_png(GREY, 16, used=12), "-d", "0"), 0),
        "turned_jpeg": (jxl(turned(COLOUR, "JPEG", 6, quality=95)), 1),
        "xmp": (jxl(encode(SIDEWAYS, "PNG"), "-d", "0", packet=xmp(6)), 0),
    },
    "camera raw": lambda: {
        "mosaic": (dng(COLOUR), 3),
        "xmp": (dng(SIDEWAYS, tags={700: xmp(6)}), 3),
        **{f"turned{n}": (dng(as_stored(GREY, n), tags={274: [n]}), 3) for n in range(2, 9)},
    },
}


@pytest.fixture(params=VARIANTS)
def variants(request, needs):
    needs(request.param)
    return VARIANTS[request.param]()


def test_each_variant_gives_the_same_face(neocog, model, variants, tmp_path):
    """The files have no extension, so the content must decide."""
    files = {"clean": encode(GREY, "PNG")} | {name: made[0] for name, made in variants.items()}
    paths = write(tmp_path / "in", files)
    neocog("crop", *paths, "-o", tmp_path / "out")
    crops = {path.stem: np.asarray(Image.open(path), int) for path in tmp_path.glob("out/**/*.png")}
    clean, *records = neocog.records("recognize", model, *paths)
    for (name, (_, loss)), record in zip(variants.items(), records, strict=True):
        assert np.abs(crops[name] - crops["clean"]).mean() <= loss, name
        assert record["box"] == [0, 0, 92, 112], name
        if loss <= 3:
            assert record["person"] == "s2", name
        if loss < 2:
            assert record["score"] == pytest.approx(clean["score"], abs=0.01 + 0.05 * loss), name


def test_each_variant_cut_short_is_an_error(neocog, model, variants, tmp_path):
    files = {
        f"{name}-{size}.jpg": contents[:size]
        for name, (contents, _) in variants.items()
        for size in (0, 1, 13, 40, len(contents) // 5, len(contents) // 3)
    }
    paths = write(tmp_path, files | {"whole.jpg": RAW})
    *failures, whole = neocog.records("recognize", model, *paths, code=1)
    assert [record["file"] for record in failures if "error" not in record] == []
    assert len(failures) == len(files) and whole["person"] == "s2"


def test_the_content_decides_whatever_the_name(neocog, model, tmp_path):
    names = ["wrong.jpg", "UPPER.PGM", "none", "a b é 写真.png"]
    write(tmp_path / "Zoë Ωμέγα", dict.fromkeys(names, RAW))
    records = neocog.records("recognize", model, tmp_path)
    assert {(r["file"], r["person"]) for r in records} == {
        (str(tmp_path / "Zoë Ωμέγα" / name), "s2") for name in names
    }


def test_a_failure_names_the_file_and_the_cause(neocog, model, tmp_path):
    jpeg = encode(GREY, "JPEG")
    with_line_feed = pnm(first_pixel(10), space=" ")
    cases = {
        "empty.jpg": (b"", "empty"),
        "page.jpg": (b"<html>Not found</html>", "not a picture"),
        "short.jpg": (jpeg[:-200], "cut short"),
        "gap.jpg": (jpeg[:700] + jpeg[-200:], "unreadable JPEG"),
        "short.pgm": (RAW[:-1], "cut short"),
        "text.pgm": (RAW.replace(b"\n", b"\r\n"), "CR LF"),
        "text_pixels.pgm": (with_line_feed.replace(b"\n", b"\r\n"), "CR LF"),
        "bright.pgm": (b"P2 1 1 9 10", "from 0 to 9"),
        "flat.pgm": (b"P5 0 5 255 ", "0 by 5"),
        "deep.pgm": (b"P5 1 1 65536 ab", "65535"),
    }
    paths = write(tmp_path, {name: case[0] for name, case in cases.items()} | {"good.pgm": RAW})
    *failures, good = neocog.records("recognize", model, *paths, code=1)
    for (name, (_, cause)), record in zip(cases.items(), failures, strict=True):
        assert name in record["error"] and cause in record["error"].split(name)[1]
    assert good["person"] == "s2"


def test_a_build_without_a_library_names_it(bare_neocog, model, tmp_path):
    files = {
        ("giflib", "libgif-dev"): encode(GREY, "GIF"),
        ("libtiff", "libtiff-dev"): encode(GREY, "TIFF"),
        ("libwebp", "libwebp-dev"): encode(GREY, "WEBP"),
        ("libheif", "libheif-dev"): heic(),
        ("libavif", "libavif-dev"): b"\0\0\0\x18ftypavis" + bytes(12),
        ("libjxl", "libjxl-dev"): b"\xff\x0a" + bytes(12),
        ("LibRaw", "libraw-dev"): dng(GREY),
    }
    write(tmp_path, {str(n): data for n, data in enumerate([*files.values(), RAW])})
    *failures, good = bare_neocog.records("recognize", model, tmp_path, code=1)
    for (library, package), record in zip(files, failures, strict=True):
        assert f"needs {library}" in record["error"] and f"install {package}" in record["error"]
    assert good["person"] == "s2"


def too_large():
    """Headers of 256 megapixels."""
    jpeg = bytearray(encode(GREY, "JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 16000, 16000)
    gif = bytearray(encode(GREY, "GIF"))
    struct.pack_into("<HH", gif, 6, 16000, 16000)
    webp = bytearray(encode(GREY, "WEBP"))
    struct.pack_into("<HH", webp, 26, 16000, 16000)
    tif = bytearray(encode(GREY, "TIFF"))
    for entry in (0, 1):
        struct.pack_into("<I", tif, 18 + 12 * entry, 16000)
    return {
        "JPEG": jpeg,
        "PNG": png(16000, 16000, 8, 0, b"\0"),
        "PNM": b"P6 16000 16000 65535\n",
        "BMP": bmp((16000, 16000), 24, b""),
        "GIF": gif,
        "TIFF": tif,
        "WebP": webp,
    }


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.mark.parametrize("kind", too_large())
def test_past_the_limit_is_refused_from_the_header(neocog, model, needs, kind, tmp_path):
    """The second file is as long as its header says, and longer than the memory allowed."""
    needs(kind)
    paths = write(tmp_path, dict.fromkeys(("short.jpg", "long.jpg"), too_large()[kind]))
    os.truncate(paths[1], 16000 * 16000 * 6 + 100)
    cap = None if os.environ.get("SANITIZE") else cap_memory
    for record in neocog.records("recognize", model, *paths, code=2, preexec_fn=cap):
        assert "16000 by 16000" in record["error"] and "250 megapixels" in record["error"]


@pytest.fixture(scope="module")
def huge(tmp_path_factory):
    """48 megapixels."""
    path = tmp_path_factory.mktemp("huge") / "huge.jpg"
    GREY.resize((6280, 7645), Image.Resampling.BILINEAR).save(path, progressive=True)
    return path


def peak_megabytes(neocog, *arguments):
    """By `time`, since a child of this process would start with this process's peak."""
    if not shutil.which("time"):
        pytest.skip("time is missing")
    command = ["time", "-f", "%M", *neocog.command(*arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1]) / 1000


def test_48_megapixels_give_the_same_face(neocog, model, huge):
    record = neocog.json("recognize", model, huge)
    assert record["person"] == "s2" and record["box"] == [0, 0, 6280, 7645]


@unsanitized
def test_48_megapixels_take_under_300_megabytes(neocog, model, huge):
    assert peak_megabytes(neocog, "recognize", model, huge) < 300


@unsanitized
def test_many_threads_take_turns_with_huge_pictures(neocog, model, huge):
    """Each needs 100 MB."""
    arguments = ("--threads", 4, "--faces", "whole")
    assert peak_megabytes(neocog, "recognize", model, *[huge] * 4, *arguments) < 330


@unsanitized
def test_many_threads_leave_room_under_a_memory_cap(neocog, model, orl, huge):
    arguments = (orl / "s1", orl / "s2", huge, "--threads", 32, "--faces", "whole")
    assert len(neocog.records("recognize", model, *arguments, preexec_fn=cap_memory)) == 21


@unsanitized
def test_memory_does_not_grow_with_the_number_of_pictures(neocog, model, tmp_path):
    (picture,) = write(tmp_path, {"a.pgm": pnm(GREY.resize((57, 57)))})
    peaks = []
    for count in (1000, 6000):
        (tmp_path / "list.csv").write_text(f"{picture}\n" * count)
        peaks.append(peak_megabytes(neocog, "recognize", model, tmp_path / "list.csv"))
    assert peaks[1] < peaks[0] + 10
