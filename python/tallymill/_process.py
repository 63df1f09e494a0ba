"""One run of the command, which never outlives the `with` block around it."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any, Literal, Self, TypeAlias

from ._binary import binary
from ._errors import Error, UsageError
from ._options import Argument, Content

Stats: TypeAlias = dict[str, Any]
Piece: TypeAlias = bytes | memoryview

_GRACE_SECONDS = 2
_WARNING = "tallymill: warning: "
_ERRORS = ("tallymill: ", "error: ")


class Process:
    """Starts `tallymill ARGUMENTS`. With `stats`, a job's figures are in `self.stats` after `finish`."""

    def __init__(
        self,
        arguments: Sequence[Argument],
        *,
        stdin: IO[bytes] | Literal["fed"] | None = None,
        stdout: IO[bytes] | int | None = subprocess.PIPE,
        stats: bool = False,
    ) -> None:
        self.warnings: list[str] = []
        self.stats: Stats = {}
        self._error: list[str] = []
        self._progress: list[str] = []
        with ExitStack() as ours, ExitStack() as theirs:
            passed: list[int] = []

            def name(file: IO[bytes]) -> str:
                passed.append(file.fileno())
                return f"/dev/fd/{file.fileno()}"

            def spell(argument: Argument) -> str:
                if not isinstance(argument, Content):
                    return argument
                file = theirs.enter_context(tempfile.TemporaryFile())
                file.write(argument)
                file.seek(0)
                return name(file)

            command = [binary(), *map(spell, arguments)]
            self._figures = ours.enter_context(tempfile.TemporaryFile()) if stats else None
            if self._figures:
                command.insert(2, f"--stats={name(self._figures)}")
            # If this process is killed outright, the pipe closes and the command stops.
            reading, writing = os.pipe()
            ours.callback(os.close, writing)
            lifeline = name(theirs.enter_context(open(reading, "rb")))
            source: IO[bytes] | int | None
            if stdin == "fed":
                # Unlike a pipe, a socket can be ended even if a fork, such as a data loader's, holds a copy.
                near, far = socket.socketpair()
                near.setblocking(True)
                far.setblocking(True)
                self._input, source = ours.enter_context(near), theirs.enter_context(far).fileno()
            else:
                source = stdin
            try:
                self._child = subprocess.Popen(
                    command,
                    stdin=source,
                    stdout=stdout,
                    stderr=subprocess.PIPE,
                    pass_fds=passed,
                    env={**os.environ, "TALLYMILL_LIFELINE": lifeline},
                )
            except OSError as cause:
                raise Error(f"cannot run {command[0]}: {cause.strerror}") from cause
            ours.enter_context(self._child)
            self._listener = threading.Thread(target=self._listen, daemon=True)
            ours.callback(self._stop)
            self._listener.start()
            self._resources = ours.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def stdout(self) -> IO[bytes]:
        assert self._child.stdout
        return self._child.stdout

    def feed(self, pieces: Iterable[Piece]) -> None:
        """Writes all of the input. If `pieces` raises, the input is not ended, so nothing is output."""
        for piece in pieces:
            try:
                self._input.sendall(piece, socket.MSG_NOSIGNAL)
            except ConnectionError:
                # It has failed, and `finish` says why.
                return
        with suppress(OSError):
            self._input.shutdown(socket.SHUT_WR)

    def finish(self) -> None:
        """Waits for the end, and raises unless the output is complete."""
        status = self._child.wait()
        self._listener.join()
        if status == -signal.SIGINT:
            raise KeyboardInterrupt
        if status != 0:
            ending = f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"status {status}"
            message = "\n".join(self._error) or "\n".join([f"tallymill ended with {ending}", *self._progress])
            # The parser's usage line is of no help in Python.
            message = message.partition("\n\nUsage:")[0].partition("\n\nFor more information")[0]
            raise (UsageError if status == 2 else Error)(message)
        if self._figures:
            self._figures.seek(0)
            self.stats = json.load(self._figures)

    def _stop(self) -> None:
        self._child.terminate()
        try:
            self._child.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            # It ignores the signal if this process does.
            self._child.kill()
        if self._listener.is_alive():
            self._listener.join()

    def _listen(self) -> None:
        assert self._child.stderr
        for raw in self._child.stderr:
            line = raw.decode(errors="replace").rstrip("\n")
            if self._error:
                self._error.append(line)
            elif line.startswith(_WARNING):
                self.warnings.append(line.removeprefix(_WARNING))
            elif line.startswith(_ERRORS):
                self._error.append(line.partition(": ")[2])
            else:
                self._progress = [line]
                with suppress(OSError, ValueError):
                    print(line, file=sys.stderr, flush=True)


def run(arguments: Sequence[Argument], pieces: Iterable[Piece] = ()) -> bytes:
    """The output of a command that writes nothing before it has read `pieces`."""
    with Process(arguments, stdin="fed") as process:
        process.feed(pieces)
        output = process.stdout.read()
        process.finish()
    return output
