"""Options, and how the program behaves as a process."""

import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest


def on_terminal(neocog, *arguments, **environment):
    """All that a terminal is sent."""
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    with subprocess.Popen(
        neocog.command(*arguments), stdout=theirs, stderr=theirs, env=environment
    ):
        os.close(theirs)
        shown = b""
        try:
            while part := os.read(ours, 65536):
                shown += part
        except OSError:
            pass  # How Linux says that the other end has closed.
    os.close(ours)
    return shown.decode()


def long_list(path, picture, lines):
    path.write_text(f"{picture};s1\n" * lines)
    return path


def test_version(neocog):
    assert re.fullmatch(r"neocog \d+\.\d+\.\d+\n", neocog("--version").stdout)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Usage:"),
        ("recognise", "did you mean recognize?"),
        ("trian", "did you mean train?"),
        ("--verison", "did you mean --version?"),
        ("--completion fish", "takes bash|zsh"),
        ("xyzzy", "no command 'xyzzy' (see"),
        ("recognize m x --treshold 1", "did you mean --threshold?"),
        ("train d -output m", "did you mean --output?"),
        ("train d -o m --network robsut", "did you mean robust?"),
        ("info --format jsno", "did you mean json?"),
        ("info --pictures=1", "takes no value"),
        ("recognize m x --top", "needs a value"),
        ("recognize m x --annotate --top 2", "needs a value"),
        ("recognize m x --top 0", "from 1"),
        ("recognize m x --top 2.5", "whole number"),
        ("recognize m x --threshold nan", "--threshold takes"),
        ("recognize m x --threshold 0,4", "--threshold takes"),
        ("train d -o m --false-accept 5", "--false-accept takes"),
        ("train d -o m --seed -1", "--seed takes"),
        ("train d", "needs -o MODEL"),
        ("recognize m", "needs MODEL INPUT"),
        ("remove m ana bo", "'bo' is one too many"),
        ("recognize m x --live", "give -"),
        ("recognize m - --sort d", "--sort links files"),
        ("evaluate m -", "do not say who"),
        ("import -o m", "--planes"),
        ("import -o m --planes 1,2 --weights a --theta 0.5", "every stage"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_done(neocog, tmp_path, line, message):
    done = neocog(*line.split(), code=2, cwd=tmp_path)
    assert message in done.stderr
    assert done.stdout == ""
    assert not list(tmp_path.iterdir())


def test_options_go_anywhere_until_two_dashes(neocog, model, orl, tmp_path):
    (tmp_path / "--top").write_bytes((orl / "s1/1.png").read_bytes())
    line = ["--format=csv", "recognize", "--threshold", "-1", model, "--", "--top"]
    assert neocog(*line, cwd=tmp_path).stdout.splitlines()[1].startswith("'--top,0,0,92,112,s1,")


def test_settings_reach_the_library(neocog, model):
    assert neocog.json("info", model, "--backend", "reference")["backend"] == "reference"
    general = neocog.json("info", model, "--isa=portable", "--kernels=general", "--precision=fp32")
    assert "portable" in general["kernels"]
    assert "fused" not in general["kernels"]


def test_a_back_end_that_cannot_run_is_an_error(neocog, model, orl):
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    build = neocog.json("info", env=hidden)
    assert build["backends"] == ["reference", "cpu"]
    assert all(part["detail"] for part in build["parts"] if not part["available"])
    done = neocog("recognize", model, orl / "s1", "--backend", "cuda", code=2, env=hidden)
    assert "cuda" in done.stderr.lower()
    assert done.stdout == ""
    assert "cpu back end" in neocog("recognize", model, orl / "s1", env=hidden).stderr


def test_colour_is_for_terminals_that_want_it(neocog, model, orl):
    line = ("recognize", model, orl / "s1/1.png", "missing.png")
    colour = re.compile("\x1b\\[[0-9;]*m")
    assert colour.search(on_terminal(neocog, *line))
    assert not colour.search(on_terminal(neocog, *line, NO_COLOR="1"))
    assert "\x1b" not in on_terminal(neocog, *line, TERM="dumb")
    done = neocog(*line, code=1)
    assert "\x1b" not in done.stdout + done.stderr


def test_a_terminal_gets_a_progress_bar(neocog, model, orl, tmp_path):
    """The list is endless, so the bar is due however fast the machine is."""
    ours, theirs = pty.openpty()
    endless = subprocess.Popen(["yes", f"{orl}/s1/1.png;s1"], stdout=subprocess.PIPE)
    command = neocog.command("evaluate", model, "/dev/stdin", "--report", tmp_path / "page.html")
    environment = {**os.environ, "TERM": "xterm"}
    with (
        endless,
        subprocess.Popen(command, stdin=endless.stdout, stderr=theirs, env=environment) as run,
    ):
        os.close(theirs)
        shown = b""
        while not re.search(rb"\r[^\r]*recognising: \d+", shown):
            shown += os.read(ours, 4096)
        run.send_signal(signal.SIGTERM)
        assert run.wait() == -signal.SIGTERM
    os.close(ours)
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_is_a_quiet_end(neocog, model, orl, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    pictures = long_list(tmp_path / "list.csv", orl / "s1/1.png", 100_000)
    assert neocog("recognize", model, pictures, stdout=writer).stderr == ""
    assert neocog("--help", stdout=writer).stderr == ""
    os.close(writer)


def test_a_full_disk_is_an_error(neocog, model, orl):
    with open("/dev/full", "w") as full:
        done = neocog("recognize", model, orl / "s1", stdout=full, code=2)
    assert "standard output" in done.stderr
    assert "No space left" in done.stderr


def test_ctrl_c_leaves_only_whole_files(neocog, model, orl, tmp_path):
    command = neocog.command("recognize", model, *[orl] * 500, "--annotate", tmp_path)

    # A job in a script's background would inherit that Ctrl-C is ignored.
    with subprocess.Popen(["env", "--default-signal=INT", *command], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        run.send_signal(signal.SIGINT)
        run.stdout.read()
        assert run.wait() == -signal.SIGINT
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert written
    assert all(path.read_bytes().endswith(b"IEND\xaeB`\x82") for path in written)


@pytest.mark.parametrize("command", ["recognize", "evaluate"])
def test_memory_does_not_grow_with_the_pictures(neocog, model, orl, command):
    """The list comes through a pipe, so a write ends only when the program has got that far.

    Keeping the second part's crops would take 10 MB, and its paths 3 MB.
    """
    line = f"{orl}{'/.' * 500}/s1/1.png;s1\n".encode()
    # A sanitizer would otherwise hold on to what is freed.
    options = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    with subprocess.Popen(
        neocog.command(command, model, "/dev/stdin", "--threads", 1, "--backend", "cpu"),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env={**os.environ, "ASAN_OPTIONS": options},
    ) as run:
        peaks = []
        for lines in (1500, 3000):
            run.stdin.write(line * lines)
            run.stdin.flush()
            status = Path(f"/proc/{run.pid}/status").read_text()
            peaks.append(int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]))
    assert run.returncode == 0
    assert peaks[1] < peaks[0] + 2000
