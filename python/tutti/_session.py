"""One call of the engine. It runs on a thread of its own, so that the caller's thread can take Ctrl-C."""

from __future__ import annotations

import contextlib
import functools
import queue
import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from . import _core
from ._errors import warn
from ._progress import Progress
from ._services import Service, serving

T = TypeVar("T")


class Session:
    """Also the engine's hooks. The first exception, from a hook or Ctrl-C, stops it and is kept."""

    def __init__(self, show_progress: Callable[[Progress], None] | None = None) -> None:
        self.stop = _core.Stop()
        self.error: BaseException | None = None
        self._for_the_caller: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.on_warning: Callable[[str], None] = self._pass_on_warning
        self.unsaid: tuple[str, ...] = ()
        self.on_progress: Callable[[Any], None] = lambda fields: self._post(show_progress, Progress(*fields))
        self.on_trial: Callable[[_core.Row], None] | None = None
        self.metric: Callable[[str, dict[str, Any], _core.Row], float | None] | None = None
        self.known_results: Callable[[str, list[int]], list[_core.Row]] | None = None

    def fail(self, error: BaseException) -> None:
        if self.error is None:
            self.error = error
        self.stop.request()

    def guarded(self, function: Callable[..., T], fallback: T) -> Callable[..., T]:
        """As a hook: an exception must not tear through a run that has results to save."""

        def hook(*arguments: Any) -> T:
            try:
                return function(*arguments)
            except BaseException as error:
                self.fail(error)
                return fallback

        return hook

    def run(self, work: Callable[[], T], services: Iterable[Service]) -> T | None:
        """None if the work raised."""
        outcome: list[T] = []
        ended = threading.Event()

        def work_to_the_end() -> None:
            self.guarded(lambda: outcome.append(work()), None)()
            ended.set()
            self._for_the_caller.put(lambda: None)

        with contextlib.ExitStack() as stack:
            for service in services:
                stack.enter_context(serving(service, self.fail))
            engine = threading.Thread(target=work_to_the_end, name="tutti")
            try:
                engine.start()
                self._wait_for(ended)
            except BaseException as error:
                self.fail(error)
                raise
            engine.join()
        return outcome[0] if outcome else None

    def _wait_for(self, ended: threading.Event) -> None:
        while not (ended.is_set() and self._for_the_caller.empty()):
            try:
                # A signal that another thread caught is acted on only once this one wakes.
                self._for_the_caller.get(timeout=0.1)()
            except queue.Empty:
                continue
            except BaseException as error:
                self.fail(error)

    def _pass_on_warning(self, message: str) -> None:
        if not message.startswith(self.unsaid):
            self._post(warn, message)

    def _post(self, function: Callable[[Any], None] | None, value: Any) -> None:
        if function is not None:
            self._for_the_caller.put(functools.partial(function, value))
