"""One trial: a program, a way to compile it, the compiler's settings, and the checks on what it gives."""

import contextlib
import dataclasses
import functools
from unittest import mock

import numpy as np
from hypothesis import strategies

import anyshape as ax
import anyshape.numpy as xp
from anyshape.codegen.machine import host_target
from anyshape.compiler import executable
from anyshape.loops import lane_plan, schedule, stages, unroll
from anyshape.runtime import loaded, threads

from .exact import DTYPES, Exact
from .smooth import Smooth
from .ways import WAYS, sizes_for
from .writer import ARGUMENTS


@dataclasses.dataclass
class Trial:
    writer: type
    tape: bytes
    steps: int
    way: object
    has_gradient: bool
    seed: int
    """For the sizes, the dtypes and the values."""
    vector_bytes: int
    acts_large: bool
    """Whether the passes treat small arrays as they would large ones, with threads, blocks and more lanes."""
    checks_memory: bool

    def check(self, compiling=None):
        """`compiling` is a context to compile and run in, in place of the CPU's settings."""
        rng, plain = np.random.default_rng(self.seed), self.writer.program(self.tape, self.steps)
        program = _with_gradient(plain) if self.has_gradient and self.writer is Smooth else plain
        dtypes = [DTYPES[k] for k in rng.integers(len(DTYPES), size=len(ARGUMENTS))]
        cases = [self.writer.arguments(rng, sizes, dtypes) for sizes in sizes_for(self.way, rng)]
        with compiling or self._settings():
            run = self.way(program)
            threads.set_thread_count(1)
            alone = run(cases)
            threads.set_thread_count(2)
            together = run(cases)
        threads.set_thread_count(threads.default_thread_count())
        for results, repeated, args in zip(alone, together, cases):
            with ax.disable_jit():
                expected = program(*args)
            for result, again, wanted in zip(results, repeated, expected, strict=True):
                _assert_identical(again, result)
                (_assert_identical if self.writer is Exact else _assert_close)(result, wanted)
        if program is not plain:
            _check_against_differences(plain, cases[0], alone[0][-len(ARGUMENTS) :], rng)

    @contextlib.contextmanager
    def _settings(self):
        with contextlib.ExitStack() as stack:
            change = lambda owner, **values: stack.enter_context(mock.patch.multiple(owner, **values))
            change(ax.config, check_memory=self.checks_memory, check_ir=self.checks_memory, cache_megabytes=0)
            if self.checks_memory:  # The checks are of our passes, so LLVM may take its quick way.
                change(loaded, object_files=functools.partial(loaded.object_files, level=0))
            change(executable, _cache=type(executable._cache)())
            # LLVM splits vectors that are wider than this processor's, so any machine can run every width.
            target = dataclasses.replace(host_target(), vector_bytes=self.vector_bytes)
            change(executable, host_target=lambda: target)
            if self.acts_large:
                change(schedule, CHUNK_CYCLES=40, SUM_BLOCK=8, _LONGEST_LONE_ITEM=2)
                change(lane_plan, HOT_ITERATIONS=1)
                change(unroll, _HOT_REPEATS=1)
                change(stages, _BLOCK_STEPS=4, _FEWEST_STEPS=3, _LEAST_CYCLES=0, _CYCLES_PER_HANDOVER=0)
            yield


def _score(results):
    return sum(xp.sum(xp.tanh(x)) for x in results)


def _with_gradient(program):
    def both(*args):
        scored = lambda *args: (_score(results := program(*args)), results)
        gradients, results = ax.grad(scored, range(len(args)), has_aux=True)(*args)
        return [*results, *gradients]

    return both


def _check_against_differences(program, args, gradients, rng):
    """Programs have kinks and jumps. A step may cross one, so one of two steps must agree."""
    directions = [rng.standard_normal(x.shape) for x in args]
    slope = sum(
        np.sum(np.asarray(gradient) * direction) for gradient, direction in zip(gradients, directions)
    )
    with ax.disable_jit():
        at = lambda step: float(_score(program(*(x + step * d for x, d in zip(args, directions)))))
        differences = ((at(step) - at(-step)) / (2 * step) for step in (1e-6, 1e-8))
        assert any(np.isclose(slope, difference, rtol=1e-4, atol=1e-4) for difference in differences)


def _assert_close(result, wanted):
    np.testing.assert_allclose(np.asarray(result), np.asarray(wanted), rtol=1e-8, atol=1e-9, strict=True)


def _assert_identical(result, wanted):
    """The same bits, except among NaNs."""
    result, wanted = np.asarray(result), np.asarray(wanted)
    assert result.dtype == wanted.dtype
    for x, y in zip((result.real, result.imag), (wanted.real, wanted.imag)):
        np.testing.assert_array_equal(x, y, strict=True)
        np.testing.assert_array_equal(np.signbit(x) & (x == 0), np.signbit(y) & (y == 0))


_TAPE = 200
_OPTIONS = {
    "writer": [Exact, Smooth],
    "steps": [1, 1, 1, 2, 2, 3, 4, 6],  # A step may hold a dozen more, and time grows with them all.
    "way": WAYS,
    "has_gradient": [False, True],
    "vector_bytes": [32, 64, 16],
    "acts_large": [False, True],
    "checks_memory": [False, True],
}
TRIALS = strategies.builds(
    Trial,
    tape=strategies.binary(min_size=_TAPE, max_size=_TAPE),
    seed=strategies.integers(0, 2**32),
    **{name: strategies.sampled_from(options) for name, options in _OPTIONS.items()},
)


def seeded_trial(seed, **fixed):
    rng = np.random.default_rng(seed)
    drawn = {name: options[rng.integers(len(options))] for name, options in _OPTIONS.items()}
    return Trial(tape=rng.bytes(_TAPE), seed=seed, **drawn | fixed)
