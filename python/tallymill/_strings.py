"""Writing `--input-format strings`, in which each string is one record whatever it holds."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice
from typing import Any

from ._process import Piece

FLAG = "--input-format=strings"
#: Why the options that say how to read files do not apply.
NOT_FILES = dict.fromkeys(
    ["input_format", "field", "encoding", "record", "include", "exclude"], "each string is one record"
)

# A batch goes to one thread, and must fit the least memory.
_BATCH_BYTES = 64 << 10
_BATCH_STRINGS = 4096
_END = [b"."]


def of_texts(texts: Iterable[str | bytes]) -> Iterator[Piece]:
    return chain(_of_texts(iter(texts)), _END)


def of_arrow(columns: Iterable[Any]) -> Iterator[Piece]:
    """The strings of Arrow arrays, which are not taken apart."""
    return chain(chain.from_iterable(map(_of_array, columns)), _END)


def _of_texts(texts: Iterator[Any]) -> Iterator[Piece]:
    taken = 0
    size = 1
    while group := list(islice(texts, size)):
        try:
            joined = "".join(group)
        except TypeError:
            joined = None
        if joined is not None and joined.isascii():
            data = joined.encode()
        else:
            group = _encoded(group, taken)
            data = b"".join(group)
        offsets = array("q", accumulate(map(len, group), initial=0))
        yield from _batches(memoryview(offsets), memoryview(data))
        taken += len(group)
        # Long strings are held a few at a time.
        size = max(1, min(2 * size, 1024, size * _BATCH_BYTES // (len(data) + 1)))


def _encoded(group: list[Any], taken: int) -> list[bytes]:
    try:
        return list(map(str.encode, group))
    except (TypeError, UnicodeEncodeError):
        return [_encode(text, index) for index, text in enumerate(group, taken)]


def _encode(text: object, index: int) -> bytes:
    if isinstance(text, bytes):
        return text
    if not isinstance(text, str):
        raise TypeError(f"the text at index {index} is {type(text).__name__}, not str or bytes")
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        # Other lone surrogates stand for no byte. They become U+FFFD, as in JSON input.
        mended = ("\ufffd" if "\ud800" <= c < "\udc80" or "\udcff" < c <= "\udfff" else c for c in text)
        return "".join(mended).encode("utf-8", "surrogateescape")


def _of_array(column: Any) -> Iterator[Piece]:
    column = column.drop_null().cast("large_binary")
    if len(column):
        _, offsets, data = column.buffers()
        size = 8 * (column.offset + len(column) + 1)
        ends = memoryview(offsets).cast("B")[8 * column.offset : size].cast("q")
        yield from _batches(ends, memoryview(data or b""))


def _batches(offsets: memoryview, data: memoryview) -> Iterator[Piece]:
    first = 0
    while first < len(offsets) - 1:
        fitting = bisect_right(offsets, offsets[first] + 2 * _BATCH_BYTES) - 1
        last = max(first + 1, min(fitting, first + _BATCH_STRINGS))
        count = (last - first).to_bytes(4, "little")
        yield b"".join(
            [b"STRS", count, offsets[first : last + 1], data[offsets[first] : offsets[last]], b","]
        )
        first = last
