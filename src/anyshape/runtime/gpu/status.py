"""The host's end of the error channel."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anyshape.core.dtypes import INT64
from anyshape.loops.gpu.failures import RECORD_WORDS, RECORDS, STATUS_WORDS
from anyshape.loops.gpu.ir import MOST_TEAMS
from anyshape.loops.ir import NO_FAILURE

from .device import Gpu, Memory

_CLEAN = np.full(RECORDS, NO_FAILURE).view(np.uint8)


class Failed(Exception):
    """A check has failed. The host goes on for as long as a lower item might fail too."""

    def __init__(self, failure: Any, values: Sequence[int], item: int) -> None:
        self.failure, self.values, self.item = failure, values, item

    def for_user(self) -> Exception:
        error: Exception = self.failure.exception(self.values, self.item if self.item >= 0 else None)
        return error


class Status:
    """The status buffer of one call. Kernels do nothing after a failed one, so launches need not wait."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu, self.launches = gpu, 0
        self.unsettled: dict[int, Sequence[Any]] = {}
        """The failures of each launch that may have failed."""
        try:
            self.memory: Memory = gpu.clean_statuses.pop()
        except IndexError:
            self.memory = gpu.allocate([STATUS_WORDS], INT64)
            gpu.write(self.memory[: _CLEAN.size], _CLEAN)

    def next_launch(self, failures: Sequence[Any]) -> int:
        self.launches += 1
        if failures:
            self.unsettled[self.launches] = failures
        return self.launches

    def _read(self, start: int, count: int) -> list[int]:
        size = INT64.itemsize
        words: list[int] = (
            self.gpu.download(self.memory[start * size : (start + count) * size]).view(INT64).tolist()
        )
        return words

    def settle(self) -> None:
        """Raise the failure of a queued kernel, if there is one."""
        unsettled, self.unsettled = self.unsettled, {}
        launch, key = self._read(0, RECORDS) if unsettled else (NO_FAILURE, 0)
        if launch != NO_FAILURE:
            item, number, *values = self._read(RECORDS + key % MOST_TEAMS * RECORD_WORDS, RECORD_WORDS)
            self.gpu.write(self.memory[: _CLEAN.size], _CLEAN)
            raise Failed(unsettled[launch][number], values, item)

    def close(self) -> None:
        """Wait for all work, and leave the buffer to the next call."""
        self.settle()
        self.gpu.synchronize()
        self.gpu.clean_statuses.append(self.memory)
