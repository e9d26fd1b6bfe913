"""The program under a limit on memory, among pipes and devices, and when it is killed."""

import os
import re
import resource
import shutil
import subprocess
import threading

import pytest

unsanitized = pytest.mark.skipif(
    bool(os.environ.get("SANITIZE")), reason="a sanitizer does not start under these conditions"
)


@unsanitized
@pytest.mark.parametrize(
    ("limit", "megabytes"),
    [("v", 40), ("v", 80), ("v", 130), ("v", 190), ("d", 100)],
)
def test_a_limit_on_memory_gives_an_error_that_names_what_was_too_large(
    neocog, own_model, training_set, orl, tmp_path, limit, megabytes
):
    def set_limit():
        kind = resource.RLIMIT_AS if limit == "v" else resource.RLIMIT_DATA
        resource.setrlimit(kind, (megabytes << 20, megabytes << 20))

    picture = orl / "s9/1.png"
    expected = rf"error: .+: out of memory: .* limit of {megabytes} MB; .*ulimit -{limit}"
    for line in (
        ("train", training_set, "-o", tmp_path / "m.ncg"),
        ("validate", training_set, "--shots", 1, "--repeats", 1),
        ("enroll", own_model, "x", picture),
        ("remove", own_model, "s1"),
        ("verify", own_model, picture, picture),
    ):
        done = neocog(*line, code=None, preexec_fn=set_limit, timeout=60)
        # OpenBLAS is smaller on some systems, and the work may then fit.
        if done.returncode != 0 or megabytes < 129:
            assert done.returncode == 2
            assert re.search(expected, done.stderr), done.stderr
    neocog("recognize", own_model, picture, preexec_fn=set_limit, timeout=60)


def test_a_pipe_or_a_device_in_a_list_fails_alone(neocog, model, orl, tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    os.mkfifo(tmp_path / "pipe")
    paths = [orl / "s1/1.png", "pipe.png", "pipe", "/dev/zero", orl / "s2/1.png"]
    (tmp_path / "list.csv").write_text("".join(f"{path};x\n" for path in paths))
    records = neocog.records("recognize", model, tmp_path / "list.csv", code=1, timeout=60)
    assert [record["person"] for record in (records[0], records[4])] == ["s1", "s2"]
    assert all("a pipe or a device" in record["error"] for record in records[1:4])


def test_a_pipe_is_no_detector(neocog, model, needs, orl, tmp_path):
    needs("haar")
    os.mkfifo(tmp_path / "pipe")
    line = ("recognize", model, orl / "s1/1.png", "--faces=detect", "--detector", tmp_path / "pipe")
    assert "a pipe or a device" in neocog(*line, code=2, timeout=60).stderr


def test_a_pipe_that_the_user_names_is_read(neocog, model, orl, tmp_path):
    picture = orl / "s1/1.png"
    contents = {
        "model": model.read_bytes(),
        "face.png": picture.read_bytes(),
        "list": f"{picture};s1\n".encode(),
    }
    for name, data in contents.items():
        os.mkfifo(tmp_path / name)
        threading.Thread(target=(tmp_path / name).write_bytes, args=(data,), daemon=True).start()
    records = neocog.records("recognize", *contents, "--faces=whole", cwd=tmp_path, timeout=60)
    assert [record["person"] for record in records] == ["s1", "s1"]


def test_a_read_only_model_is_refused(neocog, own_model, orl):
    before = own_model.read_bytes()
    own_model.chmod(0o444)
    for line in (
        ("enroll", own_model, "x", orl / "s9/1.png"),
        ("train", "unread", "-o", own_model),
    ):
        assert "read-only" in neocog(*line, code=2).stderr
    assert own_model.read_bytes() == before


def test_splitting_a_hard_link_is_warned_of(neocog, model, orl, tmp_path):
    line = ("inspect", model, orl / "s1/1.png", "-o", tmp_path / "sheet.png")
    assert "hard link" not in neocog(*line).stderr
    os.link(tmp_path / "sheet.png", tmp_path / "other.png")
    assert "hard link" in neocog(*line).stderr


@unsanitized
def test_a_kill_while_writing_a_crop_leaves_nothing(neocog, orl, tmp_path):
    trace = [
        "strace",
        "-fo/dev/null",
        "-etrace=linkat",
        "-einject=linkat:signal=KILL:error=EIO:when=2",
    ]
    if not shutil.which("strace") or subprocess.run([*trace, "true"], check=False).returncode != 0:
        pytest.skip("no strace that can stop a program here")
    line = neocog.command("crop", orl / "s1", "-o", tmp_path)
    assert subprocess.run([*trace, *line], check=False).returncode != 0
    (only,) = tmp_path.iterdir()
    assert only.name == "1.png" and only.stat().st_size > 0
