"""What the release offered to programs is all still there."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import interface

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("NEOCOG_BUILD", ROOT / "build")).resolve()
RELEASED = json.loads((HERE / "interface.json").read_text())
OLD_HEADER = re.sub(r"/\*.*?\*/", "", (HERE / "neocog.h").read_text(), flags=re.DOTALL)
NEW_HEADER = ROOT / "neocog/neocog.h"

# Callers hold these in arrays or by value, and no `size` says how long they take them to be.
FIXED_STRUCTURES = ["crops", "box", "candidate", "verdict", "confusion"]


def lost(released, present):
    """Under each heading, what was there and is gone."""
    gone = {key: sorted(set(old) - set(present.get(key, ()))) for key, old in released.items()}
    return {key: names for key, names in gone.items() if names}


def test_exported_symbols_only_grow():
    assert set(RELEASED["symbols"]) <= set(interface.symbols(BUILD / "libneocog.so"))


def test_functions_and_callbacks_keep_their_types():
    """C refuses a second declaration that differs from the first."""
    functions = re.findall(r"^[\w *]+\bneocog_\w+\([^()]*\);", OLD_HEADER, re.MULTILINE)
    callbacks = re.findall(r"^typedef [\w ]+\(\*\w+\)\([^()]*\);", OLD_HEADER, re.MULTILINE)
    assert len(functions) == len(RELEASED["symbols"]) and callbacks
    source = "\n".join([f'#include "{NEW_HEADER}"', *functions, *callbacks])
    subprocess.run(
        ["cc", "-std=c11", "-fsyntax-only", "-xc", "-"], input=source, text=True, check=True
    )


def layout_expressions():
    yield from re.findall(r"\b(NEOCOG_\w+) = \d", OLD_HEADER)
    yield from re.findall(r"#define (NEOCOG_\w+) \(?-?\d", OLD_HEADER)
    yield from (f"sizeof(neocog_{name})" for name in FIXED_STRUCTURES)
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", OLD_HEADER, re.DOTALL):
        for member in re.findall(r"(\w+)\s*[,;]", body):
            yield f"offsetof({name}, {member})"
            yield f"sizeof((({name} *)0)->{member})"


def layout(header, program):
    lines = [f'printf("{x} = %ld\\n", (long)({x}));' for x in layout_expressions()]
    source = "\n".join(
        ["#include <stdio.h>", f'#include "{header}"', "int main(void) {", *lines, "}"]
    )
    subprocess.run(["cc", "-xc", "-", "-o", program], input=source, text=True, check=True)
    return subprocess.check_output([program], text=True).splitlines()


def test_constants_and_members_stay_where_they_were(tmp_path):
    old = layout(HERE / "neocog.h", tmp_path / "old")
    assert len(old) > 200 and layout(NEW_HEADER, tmp_path / "new") == old


def test_python_names_only_grow():
    pytest.importorskip("sklearn")
    import neocog

    present = interface.python_names(neocog)
    # A parameter may become optional, but a new one must be.
    loosened = {key: [*names, *(x.rstrip("=") for x in names)] for key, names in present.items()}
    assert lost(RELEASED["python"], loosened) == {}
    for key, old in RELEASED["python"].items():
        if key.endswith("()"):
            assert {x for x in present[key] if not x.endswith("=")} <= set(old), key


def test_flags_only_grow():
    assert lost(RELEASED["flags"], interface.flags(BUILD / "neocog")) == {}


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    return interface.fields(BUILD / "neocog", tmp_path_factory.mktemp("fields"))


def test_json_fields_only_grow(fields):
    assert lost(RELEASED["json"], fields["json"]) == {}


@pytest.mark.parametrize("command", RELEASED["csv"])
def test_csv_columns_keep_their_places(fields, command):
    old = RELEASED["csv"][command].split(",")
    assert fields["csv"][command].split(",")[: len(old)] == old
