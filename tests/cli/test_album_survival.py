"""Whatever happens to an album or its photos, no answer is lost and no photo is changed."""

import fcntl
import json
import random
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from PIL import Image

from album_kit import Album, build_faults, networks, obey_permissions
from conftest import ORL, ROOT
from pile import Album as ServedAlbum
from test_album_server import Site
from test_mpi import mpirun  # noqa: F401

ANSWERS = {"1-1": "Ana", "1-2": "Ana", "2-1": "Ben"}


@pytest.fixture(scope="module")
def network_pair(needs, tmp_path_factory):
    needs("sqlite")
    return networks(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def fault(tmp_path_factory):
    return build_faults(tmp_path_factory.mktemp("faults"))


@pytest.fixture
def album(neocog, network_pair, tmp_path):
    """Twelve photos of three people, and ANSWERS."""
    made = Album(neocog, tmp_path, network_pair[0])
    made.add((1, 2, 3), (1, 2, 3, 4))
    made.start()
    made("name", "Ana", "--face", 1, 2)
    made("name", "Ben", "--face", 5)
    return made


def counts(report):
    kinds = ("added", "changed", "moved", "failed", "removed", "missing_folders")
    return {kind: report[kind] for kind in kinds if report[kind]}


def retouch(path):
    picture = Image.open(path)
    picture.point(lambda value: min(value + 3, 255)).save(path)


def test_a_killed_scan_goes_on_where_it_stopped(album, fault):
    album.add(range(4, 10), range(1, 8))
    photos = album.photo_states()
    stored = []
    for at in random.Random(1).sample(range(5, 260), 8):
        done = album("scan", env=fault("kill", at), code=None)
        assert done.returncode == -signal.SIGKILL
        stored.append(album.sql("SELECT count(*) FROM files")[0][0])
    assert stored == sorted(stored) and 12 < stored[-1] < 54
    assert counts(album.scan()) == {"added": 54 - stored[-1]}
    assert album.sql("PRAGMA integrity_check") == [("ok",)]
    assert (len(album.records("faces")), album.confirmed()) == (54, ANSWERS)
    assert album.photo_states() == photos
    assert [path.name for path in album.path.parent.glob("family*")] == ["family.album"]


def test_a_killed_first_scan_or_change_of_network(neocog, album, network_pair, fault, tmp_path):
    for at in (1, 4, 30, 90):
        new = Album(neocog, tmp_path / str(at))
        new("scan", album.photos, *album.options, env=fault("kill", at), code=-signal.SIGKILL)
        assert new.scan(album.photos, *album.options)["faces"] == 12
    album("scan", "--network", network_pair[1], env=fault("kill", 120), code=-signal.SIGKILL)
    assert album.confirmed() == ANSWERS
    assert 0 < album.scan()["changed"] < 12
    assert album.confirmed() == ANSWERS
    assert album.sql("SELECT count(*), min(length(vector)), max(length(vector)) FROM vectors") == [
        (12, 2 * 13 * 10, 2 * 13 * 10)
    ]


@pytest.mark.parametrize("kind", ["kill", "full"])
def test_a_naming_is_stored_whole_or_not_at_all(album, fault, kind):
    named = {**ANSWERS, "3-1": "Cy", "3-2": "Cy", "3-3": "Cy"}
    stored = set()
    for at in random.Random(2).sample(range(1, 45), 10):
        done = album("name", "Cy", "--face", 9, 10, 11, env=fault(kind, at), code=None)
        now = album.confirmed()
        assert now in ([named] if done.returncode == 0 else [ANSWERS, named])
        assert kind == "kill" or done.returncode == 0 or "make room" in done.stderr
        stored.add(now == named)
        if now == named:
            album("undo")
    assert stored == {False, True}
    assert album.sql("PRAGMA integrity_check") == [("ok",)]


def test_a_full_disk_ends_a_scan_and_still_lets_it_be_read(album, fault):
    album.add((4, 5), range(1, 8))
    for at in (1, 20, 110):
        assert "make room" in album("scan", env=fault("full", at), code=2).stderr
        assert album.confirmed() == ANSWERS
    assert album.confirmed(env=fault("full", 1)) == ANSWERS
    assert album.scan()["faces"] == 26


def test_two_scans_and_answers_at_once(neocog, album):
    album.add(range(4, 10), range(1, 8))
    line = neocog.command("album", "scan", album.path, "--format", "json")
    with open(f"{album.path}-scan", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        scans = [subprocess.Popen(line, **pipes) for _ in range(2)]
        assert all("waiting for another scan" in scan.stderr.readline() for scan in scans)
    for face in (9, 10, 11, 12):
        album("name", "Cy", "--face", face)
    added = [json.loads(scan.communicate()[0])["added"] for scan in scans]
    assert sorted(added) == [0, 42]
    assert album.confirmed() == {**ANSWERS, **{f"3-{number}": "Cy" for number in (1, 2, 3, 4)}}
    assert len(album.records("faces")) == 54


def test_a_scan_and_the_page_at_once(neocog, album, needs, fault):
    needs("microhttpd")
    album.add(range(4, 10), range(1, 8))
    line = neocog.command("album", "scan", album.path)
    with ServedAlbum(neocog, album.path).served() as address:
        site = Site(address)
        with subprocess.Popen(line, stdout=subprocess.DEVNULL, env=fault("kill", 10**9)) as scan:
            for face in (9, 10, 11, 12):
                assert site.post("name", {"name": "Cy", "faces": face}).status == 200
                assert site.get(f"thumbnail?face={face}").status == 200
        assert scan.returncode == 0
        assert site.get("thumbnail?face=54").status == 200
    assert album.confirmed() == {**ANSWERS, **{f"3-{number}": "Cy" for number in (1, 2, 3, 4)}}


def test_two_scans_may_make_one_album(neocog, album, tmp_path):
    line = neocog.command("album", "scan", tmp_path / "new.album", album.photos, *album.options)
    scans = [subprocess.Popen(line, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [scan.wait() for scan in scans] == [0, 0, 0]
    assert len(neocog.records("album", "faces", tmp_path / "new.album")) == 12


def test_a_reader_holds_nobody_up(album):
    with closing(sqlite3.connect(album.path)) as reader:
        rows = reader.execute("SELECT * FROM face_records")
        rows.fetchone()
        album.add((4,), (1,))
        assert counts(album.scan(timeout=30)) == {"added": 1}
        album("name", "Cy", "--face", 9, timeout=30)


def test_moved_copied_and_touched_files_are_not_decoded(album):
    before = album.faces()
    (album.photos / "trip").mkdir()
    (album.photos / "1-1.png").rename(album.photos / "trip" / "moved.png")
    shutil.copy(album.photos / "2-1.png", album.photos / "copy.png")
    (album.photos / "1-2.png").touch()
    album.sql("UPDATE album SET network = '/not/there.txt'")
    assert counts(album.scan()) == {"moved": 3, "removed": 1}
    assert album.confirmed() == {"moved": "Ana", "1-2": "Ana", "2-1": "Ben", "copy": "Ben"}
    assert album.faces()["moved"]["face"] == before["1-1"]["face"]


def test_copies_that_come_together_are_decoded_once(album):
    for name in ("a.png", "b.png"):
        shutil.copy(ORL / "s9" / "1.png", album.photos / name)
    report = album.scan()
    assert (counts(report), report["new_faces"]) == ({"added": 1, "moved": 1}, 1)


def test_an_edited_photo_keeps_its_answers(album):
    album("reject", "--face", 2)
    original = (album.photos / "1-1.png").read_bytes()
    shutil.copy(album.photos / "2-1.png", album.photos / "kept.png")
    for name in ("1-1", "1-2", "2-1"):
        retouch(album.photos / f"{name}.png")
    assert counts(album.scan()) == {"changed": 3, "moved": 1}
    assert album.confirmed() == {"1-1": "Ana", "2-1": "Ben", "kept": "Ben"}
    assert album.faces()["1-2"]["person"] != "Ana"

    album.name("Anna", "1-1")
    (album.photos / "1-1.png").write_bytes(original)
    album.scan()
    assert album.confirmed()["1-1"] == "Anna"
    for _ in range(3):
        album("undo")
    assert album.confirmed() == {"1-1": "Ana", "1-2": "Ana"}


def test_another_picture_under_the_name_takes_no_answer(album):
    shutil.copy(ORL / "s22" / "1.png", album.photos / "1-1.png")
    album.scan()
    assert album.confirmed() == {"1-2": "Ana", "2-1": "Ben"}
    album.add((1,), (1,))
    album.scan()
    assert album.confirmed() == ANSWERS


def test_a_deleted_photos_answers_wait_for_it(album):
    for name in ("1-1", "3-1"):
        (album.photos / f"{name}.png").unlink()
    assert counts(album.scan()) == {"removed": 2}
    assert album.found("Ana", "--confirmed") == ["1-2"]
    album.sql("UPDATE photos SET gone = gone - 31 * 86400")
    album.scan()
    assert album.sql("SELECT count(*) FROM thumbnails") == [(11,)]
    album.add((1, 3), (1,))
    assert counts(album.scan()) == {"moved": 1, "added": 1}
    assert album.confirmed() == ANSWERS


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_missing_disk_loses_nothing(album, network_pair, tmp_path, mount_point_stays):
    before = album.faces()
    album.photos.rename(tmp_path / "unplugged")
    if mount_point_stays:
        album.photos.mkdir()
    done = album("scan", album.photos, "--format", "json", code=1)
    assert f"{album.photos}: this folder is missing" in done.stderr
    assert counts(json.loads(done.stdout)) == {"missing_folders": 1}
    assert album.faces() == before
    album.scan("--network", network_pair[1], code=1)
    assert album.confirmed() == ANSWERS
    (tmp_path / "unplugged").rename(album.photos)
    assert counts(album.scan()) == {"changed": 12}
    assert album.confirmed() == ANSWERS


def test_a_renamed_folder_is_listed_once(album, tmp_path):
    moved = album.photos.rename(tmp_path / "pictures")
    assert counts(album.scan(moved, code=1)) == {"moved": 12, "missing_folders": 1}
    files = [each["file"] for each in album.records("faces")]
    assert len(files) == 12 and all("/pictures/" in file for file in files)
    assert counts(album.scan("--drop", album.photos)) == {}
    assert album.confirmed() == ANSWERS


def test_a_folder_that_cannot_be_read_is_not_taken_for_deleted(album):
    album.add((4,), (1,), album.photos / "locked")
    album.scan()
    (album.photos / "locked").chmod(0)
    assert counts(album.scan(code=1, preexec_fn=obey_permissions)) == {"missing_folders": 1}
    (album.photos / "locked").chmod(0o755)
    assert "4-1" in album.faces()


def test_links_are_followed_but_never_to_what_is_read_anyway(album, tmp_path):
    album.add((4,), (1,), tmp_path / "outside")
    for name, target in {"out": tmp_path / "outside", "up": "..", "same.png": "1-1.png"}.items():
        (album.photos / name).symlink_to(target)
    assert counts(album.scan()) == {"added": 1}


def test_a_damaged_photo_is_listed_and_left_alone_until_it_changes(album):
    path = album.photos / "1-1.png"
    whole = path.read_bytes()
    path.write_bytes(whole[:40])
    (album.photos / "empty.jpg").touch()
    assert counts(album.scan(code=1)) == {"failed": 2}
    report = album.scan()
    assert counts(report) == {}
    assert [each["file"] for each in report["failures"]] == [
        str(path),
        str(album.photos / "empty.jpg"),
    ]
    assert counts(album.scan("--retry", code=1)) == {"failed": 2}
    path.write_bytes(whole)
    retouch(path)
    assert counts(album.scan()) == {"changed": 1}
    assert album.confirmed() == ANSWERS


def test_a_damaged_album_is_refused_and_left_as_it_is(album):
    whole = album.path.read_bytes()
    noise = random.Random(3).randbytes(len(whole))
    for damaged in (whole[:20000], noise, whole[:8192] + noise[8192:], b"a letter\n" * 50):
        album.path.write_bytes(damaged)
        for command in (["scan", album.photos], ["faces"], ["name", "Cy", "--face", 9]):
            error = album(*command, code=2).stderr
            assert "family.album" in error and "backup" in error
        assert album.stored_bytes() == damaged


def test_damage_anywhere_never_crashes_it(album):
    whole = album.path.read_bytes()
    draw = random.Random(4)
    for _ in range(6):
        damaged = bytearray(whole)
        for page in draw.sample(range(8192, len(whole), 8192), 6):
            damaged[page + 8192 - draw.randrange(1, 120)] = draw.randrange(256)
        album.path.write_bytes(damaged)
        for command in (["scan"], ["faces"], ["name", "Cy", "--face", 9]):
            assert album(*command, code=None).returncode in (0, 1, 2)


def test_a_later_version_or_another_database_is_refused_and_left_as_it_is(album):
    for statement, cause in (("user_version = 2", "later"), ("application_id = 0", "not an album")):
        album.sql(f"PRAGMA {statement}")
        before = album.stored_bytes()
        for command in (["scan", album.photos], ["people"], ["undo"]):
            assert cause in album(*command, code=2).stderr
        assert album.stored_bytes() == before


def test_read_only_photos_and_a_read_only_album(album):
    album.add((4,), (1,))
    album.photos.chmod(0o555)
    photos = album.photo_states()
    assert counts(album.scan(preexec_fn=obey_permissions)) == {"added": 1}
    assert album.photo_states() == photos
    album.path.parent.chmod(0o555)
    assert album.confirmed(preexec_fn=obey_permissions) == ANSWERS
    assert "permissions" in album("undo", code=2, preexec_fn=obey_permissions).stderr
    for folder in (album.photos, album.path.parent):
        folder.chmod(0o755)


def test_a_network_that_cannot_run_changes_nothing(album):
    before = album.faces()
    for options in (["--network", "robust"], ["--network", "no.txt"], ["--detector", "no.onnx"]):
        album("scan", *options, code=2)
    assert counts(album.scan()) == {}
    assert album.faces() == before


def test_forget_leaves_no_trace(album):
    names = ["Wilhelmina Quist", "Mina Quist"]
    album("name", names[0], "--face", 9, 10, "--born", "1971-03-04")
    album("name", names[0], "--photo", album.photos / "1-4.png", "--box", "1,1,20,20")
    album("rename", *names)
    album("name", "Ben", "--face", 6)
    theirs = album.sql(
        "SELECT vector, jpeg FROM vectors JOIN thumbnails USING (face) "
        "JOIN face_records USING (face) WHERE person = ?",
        names[1],
    )
    traces = [b"Quist", b"1971-03", *(blob[-64:] for blobs in theirs for blob in blobs)]
    assert all(trace in album.stored_bytes() for trace in traces)
    with closing(sqlite3.connect(album.path)) as other:  # So that the journal stays.
        other.execute("SELECT * FROM album").fetchall()
        album("rename", names[1], "Minnie Quist")
        album("forget", "Minnie Quist")
        assert not [trace for trace in traces if trace in album.stored_bytes()]

    retouch(album.photos / "3-1.png")
    album.scan()
    assert "cannot be undone" in album("undo").stderr
    assert album.confirmed() == {**ANSWERS, "2-2": "Ben"}
    album("undo")
    assert album.confirmed() == ANSWERS
    assert not {"3-1", "3-2"} & album.faces().keys()
    assert album.sql("SELECT * FROM thumbnails WHERE face IN (9, 10)") == []


def test_a_killed_forget_is_finished_by_the_next_scan(album, fault):
    album("forget", "Ben", env=fault("kill", 70), code=-signal.SIGKILL)
    assert album.sql("SELECT erasing FROM album") == [(1,)]
    album.scan()
    assert album.sql("SELECT erasing FROM album") == [(0,)]
    assert b"Ben" not in album.stored_bytes()


def test_the_kept_album_of_version_1(neocog, needs, tmp_path):
    """It was made by resnet29, and needs no weights: its photos are known by their content."""
    needs("sqlite")
    album = Album(neocog, tmp_path)
    shutil.copy(ROOT / "tests" / "formats" / "v1.album", album.path)
    album.add((1, 2, 3), (1, 2, 3))
    assert counts(album.scan(album.photos, "--drop", "/photos")) == {"moved": 9}
    states = {file: (each["person"], each["state"]) for file, each in album.faces().items()}
    assert states == {
        "1-1": ("Zoë", "confirmed"),
        "1-2": ("Zoë", "suggested"),
        "1-3": (None, "unnamed"),
        "3-1": (None, "unnamed"),
        "3-2": (None, "unnamed"),
    }
    assert album.records("people")[0]["born"] == "1990-05"
    assert [album.records("undo")[0]["answer"] for _ in range(3)] == ["ignore", "reject", "rename"]
    assert album.found("Ana") == ["1-1", "1-2", "1-3"]


def test_ranks_share_a_scan(mpirun, neocog, album, tmp_path):  # noqa: F811
    (album.photos / "broken.jpg").touch()
    shared = Album(neocog, tmp_path / "shared")
    done = mpirun((3, "album", "scan", shared.path, album.photos, *album.options))
    assert (done.returncode, done.stderr.count("broken.jpg")) == (1, 1)
    rows = (
        "SELECT path, vector, jpeg FROM files JOIN faces USING (photo) "
        "JOIN vectors ON face = faces.id JOIN thumbnails USING (face) ORDER BY path"
    )
    assert shared.sql(rows) == album.sql(rows)


def test_without_the_module(bare_neocog, tmp_path):
    done = bare_neocog("album", "scan", tmp_path / "a.album", tmp_path, code=2)
    assert "libsqlite3-dev" in done.stderr
    assert list(tmp_path.iterdir()) == []
