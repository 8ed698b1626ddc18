"""Loads and stores in LLVM: scalar, consecutive, masked and scattered."""

from collections.abc import Container

from anyshape.core import DType
from anyshape.core.dtypes import BOOL, INT64
from anyshape.loops import ir
from anyshape.loops.ir import Buffer, Index, Value

from .text import Instructions, lane_list, type_name


def stored_type(dtype: DType, lanes: int = 1) -> str:
    """A bool takes a byte in memory."""
    return (
        type_name(dtype, lanes).replace("i1>", "i8>")
        if lanes > 1
        else "i8"
        if dtype == BOOL
        else type_name(dtype)
    )


def _leading_lanes(mask: Value | None) -> int:
    """The number of active lanes of a constant mask that has them all first, or else 0."""
    lanes = mask.known if mask is not None else None
    return sum(lanes) if isinstance(lanes, tuple) and list(lanes) == sorted(lanes, reverse=True) else 0


class Accesses(Instructions):
    def __init__(self) -> None:
        super().__init__()
        self.prologue: list[str] = []
        self.of_scalars: Container[Buffer] = ()
        """The buffers whose vectors are moved lane by lane."""

    def stack(self, type_: str, alignment: int = 8) -> str:
        name = self.fresh()
        self.prologue.append(f"{name} = alloca {type_}, align {alignment}")
        return name

    def pointer(self, buffer: Buffer, index: Index) -> str:
        return self._offset(self.names[buffer], buffer.dtype, self.name(index[0]) if index else "0")

    def _offset(self, pointer: str, dtype: DType, elements: str) -> str:
        if elements == "0":
            return pointer
        return self.emit(f"getelementptr {stored_type(dtype)}, ptr {pointer}, i64 {elements}")

    def _lanes(self, vector: Value) -> list[str]:
        if vector.op == "const":
            return [
                str(int(x))
                for x in (vector.attr if isinstance(vector.attr, tuple) else [vector.attr] * vector.lanes)
            ]
        return [self.emit(f"extractelement {self.typed(vector)}, i32 {lane}") for lane in range(vector.lanes)]

    def _offsets(self, access: ir.Load | ir.Store, lanes: int) -> Value | None:
        if access.offsets is not None or lanes == 1 or access.buffer not in self.of_scalars:
            return access.offsets
        count = lanes if access.mask is None else _leading_lanes(access.mask)
        return Value("const", (), INT64, lanes, tuple(k % count for k in range(lanes))) if count else None

    def _read(self, pointer: str, dtype: DType, lanes: int, offsets: Value | None, mask: Value | None) -> str:
        type_, alignment = stored_type(dtype, lanes), dtype.itemsize
        if offsets is not None:
            # Separate loads are as fast as the gather instructions of most processors, and faster on AMD's.
            loaded, element = "poison", stored_type(dtype)
            for lane, offset in enumerate(self._lanes(offsets)):
                scalar = self.emit(f"load {element}, ptr {self._offset(pointer, dtype, offset)}")
                loaded = self.emit(f"insertelement {type_} {loaded}, {element} {scalar}, i32 {lane}")
        elif count := _leading_lanes(mask):
            narrow = f"<{count} x {stored_type(dtype)}>"
            first = f"{narrow} {self.emit(f'load {narrow}, ptr {pointer}, align {alignment}')}"
            padding = lane_list([min(lane, count) for lane in range(lanes)])
            loaded = self.emit(f"shufflevector {first}, {narrow} zeroinitializer, {padding}")
        elif mask is not None:
            operands = f"ptr align {alignment} {pointer}, {self.typed(mask)}, {type_} zeroinitializer"
            loaded = self.emit(f"call {type_} @llvm.masked.load({operands})")
        else:
            loaded = self.emit(f"load {type_}, ptr {pointer}, align {alignment}")
        return self.emit(f"icmp ne {type_} {loaded}, zeroinitializer") if dtype == BOOL else loaded

    def load(self, load: ir.Load) -> None:
        pointer = self.pointer(load.buffer, load.index)
        self.names[load] = self._read(
            pointer, load.dtype, load.lanes, self._offsets(load, load.lanes), load.mask
        )

    def prefetch(self, store: ir.Prefetch) -> None:
        pointer = self.pointer(store.buffer, store.index)
        self.lines.append(f"call void @llvm.prefetch(ptr {pointer}, i32 1, i32 3, i32 1)")

    def store(self, store: ir.Store) -> None:
        assert store.combine is None, "Updates are spelled out before code generation."
        dtype, lanes, value = store.buffer.dtype, store.value.lanes, self.typed(store.value)
        pointer, type_ = self.pointer(store.buffer, store.index), stored_type(dtype, lanes)
        if dtype == BOOL:
            value = f"{type_} {self.emit(f'zext {value} to {type_}')}"
        count = _leading_lanes(store.mask)
        if (offsets := self._offsets(store, lanes)) is not None:
            targets = [self._offset(pointer, dtype, offset) for offset in self._lanes(offsets)]
            if count:
                targets = targets[:count]
            elif store.mask is not None:
                # Idle lanes write to a spare word, which is cheaper than a branch for each.
                spare, pairs = self.stack("i64"), zip(self._lanes(store.mask), targets)
                targets = [
                    self.emit(f"select i1 {active}, ptr {target}, ptr {spare}") for active, target in pairs
                ]
            for lane, target in enumerate(targets):
                element = self.emit(f"extractelement {value}, i32 {lane}")
                self.lines.append(f"store {stored_type(dtype)} {element}, ptr {target}")
        elif count:
            first = self.emit(f"shufflevector {value}, {value}, {lane_list(range(count))}")
            self.lines.append(
                f"store <{count} x {stored_type(dtype)}> {first}, ptr {pointer}, align {dtype.itemsize}"
            )
        elif store.mask is not None:
            operands = f"{value}, ptr align {dtype.itemsize} {pointer}, {self.typed(store.mask)}"
            self.lines.append(f"call void @llvm.masked.store({operands})")
        else:
            if lanes > 1 and dtype.kind == "f" and store.value.op == "select":
                # LLVM would make this a masked store, which takes AMD's processors ten times as long.
                value = f"{type_} {self.fenced(type_, self.name(store.value))}"
            self.lines.append(f"store {value}, ptr {pointer}, align {dtype.itemsize}")
