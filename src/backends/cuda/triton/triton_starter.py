"""A first job for a Triton kernel, guessed from its text. It works without Triton."""

import ast
import json
import os
import re
import sys
from typing import Any

from _access import Flow
from triton_modules import Modules, SourceError, is_kernel, last_name

LAUNCH_VALUES: dict[str, list[Any]] = {"num_warps": [2, 4, 8], "num_stages": [2, 3, 4]}
TILE = re.compile(r"BLOCK|TILE|GROUP|^B[A-Z]$", re.IGNORECASE)
REAL = re.compile(r"(?!.*(stride|size|num_)).*(scale|eps|alpha|beta|^p$|^lr$|temperature|softcap)", re.I)
FLAG = re.compile(r"^(is|has|use|even|do|store|return|with|apply|enable)_|causal", re.IGNORECASE)
SIDE = 1024


def literal(node: ast.AST | None) -> Any:
    try:
        return ast.literal_eval(node) if isinstance(node, ast.expr) else None
    except ValueError:
        return None


def index_arrays(flow: Flow) -> set[str]:
    """Those whose elements go into an address, a range or an operation on integers."""
    loaded: dict[str, set[str]] = {}

    def sources(node: ast.AST) -> set[str]:
        if isinstance(node, ast.Call) and last_name(node) == "load" and node.args:
            return flow.pointers_in(node.args[0])
        inner = {name for child in ast.iter_child_nodes(node) for name in sources(child)}
        return inner | loaded.get(getattr(node, "id", ""), set())

    nodes = sorted(ast.walk(flow.function), key=lambda it: getattr(it, "lineno", 0))
    found: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AugAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            loaded.setdefault(ast.unparse(target), set()).update(sources(node.value))
        elif isinstance(node, ast.Call) and last_name(node) in ("load", "store", "range", "cdiv"):
            found = found.union(
                *map(sources, node.args[: 1 if last_name(node) in ("load", "store") else None])
            )
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.FloorDiv | ast.RShift):
            found |= sources(node)
    return found


class Starter:
    def __init__(self, tree: ast.Module, kernel: ast.FunctionDef) -> None:
        self.tree, self.kernel = tree, kernel
        self.functions = {it.name: it for it in ast.walk(tree) if isinstance(it, ast.FunctionDef)}
        flow = Flow(kernel, lambda it: self.functions.get(ast.unparse(it)), only_certain=True)
        self.access, self.indices = flow.access(), index_arrays(flow)
        computed = {
            literal(key)
            for decorator in kernel.decorator_list
            if last_name(decorator) == "heuristics"
            for node in ast.walk(decorator)
            for key in getattr(node, "keys", ())
        }
        declared = kernel.args.args
        self.defaulted = {it.arg for it in declared[len(declared) - len(kernel.args.defaults) :]}
        constexprs = [it.arg for it in declared if "constexpr" in ast.unparse(it).partition(":")[2]]
        self.constexprs = [name for name in constexprs if name not in computed]
        self.arguments = [it.arg for it in declared if it.arg not in (*constexprs, *computed)]
        self.arrays = [name for name in self.arguments if self.is_array(name)]
        scalars = [name for name in self.arguments if name not in self.arrays]
        self.sizes = [name for name in scalars if not REAL.match(name) and "stride" not in name.lower()]
        self.parameters = self.guess_parameters()
        # Descriptors, with the number of their axes.
        self.descriptors = {
            ast.unparse(call.func.value): len(getattr(call.args[0], "elts", "xy"))
            for call in ast.walk(kernel)
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.args
            if call.func.attr in ("load", "store") and ast.unparse(call.func.value) in self.arrays
        }

    def is_array(self, name: str) -> bool:
        return name in self.access.read | self.access.written or name.lower().endswith(("ptr", "ptrs"))

    def stated_values(self) -> dict[str, list[Any]]:
        """Those in the configurations of @triton.autotune, also behind names and in comprehensions."""
        named = {ast.unparse(it.targets[0]): it for it in self.tree.body if isinstance(it, ast.Assign)}
        trees: list[ast.AST] = [it for it in self.kernel.decorator_list if "tune" in last_name(it)]
        for tree in trees:
            for name in (it.id for it in ast.walk(tree) if isinstance(it, ast.Name)):
                found = named.get(name) or self.functions.get(name)
                trees += [found] if found and found not in trees else []
        nodes = [node for tree in trees for node in ast.walk(tree)]
        loops = {
            ast.unparse(it.target): literal(it.iter) for it in nodes if isinstance(it, ast.comprehension)
        }
        pairs: list[tuple[Any, ast.expr]] = [
            (it.arg, it.value) for it in nodes if isinstance(it, ast.keyword)
        ]
        for table in (it for it in nodes if isinstance(it, ast.Dict)):
            pairs += zip(map(literal, table.keys), table.values, strict=True)
        stated: dict[str, list[Any]] = {}
        for name, node in pairs:
            for value in loops.get(ast.unparse(node)) or [literal(node)]:
                is_tuned = name in (*self.constexprs, *LAUNCH_VALUES, "num_ctas", "maxnreg")
                if is_tuned and isinstance(value, int | float | str):
                    stated.setdefault(name, []).append(value)
        return {
            name: sorted(set(values), key=lambda it: (len(str(it)), str(it)))
            for name, values in stated.items()
        }

    def guess_parameters(self) -> dict[str, list[Any]]:
        parameters = self.stated_values()
        tiles = [name for name in self.constexprs if TILE.search(name)]
        for name in tiles:
            sizes = [32, 64, 128] if len(tiles) > 1 else [128, 256, 512, 1024]
            parameters.setdefault(name, [1, 8] if "GROUP" in name.upper() else sizes)
        return parameters | {name: parameters.get(name, values) for name, values in LAUNCH_VALUES.items()}

    def launched_grid(self) -> list[str]:
        """That of a launch in the file, if it names only what the job has."""
        for scope in [*self.functions.values(), self.tree]:
            nodes = list(ast.walk(scope))
            values = {ast.unparse(it.targets[0]): it.value for it in nodes if isinstance(it, ast.Assign)}
            for launch in (it for it in nodes if isinstance(it, ast.Subscript)):
                if ast.unparse(launch.value) != self.kernel.name:
                    continue
                grid = values.get(ast.unparse(launch.slice), launch.slice)
                axes = getattr(grid.body if isinstance(grid, ast.Lambda) else grid, "elts", [])
                texts = [re.sub(r"\w+\['(\w+)'\]", r"\1", ast.unparse(axis)) for axis in axes]
                texts = [re.sub(r"(?:triton\.)?cdiv\((\w+), (\w+)\)", r"ceil(\1 / \2)", it) for it in texts]
                known = {"ceil", *self.sizes, *self.constexprs} - (self.defaulted - self.parameters.keys())
                if texts and known.issuperset(re.findall(r"[A-Za-z_]\w*", " ".join(texts))):
                    return texts
        return []

    def guessed_grid(self) -> list[str]:
        axes = re.findall(r"program_id\((?:axis=)?(\d)\)", ast.unparse(self.kernel))
        return ["1"] * (int(max(axes, default=0)) + 1)

    def constant_for(self, name: str) -> Any:
        if FLAG.search(name):
            return False
        return 1.0 if REAL.match(name) else SIDE if name in self.sizes else 64

    def argument_table(self, name: str) -> str:
        if name in self.arrays:
            is_read = name in self.access.read or name not in self.access.written
            access = ["write", "read_write" if name in self.access.written else "read"][is_read]
            kind = "int32" if name in self.indices else "float32"
            size = self.padded(name, SIDE) if name in self.descriptors else SIDE * SIDE
            keys = f'type = "{kind}", size = {size}, access = "{access}"'
            keys += ', fill = "random"' if is_read else ""
        elif REAL.match(name):
            keys = 'type = "float32", value = 1.0'
        else:
            keys = f'type = "int32", value = {json.dumps(name if name in self.sizes else self.stride(name))}'
        return f'    {{ name = "{name}", {keys} }},'

    def padded(self, descriptor: str, side: int) -> list[int]:
        """A square, with as many axes as the descriptor has."""
        return [1, 1, 1, side, side][-self.descriptors[descriptor] :]

    def stride(self, name: str) -> int:
        """The last of two or more with one stem, as stride_am and stride_ak, is taken for the innermost."""
        family = [other for other in self.arguments if other[:-1] == name[:-1]]
        return 1 if len(family) > 1 and family[-1] == name else SIDE

    def job(self, file: str) -> str:
        fixed = [name for name in self.constexprs if name not in {*self.parameters, *self.defaulted}]
        grid = json.dumps(self.launched_grid() or self.guessed_grid())
        options = [
            f"{it}=TensorDescriptor.from_tensor({it}, {self.padded(it, 64)})" for it in self.descriptors
        ]
        lines = [
            "# A starting point. Types, sizes, strides and the grid are guessed: check each.",
            "arguments = [",
            *map(self.argument_table, self.arguments),
            "]\n\n[kernel]",
            f"file = {json.dumps(file, ensure_ascii=False)}",
            f'function = "{self.kernel.name}"',
            f"problem_size = {grid}  # programs on each axis",
            *([f"options = {json.dumps(options, indent=4)}"] if options else []),
            "\n[constants]",
            *(f"{name} = {json.dumps(self.constant_for(name))}" for name in self.sizes + fixed),
            "\n[parameters]  # constexpr arguments, num_warps, num_stages, num_ctas and maxnreg",
            *(f"{name} = {json.dumps(values)}" for name, values in self.parameters.items()),
            "\n[verify]",
            f'reference = "{"baseline" if self.access.written & set(self.arrays) else "none"}"',
            "\n[search]\nconverge = true  # without a budget, all configurations are tried\n",
        ]
        return "\n".join(lines)


def returns_a_value(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))


def starter_job(path: str, wanted: str, file: str) -> str:
    """`file` is the path as the job is to name it."""
    modules = Modules({}, [], folder=os.getcwd(), executes=False)
    modules.has(path)
    tree = ast.Module(modules.load(path).statements, [])
    kernels = {it.name: it for it in ast.walk(tree) if isinstance(it, ast.FunctionDef) and is_kernel(it)}
    called = {ast.unparse(it.func) for it in ast.walk(tree) if isinstance(it, ast.Call)}
    names = [name for name, kernel in kernels.items() if not returns_a_value(kernel)]
    names = [name for name in names if name not in called] or names
    if not names:
        raise SourceError(f"{path}: defines no kernel: a function with @triton.jit that returns nothing")
    if wanted and wanted not in kernels:
        raise SourceError(f"{path}: defines no '{wanted}'; its kernels are {', '.join(names)}")
    if not wanted and len(names) > 1:
        print(f"took the first of {', '.join(names)}; --function picks another", file=sys.stderr)
    return Starter(tree, kernels[wanted or names[0]]).job(file)
