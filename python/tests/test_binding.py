"""The ctypes declarations against the headers themselves."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest

import neocog
from neocog import _album_library, _library

HEADER = Path(__file__).resolve().parents[2] / "neocog/neocog.h"
ALBUM_HEADERS = [HEADER.with_name(f"neocog_{name}.h") for name in ("album", "serve")]


def structures(members):
    for name, kind in members.items():
        if isinstance(kind, type) and hasattr(kind, "_fields_"):
            yield "neocog" + re.sub("[A-Z]", lambda x: "_" + x[0].lower(), name), kind


def assert_laid_out(members, headers, least_lines):
    lines = [f'#include "{header}"' for header in headers]
    for name, kind in structures(members):
        lines.append(f'_Static_assert(sizeof({name}) >= {ctypes.sizeof(kind)}, "{name}");')
        for member, _ in kind._fields_:
            about, member = getattr(kind, member), member.rstrip("_")
            lines.append(
                f"_Static_assert(offsetof({name}, {member}) == {about.offset} && "
                f'sizeof((({name} *)0)->{member}) == {about.size}, "{name}.{member}");'
            )
    assert len(lines) > least_lines
    subprocess.run(
        ["cc", "-fsyntax-only", "-xc", "-"], input="\n".join(lines), text=True, check=True
    )


def test_structures_lie_as_the_compiler_lays_them():
    assert_laid_out(vars(_library) | vars(_album_library), ALBUM_HEADERS, least_lines=60)


def test_functions_take_as_many_arguments_as_declared():
    text = "".join(header.read_text() for header in (HEADER, *ALBUM_HEADERS))
    declared = dict(re.findall(r"neocog_(\w+)\(([^()]*)\);", text))
    assert {x for x in declared if x.startswith(("album", "server"))} == {
        *_album_library.SIGNATURES
    }
    for name, (_, *arguments) in (_library.SIGNATURES | _album_library.SIGNATURES).items():
        expected = 0 if declared[name] == "void" else declared[name].count(",") + 1
        assert len(arguments) == expected, name


def test_the_version_is_the_headers():
    assert f'NEOCOG_VERSION "{neocog.__version__}"' in HEADER.read_text()


def test_parts_list_the_back_ends():
    assert {x.name for x in neocog.parts("backend") if x.available} >= {"cpu", "reference"}


@pytest.mark.parametrize("settings", [{"backend": "abacus"}, {"threads": -1}, {"colour": "red"}])
def test_wrong_settings_are_refused(settings):
    with pytest.raises(neocog.ArgumentError):
        neocog.load(**settings)
