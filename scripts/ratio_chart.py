"""Draw docs/ratios.svg from the table of docs/performance.md: `make docs`.

It reads the rows that start with a name such as `ragged/rnn_grad`, and the columns headed "ratio" and
"target".
"""

import re
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"


def read_rows(text):
    """The group, name, ratio and target of each workload, from the first table that has it."""
    rows, header = {}, []
    for line in text.splitlines():
        cells = [cell.strip(" `*") for cell in line.strip().strip("|").split("|")]
        if not line.startswith("|") or not header:
            header = cells if line.startswith("|") else []
        elif {"ratio", "target"} <= set(header) and re.fullmatch(r"\w+/\w+", cells[0]):
            figures = (float(cells[header.index(column)].rstrip("x×")) for column in ("ratio", "target"))  # noqa: RUF001
            rows.setdefault(cells[0], (*cells[0].split("/"), *figures))
    return list(rows.values())


def draw(rows, file):
    groups, names, ratios, targets = zip(*rows)
    colours = {group: f"C{number}" for number, group in enumerate(dict.fromkeys(groups))}
    figure = Figure((11, 4.2), layout="constrained")
    axes = figure.subplots()
    for group, colour in colours.items():
        places = [place for place in range(len(rows)) if groups[place] == group]
        axes.bar(places, [ratios[place] - 1 for place in places], bottom=1, color=colour, label=group)
    axes.plot(targets, "_", color="black", markersize=10, label="target")
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.set_ylim(min(*ratios, 1) / 1.3, max(*ratios, *targets) * 1.3)
    axes.set_xticks(range(len(rows)), names, rotation=60, ha="right", rotation_mode="anchor", fontsize=8)
    axes.set(ylabel="speed against the fastest peer", xlim=(-1, len(rows)))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(colours) + 1, frameon=False)
    # The same table must give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "anyshape", "svg.fonttype": "none"}):
        figure.savefig(file, metadata={"Date": None})


if __name__ == "__main__":
    source, image = sys.argv[1:] or (DOCS / "performance.md", DOCS / "ratios.svg")
    found = read_rows(Path(source).read_text("utf-8"))
    if not found:
        sys.exit(f'{source} has no table of workloads with columns headed "ratio" and "target".')
    draw(found, image)
