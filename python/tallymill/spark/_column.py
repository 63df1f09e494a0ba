"""Counting a DataFrame's column, for text that only Spark can read."""

from collections.abc import Iterable, Iterator
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql.types import BinaryType, StringType

from .. import _strings, _table
from .._errors import UsageError
from .._options import Option, flags, refuse
from .._process import Process, run
from ._plan import SAMPLES, Plan, check_number, choose

#: The bounds of the parts come from the first rows of this many partitions.
_SAMPLED_PARTITIONS = 32
_SAMPLED_BYTES = 1 << 20
_BLOCKS = "part int, block binary"


def count_column(
    frame: DataFrame, column: str | Column = "text", *, partitions: int | None = None, **options: Option
) -> DataFrame:
    """Counts a string or binary column, a record a value, into `token`, `count` and perhaps `docs`.

    The rows are in the order that `tallymill count` gives them. The options are those of `count_texts`.
    """
    refuse(
        options, {**_strings.NOT_FILES, **dict.fromkeys(["output", "format"], "write the result with Spark")}
    )
    check_number("partitions", partitions)
    texts = frame.select(column)
    if len(texts.schema) != 1 or not isinstance(texts.schema[0].dataType, StringType | BinaryType):
        raise UsageError(f"one string or binary column is needed, and this is {texts.schema.simpleString()}")
    is_binary = isinstance(texts.schema[0].dataType, BinaryType)
    spark = frame.sparkSession
    context = spark.sparkContext
    plan = Plan.of(context, options)
    steps, parts = plan.steps, partitions or context.defaultParallelism
    # A bad option fails now, and not when the result is first used.
    run(["count", "--quiet", *flags(options | {"temp_dir": None}), _strings.FLAG], _strings.of_texts([]))

    def sample_head(batches: Iterable[Any]) -> Iterator[Any]:
        command = steps.command("count", plan.counting, _strings.FLAG)
        rows = max(SAMPLES, SAMPLES * parts // 4)
        for sample in steps.sample(command, _strings.of_arrow(_head(batches)), "key", rows):
            yield _row(0, sample)

    def count_partition(batches: Iterable[Any]) -> Iterator[Any]:
        command = steps.command("count", plan.counting, _strings.FLAG)
        pieces = _strings.of_arrow(batch.column(0) for batch in batches)
        for part, block in steps.cut("map", command, pieces, "key", bounds):
            yield _row(part, block)

    def merge_part(batches: Iterable[Any]) -> Iterator[Any]:
        with Process(steps.merge({**plan.final, "no_header": True}), stdin="fed") as job:
            job.feed(block.as_py() for batch in batches for block in batch.column(0))
            for rows in _table.blocks(job.stdout.read):
                batch = _table.arrow_batch(rows, steps.docs)
                # Spark's strings may hold any bytes, so they are not checked.
                yield batch if is_binary else batch.set_column(0, "token", batch.column(0).view("string"))
            job.finish()

    bounds = b""
    if parts > 1:
        heads = texts.mapInArrow(sample_head, _BLOCKS).rdd
        sampled = range(0, heads.getNumPartitions(), heads.getNumPartitions() // _SAMPLED_PARTITIONS + 1)
        bounds = choose((row[1] for row in context.runJob(heads, list, list(sampled))), parts)
    blocks = texts.mapInArrow(count_partition, _BLOCKS).rdd.map(lambda row: (row[0], bytes(row[1])))
    shuffled = spark.createDataFrame(plan.shuffle(blocks, parts).map(lambda block: (block,)), "block binary")
    columns = f"token {'binary' if is_binary else 'string'}, count long{', docs long' if steps.docs else ''}"
    return shuffled.mapInArrow(merge_part, columns)


def _row(part: int, block: bytes) -> Any:
    import pyarrow as pa

    return pa.record_batch({"part": pa.array([part], "int32"), "block": pa.array([block], "binary")})


def _head(batches: Iterable[Any]) -> Iterator[Any]:
    left = _SAMPLED_BYTES
    for batch in batches:
        column = batch.column(0)
        yield column.slice(0, 1 + len(column) * left // (column.nbytes + 1))
        left -= column.nbytes
        if left <= 0:
            return
