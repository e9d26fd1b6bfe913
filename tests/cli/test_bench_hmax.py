"""`bench hmax`: what it prints, never how fast."""


def test_bench_hmax_prints_the_slides_tables(neocog):
    result = neocog.json("bench", "hmax", "--seconds", 0)
    on_gpu = "cuda" in neocog.json("info")["backends"]
    for table in ("c1", "c2"):
        assert [row["side"] for row in result[table]] == [64, 128, 256, 512]
        assert all(row["cpu"] > 0 and row["cpu_one_thread"] > 0 for row in result[table])
        assert all((row["cuda"] is not None) == on_gpu for row in result[table])
    assert result["c1"][0]["published_matlab"] == 0.41
    assert result["c2"][3]["published_cuda"] == 1.81


def test_bench_hmax_refuses_what_it_cannot_time(neocog):
    assert "use cpu or cuda" in neocog("bench", "hmax", "--backend", "reference", code=2).stderr
    assert "bench cnns" in neocog("bench", "hmax", "--only", "lenet", code=2).stderr
