import copy
import pickle
import shutil

import numpy as np
import pytest
from PIL import Image

import neocog

DRAWS = any(x.available and x.name.lower() == "freetype" for x in neocog.parts("library"))
pytestmark = pytest.mark.filterwarnings("ignore::neocog.NeocogWarning")


def test_recognize_agrees_with_the_batch_calls(model, probes):
    pixels, names = probes
    faces, scores, matches = (
        model.recognize(pixels, top=9, threshold=0),
        model.scores(pixels),
        model.identify(pixels, threshold=0),
    )
    assert [face.person for face in faces] == names == [model.people[i] for i in matches.people]
    for face, row in zip(faces, scores, strict=True):
        assert face.box == (0, 0, 92, 112) and face.file is None
        assert [x.person for x in face.candidates] == [model.people[i] for i in np.argsort(-row)]
        assert face.score == row.max() == matches.scores[face.picture, 0]
    assert model.backend_used == "cpu"


def test_a_threshold_makes_faces_unknown(model, crops):
    (face,) = model.recognize(crops[0], threshold=2)
    assert face.person is None and face.candidates[0].person == "s1"
    assert (model.identify(crops, threshold=2).people == -1).all()


def test_verify_scores_are_at_most_the_products_of_features(model, crops):
    same, other = model.verify(crops[2], crops[2] // 2), model.verify(crops[0], crops[2])
    assert same and not other
    # Stripes that both pictures share make their features alike, and verify() discounts that.
    striped = crops[[0, 2]] // 2 + np.uint8(100) * (np.arange(57, dtype=np.uint8) // 4 % 2)
    first, second = model.features(striped)
    assert model.verify(*striped).score < first @ second - 0.05
    with pytest.raises(neocog.ArgumentError, match="one picture"):
        model.verify(crops, crops[0])


def test_enroll_and_remove(model, trained, orl):
    name = "Zoë 李"
    assert model.enroll(name, [orl / f"s5/{n}.png" for n in (1, 2, 3)]) is model
    assert model.recognize(orl / "s5/4.png", threshold=0)[0].person == name
    assert name not in trained.people
    model.remove(name, [x.id for x in model.enrolled if x.person == name][0])
    assert sum(x.person == name for x in model.enrolled) == 2
    assert model.remove(name).people == trained.people
    with pytest.raises(neocog.Error, match=name):
        model.remove(name)


def test_strangers_are_listed_and_removed(trained, gallery, orl):
    others = [orl / f"{person}/{n}.png" for person in ("s7", "s8", "s9") for n in (1, 2)]
    names = [path.parent.name for path in others]
    model = neocog.train(*gallery, strangers=(others, names), stages_from=trained, faces="whole")
    assert [x.person for x in model.strangers] == names and trained.strangers == []
    model.remove_strangers("s7").remove_strangers(picture=model.strangers[0].id)
    assert [x.person for x in model.strangers] == ["s8", "s9", "s9"]
    assert model.remove_strangers().strangers == [] and model.people == trained.people


@pytest.mark.parametrize("column", ["who", 3])
def test_a_lists_column_can_be_chosen(orl, tmp_path, column):
    path = tmp_path / "list.csv"
    path.write_text(f"file,place,who\n{orl}/s1/1.png,Rio,ana\n{orl}/s2/1.png,Lima,bo\n")
    assert neocog.read(path, column=column)[1] == ["ana", "bo"]


def test_edit_saves_only_on_success(model, tmp_path):
    model.save(path := tmp_path / "model.ncg")
    with pytest.raises(KeyError), neocog.edit(path) as changed:
        changed.remove("s1")
        raise KeyError
    with neocog.edit(path) as changed:
        changed.remove("s2")
    assert neocog.load(path).people == ["s1", "s3", "s4"]


@pytest.mark.parametrize("again", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_pickling(model, crops, again):
    twin = again(model)
    np.testing.assert_array_equal(twin.scores(crops), model.scores(crops))
    assert (twin.people, twin.threshold) == (model.people, model.threshold)


def test_delphi_and_the_built_in_model(chapter, crops, tmp_path):
    chapter.export(tmp_path / "delphi", "extended")
    np.testing.assert_array_equal(
        neocog.load(tmp_path / "delphi").scores(crops), chapter.scores(crops)
    )
    assert neocog.load().network == "chapter"


def test_exceptions_are_the_built_in_kinds_too(model, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.ncg"):
        neocog.load(tmp_path / "absent.ncg")
    with pytest.raises(FileNotFoundError, match="absent.png"):
        model.recognize(tmp_path / "absent.png")
    model.save(path := tmp_path / "cut.ncg")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(neocog.FormatError, match="cut.ncg"):
        neocog.load(path)
    with pytest.raises(neocog.UnsupportedError, match="chapter"):
        model.export(tmp_path / "delphi")


@pytest.fixture
def untidy(orl, tmp_path):
    for person in ("s1", "s2"):
        (tmp_path / person).mkdir()
        for number in (1, 2):
            shutil.copy(orl / person / f"{number}.png", tmp_path / person)
    (tmp_path / "s2/cut.png").write_bytes((orl / "s2/3.png").read_bytes()[:99])
    return tmp_path


def test_a_damaged_picture_is_a_warning_among_others_and_an_error_alone(model, untidy):
    with pytest.warns(neocog.NeocogWarning, match="cut.png"):
        assert [face.person for face in model.recognize(untidy)] == ["s1", "s1", "s2", "s2"]
    with pytest.raises(neocog.FormatError, match="cut.png"):
        model.recognize(untidy / "s2/cut.png")
    with pytest.raises(neocog.Error, match="cut.png"):
        model.enroll("s2", untidy / "s2/cut.png")


def test_notices_become_warnings(untidy):
    with pytest.warns(neocog.NeocogWarning) as caught:
        model = neocog.train(untidy)
    assert any("cut.png" in str(x.message) and x.filename == __file__ for x in caught)
    assert model.people == ["s1", "s2"]
    assert neocog.read(untidy)[1] == ["s1", "s1", "s2", "s2"]


def test_training_on_from_a_model_keeps_its_stages(chapter, probes):
    again = neocog.train(*probes, stages_from=chapter, faces="whole")
    np.testing.assert_array_equal(again.weights("S2")["a"], chapter.weights("S2")["a"])
    with pytest.raises(neocog.ArgumentError, match="8 pictures have 2 names"):
        neocog.train(probes[0], ["a", "b"])


def test_activity_and_weights_fit_the_equations(model, crops):
    for layer in model.layers:
        shape = (2, layer.planes, layer.side, layer.side)
        assert model.activity(crops[:2], layer.name).shape == shape
    axis, cells = model.weights("C1")["axis"], model.activity(crops[:1], "S1")[0]
    start = model.weights("C1")["start"].astype(int)[4]
    window = np.pad(cells[0], 57)[57 + start :, 57 + start :][: axis.shape[1], : axis.shape[1]]
    expected = np.sqrt(axis[4] @ window**2 @ axis[4])
    assert model.activity(crops[:1], "C1")[0, 0, 4, 4] == pytest.approx(expected, rel=1e-3)
    assert model.weights("S1")["a"].shape == (96, 1, 7, 7)
    assert set(model.weights("readout")) == {"owner", "mean", "basis", "templates"}
    with pytest.raises(neocog.ArgumentError, match="choose one of input"):
        model.weights("S9")


@pytest.mark.skipif(not DRAWS, reason="no FreeType")
def test_inspect_draws_a_sheet(model, crops, tmp_path):
    model.inspect(tmp_path / "sheet.png", crops[0])
    assert np.asarray(Image.open(tmp_path / "sheet.png")).std() > 10


def test_a_batch_in_parts_gives_the_same(model, crops):
    expected = model.identify(crops, top=2)
    with model._contexts.borrow() as context:
        context.batch = 1
    np.testing.assert_equal(model.identify(crops, top=2), expected)
