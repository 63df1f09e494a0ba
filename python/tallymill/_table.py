"""Reading the TSV that the command writes."""

from collections.abc import Callable, Iterator
from typing import Any

_BLOCK = 1 << 20


def header(docs: bool) -> bytes:
    return b"token\tcount\tdocs\n" if docs else b"token\tcount\n"


def blocks(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """Whole rows, many at a time, without the last LF."""
    open_row: list[bytes] = []
    while block := read(_BLOCK):
        whole, ended, rest = block.rpartition(b"\n")
        if ended:
            yield b"".join([*open_row, whole])
            open_row.clear()
        open_row.append(rest)


def rows(block: bytes, docs: bool) -> Iterator[Any]:
    # A key may hold tabs, and every line break but LF.
    lines = block.decode("utf-8", "surrogateescape").split("\n")
    if docs:
        cells = (line.rsplit("\t", 2) for line in lines)
        return ((token, int(count), int(records)) for token, count, records in cells)
    return ((token, int(count)) for token, _, count in (line.rpartition("\t") for line in lines))


def arrow_schema(docs: bool, token: str) -> Any:
    import pyarrow as pa

    return pa.schema([("token", token), ("count", "int64"), *([("docs", "int64")] if docs else [])])


def arrow_batch(block: bytes, docs: bool) -> Any:
    """The rows as a record batch, with tokens as bytes."""
    import pyarrow as pa
    import pyarrow.compute as pc

    schema = arrow_schema(docs, "binary")
    lines = pc.split_pattern(pa.array([block], pa.binary()), b"\n").flatten()
    cells = pc.split_pattern(lines, b"\t", max_splits=len(schema) - 1, reverse=True)
    columns = [pc.list_element(cells, at).cast(field.type) for at, field in enumerate(schema)]
    return pa.record_batch(columns, schema=schema)
