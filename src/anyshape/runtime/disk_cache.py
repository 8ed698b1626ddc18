"""Bytes kept between processes, under a key that also covers the library's source, LLVM and the processor.

An entry is written beside its place and renamed into it, and starts with a hash of its key and content. So a
reader needs no lock, and takes any entry that is not exactly what was stored for a miss. A cache that cannot
be read or written costs time and nothing else.
"""

import contextlib
import functools
import hashlib
import os
import re
import stat
import sys
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from anyshape import config
from anyshape.codegen.machine import host_target

SHELVES = 64
"""Each has an equal share of the limit, so that a writer lists only a small part of the cache."""
_BLOCK = 4096
_ENTRY_NAME = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]+)?")
_PACKAGE = os.path.dirname(config.__file__)


def _hash(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).digest()


@functools.cache
def _sources() -> list[str]:
    files = (f"{folder}/{name}" for folder, _, names in os.walk(_PACKAGE) for name in names)
    return sorted(file for file in files if file.endswith(".py"))


@functools.cache
def _toolchain() -> bytes:
    parts = [repr((sys.version, np.__version__, llvmlite.__version__, llvm.llvm_version_info)).encode()]
    for file in _sources():
        with open(file, "rb", buffering=0) as source:
            parts += os.fsencode(file.removeprefix(_PACKAGE)), source.read()
    return _hash(*parts)


def _is_running_its_sources() -> bool:
    """Not so in a frozen program, or once a file has been edited or upgraded under this process."""
    return bool(_sources()) and all(os.stat(file).st_ctime_ns < config.LOADED_AT for file in _sources())


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def folder() -> Path:
    """This user's part of `config.cache_dir`, which several users may share."""
    return Path(config.cache_dir, f"code-{os.geteuid()}")


def _place(key: bytes) -> Path:
    settings = host_target(), config.default_float, config.check_ir, config.check_memory
    digest = _hash(_toolchain(), repr(settings).encode(), key)
    return folder() / f"{digest[0] % SHELVES:02}" / digest.hex()


def _is_usable() -> bool:
    return _is_private(folder().stat()) and _is_running_its_sources()


def load(key: bytes) -> bytes | None:
    if not config.cache_megabytes:
        return None
    try:
        place = _place(key)
        if not (place.is_file() and _is_usable()):
            return None
        with place.open("rb") as file:
            is_private, seal, content = _is_private(os.fstat(file.fileno())), file.read(32), file.read()
    except OSError:
        return None
    if not is_private or seal != _hash(place.name.encode(), content):
        return None
    with contextlib.suppress(OSError):
        os.utime(place)
    return content


def store(key: bytes, content: bytes) -> None:
    share = config.cache_megabytes * 2**20 // SHELVES
    if _on_disk(32 + len(content)) > share:
        return
    with contextlib.suppress(OSError):
        place = _place(key)
        folder().mkdir(0o700, parents=True, exist_ok=True)
        if not _is_usable():
            return
        place.parent.mkdir(0o700, exist_ok=True)
        partial = place.with_suffix(f".{os.urandom(8).hex()}")
        try:
            with open(partial, "xb", opener=functools.partial(os.open, mode=0o600)) as file:
                file.write(_hash(place.name.encode(), content) + content)
            partial.replace(place)
        finally:
            partial.unlink(missing_ok=True)
            _shrink(place.parent, share)


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK


def _shrink(shelf: Path, share: int) -> None:
    """Drop the least recently used files, those of killed writers among them."""
    files = []
    for entry in os.scandir(shelf):
        with contextlib.suppress(FileNotFoundError):
            if _ENTRY_NAME.fullmatch(entry.name):
                files.append((entry.stat().st_mtime_ns, _on_disk(entry.stat().st_size), entry.path))
    for _, size, path in sorted(files, reverse=True):
        share -= size
        if share < 0:
            Path(path).unlink(missing_ok=True)
