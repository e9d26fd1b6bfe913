"""Photos that are dark, turned, too close or too large, with models that are trained anew."""

import os
import struct

import pytest
from PIL import Image

from containers import heic
from pictures import encode, face, photo, portrait, write

PEOPLE = {"Zoë": 2, "Ana": 3, "Bo": 4}
OPTIONS = {"robust": (), "resnet29": ("--network", "resnet29")}


@pytest.fixture(scope="module", params=OPTIONS)
def family(request, neocog, needs, tmp_path_factory):
    needs("haar" if request.param == "robust" else "yunet")
    states = {row["name"]: row["state"] for row in neocog.rows("fetch")}
    if states.get(request.param, "ready") != "ready":
        pytest.skip("the folder in NEOCOG_MODELS does not hold resnet29")
    folder = tmp_path_factory.mktemp("family")
    for name, person in PEOPLE.items():
        files = {f"{n}.png": encode(portrait(person, n), "PNG") for n in (1, 2, 3)}
        write(folder / "photos" / name, files)
    neocog("train", folder / "photos", "-o", folder / "family.ncg", *OPTIONS[request.param])
    return folder / "family.ncg"


def holds(box, x, y):
    return box[0] < x < box[0] + box[2] and box[1] < y < box[1] + box[3]


def test_an_underexposed_face_is_named(neocog, family, tmp_path):
    """Three stops are an eighth of the light, which is 0.39 of a camera's levels."""
    scene = portrait(3, 1)
    files = {f"{g}.png": encode(scene.point(lambda v, g=g: v * g), "PNG") for g in (0.125, 0.39)}
    records = neocog.records("recognize", family, *write(tmp_path, files))
    assert [record["person"] for record in records] == ["Ana"] * 2


@pytest.mark.parametrize(
    ("degrees", "centre"), [(90, (125, 164)), (180, (164, 115)), (270, (115, 156))]
)
def test_a_photo_on_its_side_or_upside_down_is_named(neocog, family, degrees, centre, tmp_path):
    portrait(4, 2).rotate(degrees, expand=True).save(tmp_path / "a.png")
    record = neocog.json("recognize", family, tmp_path)
    assert record["person"] == "Bo" and holds(record["box"], *centre)


def test_a_group_upside_down_is_not_taken_for_upright(neocog, family, tmp_path):
    """YuNet is nearly sure of some such faces, with their eyes where their mouths are."""
    placed = [(face(n + 1), 10 + n % 6 * 110, 10 + n // 6 * 130) for n in range(18)]
    photo((680, 400), *placed).rotate(180).save(tmp_path / "a.png")
    records = neocog.records("recognize", family, tmp_path)
    assert len(records) == 18 and all(r["points"][0][1] > r["points"][3][1] for r in records)


def test_a_turned_photo_gives_its_small_faces_too(neocog, family, tmp_path):
    scene = photo((480, 360), (face(3, 1, 150), 250, 90), (face(4, 1, 56), 40, 40))
    scene.rotate(90, expand=True).save(tmp_path / "a.png")
    assert [r["person"] for r in neocog.records("recognize", family, tmp_path)] == ["Ana", "Bo"]


@pytest.mark.parametrize(
    "part", [(0, 0, 552, 672), (56, 190, 496, 630)], ids=["fills", "overflows"]
)
def test_a_close_up_is_found(neocog, family, part, tmp_path):
    face(3, 1, 552).crop(part).save(tmp_path / "a.png")
    assert neocog.json("recognize", family, tmp_path)["box"][2] > 0.6 * (part[2] - part[0])


def test_small_faces_in_24_megapixels(neocog, family, tmp_path):
    placed = (face(3, 1, 85), 2950, 1950), (face(4, 1, 60), 5900, 30)
    photo((6000, 4000), *placed).save(tmp_path / "a.jpg", quality=92)
    first, *_ = neocog.records("recognize", family, tmp_path)
    assert first["person"] == "Ana" and holds(first["box"], 2992, 2005)
    records = neocog.records("recognize", family, tmp_path, "--min-face", 50)
    assert [record["person"] for record in records] == ["Ana", "Bo"]


def test_faces_all_along_a_panorama_are_each_found_once(neocog, family, tmp_path):
    """At these steps some lie across the tiles' edges."""
    placed = [(face(3, 1, 60 + n % 2 * 90), 20 + 370 * n, 25 * n) for n in range(16)]
    photo((6000, 600), *placed).save(tmp_path / "a.jpg", quality=92)
    records = neocog.records("recognize", family, tmp_path, "--min-face", 50)
    centres = [(x + head.width / 2, y + head.height / 2) for head, x, y in placed]
    assert [sum(holds(r["box"], *centre) for r in records) for centre in centres] == [1] * 16
    assert len(records) == 16


def test_a_raised_min_face_is_told_once(neocog, family, tmp_path):
    wall = encode(photo((2400, 600)), "JPEG")
    write(tmp_path, {"a.jpg": wall, "b.jpg": wall})
    told = neocog("recognize", family, tmp_path).stderr
    assert told.count("--min-face") == 1 and "a.jpg: --min-face was raised to 50" in told
    assert "--min-face" not in neocog("recognize", family, tmp_path, "--min-face", 200).stderr


def test_threads_do_not_change_a_result(neocog, family, tmp_path):
    pairs = {
        f"{n}.png": encode(photo((320, 240), (face(n), 20, 60), (face(n + 1), 180, 60)), "PNG")
        for n in range(1, 7)
    }
    paths = write(tmp_path, pairs)
    many, one = (neocog.records("recognize", family, *paths, "--threads", n) for n in (3, 1))
    assert many == one and len(one) == 12
    assert neocog.records("recognize", family, paths[-1]) == one[-2:]


def test_yunet_needs_no_opencv_and_says_when_it_is_missing(neocog, bare_neocog, needs, tmp_path):
    portrait(2, 1).save(tmp_path / "a.png")
    arguments = ("crop", tmp_path / "a.png", "--detector", "yunet", "-o", tmp_path / "out")
    without = os.environ | {"NEOCOG_MODELS": str(tmp_path)}
    assert "neocog fetch yunet" in neocog(*arguments, env=without, code=2).stderr
    needs("yunet")
    bare_neocog(*arguments)
    assert [Image.open(path).size for path in tmp_path.glob("out/**/*.png")] == [(57, 57)]


def test_a_heic_of_200_megapixels_is_refused(neocog, model, needs, tmp_path):
    needs("HEIC")
    small = heic()
    at = small.index(b"ispe") + 8
    (tmp_path / "a.heic").write_bytes(
        small[:at] + struct.pack(">II", 16320, 12240) + small[at + 8 :]
    )
    assert "100 megapixels" in neocog("recognize", model, tmp_path, code=2).stderr
    # A released model goes on trying it, and finds that this one is smaller than it says.
    assert "unreadable HEIC" in neocog("recognize", "weights/orl-six", tmp_path, code=2).stderr


@pytest.mark.parametrize("threads", [1, 4], ids=["nvjpeg alone", "with the cpu"])
def test_the_gpu_finds_and_names_what_the_cpu_does(neocog, needs, family, threads, tmp_path):
    """Grain makes the files large enough for nvJPEG, which must leave some of them to the CPU."""
    needs("cuda")
    scene = photo((2400, 1800), (face(3, 1, 400), 300, 500), (face(4, 2, 90), 1900, 200))
    grain = Image.effect_noise(scene.size, 40).convert(scene.mode)
    scene = Image.blend(scene, grain, 0.08)
    turned = Image.Exif()
    turned[0x112] = 6
    whole = encode(scene, "JPEG", quality=97)
    files = {
        "plain.jpg": whole,
        "progressive.jpg": encode(scene, "JPEG", quality=97, progressive=True),
        "tagged.jpg": encode(scene.rotate(90, expand=True), "JPEG", quality=97, exif=turned),
        "upside down.jpg": encode(scene.rotate(180), "JPEG", quality=97),
        "dark.jpg": encode(scene.point(lambda v: v * 0.39), "JPEG", quality=100),
        "nobody.jpg": encode(grain, "JPEG", quality=90),
        "cut.jpg": whole[: len(whole) // 2],
        "small.png": encode(portrait(2, 1), "PNG"),
    }
    write(tmp_path, files)
    on_cpu, on_gpu = (
        neocog.records(
            "recognize", family, tmp_path, "--backend", backend, "--threads", threads, code=1
        )
        for backend in ("cpu", "cuda")
    )
    assert sum(record.get("person") == "Ana" for record in on_cpu) == 5
    for expected, record in zip(on_cpu, on_gpu, strict=True):
        for field in ("file", "person", "error"):
            assert record.get(field) == expected.get(field)
        if box := expected.get("box"):
            assert record["box"] == pytest.approx(box, abs=box[2] / 15)
            assert record["quality"] == pytest.approx(expected["quality"], abs=0.1)
