"""The disk cache saves work when it can, and otherwise changes nothing."""

import collections
import dataclasses
import gc
import os
import resource
import shutil
import signal
import stat
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from processes import output_of, run, start

import anyshape as ax
import anyshape.numpy as xp
from anyshape import core
from anyshape.compiler import executable
from anyshape.runtime import disk_cache

NOBODY = 65534
X = np.arange(4.0)


@pytest.fixture(autouse=True)
def generated(tmp_path, monkeypatch):
    """An empty cache, and the list of the programs that have been lowered."""
    ax.jit(xp.sin, shapes=["n"])(X)  # The runtime's own entries go elsewhere.
    programs, lower = [], executable.lower
    monkeypatch.setattr(ax.config, "cache_dir", str(tmp_path))
    monkeypatch.setattr(ax.config, "cache_megabytes", 512)
    monkeypatch.setattr(executable, "lower", lambda *args: programs.append(args[0]) or lower(*args))
    return programs


def afresh(function, *args, **options):
    """Call `function` compiled, with nothing but the disk to remember it."""
    executable._cache.clear()
    return ax.jit(function, **options)(*args)


def entries():
    return [path for path in Path(ax.config.cache_dir).rglob("*") if path.is_file()]


def in_child(action):
    """The exit code of `action` in a forked process, which may change its own limits or user."""
    if not (child := os.fork()):
        try:
            os._exit(0 if action() else 1)
        finally:
            os._exit(2)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


forks = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def test_a_second_process_skips_code_generation(tmp_path):
    code = """
        from anyshape.codegen import machine
        from anyshape.compiler import executable
        lowered, lower, optimized = [], executable.lower, machine._optimized
        machine._optimized = lambda *args: lowered.append(None) or optimized(*args)
        executable.lower = lambda *args: lowered.append(None) or lower(*args)
        table = np.arange(3.0)
        def f(a, batch):
            spectrum = xp.fft.fft(a[0]).real[0]
            return xp.linalg.cholesky(a)[-1, -1] + spectrum + ax.vmap(lambda x: x[-1] * table)(batch).sum()
        result = ax.jit(f, shapes=["(n, n)", None])(4 * np.eye(250), ax.ragged([[1.0], [2.0, 3.0]]))
        print(result, bool(lowered))
    """
    outputs = [run(code, ANYSHAPE_CACHE_DIR=tmp_path, PYTHONHASHSEED=seed) for seed in (1, 2)]
    assert outputs == ["18.0 True", "18.0 False"]


def test_it_is_on_by_default_in_the_users_cache_folder(tmp_path):
    run("ax.jit(xp.negative)(1.0)", ANYSHAPE_CACHE_DIR="", XDG_CACHE_HOME="", HOME=tmp_path)
    assert {path.relative_to(tmp_path).parts[:2] for path in entries()} == {(".cache", "anyshape")}


def test_a_limit_of_zero_turns_it_off():
    ax.config.update("cache_megabytes", 0)
    assert afresh(lambda x: x + 1, 1.0) == 2 and not entries()
    with pytest.raises(ValueError, match="whole number"):
        ax.config.update("cache_megabytes", "1 GB")


def test_loaded_code_reports_failures(generated):
    for _ in range(2):
        with pytest.raises(IndexError, match=rf"7.*{Path(__file__).name}"):
            afresh(lambda x, k: x[k], X, 7)
    assert len(generated) == 1


def test_loaded_code_calls_the_callbacks_of_its_own_process(generated):
    for function in (np.negative, np.square):
        result = afresh(lambda x, function=function: ax.pure_callback(function, x, x), X)
        np.testing.assert_array_equal(result, function(X))
    assert len(generated) == 1


def test_programs_that_differ_slightly_get_their_own_code():
    large = np.zeros(5000)
    other = np.where(np.arange(5000) == 2500, 1.0, 0.0)
    functions = [
        lambda x: 1 / (x * 0.0 * x), lambda x: 1 / (x * -0.0 * x), lambda x: x**2, lambda x: x**3,
        lambda x: x[1:], lambda x: x[:-1], lambda x: x.max(), lambda x: x.min(), lambda x: x - x[::-1],
        lambda x: x[::-1] - x, lambda x: x.astype("int32"), lambda x: x.astype("uint32"),
        lambda x: x[1] * large, lambda x: x[1] * other, lambda x: x[1] * large + other,
        lambda x: x[1] * other + other, lambda x: x + 1e-15, lambda x: x + 1.0000000000000002e-15,
    ]  # fmt: skip
    for function in functions * 2:
        np.testing.assert_array_equal(afresh(function, X), function(xp.asarray(X)), strict=True)


def test_a_name_identifies_a_primitive_of_the_library():
    import anyshape.scipy.special  # noqa: F401

    found = [x for x in gc.get_objects() if issubclass(type(x), core.Primitive)]
    own = [x for x in found if type(x).__module__.startswith("anyshape.") and type(x) is not ax.Primitive]
    counts = collections.Counter((type(x).__name__, x.name) for x in own)
    assert len(counts) > 50 and max(counts.values()) == 1


@pytest.mark.parametrize("setting", ["check_ir", "check_memory"])
def test_the_key_covers_the_settings(setting, monkeypatch):
    disk_cache.store(b"key", b"content")
    monkeypatch.setattr(ax.config, setting, not getattr(ax.config, setting))
    assert disk_cache.load(b"key") is None


def test_the_key_covers_the_processor_and_llvm(monkeypatch):
    disk_cache.store(b"key", b"content")
    target = dataclasses.replace(disk_cache.host_target(), features="+other")
    monkeypatch.setattr(disk_cache, "_toolchain", disk_cache._toolchain.__wrapped__)
    assert disk_cache.load(b"key") == b"content"
    for change in [(disk_cache, "host_target", lambda: target), (disk_cache.llvm, "llvm_version_info", (1,))]:
        with monkeypatch.context() as patch:
            patch.setattr(*change)
            assert disk_cache.load(b"key") is None


def test_the_key_covers_the_librarys_code(tmp_path):
    copy = shutil.copytree(Path(ax.__file__).parent, tmp_path / "copy/anyshape")
    code = f"""
        from anyshape.runtime import disk_cache
        print(disk_cache.load(b"key"))
        disk_cache.store(b"key", b"from the old code")
        print(disk_cache.load(b"key"))
        open({str(copy / "codegen/emit.py")!r}, "a").write("# An upgrade, under a running process.")
        disk_cache.store(b"late", b"from a mixture")
        print(len(list(disk_cache.folder().glob("*/*"))))
    """
    for count in (1, 2):
        lines = run(code, PYTHONPATH=copy.parent, ANYSHAPE_CACHE_DIR=tmp_path / "cache").splitlines()
        assert lines == ["None", "b'from the old code'", str(count)]


def test_a_damaged_entry_is_replaced(generated):
    function = lambda x: x * 3
    afresh(function, X)
    (entry,) = entries()
    good, middle = entry.read_bytes(), entry.stat().st_size // 2
    flipped = good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :]
    afresh(lambda x: x * 4, X)
    another = next(path for path in entries() if path != entry).read_bytes()
    for bad in [b"", good[:20], good[:-1], good + b"\0", flipped, bytes(len(good)), another]:
        entry.write_bytes(bad)
        generated.clear()
        for _ in range(2):
            np.testing.assert_array_equal(afresh(function, X), X * 3)
        assert len(generated) == 1


def test_concurrent_writers_never_show_a_partial_entry(tmp_path):
    code = """
        import os
        from anyshape.runtime import disk_cache
        hits = 0
        for k in range(300):
            key = bytes([k % 100])
            disk_cache.store(key, key * 10000)
            found = disk_cache.load(key)
            assert found in (None, key * 10000)
            hits += found is not None
        print(hits > 200, ax.jit(lambda x: x + 1)(1.0))
    """
    writers = [start(code, ANYSHAPE_CACHE_DIR=tmp_path, ANYSHAPE_CACHE_MB=2) for _ in range(3)]
    assert list(map(output_of, writers)) == ["True 2.0"] * 3
    assert not [path for path in entries() if path.suffix]


@forks
def test_a_writer_that_is_killed_leaves_no_entry():
    def die_halfway():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        disk_cache.store(b"key", bytes(10000))

    assert in_child(die_halfway) == -signal.SIGXFSZ
    assert [path.stat().st_size for path in entries()] == [5000] and disk_cache.load(b"key") is None
    ax.config.update("cache_megabytes", 1)
    time.sleep(0.02)  # File times advance in ticks.
    disk_cache.store(b"key", bytes(10000))
    assert disk_cache.load(b"key") == bytes(10000) and len(entries()) == 1


@forks
def test_a_full_disk_costs_only_time():
    def compile_with_no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        return afresh(lambda x: x + 5, 1.0) == 6

    assert in_child(compile_with_no_room) == 0 and not entries()


@forks
def test_a_read_only_folder_still_serves():
    def use():
        disk_cache._toolchain()
        # Nothing is read-only to root, and another user may be unable to read the sources.
        if os.geteuid() == 0:
            disk_cache._is_running_its_sources = lambda: True
            os.setuid(NOBODY)
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            ax.config.update("cache_dir", folder)
            disk_cache.store(b"old", b"content")
            for path in list(Path(folder).rglob("*")):
                path.chmod(0o500)
            disk_cache.store(b"new", b"content")
            return [disk_cache.load(b"old"), disk_cache.load(b"new")] == [b"content", None]

    assert in_child(use) == 0


def test_a_file_in_place_of_the_folder_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    ax.config.update("cache_dir", tmp_path / "file")
    assert afresh(lambda x: x + 6, 1.0) == 7


def test_it_is_private_whatever_the_umask():
    previous = os.umask(0)
    try:
        disk_cache.store(b"key", b"content")
    finally:
        os.umask(previous)
    (entry,) = entries()
    assert [stat.S_IMODE(x.stat().st_mode) for x in (entry, *entry.parents[:2])] == [0o600, 0o700, 0o700]


@pytest.mark.parametrize("part", ["entry", "folder"])
def test_what_others_could_have_written_is_not_loaded(part):
    disk_cache.store(b"key", b"content")
    path = entries()[0] if part == "entry" else disk_cache.folder()
    path.chmod(0o770)
    assert disk_cache.load(b"key") is None
    path.chmod(0o700)
    assert disk_cache.load(b"key") == b"content"
    if os.geteuid() == 0:
        os.chown(path, NOBODY, -1)
        assert disk_cache.load(b"key") is None


def test_it_is_bounded_and_keeps_what_is_in_use():
    ax.config.update("cache_megabytes", 2)
    disk_cache.store(b"favourite", b"content")
    stranger = entries()[0].with_name("notes.txt")
    stranger.touch()
    for number in range(700):
        disk_cache.store(str(number).encode(), bytes(6000))
        assert disk_cache.load(b"favourite") == b"content"
    disk_cache.store(b"too large", bytes(2**21))
    assert 2**20 < sum(path.stat().st_size for path in entries()) <= 2**21 and stranger.exists()
