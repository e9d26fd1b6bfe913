"""evaluate's figures and its page."""

import base64
import io
import re
from collections import Counter

import pytest
from PIL import Image

THRESHOLD = ("--threshold", 0.6)


@pytest.fixture(scope="module")
def planned(orl, tmp_path_factory):
    """Enrolled pictures, which score far above the threshold, and others far below it."""
    lines = [
        "s1/1.png;s1",
        "s1/2.png;s1",
        "s2/1.png;s2",
        "s3/1.png;s2",
        "s3/2.png;s2",
        "s1/missing.png;s1",
        "s30/1.png;stranger",
        "s4/1.png;stranger",
    ]
    path = tmp_path_factory.mktemp("planned") / "list.csv"
    path.write_text("".join(f"{orl}/{line}\n" for line in lines))
    return path


def test_each_figure_is_as_planned(neocog, model, planned):
    result = neocog.json("evaluate", model, planned, *THRESHOLD, code=1)
    expected = {
        "pictures": 6,
        "strangers": 2,
        "rank1": 0.5,
        "named": 0.5,
        "false_accepts": 0.5,
    }
    assert {key: result[key] for key in expected} == expected
    assert (result["misnamed"], result["failures"]) == (pytest.approx(2 / 6), 1)
    assert [(p["person"], round(3 * p["rank1"])) for p in result["people"]] == [
        ("s1", 2),
        ("s2", 1),
    ]
    assert [(c["person"], c["taken_for"], c["pictures"]) for c in result["confusions"]] == [
        ("s2", "s3", 2),
        (None, "s4", 1),
    ]
    total = neocog.rows("evaluate", model, planned, *THRESHOLD, code=1)[0]
    assert {key: float(total[key]) for key in expected} == expected
    table = neocog("evaluate", model, planned, *THRESHOLD, code=1).stdout
    assert re.search(r"Recognition rate +50.0% +3 of 6", table)
    assert re.search(r"on the cpu back end: [\d.]+ a second\.\n$", table)


def test_rank1_leaves_the_threshold_aside(neocog, model, training_set):
    result = neocog.json("evaluate", model, training_set, "--threshold", 2)
    assert (result["rank1"], result["named"], result["false_accepts"]) == (1, 0, None)


@pytest.mark.parametrize("network", ["model", "chapter_model"])
def test_it_agrees_with_recognize(neocog, orl, request, network):
    path = request.getfixturevalue(network)
    counts = Counter()
    for record in neocog.records("recognize", path, orl):
        person = record["file"].split("/")[-2]
        if person in ("s1", "s2", "s3", "s4"):
            counts["rank1"] += record["candidates"][0]["person"] == person and record["score"] != 0
            counts["named"] += record["person"] == person
        else:
            counts["false_accepts"] += record["person"] is not None
    result = neocog.json("evaluate", path, orl)
    assert (result["pictures"], result["strangers"]) == (40, 360)
    for key, whole in (("rank1", 40), ("named", 40), ("false_accepts", 360)):
        assert result[key] == pytest.approx(counts[key] / whole)


def test_pictures_of_nobody_are_refused(neocog, model, orl):
    assert "who this is" in neocog("evaluate", model, orl / "s1/1.png", code=2).stderr
    assert neocog.json("evaluate", model, orl / "s1/1.png", "--label", r"(s\d+)/")["rank1"] == 1


def test_the_page_holds_each_mistake_beside_its_person(neocog, model, planned, tmp_path):
    neocog(
        "evaluate",
        model,
        planned,
        *THRESHOLD,
        "--report",
        tmp_path / "page.html",
        code=1,
    )
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert not re.search(r'<script|<link|href=|url\(|src="(?!data:)', page)
    assert "threshold 0.6" in page
    assert "Confusion matrix" in page
    pictures = re.findall(r'<img alt="(\w+)" src="data:image/png;base64,([^"]+)"', page)
    assert [name for name, _ in pictures] == ["s3", "s2", "s2", "s4", "stranger"]
    for _, encoded in pictures:
        with Image.open(io.BytesIO(base64.b64decode(encoded, validate=True))) as picture:
            assert len(picture.tobytes()) == 57 * 57


def test_the_page_of_a_model_without_pictures(neocog, chapter_model, planned, tmp_path):
    neocog("export", chapter_model, "-o", tmp_path)
    neocog("evaluate", tmp_path, planned, "--report", tmp_path / "page.html", code=1)
    assert "the model holds no picture" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_page_replaces_no_input(neocog, model, planned):
    before = planned.read_bytes()
    assert "input" in neocog("evaluate", model, planned, "--report", planned, code=2).stderr
    assert planned.read_bytes() == before


def test_the_matrix_of_many_people_shows_the_most_confused(neocog, chapter_model, orl, tmp_path):
    paths = sorted(orl.glob("*/*.png"))[:90]
    (tmp_path / "list").write_text("".join(f"{path};p{i}\n" for i, path in enumerate(paths)))
    neocog("train", "list", "-o", "m.ncg", "--from", chapter_model, cwd=tmp_path)
    worst = neocog.json("evaluate", "m.ncg", "list", "--report", "page.html", cwd=tmp_path)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Of the 90 people, 70 are shown" in page
    assert page.count('scope="col"') == 71
    assert f'scope="row" title="{worst["confusions"][0]["person"]}"' in page
