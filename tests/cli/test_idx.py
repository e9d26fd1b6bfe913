"""IDX pairs as DATA."""

import gzip
import struct

import numpy as np
import pytest
from PIL import Image

from idx_files import idx

IMAGES, LABELS = "a-images-idx3-ubyte", "a-labels-idx1-ubyte"


@pytest.fixture(scope="module")
def faces(orl):
    return np.array([Image.open(orl / f"s{person}" / "1.png") for person in (1, 2, 3)])


@pytest.mark.parametrize(
    ("gzipped", "given", "colour"),
    [
        ((), IMAGES, False),
        ((IMAGES, LABELS), IMAGES + ".gz", False),
        ((IMAGES,), LABELS, False),
        ((LABELS,), ".", True),
    ],
)
def test_a_pair_gives_its_pictures_and_labels(
    neocog, model, faces, tmp_path, gzipped, given, colour
):
    pictures = np.stack([faces] * 3, axis=-1) if colour else faces
    for name, contents in {IMAGES: idx(pictures), LABELS: idx([0, 7, 255])}.items():
        if name in gzipped:
            (tmp_path / f"{name}.gz").write_bytes(gzip.compress(contents))
        else:
            (tmp_path / name).write_bytes(contents)
    rows = neocog.rows("recognize", model, tmp_path / given)
    assert [(row["file"][-2:], row["person"]) for row in rows] == [
        ("#0", "s1"),
        ("#1", "s2"),
        ("#2", "s3"),
    ]
    if not gzipped:
        assert neocog.rows("recognize", model, rows[1]["file"]) == rows[1:2]
        assert "#0 to #2" in neocog("recognize", model, f"{tmp_path / given}#3", code=None).stderr
        neocog("train", tmp_path / given, "--from", model, "-o", tmp_path / "m.ncg")
        rows = neocog.rows("recognize", tmp_path / "m.ncg", tmp_path / given)
        assert [row["person"] for row in rows] == ["0", "7", "255"]


PICTURES = idx(np.arange(48).reshape(3, 4, 4))
PACKED = gzip.compress(PICTURES, mtime=0)
FAULTS = {
    "empty": (b"", idx([1, 2, 3]), IMAGES, "cut short"),
    "short": (PICTURES[:-1], idx([1, 2, 3]), IMAGES, "cut short"),
    "long": (PICTURES + b"\0", idx([1, 2, 3]), IMAGES, "more than its header"),
    "magic": (b"<html>" + PICTURES, idx([1, 2, 3]), IMAGES, "does not begin"),
    "floats": (idx([[[1]]], kind=13), idx([1]), IMAGES, "unsigned bytes"),
    "table": (idx([[1, 2]]), idx([1]), IMAGES, "does not hold pictures"),
    "huge": (struct.pack(">4I", 0x803, 9999, 9999, 9999), idx([1]), IMAGES, "limits"),
    "gzip-short": (PACKED[:-4], idx([1, 2, 3]), IMAGES, "cut short"),
    "gzip-sum": (PACKED[:-8] + bytes(4) + PACKED[-4:], idx([1, 2, 3]), IMAGES, "check"),
    "few-labels": (PICTURES, idx([1, 2]), LABELS, "one label for each of the 3"),
    "short-labels": (PICTURES, idx([1, 2, 3])[:-1], LABELS, "cut short"),
    "no-labels": (PICTURES, None, IMAGES, "its labels is missing"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_damaged_pair_is_an_error(neocog, tmp_path, fault):
    pictures, labels, blamed, cause = FAULTS[fault]
    (tmp_path / IMAGES).write_bytes(pictures)
    if labels:
        (tmp_path / LABELS).write_bytes(labels)
    done = neocog("train", tmp_path / IMAGES, "-o", tmp_path / "m.ncg", code=2)
    assert f"{blamed}: " in done.stderr
    assert cause in done.stderr
    assert not (tmp_path / "m.ncg").exists()


def test_a_folder_of_two_pairs_asks_which(neocog, tmp_path):
    for name in ("train", "t10k"):
        (tmp_path / f"{name}-images-idx3-ubyte").write_bytes(PICTURES)
    done = neocog("train", tmp_path, "-o", tmp_path / "m.ncg", code=2)
    assert "such as train-images-idx3-ubyte" in done.stderr
