"""Print the worst error of each function against mpmath, in ulp, as a Markdown table."""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from accuracy.cases import CASES, ELEMENTARY
from accuracy.measure import Sample, compiled, sample, worst_error


def of_jax(case):
    """JAX's function of the same name, compiled."""
    import jax
    import jax.scipy.special

    jax.config.update("jax_enable_x64", True)
    if case.name == "polygamma(1, x)":
        return jax.jit(lambda x: jax.scipy.special.polygamma(1, x))
    modules = [jax.numpy, jax.lax] if case in ELEMENTARY else [jax.scipy.special, jax.nn]
    name = "log_sigmoid" if case.name == "log_expit" else case.name
    return jax.jit(next(getattr(module, name) for module in modules if hasattr(module, name)))


def without_subnormals(points):
    """JAX flushes them to zero by design, which would hide all its other errors."""
    tiny = np.finfo(points.nearest.dtype).tiny
    keep = np.all([(x == 0) | ~(abs(x) < tiny) for x in (*points.args, points.nearest)], axis=0)
    return Sample([x[keep] for x in points.args], *(column[keep] for column in points[1:]))


def cell(function, points, shows_where):
    error, args = worst_error(function, points)
    return f"{error:{'.1f' if error < 1e4 else '.0e'}}" + f" at {args}" * shows_where


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the functions to measure; all by default")
    parser.add_argument("--points", type=int, default=20_000, help="arguments for each function and dtype")
    parser.add_argument("--where", action="store_true", help="show the arguments of each worst error")
    parser.add_argument("--jax", action="store_true", help="add JAX, which must be installed")
    options = parser.parse_args()
    columns = [
        f"{dtype} {way}"
        for dtype in ("float64", "float32")
        for way in ["jit", "eager", "JAX"][: 2 + options.jax]
    ]
    print(f"| function | {' | '.join(columns)} |\n| --- |{' ---: |' * len(columns)}")
    for case in CASES:
        if options.names and case.name not in options.names:
            continue
        cells = [f"`{case.name}`"]
        for dtype in (np.float64, np.float32):
            points = sample(case, dtype, options.points)
            cells += [cell(f, points, options.where) for f in (compiled(case.function), case.function)]
            if options.jax:
                cells.append(cell(of_jax(case), without_subnormals(points), options.where))
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
