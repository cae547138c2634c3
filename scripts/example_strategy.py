#!/usr/bin/env python3
"""An external strategy for tutti: tries the neighbours of the best results, and some random configurations.

    [search]
    command = ["python3", "example_strategy.py"]
    options = { explore = 0.2 }
    max_evaluations = 100

docs/custom-strategy.md describes the messages.
"""

import json
import random
import sys
from typing import Any

Configuration = dict[str, int | float | bool | str]
Message = dict[str, Any]

FIRST_SAMPLE = 10
LEADERS = 5


def send(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def query(**question: Any) -> list[Configuration]:
    """Asks tutti for valid, untried configurations. Allowed between an `ask` and its reply."""
    send(**question)
    return json.loads(sys.stdin.readline())["configurations"]


class Search:
    def __init__(self, start: Message) -> None:
        self.random = random.Random(start["seed"])
        self.explore = start["options"].get("explore", 0.2)
        self.leaders: list[tuple[float, Configuration]] = []
        self.results = 0

    def tell(self, configuration: Configuration, cost: float | None) -> None:
        self.results += 1
        if cost is not None:
            self.leaders = sorted([*self.leaders, (cost, configuration)], key=lambda pair: pair[0])[:LEADERS]

    def ask(self, count: int) -> list[Configuration]:
        if self.results >= FIRST_SAMPLE and self.random.random() >= self.explore:
            for _, leader in self.leaders:
                if neighbours := query(type="neighbours", configuration=leader):
                    return self.random.sample(neighbours, min(count, len(neighbours)))
        return query(type="sample", count=count)


def main() -> None:
    search = Search(json.loads(sys.stdin.readline()))
    for line in sys.stdin:
        message = json.loads(line)
        if message["type"] == "tell":
            search.tell(message["configuration"], message["cost"])
        elif message["type"] == "ask":
            send(type="propose", configurations=search.ask(message["count"]))


if __name__ == "__main__":
    main()
