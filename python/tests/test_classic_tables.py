"""Tables as people and programs save them."""

import numpy as np
import pytest

import neocog
from neocog import classic

NUMBERS = [[1.5, -2], [1234.25, 0.5], [3, 4e-3]]


def read(tmp_path, content, **options):
    path = tmp_path / "t.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return classic.read_table(path, **options)


@pytest.mark.parametrize(
    "content",
    [
        "a,é\n1.5,-2\n1234.25,.5\n3,4e-3",
        "a;é\r\n1,5;-2\r\n1.234,25;0,5\r\n3;4E-03\r\n".encode("cp1252"),
        "a\té\n1,5\t−2\n1\u00a0234,25\t50 %\n3\t0,004\n".encode("utf-16"),
        '\ufeff"a","é"\n"1,5",-2\n"1234,25","0,5"\n+3,"0,004"\n',
        'a,é,\n$1.50,-$2,\n"$1,234.25",0.5,\n3,0.004,\n,,\n',
        "Report, May\n\na , é\n1.5,-2\n\n# later\na,é\n1234.25,.5\n3,.004\nTotal,9",
        "sep=;\ra;é\r1.5;-2\r1'234.25;0.5\r3;0.004",
        "# a,é\n1.5,-2\n1234.25,.5\n3,.004",
        "   a      é\n 1.5     -2\n1234.25  0.5 \n 3   0.004\n",
        "a|é\n1.5|-2\n1234.25|.5\n3|.004",
    ],
)
def test_spellings_give_the_same_table(tmp_path, content):
    table = read(tmp_path, content)
    assert table.headings == ["a", "é"] and table.numbers().tolist() == NUMBERS


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("1,5\n2,25\n", {}, [[1, 5], [2, 25]]),
        ("price\n1,5\n2,25\n", {}, [[1.5], [2.25]]),
        ("1,5;2\n2,25;3\n", {}, [[1.5, 2], [2.25, 3]]),
        ("1,234;1\n2,500;2\n", {}, [[1.234, 1], [2.5, 2]]),
        ("1,234\t1\n2,500\t2\n", {"decimal": "."}, [[1234, 1], [2500, 2]]),
        ("0,1,2,y\n5,6,7,8\n", {}, [[5, 6, 7, 8]]),
        ("0,1,2\n5,6,7\n", {"header": False}, [[0, 1, 2], [5, 6, 7]]),
        ("1990,1991\n5,6\n", {"header": True}, [[5, 6]]),
        ("x,note\n1\n2,late\n3\n", {}, [[1, np.nan], [2, np.nan], [3, np.nan]]),
        ("3 May 2020,1\n4 May 2020,2\n", {}, [[np.nan, 1], [np.nan, 2]]),
        (",".join(["1.000000000000000000e+00"] * 800), {}, [[1] * 800]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_layouts(tmp_path, content, options, expected):
    np.testing.assert_array_equal(read(tmp_path, content, **options).numbers(), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3,4,5\n6,7", "row 3, column 3: the row has 3 cells"),
        ("a,b\n1,2\n3\n6,7", r"row 3, column 2 \(b\): the row has 1 cell,"),
        ("a,b\n1,5,2,5\n3,5,4,5", "row 2, column 3: the row has 4 cells"),
        ("a\n1\n\n2\n", "row 3, column 1: there is no value"),
        ("a,b\n", "no rows of numbers"),
        ("", "no rows of numbers"),
        ("PK\3\4\0\0", "save the table as CSV"),
    ],
)
def test_a_wrong_shape_is_refused(tmp_path, content, message):
    with pytest.raises(neocog.Error, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("", "the cell is empty"),
        ("#N/A", '"#N/A" is not a number'),
        ("nan", '"nan" is not a number'),
        ("1.2.2020", '"1.2.2020" is not a number'),
        ("2,5", '"2,5" does not have its column\'s decimal mark'),
        ("1e39", "1e\\+39 is too large"),
    ],
)
@pytest.mark.parametrize("row", [2, 4])
def test_a_cell_in_use_is_named(tmp_path, kept_forecast, cell, message, row):
    lines = ["x\tother", *["1.5\t1"] * 12]
    lines[row - 1] = f"{cell}\t1"
    with pytest.raises(neocog.DataError, match=rf"row {row}, column 1 \(x\): {message}"):
        kept_forecast.apply(read(tmp_path, "\n".join(lines)))


def test_a_comma_in_doubt_is_not_guessed(tmp_path, kept_forecast):
    with pytest.raises(neocog.DataError, match="row 2, column 1 .* decimals or thousands"):
        kept_forecast.apply(read(tmp_path, "x\n" + "1,234\n" * 12))


@pytest.fixture
def kept_forecast(request):
    return classic.load(request.config.rootpath / "tests/formats/classic-v1-forecast.net")


@pytest.mark.parametrize("kind", ["<f8", ">f4", "<f2", "i1", ">i2", "<u4", "<i8", "?"])
@pytest.mark.parametrize("order", "CF")
def test_arrays(tmp_path, kind, order):
    array = np.array([[1, -2, 3], [0, 5, 100]]).astype(kind, order)
    np.save(tmp_path / "a.npy", array)
    assert classic.read_table(tmp_path / "a.npy").numbers().tolist() == array.tolist()


def test_arrays_of_other_shapes(tmp_path):
    path = tmp_path / "a.npy"
    for shape, expected in [(5,), (5, 1)], [(5, 2, 3), (5, 6)]:
        np.save(path, np.zeros(shape))
        assert classic.read_table(path).shape == expected
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(neocog.FormatError, match="ends before"):
        classic.read_table(path)
    np.save(path, np.zeros(3, complex))
    with pytest.raises(neocog.FormatError, match="real numbers"):
        classic.read_table(path)
