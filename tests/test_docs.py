"""The Python in the manual runs, page by page, and prints what a `text` block right after it shows."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n?```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
PAGES = [
    page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if "```python\n" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    for example in EXAMPLE.finditer(text):
        line_numbers_kept = "\n" * text.count("\n", 0, example.start(1)) + example[1]
        exec(compile(line_numbers_kept, page, "exec"), names)
        printed = capsys.readouterr().out
        assert example[2] in (None, printed)
