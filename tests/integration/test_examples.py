"""The examples, as a user runs them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(script, *args):
    result = subprocess.run([sys.executable, ROOT / script, *args], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def figures(output, label):
    (line,) = (line for line in output.splitlines() if line.startswith(label))
    return [float(number) for number in re.findall(r"\d+\.?\d*(?:e-\d+)?", line)]


@pytest.fixture
def plot(tmp_path):
    yield (file := tmp_path / "plot.png")
    assert file.read_bytes().startswith(b"\x89PNG")


def test_kalman_filters_recover_their_parameters(plot):
    output = run("examples/kalman.py", "--plot", plot)
    for name in ("drag", "push", "noise"):
        found, error, true = figures(output, name)
        assert abs(found - true) < 4 * error < true / 10
    seen, filtered = figures(output, "error in position")
    assert filtered < 0.7 * seen


def test_the_gaussian_process_finds_the_minimum_and_compiles_once(plot):
    output = run("examples/gaussian_process.py", "--plot", plot)
    found, true = figures(output, "minimum")
    assert abs(found - true) < 0.01 and figures(output, "compilations") == [30, 1]


def test_molecules_are_recognised_and_aligned(plot):
    output = run("examples/molecules.py", "--plot", plot)
    assert output.startswith("162 molecules") and figures(output, "recognised") == [162]
    distance, noise = figures(output, "largest distance")
    assert distance < 3 * noise and figures(output, "largest net slope")[0] < 1e-10


def test_two_ranks_train_the_character_model_as_one_process_does(mpiexec):
    options = "--characters", "300000"
    output, status = mpiexec(2, ROOT / "examples/char_rnn_mpi.py", *options)
    assert status == 0 and "2 ranks" in output, output
    alone = figures(run("examples/char_rnn.py", *options), "held-out loss")
    assert figures(output, "held-out loss") == pytest.approx(alone, abs=0.005)
    assert figures(output, "compilations") == [1]


def test_the_chart_has_every_row_of_its_table(tmp_path):
    rows = ["| row | ours | ratio | target |", "| --- | --- | --- | --- |"]
    rows += ["| `small/quick` | 1 ms | **7.5x** | 4 |", "| large/losing | 2 ms | 0.8 | 1 |"]
    (tmp_path / "table.md").write_text("\n".join(["Some text.", "", *rows]))
    run("scripts/ratio_chart.py", tmp_path / "table.md", tmp_path / "chart.svg")
    assert all(f">{word}<" in (tmp_path / "chart.svg").read_text() for word in ("quick", "losing", "large"))


def test_the_page_on_distributed_work(mpiexec, tmp_path):
    page = (ROOT / "docs/distributed.md").read_text("utf-8")
    on_dask, on_mpi = re.findall(r"```python integration\n(.*?)```\n```text\n(.*?)```", page, re.DOTALL)
    (script := tmp_path / "script.py").write_text(on_dask[0])
    assert run(script) == on_dask[1]
    script.write_text(on_mpi[0])
    assert run(script) == on_mpi[1] and mpiexec(2, script) == (on_mpi[1], 0)
