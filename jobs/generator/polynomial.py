"""Prints a kernel for the sum of x**k / (k + 1) over k from 0 to 63."""

import sys

chains = int(dict(argument.split("=", 1) for argument in sys.argv[1:])["chains"])


def horner(coefficients: list[str], variable: str) -> str:
    text = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        text = f"fma({text}, {variable}, {coefficient})"
    return text


terms = [f"{1 / (k + 1):.9e}f" for k in range(64)]
print(f"""
#include "tutti_prelude.h"

KERNEL void polynomial(GLOBAL float* y, GLOBAL const float* x, int count) {{
    const int i = GLOBAL_ID_X;
    if (i >= count) return;
    const float v = x[i], power = {" * ".join(["v"] * chains)};
    y[i] = {horner([horner(terms[c::chains], "power") for c in range(chains)], "v")};
}}""")
