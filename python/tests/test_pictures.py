"""Every way to hand over a picture gives the same crop, and a doubtful one is refused."""

import io
import os
import warnings

import numpy as np
import pytest
from PIL import Image

import neocog


@pytest.fixture
def path(orl):
    return orl / "s1/6.png"


@pytest.fixture
def grey(path):
    return np.asarray(Image.open(path))


def saved(pixels, kind):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file


FORMS = {
    "bytes": lambda x: saved(x, "PNG").getvalue(),
    "bytearray": lambda x: bytearray(saved(x, "BMP").getvalue()),
    "memoryview": lambda x: saved(x, "PPM").getbuffer(),
    "file object at its end": lambda x: saved(x, "PNG"),
    "list of bytes": lambda x: [saved(x, "PNG").getvalue()],
    "grey": lambda x: x,
    "one channel": lambda x: x[..., None],
    "rgb": lambda x: np.dstack([x] * 3),
    "rgba": lambda x: np.dstack([x, x, x, np.full_like(x, 255)]),
    "stack": lambda x: x[None],
    "list": lambda x: [x],
    "generator": lambda x: (x for _ in range(1)),
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x[::-1], 2, axis=1)[::-1, ::2],
    "int64": lambda x: x.astype(np.int64),
    "floats to 1": lambda x: x / 255,
    "floats to 255": lambda x: x.astype(np.float32),
    "pil": Image.fromarray,
    "pil palette": lambda x: Image.fromarray(x).convert("P"),
    "pil cmyk": lambda x: Image.fromarray(x).convert("CMYK"),
    "pil 16 bits": lambda x: Image.fromarray(x.astype(np.uint16) * 257),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_files_crop(model, path, grey, form):
    np.testing.assert_array_equal(model.crop(FORMS[form](grey)), model.crop(path))


def test_paths_of_each_type(model, path):
    crops = model.crop([path, str(path), bytes(path)])
    assert crops.shape == (3, 57, 57) and (crops == model.crop(np.array([str(path)]))).all()


def test_open_files_and_pipes_are_pictures(model, path):
    reading, writing = os.pipe()
    os.write(writing, path.read_bytes())
    os.close(writing)
    with open(path, "rb") as file, open(reading, "rb") as pipe:
        assert (model.crop([file, pipe, file]) == model.crop(path)).all()
    with open(path) as text, pytest.raises(TypeError, match="'rb'"):
        model.crop(text)


def test_a_small_picture_without_a_nul_is_no_path(model, grey):
    small = grey[::4, ::4] | 1
    content = saved(small, "PPM").getvalue()
    assert len(content) < 1000 and b"\0" not in content
    np.testing.assert_array_equal(
        model.crop(content, faces="whole"), model.crop(small, faces="whole")
    )


@pytest.mark.parametrize("method", ["recognize", "identify", "crop"])
def test_a_corrupt_jpeg_is_warned_of(model, grey, method):
    whole = saved(grey, "JPEG").getvalue()
    content = whole[:-2] + b"left over after the last block" * 3 + whole[-2:]
    with pytest.warns(neocog.NeocogWarning, match="image 0") as caught:
        getattr(model, method)(content)
    assert len(caught) == 1


def test_content_is_never_read_as_a_list_of_paths(model, path):
    for content in (b"", io.BytesIO(bytes(path) + b"\n"), path.read_bytes()[:99]):
        with pytest.raises(neocog.FormatError, match="image 0"):
            model.recognize(content)


@pytest.mark.filterwarnings("ignore::neocog.NeocogWarning")
def test_training_and_enrolling_take_bytes(trained, orl):
    files = [(orl / f"s{p}/{n}.png").read_bytes() for p in (1, 2, 3) for n in (1, 2)]
    model = neocog.train(files[:4], list("aabb"), stages_from=trained).enroll("c", files[4:])
    assert [face.person for face in model.recognize(files, threshold=0)] == list("aabbcc")


def test_orientation_is_honoured(model, path, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(path).rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    for picture in (Image.open(tmp_path / "turned.png"), (tmp_path / "turned.png").read_bytes()):
        np.testing.assert_array_equal(model.crop(picture), model.crop(path))


def test_channel_order(model, grey):
    rgb = np.dstack([grey, grey // 2, grey // 8])
    np.testing.assert_array_equal(model.crop(rgb[..., ::-1], channels="bgr"), model.crop(rgb))
    assert (model.crop(rgb, channels="bgr") != model.crop(rgb)).any()


def test_flat_rows_are_crops(model, crops):
    np.testing.assert_array_equal(model.crop(crops.reshape(-1, 3249)), crops)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x / 127.5 - 1,
        lambda x: x / 100,
        lambda x: x * 257.0,
        lambda x: x.astype(np.uint16) * 257,
        lambda x: (x > 128).astype(float),
    ],
)
def test_an_ambiguous_range_is_refused(model, grey, change):
    with pytest.raises(ValueError, match="ambiguous.*white="):
        model.recognize(change(grey))


def test_white_settles_the_range(model, grey):
    np.testing.assert_array_equal(model.crop(grey / 100, white=2.55), model.crop(grey))
    with pytest.raises(neocog.ArgumentError, match="not from 0 to white=1"):
        model.crop(grey * 1.0, white=1)


@pytest.mark.parametrize(
    "array",
    [
        np.full((60, 60), np.nan),
        np.zeros((60, 60), bool),
        np.zeros(7, np.uint8),
        np.zeros((0, 60), np.uint8),
        np.zeros((60, 60, 2), np.uint8),
        np.zeros((1, 1, 60, 60, 3), np.uint8),
    ],
)
def test_what_is_no_picture_is_refused(model, array):
    with pytest.raises(neocog.ArgumentError):
        model.recognize(array)


def test_wrong_arguments(model, path, grey):
    with pytest.raises(TypeError, match="not NoneType"):
        model.recognize(None)
    with pytest.raises(TypeError, match="chanels"):
        model.recognize(grey, chanels="bgr")
    for wrong in ({"channels": "grb"}, {"top": 0}, {"top": 2**32 + 1}, {"threshold": np.nan}):
        with pytest.raises(neocog.ArgumentError):
            model.recognize(grey, **wrong)
    with pytest.raises(neocog.ArgumentError, match="NUL"):
        model.recognize(f"{path}\0.txt")


def test_files_and_arrays_may_be_mixed(model, orl, path, grey):
    faces = model.recognize([grey, orl / "s2/6.png", Image.open(path)], threshold=0)
    assert [(face.picture, face.person) for face in faces] == [(0, "s1"), (1, "s2"), (2, "s1")]


def test_no_pictures_give_no_answers(model):
    assert model.recognize([]) == []
    assert model.scores([]).shape == model.scores(np.zeros((0, 57, 57))).shape == (0, 4)


@pytest.fixture
def photo(orl):
    canvas = Image.new("RGB", (640, 360), (90, 90, 90))
    for x, person in ((40, "s1"), (400, "s2")):
        canvas.paste(Image.open(orl / person / "6.png").resize((184, 224)), (x, 60))
    return canvas


def test_the_callers_boxes(model, photo):
    faces = model.recognize(photo, boxes=[(40, 60, 184, 224), (400, 60, 184, 224)], threshold=0)
    assert {face.box.x: face.person for face in faces} == {40: "s1", 400: "s2"}
    assert model.recognize(photo, boxes=[]) == []
    boxes = [face.box for face in faces]
    assert model.recognize(saved(np.asarray(photo), "PNG"), boxes=boxes, threshold=0) == faces


@pytest.mark.skipif(not any(x.available for x in neocog.parts("detector")), reason="no detector")
def test_faces_are_found_in_photos(model, photo):
    assert len(neocog.find_faces(photo)) == 2
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(model.crop(photo)) == 1
    faces = sorted(model.recognize(photo), key=lambda face: face.box.x)
    assert [face.candidates[0].person for face in faces] == ["s1", "s2"]
    with pytest.raises(neocog.DataError, match="no face"):
        model.scores(np.zeros((300, 400), np.uint8), faces="detect")
