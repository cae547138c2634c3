"""A live Triton kernel as one file with all that it calls, so that no compiler imports your program."""

from __future__ import annotations

import ast
import inspect
import math
import sys
from types import ModuleType
from typing import Any

import triton.language as tl
from triton.runtime.jit import JITCallable, JITFunction

from .._errors import InputError


class Source:
    """Globals of different modules may share a name, so a later one gets another."""

    def __init__(self, kernel: JITFunction) -> None:
        self.functions: dict[str, ast.FunctionDef] = {}
        self._imports = {"triton": "import triton", "tl": "import triton.language as tl"}
        self._definitions: dict[str, str] = {}
        self._names: dict[Any, str] = {}
        self._locals: set[str] = set()
        self.kernel = self.expression(kernel)

    def text(self) -> str:
        return "\n".join(self._imports.values()) + "".join(f"\n\n{it}\n" for it in self._definitions.values())

    def expression(self, value: Any) -> str:
        """Python that gives the value in this file."""
        if type(value) is float:
            return f"float('{value}')" if str(value)[-1] in "fn" else repr(value)
        if value is None or type(value) in (bool, int, str):
            return repr(value)
        if type(value) in (tuple, list):
            parts = "".join(f"{self.expression(it)}, " for it in value)
            return f"({parts})" if type(value) is tuple else f"[{parts}]"
        if isinstance(value, tl.constexpr):
            return f"tl.constexpr({self.expression(value.value)})"
        if isinstance(value, tl.pointer_type):
            return f"tl.pointer_type({self.expression(value.element_ty)})"
        if isinstance(value, tl.dtype):
            return f"tl.dtype({value.name!r})"
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, JITCallable) and not _is_tritons(value.__module__):
            return self._function(value)
        if hasattr(value, "_fields") and isinstance(value, tuple):
            return f"{self.expression(type(value))}(*{self.expression(tuple(value))})"
        if hasattr(value, "_fields"):
            maker = self._module(sys.modules["collections"])
            return self.variable(value.__name__, f"{maker}.namedtuple({value.__name__!r}, {value._fields})")
        if type(value).__module__ == "numpy" and value.shape == ():
            return self.expression(value.item())
        return self._imported(value)

    def variable(self, wanted: str, expression: str) -> str:
        if (wanted, expression) not in self._names:
            name = self._names[wanted, expression] = self._unused(wanted)
            self._definitions[name] = f"{name} = {expression}"
        return self._names[wanted, expression]

    def _unused(self, name: str) -> str:
        while name in self._imports or name in self._names.values() or name in self._locals:
            name += "_"
        return name

    def _module(self, module: ModuleType) -> str:
        if module.__name__ in ("triton", "triton.language"):
            return "triton" if module.__name__ == "triton" else "tl"
        if module not in self._names:
            name = self._names[module] = self._unused(module.__name__.replace(".", "_"))
            self._imports[name] = f"import {module.__name__} as {name}"
        return self._names[module]

    def _imported(self, value: Any) -> str:
        """Such as a function of Triton's own, a class, or a member of an enumeration."""
        if str(value).startswith("torch."):
            return f"{self._module(sys.modules['torch'])}{str(value).removeprefix('torch')}"
        if hasattr(type(value), "__members__"):
            return f"{self._imported(type(value))}.{value.name}"
        module = sys.modules.get(getattr(value, "__module__", ""))
        name = getattr(value, "__name__", "")
        if module is None or module.__name__ == "__main__" or getattr(module, name, None) is not value:
            raise InputError(
                f"the kernel uses {value!r}, which tutti cannot hand to its compile processes: they can get "
                "numbers, text, tuples, types, Triton functions, and what an imported module defines"
            )
        return f"{self._module(module)}.{name}"

    def _function(self, function: JITCallable) -> str:
        if id(function) in self._names:
            return self._names[id(function)]
        name = self._names[id(function)] = self._unused(function.__name__)
        tree = self.functions[name] = function.parse().body[0]
        local = {it.arg for it in ast.walk(tree) if isinstance(it, ast.arg)}
        local |= {it.id for it in ast.walk(tree) if isinstance(it, ast.Name) and type(it.ctx) is ast.Store}
        self._locals |= local
        scope = function.__globals__ | dict(inspect.getclosurevars(function.fn).nonlocals)
        tree.body = [_Globals(self, scope, local).visit(statement) for statement in tree.body]
        tree.name, tree.returns = name, None
        self._rewrite_signature(tree, function)
        self._definitions[name] = f"@{self._decorator(function)}\n{ast.unparse(tree)}"
        return name

    def _rewrite_signature(self, tree: ast.FunctionDef, function: JITCallable) -> None:
        """With the annotations as Triton understood them, and the defaults as they were evaluated."""
        understood = {it.name: it.annotation for it in getattr(function, "params", ())}
        for argument in (it for it in ast.walk(tree.args) if isinstance(it, ast.arg)):
            annotation = understood.get(argument.arg, "")
            text = "tl.constexpr" if "constexpr" in annotation else repr(annotation)
            argument.annotation = ast.Name(text) if annotation else None
        tree.args.defaults = [ast.Name(self.expression(it)) for it in function.fn.__defaults__ or ()]

    def _decorator(self, function: JITCallable) -> str:
        if not isinstance(function, JITFunction):
            return "triton.constexpr_function"
        keys = ("do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline")
        given = ", ".join(f"{key}={getattr(function, key)!r}" for key in keys if getattr(function, key))
        maker = self._module(sys.modules["triton.experimental.gluon"]) if function.is_gluon() else "triton"
        return f"{maker}.jit({given})" if given else f"{maker}.jit"


def _is_tritons(module: str) -> bool:
    return module.partition(".")[0] == "triton"


class _Globals(ast.NodeTransformer):
    """Replaces each global, also one that is reached through a module, with its name in the source."""

    def __init__(self, source: Source, scope: dict[str, Any], local: set[str]) -> None:
        self.source = source
        self.scope = {name: value for name, value in scope.items() if name not in local}

    def lookup(self, node: ast.expr) -> list[Any]:
        """Its value, or none if it is left as it is."""
        if isinstance(node, ast.Name):
            return [self.scope[node.id]] if node.id in self.scope else []
        if isinstance(node, ast.Attribute):
            for owner in self.lookup(node.value):
                is_users = (
                    isinstance(owner, ModuleType) and owner is not math and not _is_tritons(owner.__name__)
                )
                if is_users and hasattr(owner, node.attr):
                    return [getattr(owner, node.attr)]
        return []

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        for value in self.lookup(node):
            # Triton lets a kernel read a module's plain numbers, but no global's.
            is_plain = isinstance(node, ast.Attribute) and isinstance(value, int | float | str)
            text = self.source.expression(tl.constexpr(value) if is_plain else value)
            wanted = node.id if isinstance(node, ast.Name) else node.attr
            return ast.Name(text if text.isidentifier() else self.source.variable(wanted, text))
        return self.generic_visit(node)

    visit_Attribute = visit_Name
