"""A layer imports only from the layers above it, and nothing imports a peer library."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import anyshape

ROOT = Path(anyshape.__file__).parent
LAYERS = [
    {"config", "errors", "hooks", "source"},
    {"dims"},
    {"core"},
    {"ops"},
    {"transforms"},
    {"control"},
    {"loops"},
    {"kernels"},
    {"codegen"},
    {"runtime"},
    {"compiler"},
]
PUBLIC = len(LAYERS)
FILES = sorted(str(path.relative_to(ROOT)) for path in ROOT.rglob("*.py"))


def rank(name):
    return next((number for number, layer in enumerate(LAYERS) if name in layer), PUBLIC)


def imports_of(file):
    """Every imported name, in full, wherever in the file the import stands."""
    package = ["anyshape", *Path(file).parts[:-1]]
    for node in ast.walk(ast.parse((ROOT / file).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            yield from (
                [*base, *(node.module.split(".") if node.module else []), alias.name] for alias in node.names
            )


def test_layers_import_only_from_above():
    wrong = [
        f"{file} imports {'.'.join(name)}"
        for file in FILES
        for name in imports_of(file)
        if name[0] == "anyshape"
        and rank(name[1] if name[1:] else "") > rank(Path(file).parts[0].removesuffix(".py"))
    ]
    assert not wrong


def test_the_loop_ir_knows_no_primitive():
    files = [file for file in FILES if Path(file).parts[0] in ("loops", "codegen", "runtime")]
    assert not [
        file
        for file in files
        for name in imports_of(file)
        if name[1:2] in (["ops"], ["control"], ["transforms"])
    ]


@pytest.mark.parametrize("peer", ["jax", "jaxlib", "torch", "numba"])
def test_no_peer_is_imported(peer):
    assert not [file for file in FILES for name in imports_of(file) if name[0] == peer]


def test_importing_loads_neither_llvm_nor_scipy():
    code = "import sys, anyshape.scipy.special; print([m for m in ('llvmlite', 'scipy') if m in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
