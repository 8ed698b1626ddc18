"""A plugin, `-p gpu.everywhere`, with which any suite's compiled code runs on the device."""

import pytest

from anyshape import hooks
from anyshape.api.devices import gpu_named
from anyshape.compiler.gpu import compile_for_gpu

from .support import DEVICE


class OnDevice:
    """Stands in for an executable of the CPU."""

    def __init__(self, program):
        self.executable, self.gpu = compile_for_gpu(program), gpu_named(DEVICE)

    def at_sizes(self, sizes):
        def run(inputs):
            with self.gpu.current():
                results = self.executable.run(self.gpu, sizes, list(map(self.gpu.upload, inputs)))
            return [x.data for x in results]

        return run


@pytest.fixture(scope="module", autouse=True)
def compiled_code_runs_on_the_device():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hooks, "compile_program", OnDevice)
        yield
