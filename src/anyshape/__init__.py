"""Differentiate, vectorise and compile NumPy-style code, for sizes known only at run time."""

import importlib
from typing import TYPE_CHECKING

from . import config, errors, numpy, ops
from .api.autodiff import grad, jvp, linear_transpose, linearize, value_and_grad, vjp
from .api.callbacks import pure_callback
from .api.custom import checkpoint, closure_convert, custom_jvp, custom_vjp, remat
from .api.devices import (
    Device,
    block_until_ready,
    default_backend,
    device_count,
    device_get,
    device_put,
    devices,
    local_device_count,
    local_devices,
)
from .api.inspection import ShapeDtypeStruct, eval_shape, make_ir
from .api.jacobians import hessian, jacfwd, jacobian, jacrev
from .api.jit import disable_jit, jit
from .api.mask import mask, shapecheck
from .api.ragged import ragged
from .api.scopes import ensure_compile_time_eval, named_call, named_scope
from .api.vmap import vmap
from .control.callback import UserPrimitive as Primitive
from .core import Array, Ragged
from .errors import ShapeError

if TYPE_CHECKING:
    from . import (
        debug,
        distributed,
        dtypes,
        flatten_util,
        lax,
        nn,
        random,
        scipy,
        shapes,
        testing,
        tree,
        tree_util,
        typing,
    )  # fmt: skip
else:

    def __getattr__(name):
        """The other modules load at their first use."""
        if name in __all__:
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"anyshape has no {name!r}.{_IN_PLACE_OF_JAX.get(name, '')}")

    def __dir__():
        return __all__


__version__ = "0.1.0"

_IN_PLACE_OF_JAX = {
    "make_jaxpr": " Use make_ir.",
    "pmap": " Use distributed.spmd, under mpiexec.",
    "shard_map": " Use distributed.spmd, under mpiexec.",
    "clear_caches": " Each function under jit has clear_cache().",
}

__all__ = [
    "Array", "Device", "Primitive", "Ragged", "ShapeDtypeStruct", "ShapeError", "block_until_ready",
    "checkpoint", "closure_convert", "config", "custom_jvp", "custom_vjp", "debug", "default_backend",
    "device_count", "device_get", "device_put", "devices", "disable_jit", "distributed", "dtypes",
    "ensure_compile_time_eval", "errors", "eval_shape", "flatten_util", "grad", "hessian", "jacfwd",
    "jacobian", "jacrev", "jit", "jvp", "lax", "linear_transpose", "linearize", "local_device_count",
    "local_devices", "make_ir", "mask", "named_call", "named_scope", "nn", "numpy", "ops", "pure_callback",
    "ragged", "random", "remat", "scipy", "shapecheck", "shapes", "testing", "tree", "tree_util", "typing",
    "value_and_grad", "vjp", "vmap",
]  # fmt: skip
