"""`classify` and `bench cnns`, on networks that are small enough to work out by hand."""

import json

import numpy as np
import pytest
from PIL import Image

from pictures import damaged_jpeg, face

onnx = pytest.importorskip("onnx")
helper = onnx.helper

SIDE = 8
COLOUR = (200, 100, 30)
IMAGENET = np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375])
RAW = ("--mean", 0, "--std", 1)


def save(path, shape, *nodes, weights=None, **metadata):
    """A chain of (operator, attributes) from the input. MatMul reads `weights`."""
    made = [
        helper.make_node(
            kind, [f"v{i}"] + ["w"] * (kind == "MatMul"), [f"v{i + 1}"], f"node{i}", **attributes
        )
        for i, (kind, attributes) in enumerate(nodes)
    ]
    constants = [] if weights is None else [onnx.numpy_helper.from_array(np.float32(weights), "w")]
    first = helper.make_tensor_value_info("v0", onnx.TensorProto.FLOAT, shape)
    last = helper.make_tensor_value_info(f"v{len(nodes)}", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(made, "test", [first], [last], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def plane_means(path, shape=("n", 3, SIDE, SIDE), more=(), **metadata):
    """Its logits are the means of its three planes."""
    axes = [2, 3] if shape[1] == 3 else [1, 2]
    return save(path, shape, ("ReduceMean", {"axes": axes, "keepdims": 0}), *more, **metadata)


def softmax(logits):
    powers = np.exp(logits - np.max(logits))
    return powers / powers.sum()


def scores(record):
    return [x["score"] for x in sorted(record["candidates"], key=lambda x: x["index"])]


@pytest.fixture
def network(tmp_path):
    return plane_means(tmp_path / "means.onnx")


@pytest.fixture
def flat(tmp_path):
    Image.new("RGB", (20, 13), COLOUR).save(tmp_path / "flat.png")
    return tmp_path / "flat.png"


@pytest.mark.parametrize(
    ("options", "logits"),
    [
        ((), (COLOUR - IMAGENET[0]) / IMAGENET[1]),
        (("--inputs", "unit"), np.divide(COLOUR, 255)),
        (
            ("--inputs", "caffe", "--std", 50),
            np.subtract(COLOUR, (123.68, 116.779, 103.939))[::-1] / 50,
        ),
        (("--mean", "1,2,3", "--std", "100, 50, 25", "--channels", "bgr"), (0.29, 1.96, 7.88)),
    ],
)
@pytest.mark.parametrize("shape", [("n", 3, SIDE, SIDE), (1, SIDE, SIDE, 3), (4, 3, "h", "w")])
def test_input_settings(neocog, tmp_path, flat, shape, options, logits):
    network = plane_means(tmp_path / "n.onnx", shape, input_sides="6x5")
    record = neocog.json("classify", network, flat, *options)
    assert record.keys() == {"file", "candidates"} and record["file"] == str(flat)
    assert [x["index"] for x in record["candidates"]] == list(np.argsort(logits)[::-1])
    assert scores(record) == pytest.approx(softmax(logits), rel=2e-3)


def test_metadata_decides_unless_told(neocog, tmp_path, network, flat):
    assert "imagenet" in neocog("classify", network, flat).stderr
    assert "imagenet" not in neocog("classify", network, flat, *RAW).stderr
    told = plane_means(tmp_path / "t.onnx", input_mean="0", input_std="100", labels="r\ng\nb")
    done = neocog("classify", told, flat, "--format", "json")
    assert "metadata" in done.stderr
    assert [x["label"] for x in json.loads(done.stdout)["candidates"]] == ["r", "g", "b"]
    assert scores(json.loads(done.stdout)) == pytest.approx(softmax([2, 1, 0.3]), rel=1e-5)
    unit = neocog.json("classify", told, flat, "--inputs", "unit")
    assert scores(unit) == pytest.approx(softmax(np.divide(COLOUR, 255)), rel=1e-5)


def test_softmax_is_applied_once(neocog, tmp_path, network, flat):
    ending = plane_means(tmp_path / "e.onnx", more=[("Softmax", {}), ("Flatten", {})])
    once, plain = (scores(neocog.json("classify", x, flat)) for x in (ending, network))
    assert once == pytest.approx(plain, rel=1e-5)


@pytest.mark.parametrize("kind", ["bilinear", "bicubic"])
@pytest.mark.parametrize(
    ("options", "size", "corner"),
    [
        (("--fit", "stretch"), (SIDE, SIDE), (0, 0)),
        (("--fit", "crop"), (13, SIDE), (2, 0)),
        (("--fit", "crop", "--crop", 0.8), (16, 10), (4, 1)),
    ],
)
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_pictures_are_resized_as_by_pillow(neocog, tmp_path, mode, options, size, corner, kind):
    """The logits are the pixels themselves."""
    picture = Image.fromarray(np.random.default_rng(0).integers(0, 256, (24, 39, 3), np.uint8))
    picture.save(tmp_path / "p.png")
    network = save(tmp_path / "n.onnx", (1, SIDE, SIDE, len(mode)), ("Flatten", {}))
    options = (*options, "--filter", kind, "--mean", 0, "--std", 255, "--top", 1000)
    found = 255 * np.log(scores(neocog.json("classify", network, tmp_path / "p.png", *options)))
    resized = picture.convert(mode).resize(size, Image.Resampling[kind.upper()])
    wanted = np.ravel(resized.crop((*corner, corner[0] + SIDE, corner[1] + SIDE)))
    errors = found - wanted
    assert abs(errors - np.median(errors)).max() < 1.1


def test_a_picture_of_the_right_size_is_left_alone_but_turned_upright(neocog, tmp_path):
    pixels = np.kron([[0, 60, 120], [180, 240, 30]], np.ones((8, 8))).astype(np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(pixels)).save(tmp_path / "p.jpg", exif=exif, quality=100)
    network = save(tmp_path / "n.onnx", ("n", 16, 24), ("Flatten", {}))
    options = ("--mean", 0, "--std", 255, "--crop", 0.5, "--top", 1000)
    record = neocog.json("classify", network, tmp_path / "p.jpg", *options)
    assert scores(record) == pytest.approx(softmax(pixels.ravel() / 255), rel=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "red\ngrün, or so\nblue\n\n".encode(),
        "red\r\ngrün, or so\r\nblue".encode("utf-16"),
        "0 red\n1 grün, or so\n2 blue\n".encode("utf-8-sig"),
        "n00000001 red\nn00000020 grün, or so\nn00000300 blue\n".encode("cp1252"),
        json.dumps(["red", "grün, or so", "blue"], indent=1).encode(),
        json.dumps({2: ["n3", "blue"], 0: ["n1", "red"], 1: ["n2", "grün, or so"]}).encode(),
        json.dumps({"a": 1, "id2label": {0: "red", 1: "grün, or so", 2: "blue"}}).encode(),
        str({0: "red", 1: "grün, or so", 2: "blue"}).encode(),
    ],
)
def test_label_files(neocog, tmp_path, network, flat, text):
    (tmp_path / "labels").write_bytes(text)
    rows = neocog.rows("classify", network, flat, "--labels", tmp_path / "labels")
    assert [row["label"] for row in rows] == ["red", "grün, or so", "blue"]
    assert [(row["rank"], row["index"]) for row in rows] == [("1", "0"), ("2", "1"), ("3", "2")]


def test_many_pictures_come_in_order_and_a_bad_one_costs_only_itself(neocog, tmp_path, orl):
    weights = np.random.default_rng(0).normal(size=(SIDE * SIDE, 10))
    network = save(tmp_path / "n.onnx", (1, SIDE * SIDE), ("MatMul", {}), weights=weights)
    (tmp_path / "bad.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    (tmp_path / "list.txt").write_text(f"{orl}/s40/10.png\n")
    command = ("classify", network, tmp_path / "bad.png", orl, tmp_path / "list.txt", "--top", 2)
    bad, *records, listed = neocog.records(*command, "--backend", "cpu", code=1)
    assert "bad.png" in bad["error"]
    names = [f"{orl}/s{person}/{n}.png" for person in range(1, 41) for n in range(1, 11)]
    assert [record["file"] for record in records] == names
    assert scores(listed) == pytest.approx(scores(records[-1]), rel=1e-4)
    assert neocog.records(*command, "--backend", "cpu", "--threads", 1, code=1)[1:-1] == records
    plain = neocog.records(*command, "--backend", "reference", code=1)[1:-1]
    assert np.allclose([*map(scores, plain)], [*map(scores, records)], atol=1e-5)


def test_layers(neocog, tmp_path, flat):
    nodes = ("Flatten", {}), ("MatMul", {}), ("Relu", {}), ("Softmax", {})
    network = save(tmp_path / "n.onnx", (1, 3, 2, 2), *nodes, weights=np.ones((12, 5)))
    dense, last = neocog.json("classify", network, flat, "--layers")["layers"][-2:]
    assert dense["name"].endswith("node1+node2") and dense["operator"].endswith("MatMul+Relu")
    assert (dense["shape"], dense["operations"], last["operator"]) == ([1, 5], 120, "Softmax")
    assert dense["operations_per_second"] == pytest.approx(120 / dense["seconds"], rel=1e-5)
    assert "MatMul+Relu" in neocog("classify", network, flat, "--layers").stdout
    rows = neocog.rows("classify", network, flat, "--layers", "--top", 1)
    assert (rows[0]["score"], rows[0]["layer"], rows[-1]["shape"]) == ("0.2", "", "1x5")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--mean", "1,2"), "--mean cannot be"),
        (("--std", 0), "positive"),
        (("--crop", 2), "share"),
        (("--sides", 9), "only pictures of 8x8"),
        (("--backend", "cuda-chapter"), "cannot run an exported network"),
        (("--labels", "two"), "2 labels, and the network has 3 classes"),
        (("--labels", "cut"), "unreadable after the first 1"),
        (("--labels", "absent"), "check the path"),
    ],
)
def test_wrong_options(neocog, tmp_path, network, flat, options, words):
    (tmp_path / "two").write_text("a\nb\n")
    (tmp_path / "cut").write_text('["a", "b')
    done = neocog("classify", network, flat, *options, code=2, cwd=tmp_path)
    assert words in done.stderr and not done.stdout


def test_networks_that_cannot_classify(neocog, tmp_path, flat):
    def refusal(*arguments, **more):
        network = save(tmp_path / "n.onnx", *arguments, **more)
        return neocog("classify", network, flat, code=2).stderr

    assert "not pictures" in refusal((1, 5, 8, 8), ("Flatten", {}))
    assert "no classifier" in refusal((1, 3, 8, 8), ("Relu", {}))
    assert "node0" in refusal((1, 4), ("MatMul", {}), weights=np.ones((5, 2)))
    assert "not finite" in refusal((1, 4), ("MatMul", {}), weights=np.full((4, 2), np.nan))
    assert "input_std" in refusal((1, 4), ("Relu", {}), input_std="none")


def test_bench_prints_the_papers_tables(neocog):
    result = neocog.json("bench", "cnns", "--only", "lenet", "--seconds", 0)
    rows = result["table2"]
    assert [row["published"] for row in rows] == [0.56, 0.35, None, None, 0.30, 0.33]
    assert rows[1]["published_decrease"] == 37.5
    assert rows[2]["speed_up"] == pytest.approx(rows[1]["seconds"] / rows[2]["seconds"], rel=1e-5)
    assert rows[1]["estimated"] is False
    assert (rows[-1]["seconds"] is None) == any("missing" in x["note"] for x in result["notes"])


def test_a_damaged_jpeg_is_classified_with_a_warning(neocog, network, flat, tmp_path):
    bad = tmp_path / "bad.jpg"
    bad.write_bytes(damaged_jpeg(face(2, 6)))
    done = neocog("classify", network, flat, bad, flat, *RAW, "--format", "json")
    assert done.stderr.count("is damaged") == 1
    assert f"{bad}: the picture is damaged (Corrupt" in done.stderr
    assert all("candidates" in json.loads(line) for line in done.stdout.splitlines())
