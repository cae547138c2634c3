"""Prints the winners in a results file as a list of triton.Config."""

import argparse
import sys

from .._errors import Error
from ._winners import as_source, configs

parser = argparse.ArgumentParser("python -m tutti.triton", description=__doc__)
parser.add_argument("results")
parser.add_argument("--top", type=int, default=1, help="how many of each campaign")
parser.add_argument("--device", default="", help="a part of the GPU's name")
given = parser.parse_args()
try:
    print(as_source(configs(given.results, given.top, given.device)))
except Error as error:
    sys.exit(f"tutti: error: {error}")
