"""Differentiate, vectorise and compile NumPy-style code, for sizes known only at run time."""

from . import (
    config,
    debug,
    distributed,
    dtypes,
    errors,
    flatten_util,
    lax,
    nn,
    numpy,
    ops,
    random,
    scipy,
    shapes,
    testing,
    tree,
    tree_util,
    typing,
)
from .api.autodiff import grad, jvp, linear_transpose, linearize, value_and_grad, vjp
from .api.callbacks import pure_callback
from .api.custom import checkpoint, custom_jvp, custom_vjp, remat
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

__version__ = "0.1.0"

__all__ = [
    "Array", "Device", "Primitive", "Ragged", "ShapeDtypeStruct", "ShapeError", "block_until_ready",
    "checkpoint", "config", "custom_jvp", "custom_vjp", "debug", "default_backend", "device_count",
    "device_get", "device_put", "devices", "disable_jit", "distributed", "dtypes", "ensure_compile_time_eval",
    "errors", "eval_shape", "flatten_util", "grad", "hessian", "jacfwd", "jacobian", "jacrev", "jit", "jvp",
    "lax", "linear_transpose", "linearize", "local_device_count", "local_devices", "make_ir", "mask",
    "named_call", "named_scope", "nn", "numpy", "ops", "pure_callback", "ragged", "random", "remat", "scipy",
    "shapecheck", "shapes", "testing", "tree", "tree_util", "typing", "value_and_grad", "vjp", "vmap",
]  # fmt: skip
