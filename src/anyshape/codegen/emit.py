"""From the loop IR to the text of an LLVM module. Nothing that a user wrote appears in it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from anyshape.core.dtypes import INT64
from anyshape.loops import ir
from anyshape.loops.ir import Buffer, Order, Space, Statement, Value
from anyshape.loops.memory import fixed_bytes

from . import abi
from .access import Accesses, stored_type

_ATTRIBUTES = 'nounwind "min-legal-vector-width"="512" "prefer-vector-width"="512"'
_SHORTEST_SHARE = 25_000  # Characters, which LLVM compiles in some 30 ms.
_LIKELY = ', !prof !{!"branch_weights", i32 1000000, i32 1}'


def _head(function: str) -> str:
    """A poll is in the midst of hot loops. If it kept no float in a register, LLVM would keep them in memory.

    Windows's convention keeps ten, on any system. Those that keep more lose the upper halves of vectors.
    """
    return f"{'win64cc ' * (function == 'anyshape.poll')}i64 @{function}"


@dataclass
class Module:
    """`sites` are the failures and Python functions that the code refers to by number."""

    definitions: dict[str, str] = field(default_factory=dict)
    imports: dict[str, str] = field(default_factory=dict)
    natives: dict[str, ir.Native] = field(default_factory=dict)
    sites: list[Any] = field(default_factory=list)
    slots: dict[Buffer, int] = field(default_factory=dict)
    of_scalars: set[Buffer] = field(default_factory=set)
    tables: dict[bytes, str] = field(default_factory=dict)
    unnamed: dict[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n".join([*self.imports.values(), *self.definitions.values()])

    def divided(self, most: int) -> list[str]:
        """The texts of modules of like length that together are this one."""
        functions = {name: text for name, text in self.definitions.items() if text.startswith("define")}
        count = min(most, len(functions), sum(map(len, functions.values())) // _SHORTEST_SHARE)
        if count < 2:
            return [self.text]
        shares: list[dict[str, str]] = [{} for _ in range(count)]
        for name in sorted(functions, key=lambda name: -len(functions[name])):
            min(shares, key=lambda share: sum(map(len, share.values())))[name] = functions[name]
        heads = {
            name: "declare" + text[len("define") : text.index(")") + 1] for name, text in functions.items()
        }
        return [
            "\n".join([*self.imports.values(), *(self.definitions | heads | share).values()])
            for share in shares
        ]

    def site(self, target: Any) -> str:
        self.sites.append(target)
        return str(len(self.sites) - 1)

    def table(self, content: bytes) -> str:
        if content not in self.tables:
            name = self.tables[content] = f"@table{len(self.tables)}"
            escaped = "".join(f"\\{byte:02x}" for byte in content)
            self.definitions[name] = f'{name} = private constant [{len(content)} x i8] c"{escaped}", align 64'
        return self.tables[content]


class FunctionEmitter(Accesses):
    def __init__(self, module: Module) -> None:
        super().__init__()
        self.module, self.current, self.on_failure = module, "entry", "leave"
        self.of_scalars = module.of_scalars

    def finish(self, params: Sequence[str], name: str = "", result: str = "0") -> str:
        """Add the function to the module, and return its name. Equal ones that need no name are one."""
        header = f"({', '.join(f'i64 {param}' for param in params)}) {_ATTRIBUTES} {{"
        ending = ["br label %leave", "leave:", f"ret i64 {result}", "}"]
        text, unnamed = (
            "\n".join([header, "entry:", *self.prologue, *self.lines, *ending]),
            self.module.unnamed,
        )
        if not name and text in unnamed:
            return unnamed[text]
        name = name or unnamed.setdefault(text, f"part{len(unnamed)}")
        self.module.definitions[name] = f"define {_head(name)}{text}"
        return name

    def block(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            getattr(self, statement.kind)(statement)

    def start(self, label: str, jump: str | None = None) -> None:
        self.lines += f"br label %{label}" if jump is None else jump, f"{label}:"
        self.current = label

    def branch(self, condition: str, label: str, otherwise: str, weights: str = "") -> None:
        """Go on at the new `label` if `condition`."""
        self.start(label, f"br i1 {condition}, label %{label}, label %{otherwise}{weights}")

    def leave_unless(self, condition: str, otherwise: str | None = None) -> None:
        self.branch(condition, self.fresh("ok"), otherwise or self.on_failure, _LIKELY)

    @contextlib.contextmanager
    def rarely_unless(self, condition: str) -> Iterator[None]:
        """A block that is out of the way of the usual path."""
        rare, passed = self.fresh("rare"), self.fresh("ok")
        self.start(rare, f"br i1 {condition}, label %{passed}, label %{rare}{_LIKELY}")
        yield
        self.start(passed)

    def external(self, name: str, *args: str) -> str:
        """Call a function of another module, with operands that carry their types."""
        self.module.imports[name] = f"declare {_head(name)}({', '.join(arg.split()[0] for arg in args)})"
        return self.emit(f"call {_head(name)}({', '.join(args)})")

    def runtime(self, name: str, *args: str) -> str:
        return self.external(f"anyshape.{name}", *(f"i64 {arg}" for arg in ("%workspace", *args)))

    def word(self, address: str, position: int, type_: str = "i64") -> str:
        return self.emit(f"load {type_}, ptr {self._word_pointer(address, position)}")

    def _word_pointer(self, address: str, position: int) -> str:
        pointer = self.emit(f"inttoptr i64 {address} to ptr")
        return self.emit(f"getelementptr i64, ptr {pointer}, i64 {position}")

    def packed(self, words: Sequence[str]) -> str:
        """The address of `words`, which carry their types, on the stack."""
        memory = self.stack(f"[{len(words)} x i64]")
        for position, word in enumerate(words):
            self.lines.append(
                f"store {word}, ptr {self.emit(f'getelementptr i64, ptr {memory}, i64 {position}')}"
            )
        return self.emit(f"ptrtoint ptr {memory} to i64")

    def _succeeded(self, address: str) -> str:
        self.leave_unless(self.emit(f"icmp ne i64 {address}, 0"))
        return self.emit(f"inttoptr i64 {address} to ptr")

    def alloc(self, alloc: ir.Alloc) -> None:
        buffer, module = alloc.buffer, self.module
        if buffer.data is not None:
            pointer = module.table(buffer.data.tobytes())
        elif buffer.space is Space.RESULT:
            site = module.site(abi.ResultRequest(buffer.position, buffer.dtype))
            pointer = self._succeeded(
                self.runtime("call_python", site, self.packed([self.typed(buffer.shape[0])]))
            )
        elif buffer.space is not Space.LOCAL:
            pointer = self.word("%arguments", buffer.position + 1, "ptr")
        elif buffer in module.slots:
            size = self.emit(f"mul {self.typed(buffer.shape[0])}, {buffer.dtype.itemsize}")
            pointer = self._succeeded(self.runtime("reserve", str(module.slots[buffer]), size))
        else:
            size_in_bytes = fixed_bytes(buffer) or 0
            count = size_in_bytes // buffer.dtype.itemsize
            pointer = self.stack(f"[{count} x {stored_type(buffer.dtype)}]", 64 if size_in_bytes > 16 else 8)
            # This also keeps LLVM 22's SROA from merging a run of stores, which it misplaces if they descend.
            self.lines.append(f"call void @llvm.lifetime.start(ptr {pointer})")
        self.names[buffer] = pointer

    def loop(self, loop: ir.Loop) -> None:
        extent, head, end = self.name(loop.extent), self.fresh("loop"), self.fresh("end")
        is_backward, index, following = loop.order is Order.BACKWARD, self.fresh(), self.fresh()
        first, step, last = (self.emit(f"sub i64 {extent}, 1"), -1, "-1") if is_backward else ("0", 1, extent)
        before = self.current
        self.branch(self.emit(f"icmp sgt i64 {extent}, 0"), head, end)
        self.names[loop.index], phi_line = index, len(self.lines)
        self.lines.append("")
        self.block(loop.body)
        self.lines[phi_line] = f"{index} = phi i64 [{first}, %{before}], [{following}, %{self.current}]"
        self.lines.append(f"{following} = add nsw i64 {index}, {step}")
        self.branch(self.emit(f"icmp eq i64 {following}, {last}"), end, head)

    def leave_on_failure(self) -> None:
        self.leave_unless(
            self.emit(f"icmp eq i64 {self.word('%workspace', abi.FAILED_ITEM)}, {ir.NO_FAILURE}")
        )

    def while_(self, loop: ir.While) -> None:
        head, end = self.fresh("while"), self.fresh("end")
        self.start(head)
        flag = self.emit(f"load i8, ptr {self.names[loop.flag]}")
        self.branch(self.emit(f"icmp ne i8 {flag}, 0"), self.fresh("do"), end)
        self.block(loop.body)
        self.start(end, f"br label %{head}")

    def when(self, branch: ir.When) -> None:
        end = self.fresh("end")
        self.branch(self.name(branch.condition), self.fresh("then"), end)
        self.block(branch.body)
        self.start(end)

    def attempt(self, attempt: ir.Attempt) -> None:
        previous, self.on_failure = self.on_failure, self.fresh("attempted")
        self.leave_unless(
            self.emit(f"icmp slt {self.typed(attempt.item)}, {self.word('%workspace', abi.FAILED_ITEM)}")
        )
        self.block(attempt.body)
        self.start(self.on_failure)
        self.on_failure = previous

    def check(self, check: ir.Check) -> None:
        if check.failure is None:
            return self.leave_unless(self.name(check.holds))
        passed, failed = self.fresh("ok"), self.fresh("failed")
        self.start(failed, f"br i1 {self.name(check.holds)}, label %{passed}, label %{failed}{_LIKELY}")
        values = [*map(self.name, check.values), *"0000"][: abi.FAILURE_WORDS - abi.FAILED_VALUES]
        self.runtime("fail", self.name(check.item), self.module.site(check.failure), *values)
        self.start(passed, f"br label %{self.on_failure}")

    def poll(self, poll: ir.Poll) -> None:
        place = self._word_pointer("%workspace", abi.FUEL)
        left = self.emit(f"sub i64 {self.emit(f'load i64, ptr {place}')}, {poll.cycles}")
        for extent, cycles in poll.per_trip.items():
            trips = self.operation("max", INT64, 1, self.name(extent), "0")
            left = self.emit(f"sub i64 {left}, {self.emit(f'mul i64 {trips}, {cycles}')}")
        self.lines.append(f"store i64 {left}, ptr {place}")
        if poll.looks:
            with self.rarely_unless(self.emit(f"icmp sge i64 {left}, 0")):
                self.leave_unless(self.emit(f"icmp ne i64 {self.runtime('poll')}, 0"))

    def failed_item(self, value: Value) -> None:
        self.names[value] = self.word("%workspace", abi.FAILED_ITEM)

    def call(self, call: ir.Call) -> None:
        args = [
            f"ptr {self.pointer(x.buffer, x.index)}" if isinstance(x, ir.Address) else self.typed(x)
            for x in call.args
        ]
        if isinstance(call.target, ir.Native):
            self.module.natives[call.target.name] = call.target
        if isinstance(call.target, ir.Deferred):
            name, count = call.target.name, sum(isinstance(x, Value) for x in call.args)
            self.module.imports[name] = f"@{name} = external global i64"
            arguments = self.packed([f"i64 {self.packed(args[1:count])}", *args[count:]])
            self.runtime("run_deferred", f"ptrtoint (ptr @{name} to i64)", arguments)
            self.leave_on_failure()
        elif isinstance(call.target, ir.Native):
            self.external(call.target.name, *args)
        else:
            assert all(isinstance(x, ir.Address) or x.dtype == INT64 for x in call.args)
            self._succeeded(self.runtime("call_python", self.module.site(call.target), self.packed(args)))
