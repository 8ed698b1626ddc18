"""Whole Jacobians and Hessians: one derivative product for each basis vector, under `vmap`."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from anyshape.core import Array, dtypes
from anyshape.dims import Dim
from anyshape.errors import located
from anyshape.ops.choice import convert
from anyshape.ops.indexmap import broadcast, iota, move_axis, reshape, slice_axis

from .autodiff import INTEGER_ADVICE, Function, jvp, vjp
from .boundary import Leaves, of_some_arguments, positions, transform
from .vmap import vmap


class _Basis:
    """The unit vectors of a list of arrays, taken as one long vector."""

    def __init__(self, arrays: Sequence[Array]) -> None:
        self.arrays = arrays
        self.starts: list[Dim] = list(accumulate((x.size for x in arrays), initial=0))
        self.count = self.starts.pop()

    def vectors(self) -> list[Array]:
        """Each array's part of every unit vector, stacked."""

        def part(x: Array, start: Dim) -> Array:
            shape = (self.count, *x.shape)
            position = reshape(iota([x.size]) + start, x.shape)
            return convert(iota(shape) == broadcast(position, shape), x.dtype)

        return list(map(part, self.arrays, self.starts))

    def block(self, stacked: Array, leaf: int, axis: int) -> Array:
        """The rows of `stacked` that belong to one array, with that array's axes placed at `axis`."""
        x, rest = self.arrays[leaf], stacked.shape[1:]
        rows = move_axis(slice_axis(stacked, 0, self.starts[leaf], x.size), 0, axis)
        return reshape(rows, (*rest[:axis], *x.shape, *rest[axis:]))


class _Problem:
    """One call of a function, seen as a map from arrays to arrays and auxiliary data."""

    outputs: Leaves

    def __init__(
        self, fun: Function, args: Any, kwargs: Any, argnums: int | Sequence[int], has_aux: bool
    ) -> None:
        chosen = positions(argnums, len(args), "argnums")
        self.function, self.has_aux = of_some_arguments(fun, args, kwargs, chosen), has_aux
        self.is_single = isinstance(argnums, int)
        self.inputs = Leaves(args[chosen[0]] if self.is_single else tuple(args[k] for k in chosen))

    def __call__(self, *arrays: Array) -> tuple[list[Array], Any]:
        args = self.inputs.rebuild(arrays)
        result = self.function(args) if self.is_single else self.function(*args)
        if self.has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
            raise TypeError("With has_aux=True the function must return a pair: (output, auxiliary data).")
        result, aux = result if self.has_aux else (result, None)
        self.outputs = Leaves(result)
        return self.outputs.arrays, aux

    def result(self, blocks: Sequence[Sequence[Array]], aux: Any) -> Any:
        """`blocks[output][input]` as the tree of the outputs, with a tree of the inputs at each leaf."""
        jacobian = self.outputs.structure.unflatten(map(self.inputs.structure.unflatten, blocks))
        return (jacobian, aux) if self.has_aux else jacobian


def _require_kinds(name: str, side: str, leaves: Leaves, kinds: str, holomorphic: bool) -> None:
    for x in leaves.arrays:
        if holomorphic and x.dtype.kind != "c":
            raise TypeError(f"{name} with holomorphic=True needs complex {side}, not {x.dtype}.")
        if not holomorphic and x.dtype.kind not in kinds:
            for_integers = INTEGER_ADVICE if side == "arguments" else "Convert them with astype."
            advice = "Pass holomorphic=True, or use jvp or vjp." if x.dtype.kind == "c" else for_integers
            raise TypeError(located(f"{name} needs float {side}, not {dtypes.describe(x.dtype)}. {advice}"))


@transform
def jacfwd(
    fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function:
    """The Jacobian of `fun` by forward mode, a column at a time. Prefer it for more outputs than inputs.

    The result is the tree of the outputs, with the tree of the arguments at each leaf. Each block has the
    axes of its output and then those of its argument. A `Ragged` counts as the vector of its `values`.
    """

    def jacobian(*args: Any, **kwargs: Any) -> Any:
        problem = _Problem(fun, args, kwargs, argnums, has_aux)
        _require_kinds("jacfwd", "arguments", problem.inputs, "f", holomorphic)
        basis = _Basis(problem.inputs.arrays)
        push = lambda tangents: jvp(problem, basis.arrays, tangents, has_aux=True)[1:]
        columns, aux = vmap(push, out_axes=(0, None), axis_size=basis.count)(basis.vectors())
        _require_kinds("jacfwd", "results", problem.outputs, "biufc", holomorphic)
        leaves = range(len(basis.arrays))
        return problem.result([[basis.block(y, k, y.ndim - 1) for k in leaves] for y in columns], aux)

    return jacobian


@transform
def jacrev(
    fun: Function,
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
) -> Function:
    """The Jacobian of `fun` by reverse mode, a row at a time, laid out as by `jacfwd`."""

    def jacobian(*args: Any, **kwargs: Any) -> Any:
        problem = _Problem(fun, args, kwargs, argnums, has_aux)
        _require_kinds("jacrev", "arguments", problem.inputs, "biufc" if allow_int else "fc", holomorphic)
        outputs, pull, aux = vjp(problem, *problem.inputs.arrays, has_aux=True)
        _require_kinds("jacrev", "results", problem.outputs, "f", holomorphic)
        basis = _Basis(outputs)
        rows = vmap(pull, axis_size=basis.count)(basis.vectors())
        return problem.result([[basis.block(x, k, 0) for x in rows] for k in range(len(outputs))], aux)

    return jacobian


jacobian = jacrev


@transform
def hessian(
    fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function:
    """The second derivatives of `fun`, by forward mode over reverse."""
    return jacfwd(jacrev(fun, argnums, has_aux, holomorphic), argnums, has_aux, holomorphic)
