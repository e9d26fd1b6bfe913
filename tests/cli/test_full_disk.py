"""Whatever cannot be written for lack of room, the exit code is 2."""

import resource
import subprocess

import pytest

WRITE_FILES = [
    "train {set} --from {model} -o out.ncg",
    "enroll {model} new {orl}/s9/1.png",
    "remove {model} s1",
    "recognize {model} {set} --annotate out",
    "evaluate {model} {set} --report out.html",
    "crop {set} -o out",
    "inspect {model} -o out.png",
    "export {chapter} -o out",
    "import {orl}/../../weights/orl-six -o out.ncg",
]
ONLY_PRINT = [
    "recognize {model} {set} --format json",
    "verify {model} {orl}/s1/1.png {orl}/s1/2.png",
    "validate {set} --shots 2 --repeats 1 --from {model}",
    "info {model}",
    "--help",
]


@pytest.fixture
def run(neocog, own_model, chapter_model, training_set, orl, tmp_path):
    places = {"model": own_model, "chapter": chapter_model, "set": training_set, "orl": orl}
    return lambda line, **options: neocog(
        *(word.format(**places) for word in line.split()), cwd=tmp_path, code=2, **options
    )


@pytest.mark.parametrize("line", WRITE_FILES)
def test_files(run, line, model, own_model, tmp_path):
    done = run(line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
    assert done.stderr.count("make room") == 1
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [own_model]
    assert own_model.read_bytes() == model.read_bytes()


def test_links(neocog, no_room_for_links, model, training_set, tmp_path):
    line = no_room_for_links + neocog.command("recognize", model, training_set, "--sort", tmp_path)
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("make room")) == (2, 1)


@pytest.mark.parametrize("line", WRITE_FILES + ONLY_PRINT)
def test_standard_output(run, line):
    with open("/dev/full", "w") as full:
        assert "No space" in run(line, stdout=full).stderr
