"""Which of a Triton kernel's arguments it reads and writes through. `tutti init` uses this file too."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field

# The definition of a function that a kernel calls by this expression, if it is not one of Triton's own.
Resolve = Callable[[ast.expr], ast.FunctionDef | None]

WRITES = ("store", "scatter", "async_copy_shared_to_global")
READS = ("load", "gather", "async_copy_global_to_shared")


@dataclass
class Access:
    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)


def _parameters(function: ast.FunctionDef) -> list[str]:
    return [it.arg for it in function.args.posonlyargs + function.args.args + function.args.kwonlyargs]


class Flow:
    """Follows each argument into the variables that may point where it does, over all branches.

    An integer that is added to a pointer counts too, unless `only_certain` is set.
    """

    def __init__(
        self,
        function: ast.FunctionDef,
        resolve: Resolve,
        only_certain: bool = False,
        callers: tuple[ast.AST, ...] = (),
    ) -> None:
        self.function, self.resolve = function, resolve
        self.only_certain, self.callers = only_certain, callers
        self.origins = {name: {name} for name in _parameters(function)}
        known = -1
        while known != (known := sum(map(len, self.origins.values()))):
            for node in ast.walk(function):
                if isinstance(node, ast.Assign):
                    self.assign(node.targets[0], node.value)
                elif isinstance(node, ast.AnnAssign) and node.value:
                    self.assign(node.target, node.value)
                elif isinstance(node, ast.AugAssign):
                    self.assign(node.target, ast.BinOp(node.target, node.op, node.value))

    def assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self.origins.setdefault(target.id, set()).update(self.pointers_in(value))
        elif isinstance(target, ast.Tuple):
            parts = value.elts if isinstance(value, ast.Tuple) else [value] * len(target.elts)
            for inner, part in zip(target.elts, parts, strict=False):
                self.assign(inner, part)

    def pointers_in(self, node: ast.AST) -> set[str]:
        parts: list[ast.expr] = []
        if isinstance(node, ast.Name):
            return self.origins.get(node.id, set())
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            parts = [node.left] if self.only_certain else [node.left, node.right]
        elif isinstance(node, ast.IfExp):
            parts = [node.body, node.orelse]
        elif isinstance(node, ast.Tuple | ast.List):
            parts = node.elts
        elif isinstance(node, ast.Subscript | ast.Attribute):
            parts = [] if getattr(node, "attr", "") in ("dtype", "type", "shape") else [node.value]
        elif isinstance(node, ast.Call) and not _called_name(node).startswith((*READS, "atomic_")):
            parts = _operands(node)[: 1 if self.only_certain else None]
        return {name for part in parts for name in self.pointers_in(part)}

    def access(self) -> Access:
        access = Access()
        for call in (node for node in ast.walk(self.function) if isinstance(node, ast.Call)):
            name, operands, callee = _called_name(call), _operands(call), self.resolve(call.func)
            if callee is not None and callee not in self.callers:
                inner = Flow(callee, self.resolve, self.only_certain, (*self.callers, callee)).access()
                given = dict(zip(_parameters(callee), call.args, strict=False))
                for parameter, value in (given | {str(it.arg): it.value for it in call.keywords}).items():
                    access.read |= self.pointers_in(value) if parameter in inner.read else set()
                    access.written |= self.pointers_in(value) if parameter in inner.written else set()
            elif name.startswith((*READS, *WRITES, "atomic_")) and operands:
                pointers = self.pointers_in(operands[0])
                access.read |= set() if name.startswith(WRITES) else pointers
                access.written |= set() if name.startswith(READS) else pointers
            elif not self.only_certain and (name.startswith("inline_asm") or name in self.origins):
                # Assembly, or a function that came as an argument, may do anything.
                pointers = {name for operand in operands for name in self.pointers_in(operand)}
                access.read |= pointers
                access.written |= pointers
        return access


def _called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _operands(call: ast.Call) -> list[ast.expr]:
    """The pointer first: that of tl.load(pointer), of tl.load(pointer=pointer) or of descriptor.load()."""
    keywords = sorted(call.keywords, key=lambda it: it.arg not in ("pointer", "base"))
    operands = [*call.args, *(it.value for it in keywords)]
    if not isinstance(call.func, ast.Attribute):
        return operands
    is_module = ast.unparse(call.func.value).rpartition(".")[2] in ("tl", "language", "gl", "tma", "core")
    return operands if is_module else [call.func.value, *operands]
