"""neocog-mpi writes what one process would."""

import os
import shutil
import subprocess

import pytest

from face_networks import pooled

ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    # Or mpirun waits two seconds after a rank has failed.
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # MPI's own leaks are not ours to mend.
    "ASAN_OPTIONS": "detect_leaks=0",
}


@pytest.fixture
def mpirun(neocog):
    """Runs a job of groups of ranks, each given as (how many, argument, ...)."""
    program = neocog.path.with_name("neocog-mpi")
    if not program.exists() or not shutil.which("mpirun"):
        pytest.skip("neocog-mpi was not built")

    def run(*groups, before_last=(), stdout=subprocess.PIPE):
        line = []
        for number, (ranks, *arguments) in enumerate(groups, 1):
            before = before_last if number == len(groups) else ()
            line += [":", "-n", str(ranks), *before, program, *map(str, arguments)]
        return subprocess.run(
            ["mpirun", *line[1:]],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env={**os.environ, **ENVIRONMENT},
            timeout=300,
            check=False,
        )

    return run


@pytest.mark.parametrize(
    ("ranks", "pictures", "form"), [(2, 300, "json"), (2, 128, "csv"), (3, 70, "table")]
)
def test_the_output_is_that_of_one_process(
    neocog, mpirun, model, orl, tmp_path, ranks, pictures, form
):
    paths = sorted(orl.glob("*/*.png"))[:pictures]
    (tmp_path / "list").write_text("".join(f"{path}\n" for path in paths))
    line = (
        "recognize",
        model,
        tmp_path / "list",
        "--top=2",
        "--backend=cpu",
        "--format",
        form,
    )
    done = mpirun((ranks, *line, "--sort", tmp_path / "sorted"))
    assert done.returncode == 0, done.stderr
    assert done.stdout == neocog(*line).stdout
    assert sorted(link.resolve() for link in tmp_path.glob("sorted/*/*")) == paths


def test_evaluate_with_a_failure_on_the_second_rank(neocog, mpirun, model, orl, tmp_path):
    lines = [f"{path};s{i % 6}\n" for i, path in enumerate(sorted(orl.glob("s?/*.png")))]
    lines[70] = "missing.png;s1\n"
    (tmp_path / "list").write_text("".join(lines))
    line = (
        "evaluate",
        model,
        tmp_path / "list",
        "--backend=cpu",
        "--format=json",
        "--report",
    )
    done = mpirun((2, *line, tmp_path / "shared.html"))
    assert done.returncode == 1
    assert done.stderr.count("missing.png") == 1
    assert done.stdout == neocog(*line, tmp_path / "alone.html", code=1).stdout
    assert (tmp_path / "shared.html").read_bytes() == (tmp_path / "alone.html").read_bytes()


def test_a_network_that_takes_pictures_whole(neocog, mpirun, training_set, orl, tmp_path):
    network = orl.parents[1] / "tests/networks/small-hmax.txt"
    neocog("train", training_set, "--network", network, "-o", tmp_path / "m.ncg")
    line = ["recognize", tmp_path / "m.ncg", orl / "test.csv", "--format", "csv"]
    assert mpirun((2, *line)).stdout == neocog(*line).stdout


def test_a_rank_that_fails_fails_the_job(mpirun, model, orl):
    done = mpirun((1, "recognize", model, orl), (1, "recognize", "absent.ncg", orl))
    assert (done.returncode, done.stdout) == (2, "")
    assert "rank 1" in done.stderr
    assert "absent.ncg" in done.stderr


def test_ranks_that_see_other_files_fail_the_job(mpirun, model, orl):
    done = mpirun((1, "recognize", model, orl), (1, "recognize", model, orl / "s1"))
    assert done.returncode == 2
    assert "different pictures" in done.stderr


def test_a_full_disk_on_the_second_rank_fails_the_job(
    mpirun, no_room_for_links, model, orl, tmp_path
):
    line = ("recognize", model, orl, "--sort", tmp_path)
    done = mpirun((1, *line), (1, *line), before_last=no_room_for_links)
    assert done.returncode == 2
    assert done.stderr.count("make room") == 1


def test_a_full_disk_under_mpiruns_output_fails_the_job(mpirun, model, orl):
    with open("/dev/full", "w") as full:
        assert mpirun((2, "recognize", model, orl / "s1"), stdout=full).returncode == 2


def test_a_mistake_is_told_once(mpirun):
    done = mpirun((2, "recognise"))
    assert done.returncode == 2
    assert done.stderr.count("did you mean") == 1


def test_a_face_network_gives_the_same_records(neocog, mpirun, training_set, orl, tmp_path):
    model = tmp_path / "pooled.ncg"
    neocog("train", training_set, "--network", pooled(tmp_path), "--faces", "whole", "-o", model)
    line = ("recognize", model, orl, "--faces", "whole", "--backend", "cpu", "--format", "json")
    alone = neocog(*line).stdout
    assert alone.count('"quality"') == 400
    assert mpirun((2, *line)).stdout == alone


def test_videos_are_shared_like_pictures(neocog, needs, mpirun, model, orl, tmp_path):
    """They stand at the end of one rank's run, and at both ends of the other's."""
    needs("libav", "haar")
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is missing")
    clip = tmp_path / "clip.avi"
    filming = ["-loop", "1", "-i", orl / "s1/1.png", "-t", "1", "-vf", "pad=160:144:30:16:gray"]
    subprocess.run(["ffmpeg", "-v", "error", *filming, clip], check=True)
    paths = [clip if i in (63, 64, 127) else orl / "s2/1.png" for i in range(130)]
    (tmp_path / "list").write_text("".join(f"{path}\n" for path in paths))
    line = ("recognize", model, tmp_path / "list", "--videos", "--backend=cpu", "--format=json")
    done = mpirun((2, *line))
    assert done.returncode == 0, done.stderr
    assert done.stdout.count('"track": 1') == 9
    assert done.stdout == neocog(*line).stdout
