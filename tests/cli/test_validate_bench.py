"""`validate` and `bench`: what they print, never how fast."""

import statistics

import pytest


def test_validate_is_seeded_and_sums_up(neocog, training_set):
    command = ("validate", training_set, "--shots", 2, "--people", 3, "--repeats", 2)
    result = neocog.json(*command, "--network", "chapter")
    assert result == neocog.json(*command, "--network", "chapter", "--threads", 1)
    splits = result["splits"]
    assert [(s["trained_on"], s["pictures"], s["strangers"]) for s in splits] == [(6, 3, 3)] * 2
    assert result["mean"] == pytest.approx(statistics.mean(s["rank1"] for s in splits))
    assert result["spread"] == pytest.approx(statistics.stdev(s["rank1"] for s in splits), abs=1e-7)


def test_validate_needs_pictures_left_to_test(neocog, training_set):
    assert "fewer shots" in neocog("validate", training_set, "--shots", 3, code=2).stderr


def test_bench_prints_the_chapters_tables(neocog):
    result = neocog.json("bench", "--seconds", 0, "--cluster-seconds", 0.001)
    assert [row["published_block"] for row in result["table12"]] == ["5x49", "4x49", "10x25"]
    assert [row["planes"] for row in result["table14"][:3]] == [95, 51, 47]
    assert isinstance(result["table14"][0]["planes"], int)
    assert all(row["cpu"] > 0 and row["reference"] > 0 for row in result["table14"][:3])
    assert result["table17"][-1]["published"] == 439
    mono, cluster = result["table15"][1], result["table16"][2]
    assert cluster["speed_up"] == pytest.approx(mono["seconds"] / 0.001, rel=1e-5)
    assert cluster["efficiency"] == pytest.approx(cluster["speed_up"] / 8, rel=1e-5)
    usable = neocog.json("info")["backends"]
    assert {row["backend"] for row in result["throughput"]} == set(usable)
    if "cuda-chapter" in usable:
        assert [row["block"] for row in result["table12"]] == ["5x49", "4x49", "10x25"]
    else:
        assert result["table14"][0]["cuda_chapter"] is None
        assert any("GPU's figures are missing" in row["note"] for row in result["notes"])


def test_bench_takes_another_network_and_one_back_end(neocog, model):
    rows = neocog.rows("bench", model, "--seconds", 0, "--backend", "cpu", "--threads", 1)
    throughput = [row for row in rows if row["table"] == "throughput"]
    assert {row["value"] for row in throughput if row["column"] == "backend"} == {"cpu"}
    assert {f"table{number}" for number in (12, 14, 15, 16, 17)} <= {row["table"] for row in rows}
