"""A wheel, and an install from git, each run the demo in a clean environment."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
UV = [sys.executable, "-m", "uv", "-q"]


def run(*command, folder):
    result = subprocess.run(command, cwd=folder, env=CLEAN, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """What to give to pip, for each way to install the working tree."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    run("git", "init", folder=folder)
    run("git", "add", ".", folder=folder)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "commit",
        "-m",
        "Test",
        folder=folder,
    )
    run(*UV, "build", "--python", sys.executable, folder=folder)
    return {"wheel": next(folder.glob("dist/*.whl")), "git": f"git+{folder.as_uri()}"}


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_the_demo_runs_after_installing(sources, source, version, tmp_path):
    from_pyenv = next(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"), version)
    run(*UV, "venv", "--no-project", "--python", from_pyenv, "env", folder=tmp_path)
    python = tmp_path / "env/bin/python"
    pip = sys.executable, "-m", "pip", "--python", python
    run(*pip, "install", "--no-compile", sources[source], "tqdm", folder=tmp_path)
    (marker,) = tmp_path.glob("env/lib/*/site-packages/anyshape/py.typed")
    assert f"python{version}" in marker.parts

    demo = shutil.copy(ROOT / "examples/char_rnn.py", tmp_path)
    output = run(python, demo, "--characters", "1000000", folder=tmp_path)
    loss, baseline = (float(output.partition(label)[2].split()[0]) for label in ("held-out loss:", "model:"))
    assert loss < baseline and "compilations of the training step: 1" in output
