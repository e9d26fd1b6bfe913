"""Every command with a face network of a user's own, which needs no pretrained file."""

import hashlib
import shutil
import struct

import pytest
from PIL import Image

from face_networks import POOLED, pooled

WHOLE = ("--faces", "whole")


@pytest.fixture
def description(tmp_path):
    return pooled(tmp_path)


@pytest.fixture
def own(neocog, description, training_set, tmp_path):
    neocog("train", training_set, "--network", description, "-o", tmp_path / "own.ncg", *WHOLE)
    return tmp_path / "own.ncg"


def version(path):
    return struct.unpack_from("<I", path.read_bytes(), 8)[0]


def test_ten_lines_describe_it_and_the_model_names_its_weights(neocog, own, model, tmp_path):
    about = neocog.json("info", own)
    assert len(POOLED.splitlines()) == 10
    assert about["weights"] == hashlib.sha256((tmp_path / "pooled.onnx").read_bytes()).hexdigest()
    assert (about["network"], about["features"], about["pictures"]) == ("pooled", 14 * 11, 12)
    assert (version(own), version(model)) == (2, 1)
    assert neocog.json("info", model)["weights"] is None


def test_it_names_enrolls_verifies_and_removes(neocog, own, orl):
    def who(picture):
        return neocog.json("recognize", own, orl / picture, *WHOLE)["person"]

    assert (who("s2/6.png"), who("s6/6.png")) == ("s2", None)
    pictures = [orl / f"s6/{number}.png" for number in (4, 5, 7)]
    assert neocog.json("enroll", own, "Zoë", *pictures, *WHOLE)["added"] == 3
    assert neocog.json("enroll", own, "Zoë", pictures[0], *WHOLE)["added"] == 0
    assert who("s6/6.png") == "Zoë"
    assert neocog.json("verify", own, pictures[0], pictures[1], *WHOLE)["same"]
    assert not neocog.json("verify", own, pictures[0], orl / "s1/1.png", *WHOLE)["same"]

    last = neocog.json("info", own, "--pictures")["enrolled"][-1]
    assert neocog.json("remove", own, "Zoë", "--picture", last["id"])["pictures"] == 2
    neocog("remove", own, "Zoë")
    assert who("s6/6.png") is None
    assert "Zoë".encode() not in own.read_bytes()


def test_it_evaluates_validates_and_crops(neocog, own, description, training_set, tmp_path):
    report = tmp_path / "report.html"
    tally = neocog.json("evaluate", own, training_set, "--report", report, *WHOLE)
    assert (tally["pictures"], tally["rank1"]) == (12, 1)
    assert "pooled" in report.read_text()
    line = ("validate", training_set, "--shots", 2, "--repeats", 2, "--network", description)
    assert neocog.json(*line, *WHOLE)["rank1"] > 0.7
    neocog("crop", training_set, "--model", own, "-o", tmp_path / "crops", *WHOLE)
    assert Image.open(tmp_path / "crops/s1/1.png").size == (92, 112)
    neocog("train", training_set, "--from", own, "-o", tmp_path / "again.ncg", *WHOLE)
    assert (tmp_path / "again.ncg").read_bytes() == own.read_bytes()


@pytest.mark.parametrize("line", [("inspect", "-o", "a.png"), ("export", "-o", "out"), ("bench",)])
def test_what_needs_a_neocognitron_says_so(neocog, own, tmp_path, line):
    done = neocog(line[0], own, *line[1:], code=2, cwd=tmp_path)
    assert "pooled is a pretrained face network" in done.stderr


def test_weights_are_found_by_their_hash(neocog, own, orl, tmp_path, monkeypatch):
    line = ("recognize", own, orl / "s2/6.png", *WHOLE)
    (tmp_path / "models").mkdir()
    monkeypatch.setenv("NEOCOG_MODELS", str(tmp_path / "models"))
    moved = shutil.move(tmp_path / "pooled.onnx", tmp_path / "elsewhere.onnx")
    assert "pooled.onnx: the model's weights are missing" in neocog(*line, code=2).stderr
    neocog("remove", own, "s4")
    pooled(tmp_path, window=7)
    assert "not the weights that the model was trained with" in neocog(*line, code=2).stderr
    shutil.move(moved, tmp_path / "models/pooled.onnx")
    assert neocog.json(*line)["person"] == "s2"


def test_a_missing_pretrained_network_is_asked_for(neocog, training_set, tmp_path, monkeypatch):
    monkeypatch.setenv("NEOCOG_MODELS", str(tmp_path))
    done = neocog("train", training_set, "--network", "sface", "-o", tmp_path / "m.ncg", code=2)
    assert all(words in done.stderr for words in ("neocog fetch", "sface", "39 MB", "Apache"))


def test_features_can_stand_in_place_of_pictures(neocog, own, training_set, orl, tmp_path):
    bare, path = pooled(tmp_path, POOLED + "portrait = 0\n"), tmp_path / "bare.ncg"
    neocog("train", training_set, "--network", bare, "-o", path, *WHOLE)
    assert own.stat().st_size - path.stat().st_size == 12 * 57 * 57 - len("portrait = 0\n")
    assert neocog.json("enroll", path, "s2", orl / "s2/4.png", *WHOLE)["pictures"] == 4
    assert neocog.json("recognize", path, orl / "s2/6.png", *WHOLE)["person"] == "s2"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("92 112", "96 112", "its input is not one picture of 96x112"),
        ("grey", "rgb", "in 3 channels"),
        ("pooled.onnx", "lost.onnx", "it names lost.onnx, which is not there"),
        ("pooled.onnx", "pooled.txt", "ONNX"),
        ("59 86", "59", "pooled.txt:9: `points`"),
        ("28 52", "80 52", "pooled.txt:9: `points`"),
        ("spread = 50", "spread = 0", "pooled.txt:8: `spread`"),
        ("mean = 115", "mean = 1 2", "pooled.txt:7: `mean`"),
        ("threshold = 0.75", "", "has no `threshold`"),
        ("0.75", "0.75\nmirrors = no", "`mirrors` has no meaning"),
        ("0.75", "0.75\n[pool]", "nothing can follow"),
    ],
)
def test_faults_in_the_description_are_named(neocog, training_set, tmp_path, old, new, message):
    path = pooled(tmp_path, POOLED.replace(old, new))
    done = neocog("train", training_set, "--network", path, "-o", tmp_path / "m.ncg", code=2)
    assert message in done.stderr
