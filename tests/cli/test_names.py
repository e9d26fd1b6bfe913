"""Names and paths stay text in everything that is written."""

import os
import random
import re
import shutil
from html.parser import HTMLParser

import pytest

NAMES = [
    'Zé "d\'Ávila", 山田; <b>&',
    "=cmd|1",
    "red\x1b[31m\x9b\nline",
    "../up",
    "unknown",
    "long" * 100,
]


@pytest.fixture(scope="module")
def odd(neocog, model, orl, tmp_path_factory):
    """A model of the odd names, and a list of one enrolled picture of each."""
    folder = tmp_path_factory.mktemp("odd")
    quoted = [name.replace('"', '""') for name in NAMES]
    lines = [f'{orl}/s{i + 1}/1.png;"{name}"\n' for i, name in enumerate(quoted)]
    (folder / "list.csv").write_text("".join(lines), encoding="utf-8")
    neocog("train", folder / "list.csv", "-o", folder / "odd.ncg", "--from", model)
    return folder / "odd.ncg", folder / "list.csv"


def test_json_gives_them_as_typed(neocog, odd):
    assert neocog.json("info", odd[0])["people"] == NAMES
    assert [record["person"] for record in neocog.records("recognize", *odd)] == NAMES


def test_csv_guards_formulas(neocog, odd):
    guarded = ["'" + name if name[0] == "=" else name for name in NAMES]
    assert [row["person"] for row in neocog.rows("recognize", *odd)] == guarded
    assert [row["person"] for row in neocog.rows("evaluate", *odd)][1:] == guarded


def test_tables_and_messages_hold_no_control_characters(neocog, odd):
    for line in (
        ["recognize", *odd, "\x1b[2J"],
        ["evaluate", *odd],
        ["info", odd[0], "--pictures"],
    ):
        done = neocog(*line, code=None)
        assert NAMES[0] in done.stdout
        assert "red\\x1b[31m" in done.stdout
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", done.stdout + done.stderr)


def test_each_gets_one_safe_folder(neocog, odd, tmp_path):
    neocog("recognize", *odd, "--sort", tmp_path / "sorted")
    folders = os.listdir(tmp_path / "sorted")
    assert os.listdir(tmp_path) == ["sorted"]
    assert len(folders) == len(NAMES)
    assert NAMES[0] in folders
    assert "unknown" not in folders
    assert all(name.isprintable() and name[0] != "." for name in folders)


def test_the_report_shows_them_as_text(neocog, odd, tmp_path):
    neocog("evaluate", *odd, "--report", tmp_path / "page.html")
    texts = []
    parser = HTMLParser()
    parser.handle_data = texts.append
    parser.feed((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert NAMES[0] in texts
    assert "\x1b" not in "".join(texts)


def test_paths_of_any_bytes_can_be_told_from_json(neocog, model, orl, tmp_path):
    pieces = [
        b"a",
        b'"',
        b"\\",
        b"\n",
        b"\xc0\xaf",
        b"\xed\xa0\x80",
        b"\xf4\x90\x80\x80",
        b"\xe9",
    ]
    pieces += [
        b"\xe0\x9f\xbf",
        *(text.encode() for text in "é\u0800\u202e😀\U0010ffff"),
    ]
    chance = random.Random(1)
    paths = [b"./" + b"".join(chance.choices(pieces, k=3)) + b".png" for _ in range(100)]
    for path in paths:
        shutil.copy(orl / "s1/1.png", os.fsencode(tmp_path) + b"/" + path)
    records = neocog.records("recognize", model, *paths, cwd=tmp_path)
    told = [
        bytes.fromhex(r["file_hex"]) if "file_hex" in r else r["file"].encode() for r in records
    ]
    assert told == paths
    assert len(neocog.rows("recognize", model, *paths, cwd=tmp_path)) == len(paths)
