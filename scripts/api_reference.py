"""Write docs/api.md and docs/api/ from the docstrings: `make docs`."""

import importlib
import inspect
import re
from pathlib import Path

import anyshape
from anyshape.api.inspection import Lowered
from anyshape.api.jit import Compiled
from anyshape.numpy._at import Indexed

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Written by scripts/api_reference.py from the docstrings. Edit those, then run `make docs`. -->"
RETURNED = Compiled, Lowered, Indexed  # Users get these from calls, and never name them.


def public_names(module):
    if hasattr(module, "__all__"):
        return sorted(name for name in module.__all__ if not name.startswith("_"))
    own = lambda value: inspect.ismodule(value) or getattr(value, "__module__", None) == module.__name__
    return sorted(name for name, value in vars(module).items() if not name.startswith("_") and own(value))


def public_modules(module=anyshape):
    yield module
    for name in public_names(module):
        value = getattr(module, name)
        if inspect.ismodule(value) and value.__name__ == f"{module.__name__}.{name}":
            yield from public_modules(importlib.import_module(value.__name__))


def is_ours(value):
    return callable(value) and str(getattr(value, "__module__", "")).startswith("anyshape")


class _Shown(str):
    __repr__ = str.__str__


def call_form(name, value):
    """The signature without annotations, which an editor shows better."""
    if inspect.isclass(value):
        is_plain = is_ours(value.__init__) and value not in (*RETURNED, anyshape.Ragged)
        return method_form(name, value.__init__) if is_plain else name
    parameters = []
    for parameter in inspect.signature(value).parameters.values():
        default = parameter.default
        if default is not parameter.empty and re.search(r"^<|0x", repr(default)):
            default = _Shown(getattr(default, "__name__", None) or getattr(default, "name", "..."))
        parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return f"{name}{inspect.Signature(parameters)}"


def method_form(name, method):
    return re.sub(r"\(\w+(, /)?(, )?", "(", call_form(name, method), count=1)


def summary(value):
    return " ".join((inspect.getdoc(value) or "").partition("\n\n")[0].split())


def members(cls):
    """A line for each method and property of the class's own."""
    for name, member in sorted(vars(cls).items()):
        if name.startswith("_"):
            continue
        if isinstance(member, property):
            yield f"- `.{name}` {summary(member)}".rstrip()
        elif is_ours(method := getattr(cls, name)) and method.__doc__:
            form = call_form if isinstance(member, staticmethod | classmethod) else method_form
            yield f"- `.{form(name, method)}` {summary(method)}"


def page(module):
    parts, others, seen = [NOTICE, f"# {module.__name__}", inspect.getdoc(module)], [], {}
    values = {name: getattr(module, name) for name in public_names(module)}
    if module is anyshape:
        values |= {cls.__name__: cls for cls in RETURNED}
    # An alias comes after the name that it stands for.
    for name in sorted(values, key=lambda name: getattr(values[name], "__name__", name) != name):
        seen.setdefault(id(values[name]), name)
    for name, value in values.items():
        if inspect.ismodule(value):
            continue
        if not is_ours(value):
            others.append(f"`{name}`")
        elif seen[id(value)] != name:
            parts += f"### `{name}`", f"Another name for `{seen[id(value)]}`."
        else:
            parts += f"### `{call_form(name, value)}`", inspect.getdoc(value)
            if inspect.isclass(value):
                parts.append("\n".join(members(value)))
    if others:
        parts += "## Constants, types and names from other libraries", ", ".join(others)
    return "\n\n".join(filter(None, parts)) + "\n"


def pages():
    """The text of each file, by its path."""
    modules = list(public_modules())
    rows = [f"| [{x.__name__}](api/{x.__name__}.md) | {summary(x)} |" for x in modules]
    index = "\n".join([NOTICE, "", "# API reference", "", "| module | subject |", "| --- | --- |", *rows, ""])
    return {DOCS / "api.md": index} | {DOCS / f"api/{x.__name__}.md": page(x) for x in modules}


if __name__ == "__main__":
    (DOCS / "api").mkdir(exist_ok=True)
    for old in DOCS.glob("api/*.md"):
        old.unlink()
    for path, text in pages().items():
        path.write_text(text, "utf-8")
