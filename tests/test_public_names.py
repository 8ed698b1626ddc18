"""Editors can complete every public name, and the API reference is current."""

import inspect
import runpy
from pathlib import Path

import pytest

import anyshape

REFERENCE = runpy.run_path(str(Path(__file__).parents[1] / "scripts/api_reference.py"))
MODULES = list(REFERENCE["public_modules"]())


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_every_public_name_has_a_docstring_and_a_real_signature(module):
    values = {name: getattr(module, name) for name in REFERENCE["public_names"](module)}
    ours = {name: value for name, value in values.items() if REFERENCE["is_ours"](value)}
    assert module.__doc__ and not [name for name, value in ours.items() if not value.__doc__]
    functions = {name: value for name, value in ours.items() if not inspect.isclass(value)}
    is_vague = lambda function: list(inspect.signature(function).parameters)[:2] == ["args", "kwargs"]
    assert not [name for name, function in functions.items() if is_vague(function)]


def test_type_checkers_may_read_the_package():
    assert Path(anyshape.__file__).with_name("py.typed").exists()


def test_the_api_reference_is_current():
    stale = [
        x.name for x, text in REFERENCE["pages"]().items() if not x.exists() or x.read_text("utf-8") != text
    ]
    assert not stale, "Run make docs."
