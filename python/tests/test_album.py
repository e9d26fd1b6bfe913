"""Albums through the package. Most are filled with made-up vectors, and so need no network."""

import datetime
import http.client
import io
import pickle
import queue
import shutil
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

import neocog


def need(module):
    if not any(part.name == module and part.available for part in neocog.parts()):
        pytest.skip(f"this build lacks {module}")


def given_faces(folder):
    """Five photos of one person, four of another and three of a third; the first two share one."""
    random = np.random.default_rng(0)
    people = random.normal(0, 0.03, (3, 128)) + np.eye(128)[0]
    places = [(0, 0), (0, 1), *enumerate([0] * 4 + [1] * 3 + [2] * 3, 1)]
    for photo, person in places:
        path = folder / f"{photo}.jpg"
        Image.new("L", (80, 60), photo).save(path)
        vector = people[person] + random.normal(0, 0.015, 128)
        box = (20 * person, 10, 20, 20)
        yield neocog.GivenFace(path, 80, 60, box, vector, 0.9, f"{2000 + photo}-06-01", b"jpeg")


@pytest.fixture
def empty(tmp_path):
    need("sqlite")
    with neocog.Album(tmp_path / "a.album", create=True, threads=1) as album:
        yield album


@pytest.fixture
def album(empty, tmp_path):
    (tmp_path / "photos").mkdir()
    empty.add(given_faces(tmp_path / "photos"))
    empty.scan()
    return empty


@pytest.fixture
def named(album):
    for name, group in zip(["Ana", "Zoë"], album.groups(), strict=False):
        album.name(name, group=group.group)
    return album


@pytest.fixture
def photos(orl, tmp_path):
    if any(neocog.pretrained()[name].state != "ready" for name in ("yunet", "resnet29")):
        pytest.skip("the folder in NEOCOG_MODELS does not hold yunet and resnet29")
    folder = tmp_path / "orl"
    folder.mkdir()
    for person, picture in np.ndindex(2, 2):
        shutil.copy(orl / f"s{person + 3}/{picture + 1}.png", folder / f"{person}{picture}.png")
    return folder


def years(photos):
    return [int(photo.date[:4]) - 2000 for photo in photos]


def test_records_are_plain_values(album, tmp_path):
    assert [group.faces for group in album.groups()] == [5, 4, 3]
    assert album.groups(offset=1, limit=1) == album.groups()[1:2]
    face = album.faces()[1]
    assert (face.file, face.width, face.box) == (tmp_path / "photos/0.jpg", 80, (20, 10, 20, 20))
    assert (face.person, face.state, face.start, face.detected) == (None, "unnamed", None, True)
    assert face.quality == pytest.approx(0.9)
    assert pickle.loads(pickle.dumps(face)) == face
    assert len(album.faces(photo=face.photo)) == 2
    assert album.faces(group="none") == []
    assert album.thumbnail(face.face) == b"jpeg"
    summary = album.summary()
    assert (summary.photos, summary.groups, summary.unnamed) == (11, 3, 12)


def test_a_name_is_suggested_rejected_and_taken_back(album):
    first, second, *_ = album.faces(group=album.groups()[0].group)
    change = album.name("Ana", faces=first.face, born=datetime.date(1999, 1, 2))
    assert (change.answer, change.faces, change.suggested) == ("name", 1, 4)
    (ana,) = album.people()
    assert (ana.name, ana.faces, ana.suggested, ana.born[:10]) == ("Ana", 1, 4, "1999-01-02")
    album.reject(faces=np.array([second.face]))
    assert len(album.faces(person="Ana", states="suggested")) == 3
    assert album.undo().answer == "reject"
    assert len(album.faces(person="Ana", states=["suggested", "confirmed"])) == 5
    assert album.name("Ana", born="2003").suggested == 2


def test_photos_are_found_by_who_is_in_them(named):
    assert years(named.find("Ana", "Zoë")) == [0]
    assert years(named.find("Ana", without="Zoë", newest_first=True)) == [4, 3, 2, 1]
    assert years(named.find("Zoë", only=True, since="2006")) == [6, 7]
    assert years(named.find("Ana", "Zoë", any=True, until=datetime.date(2001, 6, 1))) == [0, 1]
    assert sorted(years(named.find(like_face=named.faces()[-1].face))) == [8, 9, 10]


def test_the_other_answers(named, tmp_path):
    (group,) = named.groups()
    some = [face.face for face in named.faces(group=group.group)[:2]]
    named.split(faces=some)
    apart = named.faces(face=some[0])[0].group
    assert apart != group.group
    assert named.merge(group.group, apart).group == group.group
    assert named.ignore(group=group.group).faces == 3
    assert len(named.faces(states="ignored")) == 3

    tagged = named.tag("Rex", tmp_path / "photos/9.jpg", (0, 40, 15, 15))
    (rex,) = named.faces(person="Rex")
    assert (rex.face, rex.detected, rex.box) == (tagged.face, False, (0, 40, 15, 15))
    named.rename("Rex", "Ana")
    assert named.forget("Zoë").faces == 4
    assert [(x.name, x.faces) for x in named.people()] == [("Ana", 6)]


def test_mistakes_raise_the_packages_errors(named, tmp_path):
    with pytest.raises(neocog.DataError, match="Bea"):
        named.find("Bea")
    with pytest.raises(neocog.ArgumentError, match="a face is"):
        named.ignore(faces=2**64 + 1)
    with pytest.raises(neocog.ArgumentError, match="choose one of"):
        named.faces(states="named")
    with pytest.raises(neocog.ArgumentError):
        named.name("Bea", faces=[])
    with pytest.raises(neocog.MissingFileError):
        neocog.Album(tmp_path / "absent")
    named.close()
    with pytest.raises(neocog.ArgumentError, match="closed"):
        named.people()


def test_links_are_exported(named, tmp_path):
    assert named.export_sorted(tmp_path / "sorted").written == 9
    assert len(list((tmp_path / "sorted/Zoë").glob("*.jpg"))) == 4


def test_sidecars_are_exported(named, tmp_path):
    need("exempi")
    assert named.export_xmp().written == 8
    assert "Zoë" in (tmp_path / "photos/5.jpg.xmp").read_text()


def test_the_page_is_served_until_it_is_closed(named):
    need("microhttpd")
    with named.serve() as page:
        address = urlsplit(page.address)
        connection = http.client.HTTPConnection(address.netloc)
        connection.request("GET", f"/?{address.query}")
        assert connection.getresponse().status == 200
        connection.close()
    with pytest.raises(ConnectionRefusedError):
        connection.connect()


def test_photos_are_scanned_named_and_made_a_model(empty, photos, orl):
    (photos / "broken.png").write_bytes(b"\x89PNG")
    tasks = set()
    with pytest.warns(neocog.NeocogWarning, match="broken.png"):
        done = empty.scan(photos, progress=lambda task, *_: tasks.add(task))
    assert (done.added, done.failed, done.faces) == (4, 1, 4)
    assert "grouping" in tasks
    assert [x.path.name for x in empty.failures()] == ["broken.png"]
    assert empty.folders() == [(photos, None)]
    face = empty.faces(order="file")[0]
    assert Image.open(io.BytesIO(empty.preview(face.photo, 56))).size == (46, 56)
    assert {x.file.name for x in empty.find(like=orl / "s3/5.png")} == {"00.png", "01.png"}
    empty.name("Ana", group=face.group)
    assert empty.export_model().recognize(orl / "s3/5.png")[0].person == "Ana"
    empty.drop_folder(photos)
    assert empty.faces() == []


class Member:
    def __init__(self, rank, inboxes):
        self.rank, self.ranks, self.inboxes, self.sent = rank, len(inboxes), inboxes, 0

    def send(self, to, message):
        self.sent += 1
        self.inboxes[to].put(message)

    def receive(self, wait):
        inbox = self.inboxes[self.rank]
        return inbox.get(timeout=60) if wait or not inbox.empty() else None


def test_a_team_shares_a_scan(empty, photos):
    inboxes = [queue.Queue(), queue.Queue()]
    helper = Member(1, inboxes)
    thread = threading.Thread(target=neocog.assist, args=[helper], kwargs={"threads": 1})
    thread.start()
    assert empty.scan(photos, team=Member(0, inboxes)).faces == 4
    thread.join()
    assert helper.sent > 0


def test_answers_given_while_a_scan_groups_are_kept(empty, tmp_path):
    empty.add(given_faces(tmp_path))
    tasks = []

    def answer(task, _done, _total):
        if not tasks and task not in ("listing", "comparing"):
            tasks.append(task)
            with neocog.Album(empty.path) as other:
                other.split(faces=[1, 7])
                other.ignore(faces=[3])
                other.name("Ana", faces=[4])

    empty.scan(progress=answer)
    assert tasks
    faces = {face.face: face for face in empty.faces()}
    assert [number for number, face in faces.items() if face.group == faces[1].group] == [1, 7]
    assert 3 not in faces
    assert (faces[4].state, faces[5].person, faces[5].group) == ("confirmed", "Ana", faces[4].group)
