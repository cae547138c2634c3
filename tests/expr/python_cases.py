"""Prints seeded random expressions in `i`, each with what Python gives for i = 0 to 11, between tabs."""

import math
import random
import sys
import warnings

warnings.simplefilter("ignore")
rng = random.Random(int(sys.argv[1]))
NAMES = {name: getattr(math, name) for name in ["ceil", "floor", "sqrt", "log2", "gcd", "tanh"]}
NAMES |= {"math": math, "n": 7, "half": 0.5, "x": [k * 0.25 - 1 for k in range(16)], "m": list(range(-5, 11))}
LEAVES = "i i i i (i-5) n half 0 1 2 3 8 -4 0.1 2.5 -1.5 1e3 True False 0x1f 4294967297 (2**62)".split()
OPERATORS = "+ + - - * * / // // % % & | ^ >> < <= > >= == != and or".split()
NUMBER_FORMS = [
    *["N O N", "(N O N)"] * 8,
    *"-N ~N +N (N)**2 (N)**-1 2**(i-3) (N)<<3 abs(N) int(N) float(N) bool(N) round(N) round(N,1)".split(),
    *"ceil(N) math.floor(N) sqrt(N) log2(N) tanh(N) gcd(N,N) pow(N,3) min(N,N) max(N,N,N)".split(),
    *"x[i] m[-i] x[(N)%16] m[N] (L)[i%2] len(L) sum(L) min(L) max(L) any(L) all(L)".split(),
    *["(not N)", "(N if N else N)", "(N < N <= N)", "(N in L)", "(N not in L)", "(L == L)", "(L < L)"],
    *["sum(N * j for j in L)", "max(j - N for j in L if j != N)", "any(j > N for j in range(3))"],
    *["len(str(i) + 'ab' * i)", "(str(i) in '10' or 'a' < 'b' * i)"],
]
LIST_FORMS = [
    *"[N,N] (N,N,N) [] [1,2,8] range(i) range(2,i,3) range(i,-2,-2) list(L)+[N] [N]*i".split(),
    *["[j + N for j in L]", "[j * k for j in range(3) if j != N for k in range(j, i)]"],
    "[j - k for j, k in [(N, 1), (2, N)]]",
]


def generate(kind: str, depth: int) -> str:
    if kind == "O":
        return rng.choice(OPERATORS)
    if kind not in "NL":
        return kind
    if depth <= 0 or rng.random() < 0.1:
        return rng.choice(LEAVES if kind == "N" else ["range(i)", "[1, 2.5]", "(i, 3)"])
    form = rng.choice(NUMBER_FORMS if kind == "N" else LIST_FORMS)
    text = "".join(generate(letter, depth - 1) for letter in form)
    return f"({text})" if kind == "L" else text


def result(code: object, i: int) -> str:
    try:
        value = eval(code, NAMES | {"i": i, "sum": plain_sum})
    except (ArithmeticError, TypeError, ValueError, IndexError):
        return "error"
    if isinstance(value, bool):
        return str(value).lower()
    return "large" if isinstance(value, int) and not -(2**63) <= value < 2**63 else repr(value)


def plain_sum(items):
    """Adds from left to right, which sum() no longer does for floats since Python 3.12."""
    total = 0
    for item in items:
        total += item
    return total


for _ in range(int(sys.argv[2])):
    text = generate("N", rng.randint(1, 4))
    code = compile(text, "case", "eval")
    print(text, *(result(code, i) for i in range(12)), sep="\t")
