"""What the album's commands take and write. The album's own promises are tested elsewhere."""

import os
import shutil

import pytest

from pile import Album

FIELDS = ["face", "file", "box", "group", "person", "state", "score", "quality"]


def name_groups(album, **files):
    for name, file in files.items():
        album("name", name, "--group", album.face(file)["group"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "album needs a command, as in: neocog album scan"),
        ("sacn a", "did you mean scan? (see 'neocog album --help')"),
        ("list a", "did you mean people?"),
        ("scan .", "the album's own file comes first"),
        ("people a --limt 2", "did you mean --limit? (see 'neocog album people --help')"),
        ("name a Ana", "needs --group, --face or --photo"),
        ("name a Ana --group 1 --face 2", "just one of"),
        ("name a Ana --face 1 0", "from 1"),
        ("name a Ana --group 1 --box 1,2,3,4", "--box needs --photo"),
        ("reject a", "needs --face or --group"),
        ("split a", "needs --group, --person or --face"),
        ("find a", "needs a NAME or --like"),
        ("export a", "needs --xmp, --sort DIR or -o MODEL"),
        ("scan lost.album", "lost.album"),
        ("scan new.album Pictuers", "Pictuers: No such file"),
        ("serve lost.album", "lost.album"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_made(neocog, tmp_path, line, message):
    done = neocog("album", *line.split(), code=2, cwd=tmp_path)
    assert message in done.stderr
    assert done.stdout == ""
    assert not list(tmp_path.iterdir())


def test_a_scan_counts_its_files_and_says_what_to_do_next(neocog, scanned_pile, tmp_path):
    photos = tmp_path / "photos"
    photos.mkdir()
    odd = photos / os.fsdecode(b"caf\xe9.png")
    shutil.copy(scanned_pile / "photos/ab.png", odd)
    (photos / "bad.jpg").write_bytes(b"\xff\xd8\xff\xe0 cut short")
    album = Album(neocog, tmp_path / "my photos.album")
    (first,) = album.records("scan", photos, code=1)
    assert [first[key] for key in ("files", "added", "failed", "faces")] == [2, 1, 1, 2]
    assert [failure["file"] for failure in first["failures"]] == [str(photos / "bad.jpg")]
    assert bytes.fromhex(album.records("faces")[0]["file_hex"]) == bytes(odd)
    again = album("scan").stdout
    assert "2 unchanged" in again
    assert "bad.jpg" in again
    assert f"neocog album serve '{album.path}'" in again
    assert album.records("scan", "--drop", photos)[0]["faces"] == 0


def test_faces_have_the_same_fields_in_every_format(neocog, pile_album):
    records = pile_album.records("faces")
    assert len(records) == 11
    assert all(list(record) == FIELDS for record in records)
    assert {(x["state"], x["person"], x["score"]) for x in records} == {("unnamed", None, None)}
    rows = neocog.rows("album", "faces", pile_album.path)
    assert list(rows[0]) == [*FIELDS, "start", "end"]
    assert [row["box"] for row in rows] == [",".join(map(str, x["box"])) for x in records]
    assert pile_album("faces").stdout.split()[: len(FIELDS)] == FIELDS
    early = neocog("--format", "csv", "album", "--limit=1", "people", pile_album.path).stdout
    assert len(early.splitlines()) == 2


def test_answers_and_undoing_them(pile_album):
    album = pile_album
    unnamed = [(None, 5), (None, 4), (None, 2)]
    assert album.people() == unnamed
    first, second, third = (album.face(f"a{n}.png")["face"] for n in (1, 3, 7))
    (change,) = album.records("name", "--face", first, second, "Ana")
    assert (change["answer"], change["faces"], change["suggested"]) == ("name", 2, 3)
    assert len(album.records("faces", "--person", "Ana", "--state", "suggested")) == 3
    album("reject", "--face", third)
    assert album.face("a7.png")["person"] is None
    album("reject", "--group", album.face("c1.png")["group"], "--ignore")
    assert len(album.records("faces", "--state", "ignored")) == 2
    album("name", "Ben", "--group", album.face("b1.png")["group"], "--born", "1990-02")
    assert {x["person"]: x["born"] for x in album.records("people")}["Ben"] == "1990-02"
    album("rename", "Ben", "Ana")
    assert album.people()[0] == ("Ana", 6)
    undone = [album.records("undo")[0]["answer"] for _ in range(5)]
    assert undone == ["rename", "name", "ignore", "reject", "name"]
    assert album.people() == unnamed
    album("undo", code=2)


def test_merging_splitting_and_forgetting(pile_album):
    album = pile_album
    groups = [album.face(file)["group"] for file in ("a1.png", "c1.png")]
    album("merge", "--group", *groups)
    assert len(album.records("faces", "--group", groups[0])) == 7
    album("split", "--group", groups[0])
    assert album.face("a1.png")["group"] != album.face("c1.png")["group"]
    name_groups(album, Benedict="b1.png")
    assert "Erased Benedict and 4 faces" in album("forget", "Benedict").stdout
    assert "Benedict" in album("find", "Benedict", code=2).stderr


def test_finding(pile_album, scanned_pile):
    album = pile_album
    name_groups(album, Ana="a1.png", Ben="b1.png", Cara="c1.png")
    alone = ["a1.png", "a3.png", "a7.png", "a8.png"]
    assert album.find("Ana", "Ben") == ["ab.png"]
    assert len(album.find("Ana", "Ben", "--any")) == 8
    assert album.find("Ana", "--only") == alone
    assert album.find("--without", "Ben", "--without", "Cara") == alone
    assert album.find("Ana", "--from", 2013, "--to", "2017-06") == alone[1:3]
    assert album.find("--like", scanned_pile / "photos/c2.png") == ["c2.png", "c1.png"]
    tag = ["Rex", "--photo", scanned_pile / "photos/c1.png", "--box"]
    assert "X,Y,W,H" in album("name", *tag, "200,50,60", code=2).stderr
    album("name", *tag, "200,50,60,70")
    assert album.records("faces", "--person", "Rex")[0]["box"] == [200, 50, 60, 70]
    assert album.find("Rex") == ["c1.png"]


def test_exporting_links_and_a_model(neocog, pile_album, scanned_pile, tmp_path):
    name_groups(pile_album, Ana="a1.png", Ben="b1.png")
    model, links = tmp_path / "people.ncg", tmp_path / "sorted"
    done = pile_album.records("export", "--sort", links, "-o", model)
    assert {x["export"]: x["written"] for x in done} == {"model": 1, "sort": 9}
    assert len(list((links / "Ben").iterdir())) == 4
    named = neocog.records("recognize", model, scanned_pile / "photos/ab.png")
    assert {record["person"] for record in named} == {"Ana", "Ben"}
    assert "is an input" in pile_album("export", "-o", pile_album.path, code=2).stderr
