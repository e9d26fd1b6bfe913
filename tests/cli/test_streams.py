"""Frames from standard input."""

import json
import shutil
import subprocess

import pytest

from pictures import encode, face, pnm, portrait, tinted, write


def answers(neocog, model, stream, code=0):
    records = neocog.records("recognize", model, "-", input=stream, code=code)
    assert [record["frame"] for record in records] == list(range(len(records)))
    return [record.get("person", "error") for record in records]


def test_every_kind_of_frame(neocog, model):
    thumbnail = encode(face(1, 1, 20), "JPEG")
    frames = [
        encode(face(1), "JPEG", quality=95, progressive=True, exif=b"Exif\0\0" + thumbnail),
        pnm(face(2)),
        pnm(tinted(face(3)), 1023),
        pnm(face(4), plain=True) + b"\n",
        encode(face(1), "PNG"),
        encode(face(2), "BMP"),
        pnm(face(3), plain=True),
    ]
    assert answers(neocog, model, b"".join(frames)) == ["s1", "s2", "s3", "s4", "s1", "s2", "s3"]


def test_a_frame_may_lack_its_end_marker(neocog, model):
    jpeg, png = encode(face(2), "JPEG", quality=95)[:-2], encode(face(3), "PNG")[:-12]
    assert answers(neocog, model, 2 * jpeg) == ["s2", "s2"]
    assert answers(neocog, model, 2 * png) == ["s3", "s3"]


def test_a_bad_frame_costs_only_itself(neocog, model):
    jpeg = encode(face(2), "JPEG", quality=95)
    stream = jpeg[:1500] + jpeg + b"Bad Packet " * 9 + jpeg + b"P5 16000 16000 255\n" + jpeg[:-9]
    expected = ["error", "s2", "error", "s2", "error", "error"]
    assert answers(neocog, model, stream, code=1) == expected


@pytest.mark.parametrize("threads", [1, 3])
def test_each_frame_is_answered_before_the_next_is_sent(neocog, model, threads):
    command = neocog.command("recognize", model, "-", "--format", "json", "--threads", threads)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for person, kind in ((1, "JPEG"), (2, "PPM"), (3, "PNG")):
            process.stdin.write(encode(face(person), kind))
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["person"] == f"s{person}"
    assert process.returncode == 0


@pytest.mark.parametrize("codec", ["pgm", "ppm", "mjpeg"])
def test_a_video_through_ffmpeg(neocog, model, needs, codec, tmp_path):
    needs("haar")
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is missing")
    write(tmp_path, {f"{n}.png": encode(portrait(n, 1), "PNG") for n in (2, 3, 4)})
    ffmpeg = ["ffmpeg", "-loglevel", "error", "-i"]
    subprocess.run([*ffmpeg, "%d.png", "-q:v", "2", "video.mp4"], cwd=tmp_path, check=True)
    command = [*ffmpeg, "video.mp4", "-f", "image2pipe", "-c:v", codec, "-"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as video:
        records = neocog.records("recognize", model, "-", stdin=video.stdout)
    assert [r["candidates"][0]["person"] for r in records] == ["s2", "s3", "s4"]
