"""What a job returns."""

import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import IO, Any, Generic, Self, TypeVar

from . import _table
from ._errors import JobWarning
from ._options import Argument
from ._process import Process, Stats

Row = TypeVar("Row", tuple[str, int], tuple[str, int, int])


class Result:
    """A job that has ended."""

    def __init__(self, stats: Stats) -> None:
        #: What `--stats` writes.
        self.stats = stats

    def __repr__(self) -> str:
        return f"<tallymill.{type(self).__name__} of {self.stats['tokens']:,} tokens>"


class Counts(Result, Generic[Row]):
    """A table of `(token, count)`, or of `(token, count, docs)` with `doc_freq`.

    It stays on disk, in a file with no name, until it is closed or dropped. Tokens are decoded with
    `surrogateescape`, so `token.encode("utf-8", "surrogateescape")` gives the bytes that were counted.
    """

    def __init__(self, stats: Stats, file: IO[bytes], docs: bool, settings: Sequence[Argument]) -> None:
        super().__init__(stats)
        self._file, self._docs, self._settings = file, docs, settings
        self._release: Callable[[], object] = weakref.finalize(self, file.close)
        self._lent = threading.Lock()

    def __iter__(self) -> Iterator[Row]:
        """Reads the rows from the start, a block at a time."""
        return chain.from_iterable(_table.rows(block, self._docs) for block in self._blocks())

    def most_common(self, n: int | None = None) -> list[Row]:
        """The `n` commonest rows, or all, by descending count and then by key."""
        ranking = "--order=count" if n is None else f"--top={max(n, 0)}"
        with self._lent:
            os.lseek(self._file.fileno(), 0, os.SEEK_SET)
            with Process(
                ["merge", "--quiet", "--no-header", ranking, *self._settings], stdin=self._file
            ) as job:
                blocks = _table.blocks(job.stdout.read)
                rows = [row for block in blocks for row in _table.rows(block, self._docs)]
                job.finish()
        return rows

    def to_arrow(self) -> Any:
        """The rows as a `pyarrow.Table`. Its tokens are strings, or binary if any is not UTF-8."""
        try:
            import pyarrow as pa
        except ImportError as cause:
            raise ImportError('to_arrow needs pyarrow: pip install "tallymill[arrow]"') from cause
        batches = [_table.arrow_batch(block, self._docs) for block in self._blocks()]
        table = pa.Table.from_batches(batches, _table.arrow_schema(self._docs, "binary"))
        try:
            return table.cast(_table.arrow_schema(self._docs, "string"))
        except pa.ArrowInvalid:
            warnings.warn(
                "some tokens are not UTF-8, so the token column is binary", JobWarning, stacklevel=2
            )
            return table

    def close(self) -> None:
        """Gives the disk space back now."""
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _blocks(self) -> Iterator[bytes]:
        offset = len(_table.header(self._docs))

        def read(size: int) -> bytes:
            nonlocal offset
            block = os.pread(self._file.fileno(), size, offset)
            offset += len(block)
            return block

        return _table.blocks(read)
