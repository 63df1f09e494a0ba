"""The native steps of a job, as a task runs them."""

import struct
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

from pyspark import Accumulator, AccumulatorParam, TaskContext

from .. import _table
from .._errors import Error
from .._options import Argument, Content, Option, flags, is_given
from .._process import Piece, Process, Stats
from ._resources import Share

#: What each task reported, by its stage and partition.
Reports = dict[tuple[str, int], Stats]
_BLOCK_HEADER = struct.Struct("<II")


class ByTask(AccumulatorParam[Reports]):
    """Keeps one report a task, however often Spark runs it."""

    def zero(self, value: Reports) -> Reports:
        return {}

    def addInPlace(self, value1: Reports, value2: Reports) -> Reports:
        value1.update(value2)
        return value1


@dataclass(frozen=True)
class Steps:
    """Runs commands with a job's settings, within one task's share of its executor."""

    settings: Mapping[str, Option]
    share: Share
    docs: bool
    #: Where reports go. Without it, warnings go to the executor's log.
    reports: Accumulator[Reports] | None

    def command(self, name: str, options: Mapping[str, Option], *rest: Argument) -> list[Argument]:
        given = {key: value for key, value in self.settings.items() if is_given(value)}
        return [name, "--quiet", *flags({**self.share.settings(), **given, **options}), *rest]

    def merge(self, options: Mapping[str, Option]) -> list[Argument]:
        # The header alone tells a part without rows which columns it has.
        return self.command("merge", options, Content(_table.header(self.docs)), "-")

    def sample(
        self, command: Sequence[Argument], pieces: Iterable[Piece], order: str, rows: int
    ) -> Iterator[bytes]:
        """A sample of the table that `command` writes."""
        with _Pipeline(command, pieces, ["sample", f"--order={order}", f"--rows={rows}"]) as pipeline:
            sample = pipeline.stdout.read()
            pipeline.finish()
        yield sample

    def cut(
        self, stage: str, command: Sequence[Argument], pieces: Iterable[Piece], order: str, bounds: bytes
    ) -> Iterator[tuple[int, bytes]]:
        """The table that `command` writes, as blocks with the numbers of their parts."""
        shuffled = 0
        with _Pipeline(command, pieces, ["cut", f"--order={order}", "--bounds", Content(bounds)]) as pipeline:
            while len(header := pipeline.stdout.read(_BLOCK_HEADER.size)) == _BLOCK_HEADER.size:
                part, length = _BLOCK_HEADER.unpack(header)
                shuffled += length
                yield part, pipeline.stdout.read(length)
            # Spark keeps none of a task's blocks unless the task succeeds.
            job = pipeline.finish()
        self._report(stage, job, shuffled)

    def write(self, stage: str, options: Mapping[str, Option], blocks: Iterable[Piece]) -> None:
        """Merges `blocks` into the output that `options` name."""
        with Process(self.merge(options), stdin="fed", stats=True) as job:
            job.feed(blocks)
            job.finish()
        self._report(stage, job, 0)

    def _report(self, stage: str, job: Process, shuffled: int) -> None:
        if self.reports is None:
            for warning in job.warnings:
                print(f"tallymill: warning: {warning}", file=sys.stderr)
        else:
            report = {**job.stats, "shuffle_bytes": shuffled, "warnings": job.warnings}
            self.reports.add({(stage, this_task().partitionId()): report})


class _Pipeline(ExitStack):
    """`tallymill COMMAND | tallymill ranges STEP`, fed with `pieces`."""

    def __init__(self, command: Sequence[Argument], pieces: Iterable[Piece], step: list[Argument]) -> None:
        super().__init__()
        with ExitStack() as started:
            self._job = started.enter_context(Process(command, stdin="fed", stats=True))
            self._step = started.enter_context(Process(["ranges", *step], stdin=self._job.stdout))
            self._job.stdout.close()
            self._job.feed(pieces)
            self.push(started.pop_all())
        self.stdout: IO[bytes] = self._step.stdout

    def finish(self) -> Process:
        try:
            self._job.finish()
        except Error as error:
            # A job whose reader has failed ends with no message.
            if str(error) == "tallymill ended with status 141":
                self._step.finish()
            raise
        self._step.finish()
        return self._job


def this_task() -> TaskContext:
    task = TaskContext.get()
    assert task is not None
    return task
