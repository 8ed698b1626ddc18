"""The table of operations. `test_table.py` puts each row through every check.

Each file here but `row.py` and `checks.py` is an area of the library, and defines:

- `ROWS`, a list of `Row`;
- optionally `MODULES`, such as `["scipy.special"]`: each of their public functions must have a row somewhere;
- optionally `EXEMPT`, which maps the names of functions that have no row, separated by spaces, to the reason.
"""

import importlib
import pkgutil


def areas():
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name not in ("row", "checks")]
    return [importlib.import_module(f"{__name__}.{name}") for name in names]
