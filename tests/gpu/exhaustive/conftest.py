import zlib

import pytest

from ..assembly import AMD, NVIDIA, assemble
from ..support import DEVICE, launched


@pytest.fixture
def assembled(request):
    """Assemble every kernel that the test launches. The tests share out the four architectures."""
    with launched() as kernels:
        yield
    if DEVICE == "emulator":
        architecture = (NVIDIA + AMD)[zlib.crc32(request.node.name.encode()) % 4]
        for kernel in dict.fromkeys(kernels):
            assemble(kernel, [architecture])
