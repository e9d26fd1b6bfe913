"""Networks that take pictures whole, through the commands; and `features` for every kind."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image

from conftest import KNOWN, ROOT

HMAX = ROOT / "tests/networks/small-hmax.txt"


def named(records):
    return [record["person"] for record in records]


def with_readout(tmp_path, readout):
    path = tmp_path / "edited.txt"
    path.write_text(HMAX.read_text().replace("kind = ridge", readout))
    return path


@pytest.fixture(scope="module")
def hmax(neocog, training_set, tmp_path_factory):
    path = tmp_path_factory.mktemp("hmax") / "hmax.ncg"
    neocog("train", training_set, "--network", HMAX, "-o", path)
    return path


@pytest.mark.parametrize("kind", ["ridge", "svm", "boosting"])
def test_each_readout_trains_changes_and_sets_a_threshold(
    neocog, needs, training_set, copy_people, orl, tmp_path, kind
):
    needs(*["liblinear"] * (kind == "svm"))
    network, model = with_readout(tmp_path, f"kind = {kind}"), tmp_path / "m.ncg"
    about = neocog.json("train", training_set, "--network", network, "-o", model)
    assert (about["readout"], about["threshold"], about["features"]) == (kind, 0, 23)
    assert neocog.json("evaluate", model, training_set)["rank1"] == 1
    enrolled = neocog("enroll", model, "s9", orl / "s9/1.png", orl / "s9/2.png")
    assert "recognised as" not in enrolled.stderr
    neocog("remove", model, "s1")
    assert neocog.json("info", model)["people"] == ["s2", "s3", "s4", "s9"]
    assert named(neocog.records("recognize", model, orl / "s9/2.png")) == ["s9"]

    strangers = copy_people(tmp_path / "strangers", ["s20", "s21"], range(1, 7))
    line = ["train", training_set, "--network", network, "-o", model, "--strangers", strangers]
    assert neocog.json(*line)["threshold"] > 0
    assert set(named(neocog.records("recognize", model, strangers))) == {None}
    neocog("remove", model, "s20")
    assert neocog.json("info", model)["strangers"] == ["s21"]


def test_training_is_seeded_and_from_keeps_the_patches(neocog, hmax, training_set, orl, tmp_path):
    neocog("train", training_set, "--network", HMAX, "-o", tmp_path / "same", "--threads", 1)
    assert (tmp_path / "same").read_bytes() == hmax.read_bytes()
    neocog("train", orl / "six-train.csv", "--from", hmax, "-o", tmp_path / "other", "--seed", 1)
    for name, model in (("a.npy", hmax), ("b.npy", tmp_path / "other")):
        neocog("features", model, orl / "s30", "-o", tmp_path / name)
    assert np.array_equal(np.load(tmp_path / "a.npy"), np.load(tmp_path / "b.npy"))


def test_the_strongest_plane_on_the_graph(neocog, training_set, orl, tmp_path):
    text = (ROOT / "tests/networks/colour.txt").read_text()
    last = "[filter]\nplanes = 12\nwindow = 9\nstride = 2\nedge = inside\noutput = threshold\n"
    rule = "c = ones\ntheta = 0.5\nlearning = imprint\n[readout]\nkind = strongest-plane\n"
    (tmp_path / "planes.txt").write_text(text[: text.index("[filter]\nplanes")] + last + rule)
    model = tmp_path / "m.ncg"
    neocog("train", training_set, "--network", tmp_path / "planes.txt", "-o", model)
    assert neocog.json("evaluate", model, training_set)["rank1"] == 1
    assert "cannot enroll" in neocog("enroll", model, "s9", orl / "s9/1.png", code=2).stderr
    neocog("remove", model, "s1")
    assert named(neocog.records("recognize", model, orl / "s2/1.png")) == ["s2"]


def test_validate(neocog, training_set):
    line = ["validate", training_set, "--network", HMAX, "--shots", 2, "--repeats", 3]
    assert neocog.json(*line)["mean"] > 0.5


def test_a_description_without_an_input_takes_crops_of_faces(neocog, training_set, orl, tmp_path):
    text = (ROOT / "weights/robust.txt").read_text().replace("planes = 96", "planes = 8")
    text = text[: text.index("[mix]")].replace("40000", "2000") + "[readout]\nkind = ridge\n"
    (tmp_path / "ridge.txt").write_text(text)
    neocog("train", training_set, "--network", tmp_path / "ridge.txt", "-o", tmp_path / "m.ncg")
    pictures = [orl / person / "7.png" for person in KNOWN]
    assert named(neocog.records("recognize", tmp_path / "m.ncg", *pictures)) == list(KNOWN)


def test_any_shape_gives_a_result_or_says_why_not(neocog, hmax, orl, tmp_path):
    sizes = [(1, 1), (1, 500), (3, 24), (384, 24), (1700, 100)]
    paths = [tmp_path / f"{width}x{height}.png" for width, height in sizes]
    for path, size in zip(paths, sizes, strict=True):
        Image.open(orl / "s1/1.png").resize(size).convert("RGB").save(path)
    *fitting, wide = neocog.records("recognize", hmax, *paths, code=1)
    assert set(named(fitting)) <= set(KNOWN)
    assert "17 times as wide as it is high, and this network's limit is 16" in wide["error"]


def test_what_it_cannot_do_is_refused_with_the_reason(neocog, hmax, orl, tmp_path):
    picture = orl / "s1/1.png"
    assert "cannot verify" in neocog("verify", hmax, picture, picture, code=2).stderr
    assert "Delphi" in neocog("export", hmax, "-o", tmp_path / "out", code=2).stderr
    assert "whole" in neocog("recognize", hmax, picture, "--faces", "detect", code=2).stderr
    assert "bench hmax" in neocog("bench", hmax, code=2).stderr
    faulty = with_readout(tmp_path, "kind = forest")
    done = neocog("train", orl, "--network", faulty, "-o", tmp_path / "m", code=2)
    assert f"{faulty}:44: `kind` cannot be" in done.stderr


def test_a_missing_svm_is_told_of(bare_neocog, training_set, tmp_path):
    network = with_readout(tmp_path, "kind = svm")
    done = bare_neocog("train", training_set, "--network", network, "-o", tmp_path / "m", code=2)
    assert "liblinear-dev" in done.stderr


@pytest.mark.parametrize(("kept", "score"), [("ridge", 0.3705), ("boosting", 0.2902)])
def test_kept_files_go_on_opening(neocog, orl, kept, score):
    model = ROOT / f"tests/formats/v2-tiny-{kept}.ncg"
    (best, *_) = neocog.json("recognize", model, orl / "s2/6.png")["candidates"]
    assert (best["person"], best["score"]) == ("s2", pytest.approx(score, abs=2e-3))


def test_features_are_the_same_in_both_formats(neocog, hmax, orl, tmp_path):
    odd = shutil.copy(orl / "s1/1.png", tmp_path / 'a "b", c.png')
    (tmp_path / "list.csv").write_text(f"{orl}/s2/1.png;=Bo\nabsent.png;Cy\n")
    inputs = [odd, tmp_path / "list.csv"]
    listed = neocog.rows("features", hmax, *inputs, "-o", tmp_path / "x.npy", code=1)
    about = neocog.json("features", hmax, *inputs, "-o", tmp_path / "x.csv", code=1)
    assert (about["rows"], about["columns"], about["failures"]) == (2, 23, 1)
    header, *rows = csv.reader((tmp_path / "x.csv").open(newline=""))
    assert header[:3] == ["file", "person", "x0"]
    assert [row[:2] for row in rows] == [[str(odd), ""], [f"{orl}/s2/1.png", "'=Bo"]]
    assert [row[:2] for row in rows] == [[x["file"], x["person"]] for x in listed]
    assert np.array_equal(np.load(tmp_path / "x.npy"), np.float32([row[2:] for row in rows]))


def test_a_layers_cells_are_padded_to_the_widest_picture(neocog, hmax, orl, tmp_path):
    pixels = np.random.default_rng(0).integers(1, 256, (24, 30), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "wide.png")
    Image.fromarray(pixels[:, :9]).save(tmp_path / "narrow.png")
    line = ["features", hmax, tmp_path / "narrow.png", tmp_path / "wide.png"]
    about = neocog.json(*line, "-o", tmp_path / "x.npy", "--layer", "input")
    assert about["maps"] == [{"planes": 1, "height": 24, "width": 30}]
    wanted = np.stack([pixels * (np.arange(30) < 9), pixels]).reshape(2, -1) / 255
    np.testing.assert_allclose(np.load(tmp_path / "x.npy"), wanted, atol=1e-6)
    assert "C1, S2, C2" in neocog(*line, "-o", tmp_path / "x.npy", "--layer", "S9", code=2).stderr
    assert ".npy or .csv" in neocog(*line, "-o", tmp_path / "x.txt", code=2).stderr


def test_features_of_a_neocognitron_on_the_plan(neocog, model, orl, tmp_path):
    neocog("features", model, orl / "s1", "-o", tmp_path / "x.npy")
    np.testing.assert_allclose(np.linalg.norm(np.load(tmp_path / "x.npy"), axis=1), [1] * 10, 1e-3)
    neocog("features", model, orl / "s1/1.png", "-o", tmp_path / "x.npy", "--layer", "C1")
    assert np.load(tmp_path / "x.npy").shape == (1, 9600)


def test_a_failed_run_leaves_the_earlier_file(neocog, hmax, tmp_path):
    (tmp_path / "x.npy").write_text("earlier")
    (tmp_path / "broken.png").write_text("no picture")
    neocog("features", hmax, tmp_path / "broken.png", "-o", tmp_path / "x.npy", code=2)
    assert (tmp_path / "x.npy").read_text() == "earlier"
