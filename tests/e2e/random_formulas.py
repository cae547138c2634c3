"""Draws jobs of formulas, each with the outputs that NumPy gives for it."""

import random
from dataclasses import dataclass

import numpy as np

LENGTHS = [1, 2, 3, 7, 8, 12, 33, 64, 100, 132, 257]
LONG_LENGTHS = [515, 1024, 1300, 2049]
INPUT_TYPES = ["float32", "float32", "int32", "float64", "int64", "int8", "uint8", "float16"]
OUTPUT_TYPES = ["float32", "float32", "float64", "int32", "int64"]
FOLDS = {"sum": np.sum, "prod": np.prod, "min": np.min, "max": np.max}
MOST_AXES = 5


@dataclass
class Term:
    """A text, and its values at all positions. Each index has an axis of its own."""

    text: str
    values: np.ndarray


@dataclass
class Index(Term):
    axis: int
    length: int


class Drawing:
    """All numbers are small and whole, so that every order of summing gives the same result."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.constants, self.inputs, self.formulas, self.outputs = {}, {}, {}, {}
        self.intermediates = 0

    def indices(self, count, most=30_000):
        while True:
            lengths = [self.random.choice(LENGTHS + LONG_LENGTHS * (count < 3)) for _ in range(count)]
            if min(60, most // 2) < np.prod(lengths) <= most:
                return [self.index(axis, length) for axis, length in enumerate(lengths)]

    def index(self, axis, length):
        self.constants[f"n{length}"] = length
        shape = [length if k == axis else 1 for k in range(MOST_AXES)]
        return Index("ijklm"[axis], np.arange(length).reshape(shape), axis, length)

    def array(self, values, type_name):
        name = f"a{len(self.inputs)}"
        self.inputs[name] = values.astype(type_name)
        return name, self.inputs[name].astype(np.int64)

    def position(self, index):
        """An index into an axis, and the length of that axis."""
        i, values, n = index.text, index.values, index.length
        shift = self.random.choice([-2, -1, 1, 3])
        kind = self.random.choice(["plain"] * 7 + ["clamp", "wrap", "slice", "stride", "mirror", "gather"])
        if kind == "gather":
            name, table = self.array(self.numbers.integers(0, 9, n), "int32")
            return Term(f"{name}[{i}]", table[values]), 9
        return {
            "plain": (index, n),
            "clamp": (Term(f"min(max({i} + {shift}, 0), n{n} - 1)", np.clip(values + shift, 0, n - 1)), n),
            "wrap": (Term(f"({i} + {shift}) % n{n}", (values + shift) % n), n),
            "slice": (Term(f"{i} + {abs(shift)}", values + abs(shift)), n + 4),
            "stride": (Term(f"2 * {i}", 2 * values), 2 * n),
            "mirror": (Term(f"n{n} - 1 - {i}", n - 1 - values), n),
        }[kind]

    def read(self, indices, whole=False):
        used = [it for it in indices if whole or self.random.random() < 0.7] or indices[-1:]
        if self.random.random() < 0.3:
            self.random.shuffle(used)
        positions, shape = zip(*map(self.position, used), strict=True)
        name, array = self.array(self.numbers.integers(-4, 5, shape), self.random.choice(INPUT_TYPES))
        values = array[tuple(it.values for it in positions)]
        read = Term(f"{name}[{', '.join(it.text for it in positions)}]", values)
        if positions[-1] is not used[-1] or self.random.random() < 0.8:
            return read
        last = used[-1]
        moved = ", ".join([*(it.text for it in positions[:-1]), f"{last.text} - 1"])
        return Term(
            f"({name}[{moved}] if {last.text} > 0 else 2)",
            np.where(last.values > 0, np.roll(values, 1, last.axis), 2),
        )

    def term(self, indices, depth=2):
        if depth == 0:
            return self.random.choice(indices) if self.random.random() < 0.1 else self.read(indices)
        a = self.term(indices, depth - 1) if depth > 1 else self.read(indices, whole=True)
        b = self.term(indices, self.random.randrange(depth))
        small = Term(f"({b.text} % 5 - 2)", b.values % 5 - 2)
        text, values = self.random.choice(
            [
                (f"({a.text} - {b.text})", a.values - b.values),
                (f"({a.text} * {small.text})", a.values * small.values),
                (f"max({a.text}, {b.text})", np.maximum(a.values, b.values)),
                (f"abs({a.text} // 2 + {b.text})", abs(a.values // 2 + b.values)),
                (
                    f"({a.text} if -1 < {b.text} <= 2 else 1)",
                    np.where((b.values > -1) & (b.values <= 2), a.values, 1),
                ),
                (f"({a.text} + {small.text} ** 2)", a.values + small.values**2),
            ]
        )
        term = Term(text, values)
        return self.intermediate(indices, term) if self.random.random() < 0.15 else term

    def intermediate(self, indices, term):
        self.intermediates += 1
        name = f"t{self.intermediates}"
        ranges = ", ".join(f"{it.text} in range(n{it.length})" for it in indices)
        self.formulas[f"{name}[{ranges}]" if indices else name] = term.text
        return Term(f"{name}[{', '.join(it.text for it in indices)}]" if indices else name, term.values)

    def fold(self, item, over, clauses=None, kept=True, names=("sum", "sum", "prod", "min", "max")):
        """`kept` tells which items the clauses keep."""
        name = self.random.choice(names)
        clauses = clauses or " ".join(f"for {it.text} in range(n{it.length})" for it in over)
        if name == "prod":
            item = Term(f"(-1 if {item.text} == 1 else 1)", np.where(item.values == 1, -1, 1))
        nothing = {"sum": 0, "prod": 1, "min": 10**6, "max": -(10**6)}[name.removeprefix("arg")]
        values = np.where(kept, item.values + 0 * sum(it.values for it in over), nothing)
        axes = tuple(it.axis for it in over)
        text = f"{name}({item.text} {clauses})"
        if name.startswith("arg"):
            rest = [1 if k in axes else length for k, length in enumerate(values.shape)]
            flat = np.moveaxis(values, axes, range(len(axes))).reshape(-1, *rest)
            return Term(text, getattr(np, name)(flat, axis=0))
        values = FOLDS[name](values, axis=axes, keepdims=True)
        may_be_empty = name in ("min", "max") and kept is not True
        return Term(f"{name}({nothing}, {text})" if may_be_empty else text, values)

    def output(self, indices, term):
        name = f"y{len(self.outputs)}"
        self.formulas[f"{name}[{', '.join(it.text for it in indices)}]" if indices else name] = term.text
        values = term.values + 0 * sum(it.values for it in indices)
        values = np.moveaxis(values, [it.axis for it in indices], range(len(indices)))
        shape = [it.length for it in indices] or [1]
        self.outputs[name] = values.reshape(shape).astype(self.random.choice(OUTPUT_TYPES))

    def draw_map(self):
        indices = self.indices(self.random.randint(1, 4))
        self.output(indices, self.term(indices))

    def draw_fold(self, names=("sum", "sum", "prod", "min", "max")):
        indices = self.indices(self.random.randint(1, 3))
        over = self.random.sample(indices, self.random.randint(1, min(2, len(indices))))
        item = self.term(indices, self.random.randint(1, 2))
        self.output(
            [it for it in indices if all(it is not o for o in over)], self.fold(item, over, names=names)
        )

    def draw_position(self):
        self.draw_fold(("argmin", "argmax"))

    def draw_rows(self):
        """Like a softmax."""
        indices = self.indices(self.random.randint(1, 3), most=10_000)
        along = self.random.choice([indices[-1], *indices])
        rows = [it for it in indices if it is not along]
        x = self.read(indices, whole=True)
        top = self.intermediate(rows, self.fold(x, [along], names=("max", "min", "argmax")))
        rest = Term(f"({x.text} - {top.text})", x.values - top.values)
        total = self.fold(rest, [along])
        total = self.intermediate(rows, total) if self.random.random() < 0.5 else total
        self.output(indices, Term(f"{rest.text} + {total.text}", rest.values + total.values))

    def draw_product(self):
        *rows, k = self.indices(self.random.randint(3, 4), most=1_000_000)
        a, b = self.read([*rows[:-1], k], whole=True), self.read([k, rows[-1]], whole=True)
        self.output(rows, self.fold(Term(f"{a.text} * {b.text}", a.values * b.values), [k]))

    def draw_segments(self):
        (i,) = self.indices(1, most=300)
        ends = np.cumsum(self.numbers.integers(0, 12, i.length + 1))
        name, start = self.array(ends, "int32")
        j = self.index(1, int(ends[-1]) + 1)
        kept = (start[i.values] <= j.values) & (j.values < start[i.values + 1])
        self.output([i], self.fold(self.term([j], 1), [j], f"for j in range({name}[i], {name}[i + 1])", kept))

    def draw_scan(self):
        indices = self.indices(self.random.choice([1, 1, 2, 3]), most=4000)
        i = self.random.choice(indices)
        j = self.index(len(indices), i.length)
        bounds, kept = self.random.choice(
            [
                (f"{i.text} + 1", j.values <= i.values),
                (f"{i.text}", j.values < i.values),
                (f"{i.text}, n{i.length}", j.values >= i.values),
            ]
        )
        item = self.term([j if it is i else it for it in indices], 1)
        self.output(indices, self.fold(item, [j], f"for {j.text} in range({bounds})", kept))

    def draw_scatter(self):
        *rows, j = self.indices(self.random.randint(1, 2), most=10_000)
        b = self.index(2, self.random.choice([3, 16, 70]))
        name, keys = self.array(self.numbers.integers(-1, 72, j.length), "int32")
        clauses = f"for {j.text} in range(n{j.length}) if {name}[{j.text}] == {b.text}"
        self.output([*rows, b], self.fold(self.term([*rows, j], 1), [j], clauses, keys[j.values] == b.values))


KINDS = [name.removeprefix("draw_") for name in vars(Drawing) if name.startswith("draw_")]

CHOICES = {
    "threads": [64, 64, 128, 256],
    "lanes": [1, 2, 8, 32, 64, 128],
    "threads_y": [1, 2, 8],
    "vector": [1, 2, 4, 4],
    "items": [1, 1, 2, 4],
    "items_y": [1, 2, 4, 8],
    "items_z": [1, 2, 4],
    "unroll": [1, 1, 2, 3, 4, 8],
    "splits": [1, 1, 2, 16],
    "staged": [0, 1, 1],
    "chained": [0, 1, 1],
    "copies": [0, 1, 4],
}


def random_value(chooser, parameter, sample):
    """`sample` has some configurations of the space. Sizes leave few in it, but any values must be right."""
    for suffix, values in CHOICES.items():
        if parameter == suffix or parameter.endswith("_" + suffix):
            return chooser.choice(values)
    seen = sorted({row[parameter] for row in sample})
    return chooser.choice(seen + ["stored"] * parameter.endswith("_place"))
