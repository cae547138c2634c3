"""Runs only those statements of a job's Python files that a kernel depends on.

Such files import PyTorch, ask for a GPU and run benchmarks. A compile process can do none of that.
"""

import __future__

import ast
import importlib.util
import linecache
import os
import sys
from collections.abc import Iterator
from types import ModuleType

# "tl.math.exp" as its parts.
Chain = list[str]


class SourceError(Exception):
    """Its text is the whole message."""


def last_name(decorator: ast.expr) -> str:
    target = decorator.func if isinstance(decorator, ast.Call) else decorator
    return getattr(target, "attr", None) or getattr(target, "id", "")


def is_kernel(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef) and any(last_name(it) == "jit" for it in node.decorator_list)


def chains_in(node: ast.AST, local: frozenset[str] = frozenset()) -> Iterator[Chain]:
    """The global names that it reads, with their attributes."""
    attributes: Chain = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in local:
        yield [node.id, *attributes]
    inner = local
    if isinstance(node, ast.FunctionDef | ast.Lambda | ast.ListComp | ast.DictComp | ast.GeneratorExp):
        inner |= {it.arg for it in ast.walk(node) if isinstance(it, ast.arg)} | stored_names(node)
    for child in ast.iter_child_nodes(node):
        # Defaults are evaluated outside, as in `def f(SIZE=SIZE)`.
        yield from chains_in(child, local if isinstance(child, ast.arguments) else inner)


def stored_names(node: ast.AST) -> set[str]:
    return {it.id for it in ast.walk(node) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def bound_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {bound_name(alias) for alias in node.names}
    if isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
        is_main = isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"
        children = () if is_main else ast.iter_child_nodes(node)
        return {name for child in children for name in bound_names(child)}
    return stored_names(node) if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) else set()


class Module:
    """One file, or a package's folder."""

    def __init__(self, modules: "Modules", path: str, text: str) -> None:
        self.modules = modules
        self.path = path
        self.folder = os.path.dirname(path)
        try:
            self.statements = ast.parse(text, path).body
        except SyntaxError as error:
            raise SourceError(f"{path}:{error.lineno}: error: {error.msg}") from None
        self.bindings = [(statement, bound_names(statement)) for statement in self.statements]
        futures = [it for it in self.statements if getattr(it, "module", "") == "__future__"]
        self.flags = __future__.annotations.compiler_flag if futures else 0
        self.object = ModuleType("tutti_job_" + "".join(it if it.isalnum() else "_" for it in path[:-3]))
        self.object.__file__ = path
        sys.modules[self.object.__name__] = self.object
        # Triton reads a function's text through this.
        linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
        self.needed: set[str] = set()
        self.done: set[ast.AST] = set()
        self.used: list[Chain] = []

    def kernels(self) -> list[str]:
        nodes = (node for statement in self.statements for node in ast.walk(statement))
        return [node.name for node in nodes if isinstance(node, ast.FunctionDef) and is_kernel(node)]

    def need(self, chain: Chain) -> None:
        """Defines that name, if anything here binds it, and all that it uses."""
        statements = [statement for statement, names in self.bindings if chain[0] in names]
        if ".".join(chain) not in self.needed:
            self.needed.add(".".join(chain))
            self.bind(statements or [it for it, names in self.bindings if "*" in names], chain)
        # Only now, since functions may name each other.
        while self.used:
            self.need(self.used.pop())

    def need_all(self, *nodes: ast.AST) -> None:
        for node in nodes:
            for chain in chains_in(node):
                self.need(chain)

    def bind(self, statements: list[ast.stmt], chain: Chain) -> None:
        for statement in statements:
            if not bound_names(statement) & {chain[0], "*"}:
                continue
            if isinstance(statement, ast.Import | ast.ImportFrom):
                for alias in statement.names:
                    if bound_name(alias) in (chain[0], "*"):
                        self.bind_import(statement, alias, chain)
            elif isinstance(statement, ast.If | ast.Try):
                self.bind_in_branch(statement, chain)
            elif statement not in self.done:
                self.done.add(statement)
                self.define(statement)

    def bind_in_branch(self, statement: ast.If | ast.Try, chain: Chain) -> None:
        if isinstance(statement, ast.If):
            self.need_all(statement.test)
            holds = self.run(ast.Expression(statement.test), statement)
            branches = [statement.body] if holds else [statement.orelse]
            for branch in branches if self.modules.executes else [statement.body, statement.orelse]:
                self.bind(branch, chain)
            return
        fallback = statement.handlers[0].body if statement.handlers else []
        try:
            # A flag such as HAS_LIBRARY = True depends on the imports before it.
            for earlier in statement.body:
                if chain[0] in bound_names(earlier):
                    break
                if isinstance(earlier, ast.Import | ast.ImportFrom):
                    self.bind([earlier], [bound_name(earlier.names[0])])
            self.bind(statement.body + statement.orelse, chain)
        except SourceError:
            if not any(chain[0] in bound_names(it) for it in fallback):
                raise
        else:
            if self.modules.executes:
                return
        self.bind(fallback, chain)

    def define(self, statement: ast.stmt) -> None:
        if not isinstance(statement, ast.FunctionDef):
            self.need_all(statement)
            self.run(ast.Module([statement], []), statement)
            return
        if is_kernel(statement):
            # The others tune or cache launches, which is now tutti's work.
            kept = ("jit", "heuristics")
            statement.decorator_list = [it for it in statement.decorator_list if last_name(it) in kept]
        self.need_all(statement.args, *statement.decorator_list, *filter(None, [statement.returns]))
        self.run(ast.Module([statement], []), statement)
        self.used += chains_in(statement)

    def bind_import(self, statement: ast.Import | ast.ImportFrom, alias: ast.alias, chain: Chain) -> None:
        name, rest = chain[0], chain[1:]
        if isinstance(statement, ast.Import):
            module = self.find(alias.name if alias.asname else name, 0)
            if module is None:
                return self.run_import(ast.Import([alias]), statement)
            setattr(self.object, name, module.object)
            module.provide(rest)
            return None
        module = self.find(statement.module or "", statement.level)
        if module is None:
            return self.run_import(ast.ImportFrom(statement.module, [alias], statement.level), statement)
        # Projects hand these on through a module that first looks for a GPU.
        if real := {"triton": "triton", "tl": "triton.language"}.get(alias.name):
            return self.run_import(ast.Import([ast.alias(real, name)]), statement)
        original = name if alias.name == "*" else alias.name
        module.provide([original, *rest])
        if original in vars(module.object):
            setattr(self.object, name, getattr(module.object, original))
        elif self.modules.executes and alias.name != "*":
            raise SourceError(f"{self.path}:{statement.lineno}: error: {module.path} has no '{original}'")
        return None

    def provide(self, chain: Chain) -> None:
        """As `need`, for another module, to which a package also gives its submodules."""
        if not chain:
            return
        self.need(chain)
        is_package = os.path.basename(self.path) == "__init__.py"
        inner = self.modules.at(os.path.join(self.folder, chain[0])) if is_package else None
        if inner and vars(self.object).setdefault(chain[0], inner.object) is inner.object:
            inner.provide(chain[1:])

    def find(self, dotted: str, level: int) -> "Module | None":
        parts = dotted.split(".") if dotted else []
        if level > 0:
            return self.modules.at(os.path.join(self.folder, *[".."] * (level - 1), *parts))
        if parts[0] == "triton" or parts[0] in sys.stdlib_module_names:
            return None
        for root in self.modules.roots:
            top = self.modules.at(os.path.join(root, parts[0]))
            # A mere folder does not hide an installed package.
            if top and (top.path in self.modules.files or not importlib.util.find_spec(parts[0])):
                return self.modules.at(os.path.join(root, *parts))
        return None

    def run_import(self, single: ast.stmt, place: ast.stmt) -> None:
        self.run(ast.fix_missing_locations(ast.Module([ast.copy_location(single, place)], [])), place)

    def run(self, tree: ast.Module | ast.Expression, place: ast.stmt) -> object:
        if not self.modules.executes:
            return None
        mode = "exec" if isinstance(tree, ast.Module) else "eval"
        try:
            return eval(compile(tree, self.path, mode, self.flags, dont_inherit=True), vars(self.object))
        except Exception as error:
            raise SourceError(f"{self.path}:{place.lineno}: error: {type(error).__name__}: {error}") from None


class Modules:
    """`files` has texts by path. With a `folder`, it gains those that are looked for and lie there."""

    def __init__(
        self, files: dict[str, str], include_paths: list[str], folder: str = "", executes: bool = True
    ) -> None:
        self.files = files
        self.roots = [".", *include_paths]
        self.folder = folder
        self.executes = executes
        self.loaded: dict[str, Module] = {}

    def main(self, path: str) -> Module:
        root = os.path.dirname(path)
        self.roots.append(root)
        while self.has(os.path.normpath(os.path.join(root, "__init__.py"))):
            root = os.path.normpath(os.path.join(root, ".."))
            self.roots.append(root)
        return self.load(path)

    def at(self, stem: str) -> Module | None:
        package, single = (os.path.normpath(it) for it in (os.path.join(stem, "__init__.py"), stem + ".py"))
        for path in (package, single):
            if self.has(path):
                return self.load(path)
        prefix = package.removesuffix("__init__.py")
        is_on_disk = self.folder and os.path.isdir(os.path.join(self.folder, stem))
        return self.load(package) if is_on_disk or any(it.startswith(prefix) for it in self.files) else None

    def has(self, path: str) -> bool:
        if path not in self.files and self.folder and os.path.isfile(os.path.join(self.folder, path)):
            with open(os.path.join(self.folder, path), encoding="utf-8-sig", errors="replace") as file:
                self.files[path] = file.read()
        return path in self.files

    def load(self, path: str) -> Module:
        if path not in self.loaded:
            self.loaded[path] = Module(self, path, self.files.get(path, ""))
        return self.loaded[path]
