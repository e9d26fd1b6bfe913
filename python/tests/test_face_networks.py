"""A pretrained face network through the package."""

import pickle

import numpy as np
import pytest
from PIL import Image

import neocog


@pytest.fixture(scope="module")
def resnet(gallery):
    if any(neocog.pretrained()[name].state != "ready" for name in ("yunet", "resnet29")):
        pytest.skip("the folder in NEOCOG_MODELS does not hold yunet and resnet29")
    return neocog.train(*gallery, network="resnet29", backend="cpu")


def test_a_face_has_its_points_its_picture_and_the_networks_own_vector(resnet, probes):
    (face,) = resnet.recognize(probes[0][2])
    assert face.person == "s2"
    assert (face.points.shape, face.aligned.shape, face.crop.shape) == (
        (5, 2),
        (150, 150, 3),
        (57, 57),
    )
    assert 0.7 < face.confidence < 1
    assert 0.5 < face.quality <= 1
    graph = neocog.load_graph(neocog.pretrained()["resnet29"].path)
    (vector,) = graph(face.aligned.transpose(2, 0, 1)[None].astype(np.float32))
    np.testing.assert_allclose(face.vector, vector / np.linalg.norm(vector), atol=1e-5)
    (found,) = neocog.find_faces(probes[0][2], network="resnet29")
    assert found.vector is None
    assert np.array_equal(found.aligned, face.aligned)


def test_a_neocognitron_gives_vectors_when_asked(trained, probes):
    assert trained.recognize(probes[0][0])[0].vector is None
    faces = trained.recognize(probes[0], vectors=True)
    np.testing.assert_allclose([x.vector for x in faces], trained.features(probes[0]), atol=1e-5)
    assert np.array_equal(faces[0].aligned, faces[0].crop)


def test_the_batch_methods_agree(resnet, probes):
    pictures, names = probes[0][::2], probes[1][::2]
    best, scores = resnet.identify(pictures, top=2), resnet.scores(pictures)
    assert [resnet.people[i] for i in best.people] == names
    np.testing.assert_array_equal(np.take_along_axis(scores, best.candidates, 1), best.scores)
    features = resnet.features(pictures)
    np.testing.assert_allclose(
        scores, features @ resnet.weights("readout")["templates"].T, atol=0.02
    )
    assert resnet.verify(*pictures[:2]).score == pytest.approx(features[0] @ features[1], abs=1e-5)
    aligned = resnet.crop(pictures)
    np.testing.assert_allclose(resnet.features(aligned, faces="whole"), features, atol=1e-5)


def test_it_enrolls_pickles_and_refuses_what_it_cannot_do(resnet, orl):
    pictures = [orl / "s7/1.png", Image.open(orl / "s7/2.png")]
    model = pickle.loads(pickle.dumps(resnet.using().enroll("Zoë", pictures)))
    assert model.recognize(orl / "s7/3.png")[0].person == "Zoë"
    assert model.enrolled[-1].crop.shape == (57, 57, 3)
    assert model.weights_sha256 == neocog.pretrained()["resnet29"].sha256
    blank = np.full((150, 150, 3), 128, np.uint8)
    assert not model.verify(blank, blank, faces="whole")
    for call in (model.to_onnx, lambda: model.activity(blank, 0), lambda: model.inspect("a.png")):
        with pytest.raises(neocog.UnsupportedError, match="pretrained face network"):
            call()


def test_the_classifier_takes_it(resnet, gallery, probes):
    classifier = neocog.NeocogClassifier("resnet29").fit(*gallery)
    assert classifier.predict(probes[0][::2]).tolist() == probes[1][::2]
    assert classifier.transform(probes[0][:1]).shape == (1, 128)
