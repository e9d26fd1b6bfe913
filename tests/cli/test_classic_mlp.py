"""`neocog classic mlp`, `forecast` and `apply`. tests/test_mlp.c has the gradients."""

import resource
import zlib

import numpy as np
import pytest
from PIL import Image

from conftest import ROOT

TOPOLOGIES = ROOT / "examples/topologies"
FORMATS = ROOT / "tests/formats"


def write(path, columns, header=""):
    np.savetxt(path, np.column_stack(columns), "%.7g", ",", header=header, comments="")
    return path


@pytest.fixture
def sides(tmp_path):
    """Points that are "left" or "right" of x = 0, with a date and a constant."""
    points = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    lines = [f"2024-05-01,{x:.3f},7,{y:.3f},{'left' if x < 0 else 'right'}" for x, y in points]
    (tmp_path / "sides.csv").write_text("\n".join(["day,x,same,y,side", *lines]))
    return ["classic", "mlp", tmp_path / "sides.csv", "--target", "side", "--passes", 50]


def test_digits_are_within_a_point_of_scikit_learn(neocog, tmp_path):
    digits = pytest.importorskip("sklearn.datasets").load_digits()
    np.save(tmp_path / "digits.npy", np.column_stack([digits.data, digits.target]))
    options = ["--target", "last", "--topology", "64-100-10", "--test", "0.3322", "--passes", "40"]
    result = neocog.json("classic", "mlp", tmp_path / "digits.npy", *options)
    assert result["accuracy"] >= 0.915 and result["learned_rows"] == 1200 and result["seconds"] > 0


def test_only_the_delayed_link_remembers(neocog, tmp_path):
    bits = np.random.default_rng(0).integers(2, size=2000)
    table = write(tmp_path / "echo.csv", [bits, np.roll(bits, 3)])
    text = (TOPOLOGIES / "recurrent.txt").read_text()
    (tmp_path / "forgets.txt").write_text(text.replace("link memory memory delay 1", ""))
    learn = ["classic", "mlp", table, "--target", 2, "--passes", 30, "--topology"]
    assert neocog.json(*learn, TOPOLOGIES / "recurrent.txt")["accuracy"] == 1
    assert neocog.json(*learn, tmp_path / "forgets.txt")["accuracy"] < 0.58


@pytest.mark.parametrize("output", ["linear", "sigmoid"])
def test_numbers_are_predicted_in_their_own_units(neocog, tmp_path, output):
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    table = write(tmp_path / "t.csv", [1e4 * x, 500 + 100 * x * y, y], "x,z,y")
    text = f"layer in 2\nlayer h 8\nlayer out 1 {output}\nlink in h\nlink h -> out"
    (tmp_path / "t.txt").write_text(text)
    options = ["--topology", tmp_path / "t.txt", "--passes", 300]
    assert neocog.json("classic", "mlp", table, "--target", "z", *options)["mae"] < 4  # of 25


def test_a_random_walk_is_forecast_no_better_than_by_its_last_value(neocog, tmp_path):
    walk = 1.1 + np.random.default_rng(0).laplace(0, 8e-4, 5000).cumsum()
    command = ["classic", "forecast", write(tmp_path / "w.csv", [walk]), "--topology", "8-3-1"]
    result = neocog.json(*command)
    assert result["naive_mae"] == pytest.approx(np.abs(np.diff(walk)[-1000:]).mean(), rel=1e-3)
    assert result["mae"] == pytest.approx(result["naive_mae"], rel=0.03)
    assert "no better than repeating the last value" in neocog(*command).stdout


@pytest.mark.parametrize("topology", sorted(TOPOLOGIES.iterdir()), ids=lambda path: path.stem)
def test_every_example_forecasts_waves_and_applies_the_same(neocog, tmp_path, topology):
    time = np.arange(1500)
    waves = np.sin(time / 3) + np.sin(time / 7.3)
    table, saved = write(tmp_path / "w.csv", [time, waves], "t,x"), tmp_path / "w.net"
    options = ["--column", "x", "--topology", topology, "--passes", 15, "--save", saved]
    result = neocog.json("classic", "forecast", table, *options)
    assert result["mae"] < result["naive_mae"] / 2
    forecasts = [row["next"] for row in neocog.json("classic", "apply", saved, table)["rows"]]
    assert forecasts[0] is None and forecasts[-1] == pytest.approx(result["next"], abs=1e-5)
    error = np.abs(np.array(forecasts[-301:-1]) - waves[-300:]).mean()
    assert error == pytest.approx(result["mae"], abs=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("link a d", 'line 4: there is no layer "d"'),
        ("link a b\nlink b c\nlink c b", 'line 6: the link from "c" to "b" closes a cycle without'),
        ("link a b\nlink b b", 'line 5: the link from "b" to "b" closes a cycle'),
        ("link a c", 'line 2: no links lead from "a" to "b"'),
        ("link a c\nlink a b", 'line 2: no links lead from "b" to "c"'),
        ("link b a delay 1", 'line 4: "a" is the input'),
        ("link a[4] b", 'line 4: a neuron cannot be "4"; give a whole number from 1 to 3'),
        ("link a b delay 257", 'line 4: a delay cannot be "257"'),
        ("layer d 3 lstm", 'line 4: there is no activation "lstm"'),
        ("layer b 3", 'line 4: there is a layer "b" already'),
        ("conv d 3", 'line 4: "conv" means nothing'),
    ],
)
def test_a_wrong_topology_is_refused_with_its_line(neocog, sides, tmp_path, text, message):
    (tmp_path / "t.txt").write_text(f"layer a 3\nlayer b 4 relu # hidden\r\nlayer c 2\n{text}")
    assert f"t.txt: {message}" in neocog(*sides, "--topology", tmp_path / "t.txt", code=2).stderr


def test_sizes_that_do_not_fit_are_refused(neocog, sides):
    def refusal(topology):
        return neocog(*sides, "--topology", topology, code=2).stderr

    assert "3 columns to learn from: x, same, y" in refusal("4-5-2")
    assert "limit of 67108864 weights" in refusal("3-60000-60000-2")
    sides[2].write_text(sides[2].read_text() + "\n2024-05-02,1,7,1,Right")
    assert 'row 102, column 5 (side): "Right" is the rarest of 3 classes' in refusal("3-5-2")


@pytest.mark.parametrize("options", ["--rate 1e6", "--optimiser sgd --rate 1e20 --batch 100"])
def test_divergence_says_so_and_saves_nothing(neocog, sides, tmp_path, options):
    files = ["--save", tmp_path / "out.net", "--plot", tmp_path / "out.png"]
    done = neocog(*sides, "--topology", "3-40-2", *options.split(), *files, code=2)
    assert "learning diverged" in done.stderr and not done.stdout
    assert not list(tmp_path.glob("out.*"))


def test_a_saved_network_finds_its_columns(neocog, sides, tmp_path):
    saved, new = tmp_path / "s.net", tmp_path / "new.csv"
    done = neocog(*sides, "--topology", "3-5-1", "--rate", 0.03, "--save", saved)
    assert "column 1 (day) is left out" in done.stderr
    for text in ("Y;note;X;same\n0,5;a;-0,9;8\n0;b;0,9;1e9", "-.9 7 .5\n.9 7 0"):
        new.write_text(text)
        rows = neocog.json("classic", "apply", saved, new)["rows"]
        assert [row["prediction"] for row in rows] == ["left", "right"]
        assert rows[0]["p(left)"] > 0.9 > 0.1 > rows[0]["p(right)"]
    new.write_text("x,z,same\n1,2,3")
    assert 'a column "y"' in neocog("classic", "apply", saved, new, code=2).stderr


def test_saving_is_seeded_and_whole_or_not_at_all(neocog, sides, tmp_path):
    saved = tmp_path / "s.net"
    learn = [*sides, "--topology", "3-50-2", "--save"]
    neocog(*learn, saved)
    first = saved.read_bytes()
    neocog(*learn, saved, "--threads", 3)
    assert saved.read_bytes() == first

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    neocog(*learn, saved, "--seed", 1, code=2, preexec_fn=fill_disk)
    assert saved.read_bytes() == first and len(list(tmp_path.iterdir())) == 2
    neocog(*learn, saved, "--seed", 1)
    assert saved.read_bytes() != first
    assert "would be overwritten" in neocog(*learn, sides[2], code=2).stderr


def test_version_1_files_still_answer(neocog, tmp_path):
    table = write(tmp_path / "t.csv", [[1, 0, 0, 1, 1, 0, 1, 0, 0, 0]])
    rows = neocog.json("classic", "apply", FORMATS / "classic-v1-mlp.net", table)["rows"]
    assert "".join(row["prediction"] for row in rows[3:]) == "1001101"
    table = write(tmp_path / "t.csv", [np.sin(np.arange(20) / 3)])
    rows = neocog.json("classic", "apply", FORMATS / "classic-v1-forecast.net", table)["rows"]
    assert rows[-1]["next"] == pytest.approx(np.sin(20 / 3), abs=0.01)


def test_a_damaged_or_later_file_is_refused(neocog, sides, tmp_path):
    good = (FORMATS / "classic-v1-mlp.net").read_bytes()
    renamed = good[:-4].replace(b"link 2", b"link 9")
    for content, message in [
        (good[:-9], "checksum"),
        (good[:8] + b"\2" + good[9:], "version 2"),
        (renamed + zlib.crc32(renamed).to_bytes(4, "little"), "do not fit"),
        (b"a,b\n1,2\n" * 9, "not a classic network"),
    ]:
        (tmp_path / "x.net").write_bytes(content)
        assert message in neocog("classic", "apply", tmp_path / "x.net", sides[2], code=2).stderr


def test_the_plot_has_all_its_panels(neocog, sides, tmp_path):
    done = neocog(*sides, "--topology", "3-5-2", "--plot", tmp_path / "p.png", code=None)
    if "font" in done.stderr or "FreeType" in done.stderr:
        pytest.skip("text cannot be drawn here")
    coloured = np.ptp(np.asarray(Image.open(tmp_path / "p.png")), axis=2) > 40
    for panel in coloured[110:470], coloured[550:, :600], coloured[550:, 600:]:
        assert panel.sum() > 300


def test_a_series_keeps_its_digits_and_must_run_forwards(neocog, tmp_path):
    lines = [f"{2000 + i}-01-31,{10**9 + 2 * i}" for i in range(30)]
    command = ["classic", "forecast", tmp_path / "s.csv", "--topology", "2-1", "--passes", 1]
    for step in 1, -1:
        (tmp_path / "s.csv").write_text("\n".join(lines[::step]))
        assert ("forecasts the past" in neocog(*command).stderr) == (step < 0)
    assert neocog.json(*command)["next"] == 10**9 - 2


def test_a_target_that_may_be_the_wrong_column_is_pointed_out(neocog, tmp_path):
    table = write(tmp_path / "t.csv", [np.arange(9) / 2, np.arange(9) % 2, np.arange(9) % 3])
    said = neocog("classic", "mlp", table, "--target", 2, "--topology", "2-3").stderr
    assert "the last but one" in said and "only 2 classes for 3 outputs" in said
