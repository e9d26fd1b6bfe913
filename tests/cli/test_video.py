"""`recognize` and albums on clips that ffmpeg makes from ORL."""

import json
import shutil
import subprocess

import pytest
from PIL import Image

from album_kit import Album
from conftest import ORL
from pictures import face, photo

#: Who is there, from when until when, and how far from the left. The third takes the first's place.
CAST = [("s1", 0.4, 2.0, 20), ("s2", 1.2, 3.6, 200), ("s3", 2.0, 3.0, 20)]
RATE, SECONDS = 10, 4


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def clip(needs, tmp_path_factory):
    needs("libav")
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is missing")
    folder = tmp_path_factory.mktemp("clip")
    with open(folder / "frames", "wb") as frames:
        for number in range(RATE * SECONDS):
            there = [part for part in CAST if part[1] <= number / RATE < part[2]]
            placed = [(face(int(who[1:]), 2), left + number // 8, 30) for who, *_, left in there]
            photo((320, 176), *placed).save(frames, "PPM")
    source = ("-f", "image2pipe", "-framerate", RATE, "-i", folder / "frames")
    coding = ("-c:v", "mpeg4", "-q:v", 3, "-bf", 2, "-g", 8, "-movflags", "faststart")
    ffmpeg(*source, *coding, folder / "clip.mp4")
    return folder / "clip.mp4"


@pytest.fixture(scope="module")
def network_model(neocog, training_set, tmp_path_factory):
    path = tmp_path_factory.mktemp("network") / "model.ncg"
    done = neocog("train", training_set, "--network", "resnet29", "-o", path, code=None)
    if done.returncode != 0 and "fetch" in done.stderr:
        pytest.skip("the folder in NEOCOG_MODELS does not hold yunet and resnet29")
    return path


def assert_cast(tracks):
    assert [track["person"] for track in tracks] == [who for who, *_ in CAST]
    for track, (_, start, end, left) in zip(tracks, CAST, strict=True):
        assert (track["start"], track["end"]) == pytest.approx((start, end), abs=0.4)
        x, y, width, height = track["box"]
        assert (x + width / 2, y + height / 2) == pytest.approx((left + 48, 92), abs=20)


def test_each_track_has_its_times_and_one_name(neocog, network_model, clip):
    records = neocog.records("recognize", network_model, clip)
    assert [record["time"] for record in records] == sorted(record["time"] for record in records)
    tracks = [[record for record in records if record["track"] == number] for number in (1, 2, 3)]
    assert sum(map(len, tracks)) == len(records)
    assert_cast([track[0] for track in tracks])
    for track in tracks:
        assert len({(r["person"], r["score"], r["start"], r["end"]) for r in track}) == 1
        assert track[0]["time"] == track[0]["start"]
        assert track[-1]["time"] == pytest.approx(track[0]["end"], abs=0.34)


def test_a_neocognitron_follows_them_too(neocog, needs, model, clip, tmp_path):
    needs("haar")
    line = ("--annotate", tmp_path / "drawn", "--sort", tmp_path / "sorted", "--threshold", 0)
    tracks = neocog.records("recognize", model, clip, "--tracks", *line)
    assert_cast(tracks)
    assert {path.name for path in (tmp_path / "drawn").iterdir()} == {
        f"clip-{track['time']:.2f}s.jpg" for track in tracks
    }
    assert Image.open(next((tmp_path / "drawn").iterdir())).size == (320, 176)
    assert sorted(link.parent.name for link in tmp_path.glob("sorted/*/*")) == ["s1", "s2", "s3"]


def set_rotation(path, cos, sin):
    """Writes the display matrix, as a phone does. ffmpeg's option for that varies."""
    matrix = b"".join((x << 16).to_bytes(4, "big", signed=True) for x in (cos, sin, 0, -sin, cos))
    data = path.read_bytes()
    at = data.index(b"tkhd") + 44
    path.write_bytes(data[:at] + matrix + data[at + len(matrix) :])


def test_other_rotations_timings_and_shapes(neocog, network_model, clip, tmp_path):
    filters = {
        "90.mov": "transpose=cclock",
        "180.mov": "hflip,vflip",
        # Only the frames in which someone comes or goes, one of which lasts a second.
        "varying.mkv": "select='eq(n,0)+eq(n,4)+eq(n,12)+eq(n,20)+eq(n,30)+gte(n,36)'",
        # Its clock starts late, and its pixels are twice as wide as they are tall.
        "camcorder.ts": "scale=160:176,setsar=2",
    }
    coding = ("-vsync", "vfr", "-c:v", "mpeg4", "-q:v", 3)
    outputs = [("-vf", how, *coding, tmp_path / name) for name, how in filters.items()]
    ffmpeg("-i", clip, *(word for output in outputs for word in output))
    set_rotation(tmp_path / "90.mov", 0, 1)
    set_rotation(tmp_path / "180.mov", -1, 0)
    tracks = neocog.records("recognize", network_model, tmp_path, "--videos", "--tracks")
    for name in filters:
        assert_cast([track for track in tracks if track["file"].endswith(name)])


def test_those_in_folders_and_lists_are_read_only_when_asked(neocog, network_model, clip, tmp_path):
    shutil.copy(clip, tmp_path / "a.MP4")
    shutil.copy(ORL / "s4" / "5.png", tmp_path / "b.png")
    (alone,) = neocog.rows("recognize", network_model, tmp_path)
    assert "track" not in alone
    *tracks, picture = neocog.rows("recognize", network_model, tmp_path, "--videos", "--tracks")
    assert [(row["track"], row["person"]) for row in tracks] == [(n, f"s{n}") for n in "123"]
    assert picture == alone | dict.fromkeys(("time", "track", "start", "end"), "")
    (tmp_path / "list.txt").write_text("a.MP4\n")
    assert "error" in neocog.json("recognize", network_model, tmp_path / "list.txt", code=2)


def test_a_damaged_video_costs_only_itself(neocog, network_model, clip, tmp_path):
    whole = clip.read_bytes()
    (tmp_path / "1 cut.mp4").write_bytes(whole[: len(whole) * 2 // 5])
    (tmp_path / "2 empty.mp4").touch()
    (tmp_path / "3 head.mp4").write_bytes(whole[:100])
    (tmp_path / "4 playlist.mp4").write_text("ffconcat version 1.0\nfile '1 cut.mp4'\n")
    nothing = ("-f", "lavfi", "-i", "sine=d=0.1[out0];color=gray:s=92x112:d=0.7[out1]")
    ffmpeg(*nothing, "-vn", tmp_path / "5 sound.mkv", tmp_path / "6 nobody.avi")
    shutil.copy(ORL / "s4" / "5.png", tmp_path / "7.png")
    line = ("recognize", network_model, tmp_path, "--videos", "--tracks")
    done = neocog(*line, "--format=json", code=1)
    *cut, empty, head, playlist, sound, nobody, picture = map(json.loads, done.stdout.splitlines())
    assert cut[0]["person"] == "s1"
    assert all("unreadable video" in record["error"] for record in (empty, head, playlist, sound))
    assert (nobody["box"], nobody["track"], picture["person"]) == (None, None, "s4")
    warning, *errors = done.stderr.splitlines()
    assert ("cut short" in warning, len(errors)) == (True, 4)


@pytest.mark.usefixtures("network_model")
def test_an_album_keeps_its_tracks_names_through_damage_and_a_cut(neocog, needs, clip, tmp_path):
    needs("sqlite")
    album = Album(neocog, tmp_path)
    film = shutil.copy(clip, album.photos / "film.mp4")
    album.start()
    tracks = sorted(album.records("faces"), key=lambda track: track["start"])
    for track, (who, *_) in zip(tracks, CAST, strict=True):
        album("name", who, "--face", track["face"])
    assert_cast(sorted(album.records("faces"), key=lambda track: track["start"]))

    film.write_bytes(clip.read_bytes()[:100])
    (failure,) = album.scan(code=1)["failures"]
    assert "unreadable video" in failure["error"]
    ffmpeg("-ss", 2.2, "-i", clip, "-c:v", "mpeg4", "-q:v", 3, film)
    album.scan()
    ends = {track["person"]: track["end"] for track in album.records("faces")}
    assert (ends["s2"], ends["s3"]) == pytest.approx((1.4, 0.8), abs=0.4)


def test_without_the_module_it_gives_the_command(bare_neocog, model, tmp_path):
    (tmp_path / "a film.mp4").touch()
    done = bare_neocog("recognize", model, "a film.mp4", cwd=tmp_path, code=2)
    assert "ffmpeg -i 'a film.mp4' -vf fps=3 -f image2pipe -c:v ppm - | neocog" in done.stderr
