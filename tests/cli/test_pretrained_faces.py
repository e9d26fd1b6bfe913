"""resnet29 and SFace's form, on photos with YuNet's five points."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter

from conftest import ROOT
from face_networks import like_sface
from pictures import face, photo, portrait, tinted

ANA, BEN, CARA, DAN = 1, 6, 8, 13


@pytest.fixture(scope="module", autouse=True)
def fetched(neocog):
    states = {row["name"]: row["state"] for row in neocog.rows("fetch")}
    if (states["yunet"], states["resnet29"]) != ("ready", "ready"):
        pytest.skip("the folder in NEOCOG_MODELS does not hold yunet and resnet29")


def together(large, small):
    """Two faces, each given as (person, number); the first is the larger."""
    return photo((420, 260), (face(*large, width=130), 40, 50), (face(*small), 270, 70))


def write(folder, people):
    for name, photos in people.items():
        (folder / name).mkdir(parents=True)
        for number, picture in enumerate(photos):
            picture.save(folder / name / f"{number}.png")
    return folder


def train(neocog, folder, people):
    path = folder / "model.ncg"
    done = neocog("train", write(folder / "photos", people), "--network", "resnet29", "-o", path)
    return path, done.stderr


def records(neocog, model, picture, *options):
    picture.save(model.with_name("probe.png"))
    return neocog.records("recognize", model, model.with_name("probe.png"), *options)


def names(neocog, model, picture):
    return [record["person"] for record in records(neocog, model, picture)]


@pytest.fixture(scope="module")
def family(neocog, tmp_path_factory):
    people = {"ana": ANA, "ben": BEN, "cara": CARA}
    photos = {name: [portrait(who, n) for n in (1, 2, 3)] for name, who in people.items()}
    return train(neocog, tmp_path_factory.mktemp("family"), photos)[0]


def test_known_faces_are_named_and_have_their_points(neocog, family):
    ben, dan = records(neocog, family, together((BEN, 7), (DAN, 1)))
    assert (ben["person"], dan["person"]) == ("ben", None)
    left_eye, right_eye, nose, left_mouth, right_mouth = np.array(dan["points"]) - (270, 70)
    assert 15 < left_eye[0] < nose[0] < right_eye[0] < 80
    assert 40 < left_eye[1] < nose[1] < left_mouth[1] < 100
    assert left_mouth[0] < right_mouth[0]
    assert 0.8 < dan["confidence"] < 1
    assert 0.7 < dan["quality"] <= 1

    row = neocog.rows("recognize", family, family.with_name("probe.png"))[1]
    assert [float(x) for x in list(row.values())[-12:]] == [
        dan["confidence"],
        dan["quality"],
        *np.ravel(dan["points"]),
    ]


def test_a_small_blurred_face_has_less_quality(neocog, family):
    small = photo((160, 120), (face(BEN, 7, width=40), 60, 30)).filter(ImageFilter.GaussianBlur(1))
    (record,) = records(neocog, family, small, "--min-face", 20)
    assert record["quality"] < 0.65


def test_of_two_faces_like_one_person_the_better_is_named(neocog, family):
    other, enrolled = records(neocog, family, together((BEN, 7), (BEN, 1)))
    assert enrolled["score"] > other["score"] > neocog.json("info", family)["threshold"]
    assert (other["person"], enrolled["person"]) == (None, "ben")
    assert other["candidates"][0]["person"] == "ben"


def test_train_takes_the_face_that_agrees_with_the_other_photos(neocog, tmp_path):
    ana = [together((other, 1), (ANA, n)) for n, other in enumerate((BEN, CARA, DAN), 1)]
    model, said = train(neocog, tmp_path, {"ana": ana})
    assert said.count("face 2 is taken to be ana") == 3
    assert names(neocog, model, together((BEN, 1), (ANA, 7))) == [None, "ana"]


@pytest.mark.parametrize("alone", [("ana", "ben"), ("ana",), ("ben",)])
def test_two_people_filed_under_both_each_get_their_own_face(neocog, tmp_path, alone):
    both = [together((ANA, 1), (BEN, 1)), together((BEN, 2), (ANA, 2))]
    people = {"ana": [*both], "ben": [*both]}
    for name in alone:
        people[name].append(portrait(ANA if name == "ana" else BEN, 3))
    model, said = train(neocog, tmp_path, people)
    assert "warning" not in said
    assert names(neocog, model, together((ANA, 7), (BEN, 7))) == ["ana", "ben"]


def test_a_guess_between_two_faces_is_warned_of(neocog, tmp_path):
    both = [together((ANA, 1), (BEN, 1))]
    model, said = train(neocog, tmp_path, {"ana": both, "ben": both})
    assert "little shows that it is ana" in said
    assert sorted(names(neocog, model, both[0])) == ["ana", "ben"]


def test_misfiled_photos_are_warned_of_and_set_no_threshold(neocog, family, tmp_path):
    people = {"ana": ANA, "ben": BEN, "benny": BEN, "cara": CARA}
    photos = {name: [portrait(who, n) for n in (1, 2, 3)] for name, who in people.items()}
    photos["benny"] = [portrait(BEN, n) for n in (4, 5, 6)]
    photos["cara"].append(portrait(ANA, 7))
    model, said = train(neocog, tmp_path, photos)
    assert "3.png, under cara, looks like ana" in said
    assert said.count("if they are one person") == 1
    threshold = neocog.json("info", family)["threshold"]
    assert neocog.json("info", model)["threshold"] == pytest.approx(threshold, abs=0.012)


def test_train_suggests_a_face_network_where_robust_names_few(neocog, tmp_path):
    def said(name, photos):
        line = ("train", write(tmp_path / name, photos), "--detector", "yunet")
        return neocog(*line, "-o", tmp_path / "m.ncg").stderr

    alike = {str(who): [portrait(who, n) for n in (1, 2, 3)] for who in (2, 6, 9)}
    unlike = {str(who): [portrait(who + n, 1) for n in (0, 1, 2)] for who in (2, 6, 9)}
    assert "resnet29" not in said("alike", alike)
    advice = said("unlike", unlike)
    assert "neocog fetch yunet resnet29" in advice
    assert "--network resnet29" in advice


def test_the_kept_file_of_version_2_names_its_people(neocog, orl):
    record = neocog.json("recognize", ROOT / "tests/formats/v2-resnet29.ncg", orl / "s2/6.png")
    assert record["person"] == "Zoë"


def test_sface_is_aligned_and_fed_as_opencv_does(neocog, tmp_path):
    cv2 = pytest.importorskip("cv2")
    like_sface(tmp_path / "seeded.onnx")
    text = (
        (ROOT / "weights/sface.txt").read_text().replace("weights = sface", "weights = seeded.onnx")
    )
    (tmp_path / "seeded.txt").write_text(text)
    photos = [tinted(portrait(ANA, 1).rotate(12)), tinted(portrait(BEN, 1)).convert("RGB")]
    photos[1] = Image.merge("RGB", photos[1].split()[::-1])
    folder, model = (
        write(tmp_path / "photos", {"ana": photos[:1], "ben": photos[1:]}),
        tmp_path / "m",
    )
    neocog("train", folder, "--network", tmp_path / "seeded.txt", "-o", model)
    neocog("crop", folder, "--model", model, "-o", tmp_path / "ours")

    peer, vectors = cv2.FaceRecognizerSF.create(str(tmp_path / "seeded.onnx"), ""), []
    found = neocog.records("recognize", model, folder)
    for record in found:
        path = Path(record["file"])
        row = np.float32([*record["box"], *np.ravel(record["points"]) - 0.5, 1])
        theirs = peer.alignCrop(cv2.imread(str(path)), row)
        ours = cv2.imread(str(tmp_path / "ours" / path.parent.name / path.name))
        assert np.abs(ours.astype(int) - theirs).mean() < 0.5
        vectors.append(peer.feature(theirs).copy())
    verdict = neocog.json("verify", model, *(record["file"] for record in found))
    assert verdict["score"] == pytest.approx(peer.match(*vectors), abs=0.002)
    assert verdict["threshold"] == pytest.approx(0.363)
