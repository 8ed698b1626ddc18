"""Every row of the table of operations, and of patterns.py, beside NumPy and JAX. The worst come first.

    python benchmarks/wide.py --jax PYTHON_WITH_JAX [WORD ...]

A row is timed with its sizes at 3, at 101, and large: all together, and each in turn while the others are 3.
"""

import argparse
import functools
import importlib
import itertools
import json
import os
import pkgutil
import select
import statistics
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from timing import seconds

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
MOST_ELEMENTS, MOST_WORK, MOST_RESULTS = 3_200_000, 200_000_000, 200
PATIENCE = 20  # Seconds for a compilation and a call.
SLOW = 0.7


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


def prepared(row, sizes, dtype, mode):
    """A call of the row, which has been made once."""
    import anyshape as ax

    args = [ax.device_put(x) for x in arguments(row, sizes, dtype)]
    f = row.f if mode == "eager" else ax.jit(row.f)
    if mode == "grad":
        floats = lambda *xs: [y for y in ax.tree.leaves(row.f(*xs)) if y.dtype.kind in "fc"]
        score = lambda cotangents, *xs: sum((c * y).real.sum() for c, y in zip(cotangents, floats(*xs)))
        f = ax.jit(ax.grad(score, [1 + k for k, x in enumerate(args) if x.dtype.kind in "fc"]))
        args.insert(0, [ax.device_put(np.ones(y.shape, y.dtype)) for y in ax.eval_shape(floats, *args)])
    (call := lambda: ax.block_until_ready(f(*args)))()
    return call


def quickly(call, budget=0.02):
    """The best time of a few calls, or of one that is slow."""
    times = [seconds(call)]
    while sum(times) < budget or (len(times) < 3 and sum(times) < 5 * budget):
        times.append(seconds(call))
    return min(times)


def time_numpy(row, args):
    """A result that is a view of an argument is copied, as a compiled function's must be."""
    from anyshape import tree

    own = lambda y: np.array(y, order="C") if any(np.may_share_memory(x, y) for x in args) else y
    try:
        return quickly(lambda: tree.map(own, row.reference(*args)))
    except ValueError:  # NumPy has limits of its own, such as 64 arrays to choose from.
        return np.inf


def serve(library):
    """Prepare each case that arrives on standard input, and time it at each empty line."""
    if library == "jax":
        stand_in_jax()
    rows = all_rows()
    for line in sys.stdin:
        try:
            if line.strip():
                name, *case = json.loads(line)
                call = None
                call = prepared(rows[name], *case)
            print(0 if line.strip() else quickly(call), flush=True)
        except Exception:
            print("inf", flush=True)


class Server:
    """A library in a process of its own. A case that it cannot run, or not soon, takes an infinite time."""

    def __init__(self, python, library):
        self.command, self.process = [python, __file__, "--serve", library], None

    def send(self, line):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = self.process or subprocess.Popen(self.command, **pipes)
        print(line, file=self.process.stdin, flush=True)

    def answer(self):
        if select.select([self.process.stdout], [], [], PATIENCE)[0] and (
            line := self.process.stdout.readline()
        ):
            return float(line)
        self.process.kill()
        self.process = None
        return np.inf

    def time(self):
        self.send("")
        return self.answer()


def work(program):
    """Roughly, the elements that a program makes, with those of a loop counted for each of its runs."""
    runs = lambda e: e.params.get("count", 1) if isinstance(e.params.get("count"), int) else 1
    inner = lambda e: runs(e) * sum(map(work, e.params.get("bodies", ())))
    return sum(inner(e) + sum(var.type.size for var in e.outputs) for e in program.equations)


def fits(row, sizes):
    """Whether no array, intermediate ones included, is too large, and no loop too long."""
    import anyshape as ax

    shapes = [arg.shape(sizes) for arg in row.args]
    if any(np.prod(shape, dtype=float) > MOST_ELEMENTS for shape in shapes):
        return False
    specs = [
        ax.ShapeDtypeStruct(shape, x.dtype) for shape, x in zip(shapes, row.draw(dict.fromkeys(sizes, 3)))
    ]
    try:
        program = ax.make_ir(row.f)(*specs)
    except MemoryError:  # A constant was too large.
        return False
    made = [*program.outputs, *(var for e in program.walk() for var in e.outputs)]
    largest = max((x.type.size for x in made), default=0)
    return largest <= MOST_ELEMENTS and work(program) <= MOST_WORK and len(program.outputs) <= MOST_RESULTS


def trial_sizes(row, scale):
    names = row.size_names
    if scale != "large":
        return [dict.fromkeys(names, max(int(scale), row.least))]
    trials = []
    for large in dict.fromkeys([tuple(names), *((name,) for name in names)]):
        ladder = (dict.fromkeys(names, 3) | dict.fromkeys(large, n) for n in (101, 1009, 30_011, 1_000_003))
        trials += [*itertools.takewhile(functools.partial(fits, row), ladder)][-1:]
    return trials


def compare(servers, row, sizes, dtype, mode):
    """Our time, and the faster peer with its time. A low ratio is taken again, since noise makes most."""
    for server in servers.values():  # They compile side by side.
        server.send(json.dumps([row.name, sizes, dtype, mode]))
    timers = {name: server.time for name, server in servers.items() if server.answer() == 0}
    # NumPy has no gradients, and other references are written for clarity rather than speed.
    if mode != "grad" and row.name.startswith(("numpy.", "pattern.", "scipy.special.")):
        timers["numpy"] = functools.partial(time_numpy, row, arguments(row, sizes, dtype))
    times = dict.fromkeys(["ours", "jax", "numpy"], np.inf)
    for _ in range(3):
        times |= {name: min(times[name], timer()) for name, timer in timers.items()}
        peer = min("jax", "numpy", key=times.get)
        if times[peer] >= SLOW * times["ours"] or times["ours"] > 0.2:
            break
        timers = {name: timers[name] for name in ("ours", peer)}
    return times["ours"], peer, times[peer]


def cases(row, options):
    kinds = {x.dtype.kind for x in row.draw(dict.fromkeys(row.size_names, max(3, row.least)))}
    has_floats = not kinds.isdisjoint("fc")
    dtypes = [dtype for dtype in options.dtypes if has_floats or dtype == "float64"]
    modes = [mode for mode in options.modes if mode != "grad" or (row.smooth and has_floats)]
    for scale in options.scales if dtypes and modes else ():
        yield from itertools.product([scale], trial_sizes(row, scale), dtypes, modes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", default=[""], help="only the rows whose names have one of these")
    parser.add_argument("--jax", required=True, help="a Python interpreter that has JAX and SciPy")
    parser.add_argument("--scales", nargs="+", default=["3", "101", "large"])
    parser.add_argument("--dtypes", nargs="+", default=["float32", "float64"])
    parser.add_argument("--modes", nargs="+", default=["eager", "jit", "grad"])
    options, results = parser.parse_args(), []
    servers = {"ours": Server(sys.executable, "anyshape"), "jax": Server(options.jax, "jax")}
    rows = [row for name, row in all_rows().items() if any(word in name for word in options.words)]
    for row in (row for row in rows if row.size_names and not row.eager):
        for scale, sizes, dtype, mode in cases(row, options):
            ours, peer, theirs = compare(servers, row, sizes, dtype, mode)
            if theirs < np.inf:
                case = f"{row.name} {mode} {dtype} {' '.join(f'{k}={v}' for k, v in sizes.items())}"
                line = f"{theirs / ours:7.2f}x {peer:5} {ours * 1e3:9.3f} ms  {case}"
                results.append((theirs / ours, scale, mode, line))
                print(line, file=sys.stderr, flush=True)
    print("\n".join(line for *_, line in sorted(results)))
    for group in itertools.product(options.scales, options.modes):
        if ratios := [ratio for ratio, *own, _ in results if tuple(own) == group]:
            mean, slow = (
                statistics.geometric_mean(filter(None, ratios)),
                sum(ratio < SLOW for ratio in ratios),
            )
            print(f"{' '.join(group):12} geometric mean {mean:.2f}x; {slow} of {len(ratios)} below {SLOW}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    serve(sys.argv[2]) if sys.argv[1:2] == ["--serve"] else main()
