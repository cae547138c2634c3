"""Python functions as the engine's generators, verifiers and external strategies.

The engine runs those in child processes. So each gets a stand-in there, which reaches the function through a
socket that has no file, and that serves only this user.
"""

from __future__ import annotations

import contextlib
import os
import re
import secrets
import socket
import struct
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from . import _core
from ._arrays import Array, bytes_of
from ._errors import InputError
from ._numpy import np

# The address must stay out of the job, or stored results would not resume in another process.
ADDRESS_VARIABLE = "TUTTI_PYTHON_ADDRESS"

# Hands its arguments and its standard input, which is also its output, to the service, and waits for the end.
RELAY = (
    "import _socket as s, posix, sys; c = s.socket(s.AF_UNIX); "
    f"c.connect(bytes(1) + posix.environ[b'{ADDRESS_VARIABLE}'] + sys.argv[1].encode()); "
    "c.sendmsg([b'.'], [(s.SOL_SOCKET, s.SCM_RIGHTS, bytes(4))]); "
    "c.sendall(chr(0).join(sys.argv[2:]).encode()); c.shutdown(s.SHUT_WR); c.recv(1)"
)

VERIFIER = """\
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void put(int python, const char* bytes, size_t size) {{
    for (ssize_t sent; size > 0; bytes += sent, size -= (size_t)sent)
        if ((sent = send(python, bytes, size, MSG_NOSIGNAL)) < 0) abort();
}}

int ask_python({declarations}) {{
    struct sockaddr_un to = {{AF_UNIX, ""}};
    const int length = snprintf(to.sun_path + 1, sizeof to.sun_path - 1, "%s{key}", getenv("{variable}"));
    const int python = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(python, (struct sockaddr*)&to, offsetof(struct sockaddr_un, sun_path) + 1 + length)) abort();
    {sends}
    char verdict = 0;
    if (read(python, &verdict, 1) != 1) abort();
    close(python);
    return verdict;
}}
"""


@dataclass(frozen=True)
class Service:
    name: str
    """What it is and which function, for messages."""
    key: str
    """Changes with the function, and is part of the job."""
    answer: Callable[[socket.socket], None]

    def command(self) -> list[str]:
        return [os.path.realpath(sys.executable), "-I", "-S", "-X", "utf8", "-c", RELAY, self.key]


# Users' functions need not be safe for threads.
one_at_a_time = threading.RLock()
_addresses_in_use: dict[str, threading.Lock] = {}


@contextlib.contextmanager
def relayed(connection: socket.socket) -> Iterator[tuple[socket.socket, list[str]]]:
    """The channel to the engine, and the words that followed the relay's command."""
    _, descriptors, _, _ = socket.recv_fds(connection, 1, 1)
    if not descriptors:
        raise ConnectionAbortedError
    channel = socket.socket(fileno=descriptors[0])
    with connection.makefile("rb") as words:
        try:
            yield channel, words.read().decode().split("\0")
        finally:
            # The relay still holds the channel open, so the engine sees no end of it yet.
            channel.close()


class _Failure(Exception):
    """Carries a user's exception past the handlers for a stand-in that was killed."""


def call_user(function: Callable[..., Any], *arguments: Any) -> Any:
    with one_at_a_time:
        try:
            return function(*arguments)
        except BaseException as error:
            raise _Failure from error


def source_answer(
    generate: Callable[[dict[str, Any]], str], parameters: Mapping[str, list[Any]]
) -> Callable[[socket.socket], None]:
    meanings = {
        f"{name}={_core.spelling(value)}": (name, value)
        for name, values in parameters.items()
        for value in values
    }

    def answer(connection: socket.socket) -> None:
        with relayed(connection) as (channel, words):
            pairs = (meanings.get(word) or _unlisted(word) for word in words[1:])
            channel.sendall(call_user(generate, dict(pairs)).encode())

    return answer


def _unlisted(word: str) -> tuple[str, Any]:
    """`run` takes values that the job does not list."""
    name, _, text = word.partition("=")
    for convert in (int, float, {"true": True, "false": False}.__getitem__):
        with contextlib.suppress(ValueError, KeyError):
            return name, convert(text)
    return name, text


def included_names(sources: list[str]) -> str:
    """A word for the generator's command, from which the engine learns which headers it must take along."""
    names = {name for text in sources for name in re.findall(r'#\s*include\s*["<]([^">\n]+)', text)}
    return " ".join(["includes:", *sorted(names)])


def verifier_source(key: str, arrays: list[Array]) -> str:
    return VERIFIER.format(
        key=key,
        variable=ADDRESS_VARIABLE,
        declarations=", ".join(f"const void* array_{k}" for k in range(len(arrays))),
        sends="\n    ".join(f"put(python, array_{k}, {array.nbytes}u);" for k, array in enumerate(arrays)),
    )


def verifier_answer(
    accepts: Callable[[dict[str, Array]], bool], arrays: Mapping[str, Array]
) -> Callable[[socket.socket], None]:
    def answer(connection: socket.socket) -> None:
        seen = {name: np.empty_like(like) for name, like in arrays.items()}
        with connection.makefile("rb") as stream:
            for array in seen.values():
                if stream.readinto(bytes_of(array).data) != array.nbytes:
                    raise ConnectionAbortedError
        connection.sendall(b"\0" if call_user(accepts, seen) else b"\1")

    return answer


def checked_source(text: Any) -> str:
    if not isinstance(text, str):
        raise InputError(f"a source function must return text, not {type(text).__name__}")
    return text


def _address(key: str) -> str:
    own = f"tutti-{os.getpid()}-"
    if not os.environ.get(ADDRESS_VARIABLE, "").startswith(own):
        os.environ[ADDRESS_VARIABLE] = f"{own}{secrets.token_hex(8)}-"
    return "\0" + os.environ[ADDRESS_VARIABLE] + key


@contextlib.contextmanager
def serving(service: Service, fail: Callable[[BaseException], None]) -> Iterator[None]:
    ended = threading.Event()

    def serve(connection: socket.socket) -> None:
        with connection:
            try:
                credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
                if struct.unpack("iII", credentials)[1] == os.geteuid():
                    service.answer(connection)
            except ConnectionError:
                return  # The engine has ended the stand-in.
            except Exception as error:
                fail(error.__cause__ if isinstance(error, _Failure) and error.__cause__ else error)
                # Any answer would be stored as the configuration's result.
                ended.wait()

    def accept(listener: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()

    with (
        _addresses_in_use.setdefault(service.key, threading.Lock()),
        socket.socket(socket.AF_UNIX) as listener,
    ):
        listener.bind(_address(service.key))
        listener.listen(socket.SOMAXCONN)
        acceptor = threading.Thread(target=accept, args=(listener,), daemon=True)
        acceptor.start()
        try:
            yield
        finally:
            ended.set()
            listener.shutdown(socket.SHUT_RDWR)
            acceptor.join()
