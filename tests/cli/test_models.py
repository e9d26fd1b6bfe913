"""The commands that make, describe and change a model."""

import resource
import shutil
import subprocess

import pytest
from PIL import Image


def people(neocog, path):
    return neocog.json("info", path)["people"]


def named(neocog, path, picture):
    return neocog.json("recognize", path, picture)["person"]


def test_info_describes_a_model(neocog, model, chapter_model):
    about = neocog.json("info", chapter_model)
    assert (about["network"], about["planes"]) == ("chapter", [95, 51, 47])
    assert about["people"] == ["s1", "s2", "s3", "s4"]
    about = neocog.json("info", model)
    assert about["network"] == "robust"
    assert 0 < about["threshold"] < 1
    table = neocog("info", model).stdout
    assert about["threshold_method"] in table
    assert about["kernels"] in table
    assert neocog.rows("info", model)[0] == {"person": "s1", "pictures": "3"}
    assert ("PNG", "true") in [(row["name"], row["available"]) for row in neocog.rows("info")]


def test_train_on_an_untidy_flat_folder(neocog, model, orl, tmp_path):
    copies = {"ana.png": "s1/1", "ana_2.PNG": "s1/2", "bo 1": "s2/1", "cy.png": "s2/1"}
    for name, source in copies.items():
        shutil.copy(orl / f"{source}.png", tmp_path / name)
    (tmp_path / "ana3.png").write_text("")
    (tmp_path / "README").write_text("faces")
    done = neocog("train", tmp_path, "-o", tmp_path / "m.ncg", "--from", model, code=1)
    counts = [line.split() for line in done.stdout.splitlines()[1:4]]
    assert counts == [["ana", "2"], ["bo", "1"], ["cy", "1"]]
    assert "threshold" in done.stdout
    assert "ana3.png" in done.stderr
    assert "README" not in done.stderr
    assert any("bo" in line and "cy" in line for line in done.stderr.splitlines())


@pytest.mark.parametrize(
    ("counts", "cost"),
    [([2], "one person"), ([1, 1], "one picture"), ([40, 1], "uneven")],
)
def test_a_poor_set_trains_and_says_what_it_costs(neocog, model, orl, tmp_path, counts, cost):
    lines = [
        f"{orl}/s{10 * person + i // 10 + 1}/{i % 10 + 1}.png;p{person}\n"
        for person, count in enumerate(counts)
        for i in range(count)
    ]
    (tmp_path / "list.csv").write_text("".join(lines))
    done = neocog("train", "list.csv", "-om.ncg", "--from", model, "--format=csv", cwd=tmp_path)
    assert done.stdout.splitlines()[1:] == [f"p{i},{count}" for i, count in enumerate(counts)]
    assert cost in done.stderr


def test_strangers_set_the_threshold(neocog, model, training_set, copy_people, tmp_path):
    others = copy_people(tmp_path / "others", ["s11", "s12", "s13"], [1, 2])
    line = (
        "train",
        training_set,
        "-o",
        tmp_path / "m.ncg",
        "--from",
        model,
        "--strangers",
        others,
    )
    about = neocog.json(*line, "--false-accept", "20%")
    assert about["people"] == ["s1", "s2", "s3", "s4"]
    assert "20%" in about["threshold_method"]


def test_a_bad_output_fails_before_the_pictures_are_read(neocog, orl, tmp_path):
    photo = shutil.copy(orl / "s1/1.png", tmp_path)
    for output, cause in (
        (tmp_path, "folder"),
        (tmp_path / "no/m.ncg", "folder"),
        (photo, "exists"),
    ):
        message = neocog("train", "unread", "-o", output, code=2).stderr
        assert str(output) in message
        assert cause in message
    assert (tmp_path / "1.png").read_bytes() == (orl / "s1/1.png").read_bytes()


def test_enroll_and_remove(neocog, own_model, orl):
    pictures = [orl / "s9/1.png", orl / "s9/2.png"]
    assert neocog.json("enroll", own_model, "Zoé", *pictures, "missing.png", code=1)["added"] == 2
    assert named(neocog, own_model, pictures[0]) == "Zoé"
    assert "Added nothing" in neocog("enroll", own_model, "Zoé", pictures[0]).stdout

    listed = neocog.rows("info", own_model, "--pictures")[-1]
    assert (listed["person"], listed["source"]) == ("Zoé", "2.png")
    (row,) = neocog.rows("remove", own_model, "Zoé", "--picture", listed["id"])
    assert (row["removed"], row["pictures"]) == ("1", "1")

    assert "did you mean 'Zoé'" in neocog("remove", own_model, "zoé", code=2).stderr
    assert "Removed 1 picture of Zoé" in neocog("remove", own_model, "Zoé").stdout
    assert "Zoé".encode() not in own_model.read_bytes()


def test_a_refused_change_leaves_the_model(neocog, own_model, orl):
    before = own_model.read_bytes()
    picture = orl / "s9/1.png"
    assert "no face 2" in neocog("enroll", own_model, "x", picture, "--face", 2, code=2).stderr
    assert "nobody-here" in neocog("remove", own_model, "nobody-here", code=2).stderr
    assert "name before" in neocog("enroll", own_model, picture, picture, code=2).stderr

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = neocog("enroll", own_model, "x", picture, code=2, preexec_fn=little_room)
    assert "make room" in done.stderr
    assert own_model.read_bytes() == before
    assert list(own_model.parent.iterdir()) == [own_model]


def test_two_enrolls_at_once_both_land(neocog, own_model, orl):
    lines = [neocog.command("enroll", own_model, p, orl / p / "1.png") for p in ("s8", "s9")]
    runs = [subprocess.Popen(line, stdout=subprocess.DEVNULL) for line in lines]
    assert [run.wait() for run in runs] == [0, 0]
    assert sorted(people(neocog, own_model)[4:]) == ["s8", "s9"]


def test_verify(neocog, model, orl):
    same = neocog.json("verify", model, orl / "s30/1.png", orl / "s30/2.png")
    other = neocog.json("verify", model, orl / "s30/1.png", orl / "s20/2.png")
    assert list(same) == ["same", "score", "threshold"]
    assert (same["same"], other["same"]) == (True, False)
    assert same["score"] > same["threshold"] > other["score"]
    line = ("verify", model, orl / "s30/1.png", orl / "s30/2.png", "--threshold", 2)
    assert neocog.rows(*line)[0]["same"] == "false"
    assert "several" in neocog("verify", model, orl / "s1", orl / "s1/1.png", code=2).stderr


def test_inspect_draws_both_sheets(neocog, model, orl, tmp_path):
    assert neocog.json("inspect", model, "-o", tmp_path / "a.png")["shows"] == "features"
    neocog("inspect", model, orl / "s1/1.png", "-o", tmp_path / "b.png")
    with (
        Image.open(tmp_path / "a.png") as features,
        Image.open(tmp_path / "b.png") as activity,
    ):
        assert features.tobytes() != activity.tobytes()
    assert "input" in neocog("inspect", model, "a.png", "-oa.png", code=2, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("real", "size"), [("single", 4), ("real48", 6), ("double", 8), ("extended", 10)]
)
def test_export_and_import_keep_the_answers(neocog, chapter_model, orl, tmp_path, real, size):
    neocog("export", chapter_model, "-o", tmp_path / "delphi", "--real", real)
    assert (tmp_path / "delphi/weights1.dat").stat().st_size == 95 * (49 + 1) * size
    neocog("import", tmp_path / "delphi", "-o", tmp_path / "m.ncg")
    expected = neocog.records("recognize", chapter_model, orl / "s1")
    assert neocog.records("recognize", tmp_path / "delphi", orl / "s1") == expected
    assert neocog.records("recognize", tmp_path / "m.ncg", orl / "s1") == expected


def test_bare_weights_are_imported_and_trained_on(neocog, chapter_model, training_set, tmp_path):
    neocog("export", chapter_model, "-o", tmp_path)
    weights = "--weights=weights1.dat,weights2.dat,weights3.dat"
    line = (
        "import",
        "--planes=95,51,47",
        weights,
        "--theta=0.7,0.6,0.5",
        "-o",
        "bare.ncg",
    )
    assert neocog.json(*line, cwd=tmp_path)["people"] == []
    assert people(neocog, tmp_path / "bare.ncg") == []
    trained = neocog.json("train", training_set, "--from=bare.ncg", "-o", "m.ncg", cwd=tmp_path)
    assert (trained["network"], len(trained["people"])) == ("chapter", 4)


def test_what_a_network_cannot_do_is_refused(neocog, model, chapter_model, orl, tmp_path):
    assert "--network chapter" in neocog("export", model, "-o", tmp_path / "d", code=2).stderr
    neocog("export", chapter_model, "-o", tmp_path / "d")
    assert "--from" in neocog("enroll", tmp_path / "d", "x", orl / "s9/1.png", code=2).stderr
    line = ("train", "unread", "-o", tmp_path / "m.ncg", "--from", model, "--network=chapter")
    assert "leave out --network" in neocog(*line, code=2).stderr


def test_enrolling_a_known_face_under_another_name_is_warned_of(neocog, own_model, orl):
    assert "recognised as s1" in neocog("enroll", own_model, "twin", orl / "s1/1.png").stderr
