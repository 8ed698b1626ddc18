"""The demo, as a user runs it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent.parent / "examples" / "char_rnn.py"
TEXT = "".join(f"Größe {n} ist {'un' * (n % 2)}gerade.\nSo ist es.\n\n" for n in range(40))


def run(*args):
    return subprocess.run(
        [sys.executable, "-X", "utf8", SCRIPT, *args], capture_output=True, encoding="utf-8"
    )


def test_it_beats_the_bigram_model_and_compiles_once():
    output = run("--characters", "1000000").stdout
    figure = lambda label: float(re.search(rf"{label}: +([\d.]+)", output)[1])
    assert figure("held-out loss") < figure("bigram model")
    assert figure("training step") == 1


def test_a_file_from_windows_gives_the_same_model(tmp_path):
    (tmp_path / "plain.txt").write_text(TEXT, "utf-8")
    (tmp_path / "windows.txt").write_text(TEXT, "utf-8-sig", newline="\r\n")
    plain, windows = (
        re.sub("speed:.*", "", run(tmp_path / name).stdout) for name in ("plain.txt", "windows.txt")
    )
    assert plain.startswith("40 paragraphs")
    assert plain == windows


@pytest.mark.parametrize(
    "content, cause", [(TEXT.encode("latin-1"), "as UTF-8"), (b"Only one.", "two different")]
)
def test_an_unusable_file_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "text").write_bytes(content)
    result = run(tmp_path / "text")
    assert result.returncode == 2
    assert cause in result.stderr
