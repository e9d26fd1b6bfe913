"""`neocog classic som`, `art` and `hopfield`, and `bench classic`."""

import numpy as np
import pytest
from PIL import Image

from conftest import ROOT

FORMATS = ROOT / "tests/formats"
COMMANDS = {"som": ["--grid", "4x3"], "art": ["--vigilance", "0.7"]}


@pytest.fixture
def clouds(tmp_path):
    """Rows of two far clouds in turn, with decimal commas, a date and a constant."""
    points = np.random.default_rng(0).normal(size=(40, 2)) + np.arange(40)[:, None] % 2 * 30
    lines = [f"2024-05-01;{x:.3f};7;{y:.3f}".replace(".", ",") for x, y in points]
    (tmp_path / "clouds.csv").write_text("\n".join(["day;x;same;y", *lines]))
    return tmp_path / "clouds.csv"


@pytest.fixture
def pictures(tmp_path, orl):
    """Five faces in black and white, and then the third with a quarter of its pixels turned."""
    faces = [np.array(Image.open(min((orl / f"s{i}").iterdir()))) > 127 for i in range(1, 6)]
    faces.append(faces[2] ^ (np.random.default_rng(0).random(faces[2].shape) < 0.25))
    for i, face in enumerate(faces):
        Image.fromarray(face).save(tmp_path / f"{i}.png")
    return [tmp_path / f"{i}.png" for i in range(6)]


@pytest.mark.parametrize(("kind", "label"), [("som", "unit"), ("art", "category")])
def test_rows_are_labelled_saved_and_applied(neocog, clouds, tmp_path, kind, label):
    command = ["classic", kind, clouds, *COMMANDS[kind]]
    labels = neocog.json(*command, "--save", tmp_path / "n.net")["labels"]
    assert len(labels) == 40 and not set(labels[::2]) & set(labels[1::2])
    listed = neocog.rows(*command, "--labels", "--backend", "reference")
    assert [int(row[label]) for row in listed] == labels
    applied = neocog.json("classic", "apply", tmp_path / "n.net", clouds)["rows"]
    assert [row[label] for row in applied] == labels


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_gap_is_named_and_nothing_is_saved(neocog, clouds, tmp_path, kind):
    clouds.write_text(clouds.read_text() + "\n2024-05-02;;7;1")
    failed = neocog("classic", kind, clouds, *COMMANDS[kind], "--save", tmp_path / "n.net", code=2)
    assert "row 42, column 2" in failed.stderr and not (tmp_path / "n.net").exists()


@pytest.mark.parametrize("grid", ["20x", "x20", "0x5", "3x4x5", "1x1", "1001x2"])
def test_a_bad_grid_is_refused(neocog, clouds, grid):
    assert "grid" in neocog("classic", "som", clouds, "--grid", grid, code=2).stderr


def test_a_damaged_picture_is_recalled(neocog, pictures, tmp_path):
    command = ["classic", "hopfield", *pictures[:5], "--recall", pictures[5]]
    result = neocog.json(*command, "-o", tmp_path / "out.png", "--save", tmp_path / "n.net")
    assert (result["nearest"], result["overlap"], result["steps"]) == (str(pictures[2]), 1, 1)
    wanted = np.array(Image.open(pictures[2]))
    np.testing.assert_array_equal(Image.open(tmp_path / "out.png"), wanted * 255)
    np.save(tmp_path / "rows.npy", np.uint8([wanted, ~wanted]))
    rows = neocog.json("classic", "apply", tmp_path / "n.net", tmp_path / "rows.npy")["rows"]
    assert [(row["nearest"], row["overlap"]) for row in rows] == [
        (result["nearest"], x) for x in (1, -1)
    ]
    assert neocog.json("classic", "apply", tmp_path / "n.net", pictures[5])["rows"][0]["steps"] == 1
    assert "too alike" in neocog(*command, "--rule", "hebb").stdout


def test_pictures_must_fit_and_are_never_replaced(neocog, pictures, tmp_path):
    command = ["classic", "hopfield", *pictures[:5], "--recall", pictures[5]]
    before = [path.read_bytes() for path in pictures]
    for option in "-o", "--plot":
        neocog(*command, option, pictures[5], code=2)
        neocog(*command, option, pictures[0], code=2)
    assert [path.read_bytes() for path in pictures] == before
    Image.new("L", (9, 8)).save(pictures[5])
    assert "5.png: it is 9 by 8 pixels" in neocog(*command, code=2).stderr


@pytest.mark.parametrize(
    ("kind", "heading", "answers"),
    [("som", "unit", [2, 1]), ("art", "category", [0, 1]), ("hopfield", "nearest", [0, 1])],
)
def test_version_1_is_applied_and_drawn(neocog, needs, tmp_path, kind, heading, answers):
    np.save(tmp_path / "rows.npy", [[0.9, 1, 0, 0], [0, 0.9, 0, 1]])
    command = ["classic", "apply", FORMATS / f"classic-v1-{kind}.net", tmp_path / "rows.npy"]
    assert [row[heading] for row in neocog.json(*command)["rows"]] == answers
    needs("freetype")
    neocog(*command, "--plot", tmp_path / "plot.png")
    assert len(Image.open(tmp_path / "plot.png").getcolors(1 << 20)) > 20


def test_bench_prints_the_surveys_table(neocog):
    options = ["--share", "0.0001", "--seconds", "0", "--backend", "cpu"]
    rows = {x["network"]: x for x in neocog.json("bench", "classic", *options)["table_1"]}
    assert rows["Hopfield"]["published"] == "2" and {"SOM", "MLP", "Fuzzy ART, recall"} < set(rows)
    assert all(row["cpu_one_thread"] > 0 and row["cuda"] is None for row in rows.values())
