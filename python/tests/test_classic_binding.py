"""The ctypes declarations of every classic network against neocog_classic.h."""

import pkgutil
import re
from importlib import import_module

import pytest

from neocog import classic
from neocog.classic._library import SIGNATURES

from .test_binding import HEADER, assert_laid_out

pytest.importorskip("sklearn")

CLASSIC_HEADER = HEADER.with_name("neocog_classic.h")
MODULES = [
    import_module(f"neocog.classic.{x.name}") for x in pkgutil.iter_modules(classic.__path__)
]


def test_structures_lie_as_the_compiler_lays_them():
    members = {name: kind for module in MODULES for name, kind in vars(module).items()}
    assert_laid_out(members, [CLASSIC_HEADER], least_lines=20)


def test_functions_take_as_many_arguments_as_declared():
    declared = dict(re.findall(r"neocog_(\w+)\(([^()]*)\);", CLASSIC_HEADER.read_text()))
    for name, (_, *arguments) in SIGNATURES.items():
        assert len(arguments) == declared[name].count(",") + 1, name
