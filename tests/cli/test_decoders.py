"""Warnings, sizes and ranges in particular decoders, and the limits of their libraries."""

import os
import re

import numpy as np
import pytest
from PIL import Image

from containers import dng, heic, page, tiff
from pictures import (
    damaged_jpeg,
    deep_png,
    encode,
    face,
    lossless_jpeg,
    scaled,
    tinted,
    write,
    xmp,
)

GREY = face()


@pytest.fixture
def crops(neocog, tmp_path):
    """Gives the crop of each file that is passed to it."""

    def crop(*files):
        paths = write(tmp_path / "in", {str(n): file for n, file in enumerate(files)})
        neocog("crop", *paths, "--faces", "whole", "-o", tmp_path / "out")
        made = sorted(tmp_path.glob("out/**/*.png"))
        return [np.asarray(Image.open(path), int) for path in made]

    return crop


def test_corrupt_data_draws_a_warning_in_every_command(neocog, own_model, copy_people, tmp_path):
    data = copy_people(tmp_path / "data", ("s1", "s2"), (4, 5))
    (bad,) = write(data / "s2", {"bad.jpg": damaged_jpeg(face(2, 6))})
    commands = [
        ("train", data, "-o", tmp_path / "new.ncg"),
        ("recognize", own_model, data),
        ("evaluate", own_model, data),
        ("crop", data, "-o", tmp_path / "crops"),
        ("enroll", own_model, "s2", bad),
    ]
    for command in commands:
        assert neocog(*command).stderr.count(f"{bad}: the picture is damaged (Corrupt") == 1
    stream = encode(GREY, "JPEG") + bad.read_bytes()
    done = neocog("recognize", own_model, "-", input=stream)
    assert re.findall(r"frame \d: the picture is damaged", done.stderr) == [
        "frame 1: the picture is damaged"
    ]


def test_a_pipe_in_a_list_is_an_error_for_itself(neocog, model, orl, tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    (tmp_path / "list.csv").write_text(f"pipe.jpg\n{orl}/s2/1.png\n")
    pipe, good = neocog.records("recognize", model, tmp_path / "list.csv", code=1, timeout=60)
    assert "pipe" in pipe["error"].split("pipe.jpg")[1] and good["person"] == "s2"


def test_harmless_bytes_draw_no_warning(neocog, model, tmp_path):
    jpeg = encode(GREY, "JPEG", quality=95)
    files = {
        "padded.jpg": jpeg[:-2] + bytes(12) + jpeg[-2:],
        "among_headers.jpg": jpeg.replace(b"\xff\xdb", b"stray\xff\xdb", 1),
        "no_end.jpg": jpeg[:-2],
    }
    assert "damaged" not in neocog("recognize", model, *write(tmp_path, files)).stderr


def test_a_jpeg_that_ends_between_scans_is_cut_short(neocog, model, tmp_path):
    jpeg = encode(tinted(GREY), "JPEG", progressive=True)
    ends = [found.start() for found in re.finditer(b"\xff\xda|\xff\xc4", jpeg)]
    paths = write(tmp_path, {f"{end}.jpg": jpeg[:end] for end in ends})
    records = neocog.records("recognize", model, *paths, code=2)
    assert len(records) > 10 and all("cut short" in record["error"] for record in records)


@pytest.mark.parametrize(("bits", "colour"), [(8, False), (8, True), (12, False), (16, False)])
def test_a_lossless_jpeg_is_right_or_names_its_need(neocog, model, crops, bits, colour, tmp_path):
    """It is large enough to be asked for at a reduced scale, which libjpeg ignores."""
    large = face(width=920)
    samples = scaled(tinted(large) if colour else large, 2**bits - 1)
    (path,) = write(tmp_path, {"lossless.jpg": lossless_jpeg(samples, bits)})
    record = neocog.json("recognize", model, path, "--faces", "whole", code=None)
    if "error" in record:
        assert "needs libjpeg-turbo 3" in record["error"]
    else:
        made, clean = crops(path.read_bytes(), encode(large, "PNG"))
        assert record["box"] == [0, 0, *large.size] and np.abs(made - clean).mean() < 0.5


def test_a_dark_picture_of_16_bits_stays_dark(crops):
    dark = GREY.point(lambda level: level // 8)
    deep, clean = crops(deep_png(dark, 16), encode(dark, "PNG"))
    assert np.array_equal(deep, clean)


def test_samples_of_any_range_show_the_face(crops, needs):
    """As from a scanner in a hospital, or a program that works from -1 to 1."""
    needs("TIFF")
    levels = np.asarray(GREY, float)
    holed = levels / 255
    holed[0, :2] = np.nan, np.inf
    ranges = [(levels * 9 - 1000).astype("i2"), levels / 127.5 - 1, levels / 65535, holed]
    clean, *others = crops(encode(GREY, "PNG"), *(tiff(page(samples)) for samples in ranges))
    for other in others:
        assert np.corrcoef(clean.flat, other.flat)[0, 1] > 0.99 and np.ptp(other) > 150


def test_a_raw_file_gives_its_preview_only_if_that_is_large(neocog, model, needs, tmp_path):
    """The sensor saw s2, and the previews show s3."""
    needs("camera raw")
    sensor = face(2, width=920)
    files = {f"{n}.dng": dng(sensor, face(3, width=n).convert("RGB")) for n in (46, 460, 920)}
    records = neocog.records("recognize", model, *write(tmp_path, files), "--faces", "whole")
    assert [record["person"] for record in records] == ["s2", "s3", "s3"]
    assert all(record["box"] == [0, 0, *sensor.size] for record in records)


def test_a_raw_file_is_never_passed_over_or_taken_for_its_thumbnail(neocog, model, tmp_path):
    thumbnail = page(np.asarray(GREY))
    files = {
        "cr2": b"II*\0\x10\0\0\0CR\2\0" + bytes(99),
        "cr3": b"\0\0\0\x18ftypcrx " + bytes(99),
        "orf": b"IIRO\x08\0\0\0" + bytes(99),
        "raf": b"FUJIFILMCCD-RAW " + bytes(99),
        "rw2": b"IIU\0\x18\0\0\0" + bytes(99),
        "arw": tiff(thumbnail, child=page(np.zeros((2, 2), "u2"), tags={259: [32767]})),
        "empty.NEF": b"",
    }
    write(tmp_path, files)
    records = neocog.records("recognize", model, tmp_path, code=2)
    assert len(records) == len(files)
    assert all(re.search("LibRaw|camera raw|is empty", record["error"]) for record in records)


def test_a_heic_is_turned_by_xmp_as_by_its_own_box(crops, needs):
    needs("HEIC")
    upright, by_box, by_xmp = crops(heic(), heic(quarter_turns=2), heic(packet=xmp(3)))
    assert np.abs(by_xmp - by_box).mean() < 0.5 and np.array_equal(by_xmp, upright[::-1, ::-1])


def test_a_photo_from_ios_18_is_read_or_names_its_need(neocog, model, needs, tmp_path):
    needs("HEIC")
    (path,) = write(tmp_path, {"IMG_1.HEIC": heic(packet=xmp(1), as_ios_18=True)})
    record = neocog.json("recognize", model, path, code=None)
    assert record.get("person") == "s2" or "iOS 18 and later need libheif 1.18" in record["error"]
