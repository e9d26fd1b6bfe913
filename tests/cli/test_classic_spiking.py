"""`neocog classic segment` and `spikes`."""

import numpy as np
import pytest
from PIL import Image


@pytest.mark.parametrize(("neurons", "synapses", "rate"), [(1000, 1000, 7.8), (10000, 100, 4.7)])
def test_the_cortex_fires_at_the_rate_that_numpy_gives(neocog, neurons, synapses, rate):
    run = neocog.json("classic", "spikes", "--neurons", neurons, "--synapses", synapses)
    assert run["rate_hz"] == pytest.approx(rate, rel=0.1)
    assert run["spikes"] == pytest.approx(run["rate_hz"] * neurons) and run["seconds"] > 0


def test_written_weights_are_a_table_that_gives_the_same_spikes(neocog, tmp_path):
    first, second, weights = (tmp_path / f"{name}.csv" for name in "abw")
    common = "classic", "spikes", "--seconds", 0.2, "-o"
    neocog(*common, first, "--neurons", 90, "--delays", "--weights", weights)
    neocog(*common, second, weights)
    assert first.read_text() == second.read_text() and len(first.read_text().split()) > 50
    assert np.loadtxt(weights, delimiter=",", skiprows=1)[:, 3].max() == 20


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("from,to,weight\n0,1,2\n1,-1,2\n", "row 3, column 2 (to): -1 is not a neuron"),
        ("from,to,weight,delay\n0,1,2,0.5\n", "row 2, column 4 (delay)"),
        ("from,to,weight\n0,1,\n1,0,2\n", "row 2"),
        ("from,to\n0,1\n", "needs one column `weight`"),
        ("from,to,weight\n" + "0,1,1000\n" * 33, "into neuron 1"),
    ],
)
def test_a_wrong_synapse_is_refused(neocog, table, message, tmp_path):
    (tmp_path / "a.csv").write_text(table)
    assert message in neocog("classic", "spikes", tmp_path / "a.csv", code=2).stderr


def test_a_column_of_numbers_that_is_left_out_is_told_of(neocog, tmp_path):
    (tmp_path / "s.csv").write_text("from,to,weight,delay (ms),note\n0,1,2,5,slow\n")
    (tmp_path / "n.csv").write_text("a,I\n0.02,10\n0.1,0\n")
    told = neocog(
        "classic", "spikes", tmp_path / "s.csv", "--parameters", tmp_path / "n.csv"
    ).stderr
    assert "column 4 (delay (ms)) is left out" in told and "column 2 (I) is left out" in told
    assert "note" not in told


def test_a_neuron_that_diverges_is_told_of_and_nothing_is_written(neocog, tmp_path):
    (tmp_path / "n.csv").write_text("current\n1e9\n")
    options = "--parameters", tmp_path / "n.csv", "-o", tmp_path / "out.csv"
    assert "diverged" in neocog("classic", "spikes", *options, code=2).stderr
    assert not (tmp_path / "out.csv").exists()


def test_a_silent_network_has_an_empty_raster(neocog, needs, tmp_path):
    needs("freetype")
    (tmp_path / "n.csv").write_text("noise\n0\n0\n")
    options = "--parameters", tmp_path / "n.csv", "--plot", tmp_path / "a.png"
    assert neocog.json("classic", "spikes", *options)["spikes"] == 0
    assert Image.open(tmp_path / "a.png").width > 500


def test_four_noisy_regions_are_painted_in_their_means(neocog, needs, tmp_path):
    needs("freetype")
    flat = np.kron([[40, 100], [160, 220]], np.ones((48, 64)))
    noisy = flat + np.random.default_rng(0).normal(0, 12, flat.shape)
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(picture := tmp_path / "a.png")
    outputs = "-o", tmp_path / "b.png", "--plot", tmp_path / "c.png"
    assert neocog.json("classic", "segment", picture, *outputs)["regions"] == 4
    assert np.mean(abs(np.asarray(Image.open(tmp_path / "b.png")) - flat) <= 1) > 0.995
    assert "overwritten" in neocog("classic", "segment", picture, "-o", picture, code=2).stderr


@pytest.mark.parametrize("size", [(1, 1), (40, 1), (2, 50)])
def test_a_picture_without_a_flat_patch_is_one_region(neocog, size, tmp_path):
    Image.new("L", size, 77).save(tmp_path / "a.png")
    assert neocog.json("classic", "segment", tmp_path / "a.png")["regions"] == 1
