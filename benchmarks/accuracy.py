"""Print the worst error of each function against mpmath, in ulp, as a Markdown table."""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from accuracy.cases import CASES
from accuracy.measure import compiled, sample, worst_error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the functions to measure; all by default")
    parser.add_argument("--points", type=int, default=20_000, help="arguments for each function and dtype")
    parser.add_argument("--where", action="store_true", help="show the arguments of each worst error")
    options = parser.parse_args()
    print("| function | float64 compiled | float64 eager | float32 compiled | float32 eager |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for case in CASES:
        if options.names and case.name not in options.names:
            continue
        cells = [f"`{case.name}`"]
        for dtype in (np.float64, np.float32):
            points = sample(case, dtype, options.points)
            for function in (compiled(case.function), case.function):
                error, args = worst_error(function, points)
                cells.append(f"{error:{'.1f' if error < 1e4 else '.0e'}}" + f" at {args}" * options.where)
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
