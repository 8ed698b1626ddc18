"""The parallel map: a body run on `count` independent items.

Its controls are vectors with each item's value for each of the body's symbols.
"""

from collections.abc import Sequence
from typing import Any

from anyshape.core import Array, ArrayType, Primitive, Program, stage_closed
from anyshape.dims import Dim, Symbol

from .region import Params, Region, Role, controls_and_operands
from .runs import Runs


class _ParallelMap(Region):
    def interpret(self, controls: list[Array], operands: list[Array], **params: Any) -> list[Array]:
        runs, symbols = Runs(operands, params), params["bodies"][0].symbols
        for item in range(params["count"]):
            try:
                runs.run(item, {symbol: sizes.item(item) for symbol, sizes in zip(symbols, controls)})
            except (ValueError, IndexError) as error:
                if not hasattr(error, "failed_check"):
                    raise
                failure, values = error.failed_check
                raise failure.exception(values, item) from None
        return runs.finish()

    def generalized(
        self, types: list[ArrayType], params: Params
    ) -> tuple[list[ArrayType], Params, dict[Symbol, int]]:
        count = Symbol("items")
        sizes = {count: params["count"]}

        def general(type_: ArrayType, role: Role) -> ArrayType:
            if role is Role.SHARED:
                return type_
            symbol = count if role is Role.STACKED else Symbol("total")
            sizes[symbol] = type_.shape[0]
            return type_.item().stacked(symbol.size)

        roles = [Role.STACKED] * len(controls_and_operands(types, params)[0]) + list(params["takes"])
        out_types = tuple(map(general, params["out_types"], params["gives"]))
        return list(map(general, types, roles)), params | {"count": count.size, "out_types": out_types}, sizes

    def batch_some(
        self, args: Any, batched: Sequence[bool], params: Params
    ) -> tuple[list[Array], list[bool]]:
        if Role.PACKED in params["takes"] + params["gives"]:
            return self.batch_items(args, batched, params)
        return super().batch_some(args, batched, params)


parallel_map_p = _ParallelMap("parallel_map")


def parallel_map(
    body: Program,
    count: Dim,
    sizes: Sequence[Array],
    operands: Sequence[Array],
    takes: Sequence[Role],
    totals: Sequence[Dim | None] = (),
) -> list[Array]:
    """Outputs are stacked, except that one with an entry in `totals` is packed into that many elements."""
    totals = totals or [None] * len(body.outputs)
    results: list[Array] = parallel_map_p.bind(
        *sizes,
        *operands,
        bodies=(body,),
        takes=tuple(takes),
        gives=tuple(Role.STACKED if total is None else Role.PACKED for total in totals),
        out_types=tuple(
            type_.stacked(count) if total is None else type_.with_shape((total,))
            for type_, total in zip(body.out_types, totals)
        ),
        count=count,
    )
    return results


def roles_of(batched: Sequence[bool]) -> list[Role]:
    return [Role.STACKED if has_axis else Role.SHARED for has_axis in batched]


def map_primitive(
    primitive: Primitive, args: Sequence[Array], batched: Sequence[bool], params: Params
) -> tuple[list[Array], list[bool]]:
    """The batching rule that suits any primitive."""
    types = [x.type.item() if has_axis else x.type for x, has_axis in zip(args, batched)]
    body = stage_closed(lambda *item: primitive.as_list(primitive.bind(*item, **params)), types)
    results = parallel_map(body, args[list(batched).index(True)].shape[0], [], args, roles_of(batched))
    return results, [True] * len(results)
