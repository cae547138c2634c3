"""Python functions in a job."""

import itertools
import math
import random
import traceback
from pathlib import Path

import doubling
import numpy as np
import pytest
from doubling import SOURCE, X, statuses

import tutti
from tutti._functions import digest_of
from tutti._space import Space


def in_place(y, x, n):
    y[:n] = 2 * x


@pytest.mark.parametrize(
    "reference", [in_place, lambda x: {"y": 2.0 * x.astype(float)}, lambda a, b, c: [2 * b]]
)
def test_a_reference_returns_the_outputs_or_fills_them_in(reference):
    before = X.copy()
    assert tutti.run(doubling.job(reference=reference)).ok
    np.testing.assert_array_equal(X, before)


@pytest.mark.parametrize(
    "verifier", [lambda y, x: np.allclose(y, 2 * x), lambda y: np.testing.assert_allclose(y, 2 * X)]
)
def test_a_verifier_sees_the_outputs(verifier):
    assert statuses(tutti.tune(doubling.job([1, 3], verifier=verifier))) == {1: "ok", 3: "wrong_result"}


def test_a_source_function_gets_values_of_their_own_types_and_may_include_headers():
    Path("factor.h").write_text("#define FACTOR 2\n")
    seen = []

    def source(values):
        seen.append(values["p"])
        body = f"while (n--) y[n] = FACTOR * x[n]; return {len(str(values['p']))};"
        return f'#include "factor.h"\ndouble twice(float* y, const float* x, int n) {{ {body} }}'

    values = ["é b", 0.25, False, 7, 100, 1000]
    assert tutti.tune(doubling.job(values, source)).best == {"p": 7}
    assert {(type(it), it) for it in seen} == {(type(it), it) for it in values}


def test_results_resume_only_with_the_same_function():
    def job(factor):
        return doubling.job([1], verifier=lambda y, x: np.allclose(y, factor * x))

    tutti.tune(job(2), output="r.h5")
    tutti.tune(job(2), output="r.h5")
    with pytest.raises(tutti.InputError, match="has since changed"):
        tutti.tune(job(3), output="r.h5")


def test_a_functions_digest_covers_what_its_inner_code_names():
    def digest(limit):
        return digest_of(eval("lambda y: all(it < limit for it in y)", {"limit": limit}))

    assert digest(1) == digest(1) != digest(2)


def test_a_metric_function_can_be_the_objective():
    metrics = {
        "ten": "10 * p",
        "GB/s": lambda ten, time_ms: math.log2(ten / 10) + time_ms,
        "n": lambda row: len(row["samples_ms"]),
    }
    results = tutti.tune(doubling.job(metrics=metrics, samples=3), objective="GB/s", maximize=True)
    assert results.best == {"p": 2}
    assert results.trials[["p", "GB/s", "n"]].sort_values("p").values.tolist() == [[1, 1, 3], [2, 3, 3]]


class Downwards(tutti.Strategy):
    told = []

    def ask(self, count):
        return sorted(self.search.sample(self.search.size), key=lambda it: -it["p"])[:count] or None

    def tell(self, configuration, cost):
        self.told.append((configuration["p"], cost))


def test_a_strategy_in_python_chooses_and_hears_the_costs():
    results = tutti.tune(doubling.job([1, 2, 3, 5]), strategy=Downwards, max_evaluations=3, output="r.h5")
    assert set(results.trials["p"]) == {1, 5, 3}
    assert sorted(Downwards.told) == [(1, 1), (3, None), (5, 5)]
    assert len(tutti.replay("r.h5", strategy=Downwards, max_evaluations=2).trials) == 2


def faulty(*_):
    raise ConnectionError("my own")


class Faulty(tutti.Strategy):
    ask = faulty


@pytest.mark.parametrize(
    "keys",
    [
        {"reference": faulty},
        {"verifier": faulty},
        {"restrictions": faulty},
        {"metrics": {"m": faulty}},
        {"strategy": Faulty},
        {"source": lambda p: faulty() if p == 6 else SOURCE, "values": [1, 2, 5, 6, 7, 8, 9]},
    ],
    ids=lambda keys: next(iter(keys)),
)
def test_an_exception_comes_back_with_its_traceback_and_blames_no_configuration(keys):
    with pytest.raises(ConnectionError, match="my own") as raised:
        tutti.tune(doubling.job(**keys), output="r.h5")
    assert traceback.extract_tb(raised.tb)[-1].name == "faulty"
    if Path("r.h5").exists():
        assert set(tutti.open("r.h5").trials["status"]) <= {"ok"}


VALUES = {"a": [0, 1, 2, 3, 8], "b": [-1, 2, 0.5, 4], "kind": ["x", "y'z"], "flag": [True, False]}
TRACED = [
    lambda a, b: a * b >= np.int32(2) and (a < 3 or b != 4),
    lambda p: (p["flag"] or p["a"] in (1, 8)) and max(p["a"], p["b"]) % 2 == 0,
    lambda a, b: a != 0 and 1 <= b // a < 3 if b > 0 else not a & 1,
    lambda kind, a: kind == "y'z" or math.ceil(-a / 2) ** 2 > 1,
]
TABULATED = [
    lambda a, b: math.gcd(a, int(b)) > 1,
    lambda p: {"x": p["a"], "y'z": p["b"]}[p["kind"]] > 1,
    lambda flag, b: flag is True or isinstance(b, float),
    lambda kind, a: f"{kind}{a}".endswith(("x1", "z8")),
]


def configurations(values):
    return [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]


@pytest.mark.parametrize("function", TRACED + TABULATED)
def test_a_restriction_function_keeps_exactly_what_it_accepts(function):
    space = Space(VALUES)
    space.restrict(function)
    valid, call = space.valid(), tutti._functions.taking_mapping(function, VALUES)
    assert [it in valid for it in configurations(VALUES)] == [bool(call(it)) for it in configurations(VALUES)]
    assert space.restrictions[0].startswith("[0x") == (function in TABULATED)


def test_random_restriction_functions_agree_with_their_text():
    def term(rng, depth):
        if depth == 0:
            return f"({rng.choice('ab')} {rng.choice(['<', '==', '>=', '*', '-'])} {rng.choice('ab0123')})"
        form = rng.choice(["({} and {})", "({} or {})", "(not {})", "({} if {} else {})", "min({}, {})"])
        return form.format(*(term(rng, depth - 1) for _ in range(3)))

    rng = random.Random(1)
    for _ in range(100):
        text = term(rng, 3)
        space, plain = Space(VALUES), Space(VALUES)
        space.restrict(eval(f"lambda a, b: {text}"))
        plain.restrict(text)
        assert sorted(map(str, space.valid())) == sorted(map(str, plain.valid())), text


def test_a_restriction_function_is_not_called_for_each_point_of_a_huge_space():
    space = Space({name: list(range(100)) for name in "abcdef"})
    space.restrict(lambda p: p["a"] < p["b"] and (p["c"] == 0 or p["d"] == 0) and p["e"] + p["f"] == 0)
    assert len(space.valid()) == 4950 * 199


def test_a_table_can_be_long_and_an_earlier_restriction_guards_it():
    space = Space({"a": list(range(-1, 300)), "b": list(range(0, 500, 2))})
    space.restrict("a > 0")
    space.restrict(lambda a, b: 2 * int(math.log2(a)) == b)
    assert len(space.valid()) == 299


def test_a_mistyped_name_is_not_taken_for_the_dict_of_all_values():
    with pytest.raises(tutti.InputError, match="takes 'tiel'"):
        tutti.Job("void k() {}", "k", {}, {"tile": [1, 4]}, restrictions=lambda tiel: tiel != 4)


def test_an_exception_says_where_the_results_are_kept():
    with pytest.raises(ZeroDivisionError) as raised:
        tutti.tune(doubling.job([1, 2], metrics={"m": lambda p: 1 / (p - 2)}))
    path = raised.value.__notes__[-1].split("kept in ")[1].split(",")[0]
    assert len(tutti.open(path).trials) > 0
