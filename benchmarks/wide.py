"""Every row of the table of operations, and of patterns.py, beside NumPy and JAX. The worst come first.

    python benchmarks/wide.py --jax PYTHON_WITH_JAX [WORD ...]

A row is timed with its sizes at 3, at 101, and large: all together, and each in turn while the others are 3.
"""

import argparse
import importlib
import itertools
import json
import os
import pkgutil
import statistics
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from timing import best_times

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
MOST_ELEMENTS = 8_000_000


def stand_in_jax():
    """Make JAX answer to anyshape's name, so that the same rows run on it."""
    os.environ["JAX_ENABLE_X64"] = "1"
    for name in ("jax.scipy.linalg", "jax.scipy.special", "jax.scipy.stats"):
        importlib.import_module(name)
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "jax" and "._" not in name:
            sys.modules[name.replace("jax", "anyshape", 1)], module.__all__ = module, dir(module)


def all_rows():
    areas = [f"table.{area.name}" for area in pkgutil.iter_modules(importlib.import_module("table").__path__)]
    rows = {}
    for area in [*areas, "patterns"]:
        try:
            rows |= {row.name: row for row in getattr(importlib.import_module(area), "ROWS", ())}
        except (ImportError, AttributeError) as error:
            print(f"No rows from {area}: {error}", file=sys.stderr)
    return rows


def arguments(row, sizes, dtype):
    narrow = {"f": np.dtype(dtype), "c": np.result_type(dtype, 1j)}
    return [x.astype(narrow.get(x.dtype.kind, x.dtype)) for x in row.draw(sizes)]


def time_here(row, sizes, dtype, mode):
    import anyshape as ax

    args = [ax.device_put(x) for x in arguments(row, sizes, dtype)]
    floats = [position for position, x in enumerate(args) if x.dtype.kind in "fc"]
    score = lambda *xs: sum((abs(y) ** 2).sum() for y in ax.tree.leaves(row.f(*xs)) if y.dtype.kind in "fc")
    f = row.f if mode == "eager" else ax.jit(row.f if mode == "jit" else ax.grad(score, floats))
    return best_times(lambda: ax.block_until_ready(f(*args)), budget=0.05)[0]


def time_numpy(row, args):
    """A result that is a view of an argument is copied, as a compiled function's must be."""
    from anyshape import tree

    own = lambda y: np.array(y, order="C") if any(np.may_share_memory(x, y) for x in args) else y
    try:
        return best_times(lambda: tree.map(own, row.reference(*args)), budget=0.02)[0]
    except ValueError:  # NumPy has limits of its own, such as 64 arrays to choose from.
        return np.inf


def serve():
    """Time the cases that arrive on standard input, on JAX. A row that JAX cannot run has no time."""
    stand_in_jax()
    rows = all_rows()
    for name, *case in map(json.loads, sys.stdin):
        try:
            print(time_here(rows[name], *case), flush=True)
        except Exception:
            print("inf", flush=True)


def fits(row, sizes):
    """Whether no array, intermediate ones included, is too large."""
    import anyshape as ax

    shapes = [arg.shape(sizes) for arg in row.args]
    if any(np.prod(shape, dtype=float) > MOST_ELEMENTS for shape in shapes):
        return False
    specs = [
        ax.ShapeDtypeStruct(shape, x.dtype) for shape, x in zip(shapes, row.draw(dict.fromkeys(sizes, 3)))
    ]
    return all(var.type.size <= MOST_ELEMENTS for e in ax.make_ir(row.f)(*specs).walk() for var in e.outputs)


def trial_sizes(row, scale):
    names = row.size_names
    if scale != "large":
        return [dict.fromkeys(names, max(int(scale), row.least))]
    trials = []
    for large in dict.fromkeys([tuple(names), *((name,) for name in names)]):
        ladder = (dict.fromkeys(names, 3) | dict.fromkeys(large, n) for n in (1_000_003, 30_011, 1009, 101))
        trials += itertools.islice((sizes for sizes in ladder if fits(row, sizes)), 1)
    return trials


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", default=[""], help="only the rows whose names have one of these")
    parser.add_argument("--jax", required=True, help="a Python interpreter that has JAX and SciPy")
    parser.add_argument("--scales", nargs="+", default=["3", "101", "large"])
    parser.add_argument("--dtypes", nargs="+", default=["float32", "float64"])
    parser.add_argument("--modes", nargs="+", default=["eager", "jit", "grad"])
    options, results = parser.parse_args(), []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jax = subprocess.Popen([options.jax, __file__, "--serve"], **pipes)
    rows = [row for name, row in all_rows().items() if any(word in name for word in options.words)]
    for row, scale in itertools.product(
        [row for row in rows if row.size_names and not row.eager], options.scales
    ):
        for sizes, dtype, mode in itertools.product(trial_sizes(row, scale), options.dtypes, options.modes):
            args = arguments(row, sizes, dtype)
            has_floats = any(x.dtype.kind in "fc" for x in args)
            if (mode == "grad" and not (row.smooth and has_floats)) or (
                dtype == "float32" and not has_floats
            ):
                continue
            ours = time_here(row, sizes, dtype, mode)
            print(json.dumps([row.name, sizes, dtype, mode]), file=jax.stdin, flush=True)
            peers = {"jax": float(jax.stdout.readline())}
            # NumPy has no gradients, and other references are written for clarity rather than speed.
            if mode != "grad" and row.name.startswith(("numpy.", "pattern.", "scipy.special.")):
                peers["numpy"] = time_numpy(row, args)
            peer = min(peers, key=peers.get)
            if (ratio := peers[peer] / ours) < np.inf:
                case = f"{row.name} {mode} {dtype} {' '.join(f'{k}={v}' for k, v in sizes.items())}"
                results.append((ratio, scale, mode, f"{ratio:7.2f}x {peer:5} {ours * 1e3:9.3f} ms  {case}"))
                print(results[-1][-1], file=sys.stderr, flush=True)
    print("\n".join(line for *_, line in sorted(results)))
    for group in itertools.product(options.scales, options.modes):
        if ratios := [ratio for ratio, *own, _ in results if tuple(own) == group]:
            mean, slow = statistics.geometric_mean(ratios), sum(ratio < 0.7 for ratio in ratios)
            print(f"{' '.join(group):12} geometric mean {mean:.2f}x; {slow} of {len(ratios)} below 0.7x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    serve() if sys.argv[1:] == ["--serve"] else main()
