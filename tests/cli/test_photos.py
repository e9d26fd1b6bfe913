"""Finding faces, deciding whether to, and drawing them."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pictures import encode, face, photo, portrait, tinted, turned, write

PEOPLE = {"Zoë": 2, "Ana": 3, "Bo": 4}


@pytest.fixture(scope="module", params=["haar", "yunet", "2022"])
def detector(request, needs):
    """The options that choose it. NEOCOG_MODELS names the folder that holds yunet.onnx."""
    needs("yunet" if request.param == "yunet" else "haar")
    if request.param != "2022":
        return ("--detector", "yunet") if request.param == "yunet" else ()
    if not os.environ.get("NEOCOG_MODELS"):
        pytest.skip("NEOCOG_MODELS is not set")
    return ("--detector", os.path.join(os.environ["NEOCOG_MODELS"], "yunet.onnx"))


@pytest.fixture(scope="module")
def cascade(neocog, needs):
    needs("haar")
    return next(Path(p["detail"]) for p in neocog.json("info")["parts"] if p["name"] == "haar")


@pytest.fixture(scope="module")
def family(neocog, needs, tmp_path_factory):
    """A model trained on photos, of which one has a second face and one none; and its messages."""
    needs("haar")
    folder = tmp_path_factory.mktemp("family")
    for name, person in PEOPLE.items():
        files = {f"{n}.png": encode(portrait(person, n, 60 + 30 * n), "PNG") for n in (1, 2, 3)}
        write(folder / "photos" / name, files)
    pair = photo((320, 240), (face(3, 4, 60), 20, 20), (face(2, 4, 120), 150, 50))
    pair.save(folder / "photos" / "Zoë" / "pair.png")
    photo((320, 240)).save(folder / "photos" / "Zoë" / "wall.png")
    done = neocog("train", folder / "photos", "-o", folder / "family.ncg", code=1)
    return folder / "family.ncg", done.stderr


def holds_centre(box, left, top, picture):
    x, y, width, height = box
    return x < left + picture.width / 2 < x + width and y < top + picture.height / 2 < y + height


def test_training_says_what_it_chose_and_what_it_left(family):
    _, messages = family
    assert "look like photos" in messages
    assert "pair.png: 2 faces, of which the largest" in messages
    assert "wall.png: no face" in messages


def test_every_face_is_named_the_largest_first(neocog, family, tmp_path):
    placed = [(face(4, 3, 100), 20, 200), (face(2, 4, 180), 400, 100), (face(3, 1, 140), 190, 20)]
    photo((640, 480), *placed).save(tmp_path / "party.jpg")
    records = neocog.records("recognize", family[0], tmp_path / "party.jpg")
    assert [record["person"] for record in records] == ["Zoë", "Ana", "Bo"]


def test_boxes_are_in_the_upright_picture(neocog, family, tmp_path):
    scene = portrait(3, 1, left=200)
    paths = write(tmp_path, {f"{n}.png": turned(scene, "PNG", n) for n in range(1, 9)})
    boxes = [record["box"] for record in neocog.records("recognize", family[0], *paths)]
    assert boxes == [boxes[0]] * 8 and holds_centre(boxes[0], 200, 60, face())


def test_a_tilted_head_is_found_and_set_upright(neocog, family, detector, tmp_path):
    scene = portrait(3, 1)
    files = {f"{a}.png": encode(scene.rotate(a, fillcolor=120), "PNG") for a in (-20, 20)}
    own = tmp_path / "own.ncg"
    neocog("train", family[0].parent / "photos", "-o", own, *detector, code=1)
    records = neocog.records("recognize", own, *write(tmp_path, files))
    assert [record["person"] for record in records] == ["Ana"] * 2
    assert all(holds_centre(record["box"], 110, 60, face()) for record in records)


def test_a_group_of_twenty_in_12_megapixels(neocog, model, detector, tmp_path):
    placed = [
        (face(n + 1, n % 10 + 1, 100 + 300 * n // 19), 150 + n % 5 * 780, 120 + n // 5 * 720)
        for n in range(20)
    ]
    photo((4000, 3000), *placed).save(tmp_path / "group.jpg", quality=90)
    records = neocog.records("recognize", model, tmp_path / "group.jpg", *detector)
    boxes = [sum(holds_centre(r["box"], x, y, head) for r in records) for head, x, y in placed]
    assert boxes.count(1) >= 19 and len(records) == boxes.count(1)


def test_blank_and_noise_never_get_a_name(neocog, model, family, detector, tmp_path):
    random = np.random.default_rng(0)
    files = {}
    for size in ((57, 57), (92, 112), (184, 224), (320, 240)):
        noise = Image.fromarray(random.integers(0, 256, size[::-1], np.uint8))
        for name, picture in (("noise", noise), ("blank", photo(size))):
            files[f"{name}{size[0]}.png"] = encode(picture, "PNG")
    write(tmp_path, files)
    for each in (model, family[0]):
        records = neocog.records("recognize", each, tmp_path, *detector)
        assert [record["person"] for record in records] == [None] * len(files)
        assert [r["box"] for r in records if "320" in Path(r["file"]).name] == [None, None]


def test_narrow_strips_show_no_face(neocog, family, detector, tmp_path):
    sizes = ((1, 500), (58, 1), (19, 200), (60000, 3), (30, 9000))
    write(tmp_path, {f"{size[0]}.png": encode(photo(size), "PNG") for size in sizes})
    records = neocog.records("recognize", family[0], tmp_path, "--min-face", 1, *detector)
    assert [record["box"] for record in records] == [None] * len(sizes)


def test_min_face_sets_what_is_looked_for(neocog, family, tmp_path):
    photo((480, 360), (face(2, 1, 28), 40, 40), (face(3, 1, 150), 250, 90)).save(tmp_path / "a.png")
    counts = [
        len(neocog.records("recognize", family[0], tmp_path, "--min-face", size))
        for size in (20, 80)
    ]
    assert counts == [2, 1]


def test_a_model_of_crops_searches_photos_and_takes_crops_whole(neocog, model, needs, tmp_path):
    needs("haar")
    pictures = {"photo.png": portrait(2, 1), "large.png": face(2, 1, 368), "crop.png": face(2, 1)}
    paths = write(tmp_path, {name: encode(picture, "PNG") for name, picture in pictures.items()})
    found, large, crop = neocog.records("recognize", model, *paths)
    assert found["person"] == large["person"] == crop["person"] == "s2"
    assert holds_centre(found["box"], 110, 60, face()) and found["box"][2] < 110
    assert large["box"] == [0, 0, 368, 448] and crop["box"] == [0, 0, 92, 112]
    assert neocog.json("recognize", model, paths[0], "--faces", "whole")["box"] == [0, 0, 320, 240]


@pytest.mark.parametrize("size", [(200, 200), (150, 210), (700, 700)])
def test_crops_of_another_shape_are_taken_whole(neocog, model, needs, size, tmp_path):
    needs("haar")
    write(tmp_path, {f"{n}.png": encode(face(n).resize(size), "PNG") for n in (1, 2)})
    records = neocog.records("recognize", model, tmp_path)
    assert [(r["person"], r["box"]) for r in records] == [(n, [0, 0, *size]) for n in ("s1", "s2")]


def test_57_pixels_are_always_taken_whole(neocog, family, tmp_path):
    face().resize((57, 57)).save(tmp_path / "a.png")
    record = neocog.json("recognize", family[0], tmp_path, "--faces", "detect")
    assert record["box"] == [0, 0, 57, 57]


def test_large_crops_are_known_for_crops(neocog, needs, tmp_path):
    needs("haar")
    write(tmp_path / "in", {f"{n}.png": encode(face(n, 1, 276), "PNG") for n in (1, 2, 3)})
    assert "look like crops" in neocog("crop", tmp_path / "in", "-o", tmp_path / "out").stderr


def test_without_opencv_crops_work_and_photos_say_why_not(bare_neocog, model, tmp_path):
    pictures = {"large.png": face(2, 1, 368), "photo.png": portrait(2, 1)}
    paths = write(tmp_path, {name: encode(picture, "PNG") for name, picture in pictures.items()})
    large, failed = bare_neocog.records("recognize", model, *paths, code=1)
    assert large["person"] == "s2" and "OpenCV" in failed["error"]
    assert "OpenCV" in bare_neocog("recognize", model, *paths, "--faces", "detect", code=2).stderr


def test_a_crop_loads_no_module(neocog, model, orl):
    done = neocog("recognize", model, orl / "s2" / "1.png", env=os.environ | {"LD_DEBUG": "files"})
    assert "libpng" in done.stderr and "/modules/" not in done.stderr


def test_a_model_keeps_its_detector(neocog, cascade, family, tmp_path):
    other = Path(shutil.copy(cascade.with_name("haarcascade_frontalface_alt.xml"), tmp_path))
    photos, kept = family[0].parent / "photos", tmp_path / "kept.ncg"
    options = ("--network", "chapter", "--detector", other.name)
    neocog("train", photos, "-o", kept, *options, cwd=tmp_path, code=1)
    picture = photos / "Ana" / "1.png"
    assert neocog.json("recognize", kept, picture)["box"]
    moved = other.rename(tmp_path / "moved.xml")
    assert f"{other}: the model's detector" in neocog("recognize", kept, picture, code=2).stderr
    assert neocog.json("recognize", kept, picture, "--detector", moved)["box"]


@pytest.mark.parametrize("contents", [b"", b"<?xml version='1.0'?><a/>", b"\x08\x06garbage", None])
def test_what_is_no_detector_is_refused(neocog, model, orl, needs, contents, tmp_path):
    needs("haar")
    if contents is not None:
        (tmp_path / "odd").write_bytes(contents)
    done = neocog("recognize", model, orl / "s1", "--detector", tmp_path / "odd", code=2)
    assert len(done.stderr.splitlines()) == 1 and f"{tmp_path / 'odd'}: " in done.stderr


def test_annotations_are_upright_in_colour_and_show_accents(neocog, needs, model, tmp_path):
    needs("haar", "freetype")
    scene = tinted(portrait(9, 1))
    (path,) = write(tmp_path, {"a.png": turned(scene, "PNG", 6)})
    drawn = []
    for name in ("Zoe", "Zoë"):
        renamed = shutil.copy(model, tmp_path / "renamed.ncg")
        neocog("enroll", renamed, name, path)
        record = neocog.json("recognize", renamed, path, "--annotate", tmp_path / name)
        assert record["person"] == name
        drawn.append(np.asarray(Image.open(next((tmp_path / name).glob("**/*.png"))), int))
    x, y, width, height = record["box"]
    changed = (drawn[0] != np.asarray(scene)).any(-1)
    assert changed[y, x : x + width].all() and changed[y + height + 2, x + 2]
    assert not changed[:y].any() and not changed[y + 3 : y + height - 3, x + 3 : x + 30].any()
    assert 0 < (drawn[0] != drawn[1]).any(-1).sum() < 40


def test_inspect_draws_features_and_answers(neocog, needs, model, chapter_model, orl, tmp_path):
    needs("freetype")
    for each in (model, chapter_model):
        sheets = []
        for picture in ([], [orl / "s1" / "1.png"], [orl / "s2" / "1.png"]):
            neocog("inspect", each, *picture, "-o", tmp_path / "sheet.png")
            sheets.append(np.asarray(Image.open(tmp_path / "sheet.png"), int))
        assert len(sheets[0]) != len(sheets[1]) and sheets[0].std() > 30
        assert (sheets[1] != sheets[2]).any(-1).mean() > 0.1


def test_drawing_says_what_it_lacks(neocog, bare_neocog, needs, model, tmp_path):
    arguments = ("inspect", model, "-o", tmp_path / "sheet.png")
    assert "FreeType" in bare_neocog(*arguments, code=2).stderr
    needs("freetype")
    environment = os.environ | {"NEOCOG_FONT": str(model)}
    assert "not a font" in neocog(*arguments, env=environment, code=2).stderr
    assert not (tmp_path / "sheet.png").exists()
