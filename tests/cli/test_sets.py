"""Who is in a set: spellings, columns, people left out, our own CSV, and kept strangers."""

import shutil
import unicodedata
import zlib

import pytest
from PIL import Image

NFC = "Zoë A"
NFD = unicodedata.normalize("NFD", NFC)


def write_list(path, orl, rows, header=""):
    path.write_text(header + "".join(f"{orl}/{p}.png;{name}\n" for p, name in rows), "utf-8")
    return path


def counts(result):
    return {row["person"]: row["pictures"] for row in result["counts"]}


@pytest.fixture
def train(neocog, model, tmp_path):
    """Trains m.ncg, keeping the stages of `model`."""
    return lambda data, *more, program=neocog, **options: program(
        "train", data, "-o", tmp_path / "m.ncg", "--from", model, *more, **options
    )


def test_spellings_of_a_name_are_one_person(neocog, train, orl, tmp_path):
    jose = unicodedata.normalize("NFD", "José")
    rows = [("s1/1", NFD), ("s1/2", NFC), ("s1/3", "Zoë\u00a0 A"), ("s2/1", jose), ("s3/1", "bo")]
    if "libutf8proc-dev" in train(write_list(tmp_path / "list", orl, rows)).stderr:
        pytest.skip("this build has no utf8proc module")
    path = tmp_path / "m.ncg"
    assert counts(neocog.json("info", path)) == {NFC: 3, jose: 1, "bo": 1}
    done = neocog("enroll", path, NFD + " ", orl / "s1/4.png")
    assert "stays enrolled" in done.stdout
    assert "recognised as" not in done.stderr
    test = write_list(tmp_path / "test", orl, [("s1/5", NFD), ("s2/2", "José")])
    assert neocog.json("evaluate", path, test)["strangers"] == 0
    assert neocog.json("remove", path, NFD)["removed"] == 4
    assert neocog.json("info", path)["people"] == [jose, "bo"]


def test_without_utf8proc_only_accents_are_warned_of(bare_neocog, chapter_model, orl, tmp_path):
    def evaluate(*names):
        test = write_list(tmp_path / "test", orl, [("s1/5", name) for name in names])
        return bare_neocog("evaluate", chapter_model, test).stderr

    assert "utf8proc" not in evaluate("s1", "some\u00a0one")
    assert evaluate("s1", NFC, NFD).count("libutf8proc-dev") == 1


@pytest.mark.parametrize("trained", ["model", "chapter_model"])
def test_a_stored_model_keeps_two_spellings_apart(neocog, request, trained, orl, tmp_path):
    stored = request.getfixturevalue(trained).read_bytes()
    stored = bytearray(stored.replace(b"s1\0s2\0s3\0", b"x \0 x\0s3\0", 1))
    stored[12:16] = zlib.crc32(stored[24:]).to_bytes(4, "little")
    path = tmp_path / "m.ncg"
    path.write_bytes(stored)
    assert neocog.json("remove", path, "s4")["removed"] == 3
    assert counts(neocog.json("info", path)) == {"x ": 3, " x": 3, "s3": 3}
    assert "a second" in neocog("remove", path, " x").stderr
    first, second = neocog.records("recognize", path, orl / "s1/1.png", orl / "s2/1.png")
    assert first["person"] == "x "
    assert first["score"] > second["score"]
    assert neocog.json("remove", path, "x")["removed"] == 3
    assert neocog.json("info", path)["people"] == ["s3"]


def test_a_doubtful_column_is_asked_for(neocog, train, orl, tmp_path):
    rows = [("s1/1", "Ana;B"), ("s2/1", "Ana;C")]
    data = write_list(tmp_path / "list", orl, rows, "Photo;First name;Last name\n")
    path = tmp_path / "m.ncg"
    message = train(data, code=2).stderr
    assert all(word in message for word in ("First name", "Last name", "--column"))
    assert "Last name" in train(data, "--column", "first name+3").stderr
    assert neocog.json("info", path)["people"] == ["Ana B", "Ana C"]
    assert "--column" in neocog("evaluate", path, data, code=2).stderr
    assert neocog.json("evaluate", path, data, "--column", "2+3")["rank1"] == 1
    assert len(neocog.records("recognize", path, data)) == 2
    assert "--column" in neocog("recognize", path, data).stderr
    assert "column" not in neocog("enroll", path, "Ana D", data).stderr


def test_people_who_are_left_out_are_named(train, copy_people, tmp_path):
    data = copy_people(tmp_path / "set", ["s1", "s2"], [1])
    (data / "cut").mkdir()
    (data / "cut/1.png").write_bytes(b"")
    (data / "s1/2.png").write_bytes(b"")
    (data / "away").symlink_to("nowhere")
    messages = train(data, code=1).stderr
    assert '"cut" is left out' in messages
    assert '"away" is left out' in messages
    assert '"s1" is left out' not in messages


def test_our_csv_is_a_list(neocog, train, orl, tmp_path):
    names = ["=1+1", "'-x", "'t Hart", 'a, "b"; c']
    cells = ["=1+1", "''-x", "'t Hart", '"a, ""b""; c"']
    rows = [(f"s{i + 1}/1", cell) for i, cell in enumerate(cells)]
    data = write_list(tmp_path / "list", orl, rows)
    train(data)
    path = tmp_path / "m.ncg"
    written = neocog("recognize", path, data, "--top=2", "--format=csv").stdout
    (tmp_path / "out.csv").write_text(written)
    assert neocog.json("evaluate", path, tmp_path / "out.csv")["rank1"] == 1
    train(tmp_path / "out.csv")
    assert neocog.json("info", path)["people"] == names


def test_each_face_of_a_group_has_a_number_and_a_row(neocog, train, model, orl, tmp_path):
    if not any(p["kind"] == "detector" and p["available"] for p in neocog.json("info")["parts"]):
        pytest.skip("this build has no detector")
    group = Image.new("L", (400, 240), 60)
    for person, size, place in (("s1", (138, 168), (30, 30)), ("s4", (110, 134), (240, 50))):
        with Image.open(orl / person / "1.png") as face:
            group.paste(face.resize(size), place)
    group.save(tmp_path / "group.png")
    line = ("recognize", model, tmp_path / "group.png", "--faces=detect", "--threshold=0")
    assert [(r["face"], r["person"]) for r in neocog.records(*line)] == [(1, "s1"), (2, "s4")]
    assert [row.split()[2] for row in neocog(*line).stdout.splitlines()[1:3]] == ["1", "2"]
    (tmp_path / "out.csv").write_text(neocog(*line, "--format=csv").stdout)
    assert [row["face"] for row in neocog.rows(*line[:2], tmp_path / "out.csv", *line[3:])] == [
        "1",
        "2",
    ]
    train(tmp_path / "out.csv", "--faces=detect")
    again = neocog.records("recognize", tmp_path / "m.ncg", *line[2:])
    assert [record["person"] for record in again] == ["s1", "s4"]


def test_strangers_are_listed_and_removed(neocog, train, training_set, copy_people, orl, tmp_path):
    others = copy_people(tmp_path / "others", ["s10", "s11"], [1, 2])
    shutil.copy(orl / "s12/1.png", others / "IMG_0001.png")
    train(training_set, "--strangers", others)
    path = tmp_path / "m.ncg"
    about = neocog.json("info", path, "--pictures")
    assert (about["strangers"], about["stranger_pictures"]) == (["IMG", "s10", "s11"], 5)
    assert (len(about["enrolled"]), len(about["background"])) == (12, 5)
    last = neocog.rows("info", path, "--strangers")[-1]
    assert (last["person"], last["source"]) == ("s11", "2.png")
    assert "enrolled" in neocog("remove", path, "s1", "--strangers", code=2).stderr
    assert "PERSON" in neocog("remove", path, code=2).stderr
    assert neocog.json("remove", path, "s11", "--picture", last["id"])["removed"] == 1
    assert neocog.json("remove", path, "s10")["removed"] == 2
    assert neocog.json("remove", path, "--strangers")["removed"] == 2
    about = neocog.json("info", path)
    assert (about["strangers"], about["pictures"]) == ([], 12)
