from __future__ import annotations

import abc
import io
import json
import socket
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._arrays import plain
from ._services import call_user, relayed


class Search:
    """What a strategy knows of one campaign. The methods give only valid, untried configurations.

    They work only inside `Strategy.ask`.
    """

    def __init__(self, start: Mapping[str, Any], stream: io.BufferedIOBase) -> None:
        self.parameters: dict[str, list[Any]] = {it["name"]: it["values"] for it in start["parameters"]}
        self.size: int = start["size"]
        self.seed: int = start["seed"]
        self.evaluations: int | None = start["evaluations"]
        self.options: dict[str, Any] = start["options"]
        self._stream = stream
        self._is_asked = False

    def sample(self, count: int) -> list[dict[str, Any]]:
        """That many at random, or all that are left."""
        return self._question(type="sample", count=count)

    def neighbours(self, configuration: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Those that differ from a valid configuration in one parameter."""
        return self._question(type="neighbours", configuration=dict(configuration))

    def filter(self, configurations: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Those of the list that may be proposed."""
        return self._question(type="filter", configurations=[dict(it) for it in configurations])

    def _question(self, **message: Any) -> list[dict[str, Any]]:
        if not self._is_asked:
            raise RuntimeError(f"Search.{message['type']} works only inside Strategy.ask")
        try:
            self._send(json.dumps(plain(message)))
            return list(json.loads(self._stream.readline())["configurations"])
        except (ConnectionError, json.JSONDecodeError):
            raise _Ended from None

    def _send(self, line: str) -> None:
        self._stream.write(line.encode() + b"\n")
        self._stream.flush()


class _Ended(BaseException):
    """The search ended while the strategy was thinking."""


class Strategy(abc.ABC):
    """Chooses what to try. Pass the class as `strategy`: each campaign makes one of its own."""

    def __init__(self, search: Search) -> None:
        self.search = search

    @abc.abstractmethod
    def ask(self, count: int) -> Iterable[Mapping[str, Any]] | None:
        """Up to `count` untried configurations; none to wait for the next result; None to end the search."""

    def tell(self, configuration: dict[str, Any], cost: float | None) -> None:  # noqa: B027
        """A result, in any order. Lower is better, and None is a failure."""

    def claim(self, configuration: dict[str, Any]) -> None:  # noqa: B027
        """tutti is trying this one itself, so do not propose it."""

    def prior(self, source: int, configuration: dict[str, Any], cost: float | None) -> None:  # noqa: B027
        """A result from another device, size or version, on that source's own scale."""


def _reply(strategy: Strategy, search: Search, count: int) -> str | None:
    search._is_asked = True
    try:
        proposed = strategy.ask(count)
        if proposed is None:
            return json.dumps({"type": "done"})
        return json.dumps({"type": "propose", "configurations": [plain(dict(it)) for it in proposed]})
    except _Ended:
        return None
    finally:
        search._is_asked = False


def strategy_answer(make: Callable[[Search], Strategy]) -> Callable[[socket.socket], None]:
    """Speaks the protocol of docs/custom-strategy.md."""

    def answer(connection: socket.socket) -> None:
        with relayed(connection) as (channel, _), channel.makefile("rwb") as stream:
            for line in stream:
                message = json.loads(line)
                match message["type"]:
                    case "start":
                        search = Search(message, stream)
                        strategy = call_user(make, search)
                    case "ask":
                        if reply := call_user(_reply, strategy, search, message["count"]):
                            search._send(reply)
                    case "tell":
                        call_user(strategy.tell, message["configuration"], message["cost"])
                    case "claim":
                        call_user(strategy.claim, message["configuration"])
                    case "prior":
                        call_user(
                            strategy.prior, message["source"], message["configuration"], message["cost"]
                        )

    return answer
