"""What answers mean, and how they outlast edits, tags and a change of network."""

import os
import shutil

import pytest
from PIL import Image

from album_kit import Album, networks
from conftest import ROOT
from face_networks import like_sface
from pictures import face, photo


@pytest.fixture
def album(neocog, needs, tmp_path_factory, tmp_path):
    """Two people, with a group of four photos each."""
    needs("sqlite")
    made = Album(neocog, tmp_path, networks(tmp_path_factory.getbasetemp())[0])
    made.add((2, 6), (1, 2, 3, 4))
    made.start()
    assert [each["faces"] for each in made.records("people")] == [4, 4]
    return made


def people(album):
    return {file: each["person"] for file, each in album.faces().items()}


def test_groups_keep_their_numbers_and_new_faces_are_suggested(album):
    groups = {file: each["group"] for file, each in album.faces().items()}
    album("name", "Ana", "--group", groups["2-1"])
    album.add((2, 6), (5,))
    album.scan()
    faces = album.faces()
    assert {file: each["group"] for file, each in faces.items()} == {
        **groups,
        "2-5": groups["2-1"],
        "6-5": groups["6-1"],
    }
    assert (faces["2-5"]["person"], faces["2-5"]["state"]) == ("Ana", "suggested")


def test_naming_a_group_passes_over_other_answers(album):
    group = album.faces()["2-1"]["group"]
    album.name("Ben", "2-1")
    album("name", "Ana", "--group", group)
    assert album.confirmed() == {"2-1": "Ben", "2-2": "Ana", "2-3": "Ana", "2-4": "Ana"}
    album("reject", "--group", group)
    assert set(people(album).values()) == {None}
    assert album.faces()["2-2"]["group"] == group


def test_a_face_that_left_a_group_is_not_suggested_as_its_person(album):
    face = album.faces()["6-1"]["face"]
    album("reject", "--face", face)
    album("name", "Ana", "--group", 2)
    album.add((6,), (5,))
    album.scan()
    assert (people(album)["6-1"], people(album)["6-5"]) == (None, "Ana")
    album("undo")
    album("merge", "--group", 1, 2)
    album("name", "Ben", "--group", 1)
    rejected = "SELECT face, name FROM rejections JOIN people ON id = person"
    assert album.sql(rejected) == [(face, "Ben")]


def test_nothing_is_suggested_from_before_a_birth(album):
    album.add((2,), (5,))
    os.utime(album.photos / "2-5.png", (1e9, 1e9))
    album.scan()
    album("name", "Ana", "--face", 1, "--born", "2001-10")
    assert (people(album)["2-5"], people(album)["2-2"]) == (None, "Ana")
    album("name", "Ana", "--born", "2001")
    assert people(album)["2-5"] == "Ana"
    album("undo")
    assert people(album)["2-5"] is None
    for date in ("2001-02-30", "21.07.2019", "201"):
        assert "is not a date" in album("name", "Ana", "--born", date, code=2).stderr


def test_two_people_who_were_taken_for_one_are_parted_for_good(album):
    album.name("Ana", "2-1", "2-2", "2-3", "2-4", "6-1", "6-2", "6-3")
    album("split", "--person", "Ana")
    album.scan()
    assert album.confirmed() == {f"2-{number}": "Ana" for number in (1, 2, 3, 4)}
    assert [people(album)[f"6-{number}"] for number in (1, 2, 3)] == [None] * 3
    album("undo")
    assert len(album.confirmed()) == 7


def test_a_merge_outlasts_a_change_of_network(album, tmp_path_factory):
    album("merge", "--group", 1, 2)
    album.scan("--network", networks(tmp_path_factory.getbasetemp())[1])
    assert {each["group"] for each in album.faces().values()} == {1}


def test_a_failed_answer_leaves_nothing_to_undo(album):
    for answer in (["name", "Ana", "--face", 1, 99], ["name", " ", "--face", 1], ["forget", "X"]):
        album(*answer, code=2)
    assert "no answer left" in album("undo", code=2).stderr
    assert album.sql("SELECT * FROM people") == []


def test_two_spellings_are_one_person(album, needs):
    needs("utf8proc")
    album.name("Zoe\u0308  Li", "2-1")
    album.name("Zo\u00eb Li", "2-2")
    assert set(album.confirmed().values()) == {"Zo\u00eb Li"}


def test_our_own_sidecars_overrule_nothing(album, needs):
    needs("exempi")
    for name, file in (("Ana", "2-1"), ("Ana", "2-2"), ("Ben", "6-1"), ("Ben", "6-2")):
        album.name(name, file)
    album("name", "Rex Quist", "--photo", album.photos / "6-3.png")
    album("name", "Tom", "--photo", album.photos / "6-4.png", "--box", "0,0,10,10")
    album.name("Cy", "2-3")
    album("export", "--xmp")
    for answer in (["undo"], ["undo"], ["forget", "Rex Quist"], ["rename", "Ana", "Anna"]):
        album(*answer)
    album("reject", "--face", album.faces()["6-1"]["face"])
    album("reject", "--face", album.faces()["6-2"]["face"], "--ignore")
    assert album.scan()["tags"] == 0
    assert album.confirmed() == {"2-1": "Anna", "2-2": "Anna"}
    assert b"Quist" not in album.stored_bytes()

    shutil.copy(album.photos / "2-1.png.xmp", album.photos / "2-4.png.xmp")
    assert album.scan()["tags"] == 1
    assert album.confirmed()["2-4"] == "Anna"


def test_a_sidecar_brings_back_no_name_that_a_face_ever_lost(album, needs):
    needs("exempi")
    album.name("Ana", "2-1")
    album("export", "--xmp")
    album.name("Ben", "2-1")
    album("reject", "--face", album.faces()["2-1"]["face"])
    assert (album.scan()["tags"], album.confirmed()) == (0, {})


def test_answers_follow_a_file_that_is_moved_and_tagged_at_once(album):
    album.name("Ana", "2-1")
    album("reject", "--face", album.faces()["2-2"]["face"])
    originals = {name: (album.photos / f"{name}.png").read_bytes() for name in ("2-1", "2-2")}
    for name, content in originals.items():
        (album.photos / f"{name}.png").unlink()
        (album.photos / f"new {name}.png").write_bytes(content + b"other tags")
    album.scan()
    assert (album.confirmed(), people(album)["new 2-2"]) == ({"new 2-1": "Ana"}, None)
    (album.photos / "back.png").write_bytes(originals["2-1"])
    album.scan()
    assert album.confirmed() == {"new 2-1": "Ana", "back": "Ana"}


@pytest.fixture
def party(neocog, needs, tmp_path):
    """One photo of Ana and Ben, with Rex drawn in, on resnet29."""
    needs("sqlite")
    states = {row["name"]: row["state"] for row in neocog.rows("fetch")}
    if (states["yunet"], states["resnet29"]) != ("ready", "ready"):
        pytest.skip("the folder in NEOCOG_MODELS does not hold yunet and resnet29")
    made = Album(neocog, tmp_path)
    path = made.photos / "party.png"
    photo((480, 260), (face(1, 1, width=110), 130, 50), (face(6, 1), 330, 70)).save(path)
    made.start()
    made("name", "Ana", "--face", 1)
    made("name", "Ben", "--face", 2)
    made("name", "Rex", "--photo", path, "--box", "260,200,40,40")
    return made


def lefts(album):
    records = album.records("faces", "--state", "confirmed")
    return {each["person"]: each["box"][0] for each in records}


def test_answers_follow_a_crop_a_mirror_and_a_turn(party):
    path = party.photos / "party.png"
    before = lefts(party)
    Image.open(path).crop((100, 20, 480, 260)).save(path)
    party.scan()
    assert lefts(party) == pytest.approx({name: x - 100 for name, x in before.items()}, abs=12)
    Image.open(path).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(path)
    party.scan()
    assert lefts(party)["Ben"] < lefts(party)["Ana"]
    x, y, width, height = party.faces("--person", "Rex")["party"]["box"]
    assert (x, y) == pytest.approx((180, 180), abs=12)
    Image.open(path).transpose(Image.Transpose.ROTATE_90).save(path)
    party.scan()
    assert party.faces("--person", "Rex")["party"]["box"] == [y, 380 - x - width, height, width]


def test_a_box_whose_place_is_unknown_after_a_turn_names_the_whole_photo(party):
    path = party.photos / "lawn.png"
    photo((200, 120)).save(path)
    party.scan()
    party("name", "Tom", "--photo", path, "--box", "10,10,30,30")
    Image.open(path).transpose(Image.Transpose.ROTATE_90).save(path)
    party.scan()
    assert party.faces("--person", "Tom")["lawn"]["box"] is None


def test_a_change_to_sface_keeps_every_answer(party, tmp_path):
    like_sface(tmp_path / "like.onnx")
    description = (ROOT / "weights" / "sface.txt").read_text()
    (tmp_path / "like.txt").write_text(description.replace("ts = sface", "ts = like.onnx"))
    party("forget", "Ben")
    before = lefts(party)
    assert party.scan("--network", tmp_path / "like.txt")["changed"] == 1
    assert lefts(party) == pytest.approx(before, abs=3)
    assert len(party.records("faces")) == 2
    assert party.sql("SELECT face FROM vectors") == [(1,)]
