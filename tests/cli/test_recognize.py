"""recognize's records and files, and crop."""

import json
import os
import shutil
import subprocess

import pytest
from PIL import Image


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def frame(orl, picture):
    with Image.open(orl / picture) as image:
        return b"P5 %d %d 255\n" % image.size + image.tobytes()


@pytest.fixture
def mixed(orl, tmp_path):
    """A known face, a damaged picture and a stranger."""
    (tmp_path / "cut.png").write_bytes((orl / "s1/1.png").read_bytes()[:300])
    return [
        orl / "s2/1.png",
        tmp_path / "cut.png",
        orl / "s30/1.png",
        "--threshold",
        0.6,
    ]


def test_json_has_a_record_for_each_input_in_order(neocog, model, mixed):
    known, damaged, stranger = neocog.records("recognize", model, *mixed, "--top", 3, code=1)
    assert [record["file"] for record in (known, damaged, stranger)] == list(map(str, mixed[:3]))
    assert list(known)[:6] == ["file", "box", "person", "score", "candidates", "face"]
    assert list(known)[6:] == ["points", "confidence", "quality"]
    assert (known["box"], known["person"]) == ([0, 0, 92, 112], "s2")
    assert known["candidates"][0] == {"person": "s2", "score": known["score"]}
    assert list(damaged) == ["file", "error"]
    assert "cut.png" in damaged["error"]
    scores = [candidate["score"] for candidate in stranger["candidates"]]
    assert stranger["person"] is None
    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)


def test_csv_and_the_table_say_the_same(neocog, model, mixed):
    rows = neocog.rows("recognize", model, *mixed, code=1)
    assert list(rows[0])[:9] == ["file", "x", "y", "w", "h", "person", "score", "error", "face"]
    assert list(rows[0])[9:13] == ["confidence", "quality", "left_eye_x", "left_eye_y"]
    assert all(None not in (*row, *row.values()) for row in rows)
    assert [(row["w"], row["person"], bool(row["error"])) for row in rows] == [
        ("92", "s2", False),
        ("", "", True),
        ("92", "", False),
    ]
    done = neocog("recognize", model, *mixed, code=1)
    lines = [line.split() for line in done.stdout.splitlines()]
    assert [line[0] for line in lines[1:4]] == ["s2", "(failed)", "(unknown)"]
    assert float(lines[1][1]) == pytest.approx(float(rows[0]["score"]), abs=1e-3)
    assert "cut.png" in done.stderr


def test_top_stops_at_the_people_there_are(neocog, model, orl):
    (row,) = neocog.rows("recognize", model, orl / "s3/1.png", "--top", 1000)
    assert row["person_1"] == "s3"
    assert list(row)[-14:-11] == ["score_4", "face", "confidence"]


def test_a_picture_without_a_face_is_a_result(neocog, model, tmp_path):
    if not any(p["kind"] == "detector" and p["available"] for p in neocog.json("info")["parts"]):
        pytest.skip("this build has no detector")
    Image.new("L", (160, 120), 128).save(tmp_path / "wall.png")
    record = neocog.json("recognize", model, tmp_path / "wall.png", "--faces", "detect")
    assert (record["box"], record["person"], record["candidates"]) == (None, None, [])


def test_nothing_done_is_exit_code_2(neocog, model, orl, tmp_path):
    assert "no picture" in neocog("recognize", model, tmp_path, code=2).stderr
    assert "missing.png" in neocog("recognize", model, "missing.png", code=2).stderr
    assert "1.png" in neocog("recognize", orl / "s1/1.png", orl / "s1", code=2).stderr
    neocog("recognize", model, "-", input=b"", code=2)


def test_each_frame_is_answered_before_the_next_is_sent(neocog, model, orl):
    command = neocog.command("recognize", model, "-", "--live", "--format", "json")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        for number, person in enumerate(["s1", "s4"]):
            run.stdin.write(frame(orl, f"{person}/1.png"))
            run.stdin.flush()
            record = json.loads(run.stdout.readline())
            assert (record["frame"], record["person"]) == (number, person)
    assert run.returncode == 0


def test_frames_mix_with_files(neocog, model, orl, tmp_path):
    line = ("recognize", model, orl / "s2/1.png", "-", "--annotate", tmp_path)
    rows = neocog.rows(*line, input=frame(orl, "s1/1.png"))
    assert [(row["frame"], row["person"]) for row in rows] == [("", "s2"), ("0", "s1")]
    assert files_in(tmp_path) == ["1.png", "frame-000000.jpg"]


def test_annotate_replaces_only_what_it_wrote(neocog, model, orl, tmp_path):
    own = shutil.copy(orl / "s1/1.png", tmp_path)
    line = (
        "recognize",
        model,
        own,
        orl / "s2/1.png",
        orl / "s3/2.png",
        "--annotate",
        tmp_path,
    )
    neocog(*line)
    first = files_in(tmp_path)
    assert len(first) == 4
    neocog(*line)
    assert files_in(tmp_path) == first
    assert (tmp_path / "1.png").read_bytes() == (orl / "s1/1.png").read_bytes()
    (tmp_path / "2.png").write_text("edited")
    neocog(*line)
    assert (tmp_path / "2.png").read_text() == "edited"


def test_sort_links_and_keeps_what_is_there(neocog, model, orl, tmp_path):
    (tmp_path / "s1").mkdir()
    (tmp_path / "s1/1.png").write_text("mine")
    pictures = [orl / name for name in ("s1/1.png", "s1/2.png", "s30/1.png", "s31/1.png")]
    for _ in range(2):
        neocog("recognize", model, *pictures, "--sort", tmp_path, "--threshold", 0.6)
        links = [path for path in tmp_path.rglob("*") if path.is_symlink()]
        sorted_as = sorted((link.parent.name, link.resolve()) for link in links)
        assert sorted_as == list(zip(["s1", "s1", "unknown", "unknown"], pictures, strict=True))
    assert (tmp_path / "s1/1.png").read_text() == "mine"


def test_sort_keeps_its_links_in_step(neocog, own_model, orl, tmp_path):
    photo = shutil.copy(orl / "s30/1.png", tmp_path / "a.png")
    folder = tmp_path / "sorted"
    for name in ("favourites", "s1"):
        (folder / name).mkdir(parents=True)
        (folder / name / "a.png").symlink_to(photo)
    (folder / "s1/mine.png").symlink_to(photo)

    def sort(picture):
        neocog("recognize", own_model, picture, "--sort", folder, "--threshold", 0.6)
        links = {str(link.relative_to(folder)) for link in folder.glob("*/*")}
        assert links >= {"favourites/a.png", "s1/mine.png"}
        return links - {"favourites/a.png", "s1/mine.png"}

    assert sort(photo) == {"unknown/a.png"}
    neocog("enroll", own_model, "new", photo)
    assert sort(photo) == {"new/a.png"}
    neocog("remove", own_model, "new")
    assert sort(orl / "s2/1.png") == {"new/a.png", "s2/1.png"}
    assert sort(photo) == {"unknown/a.png", "s2/1.png"}
    assert not (folder / "new").exists()
    assert sort(photo.rename(tmp_path / "b.png")) == {"unknown/b.png", "s2/1.png"}


def test_output_inside_an_input_is_not_read_again(neocog, model, copy_people, tmp_path):
    copy_people(tmp_path, ["s1"], [1])
    for _ in range(2):
        record = neocog.json("recognize", model, ".", "--annotate=x", "--sort=z", cwd=tmp_path)
        assert record["file"] == "./s1/1.png"
    assert files_in(tmp_path) == ["s1/1.png", "x/s1/1.png", "z/s1/1.png"]
    assert "input" in neocog("recognize", model, tmp_path, "--annotate", tmp_path, code=2).stderr


def test_crops_keep_their_people_and_are_what_the_network_sees(neocog, model, orl, tmp_path):
    (tmp_path / "list.csv").write_text(f"{orl}/s1/4.png;ana\n{orl}/s2/4.png;../bo\n")
    assert neocog.json("crop", tmp_path / "list.csv", "-o", tmp_path / "a")["crops"] == 2
    assert files_in(tmp_path / "a") == ["%2E.%2Fbo/4.png", "ana/4.png"]
    with Image.open(tmp_path / "a/ana/4.png") as crop:
        assert (crop.size, crop.mode) == ((57, 57), "L")
    cropped, whole = neocog.records("recognize", model, tmp_path / "a/ana", orl / "s1/4.png")
    assert cropped["candidates"] == whole["candidates"]
    neocog("crop", orl / "s1", orl / "s2", "-o", tmp_path / "b", "--model", model)
    assert sorted(os.listdir(tmp_path / "b")) == ["s1", "s2"]
    assert len(files_in(tmp_path / "b")) == 20
