import shutil
import subprocess

import pytest

import neocog


def test_a_video_gives_frames_or_tracks(trained, orl, tmp_path):
    available = {part.name for part in neocog.parts() if part.available}
    if not shutil.which("ffmpeg") or not {"libav", "haar"} <= available:
        pytest.skip("this needs ffmpeg, and the libav and opencv modules")
    clip = tmp_path / "clip.avi"
    filming = ["-loop", "1", "-i", orl / "s2/1.png", "-t", "1", "-vf", "pad=160:144:30:16:gray"]
    subprocess.run(["ffmpeg", "-v", "error", *filming, "-q:v", "2", clip], check=True)
    *frames, picture = trained.recognize([clip, orl / "s1/1.png"], threshold=0)
    assert [(face.picture, face.track, face.person) for face in frames] == [(0, 1, "s2")] * 3
    assert [face.time for face in frames] == pytest.approx([0, 1 / 3, 2 / 3])
    assert frames[0].vector is None
    assert (picture.picture, picture.track, picture.time, picture.vector) == (1, None, None, None)
    (track,) = trained.recognize(tmp_path, videos=True, tracks=True, vectors=True)
    assert (track.start, track.end) == pytest.approx((0, 1))
    assert track.vector @ track.vector == pytest.approx(1, abs=1e-3)
