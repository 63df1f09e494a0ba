"""Counting files that every executor can open."""

import hashlib
import math
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from .._errors import Error, JobWarning, UsageError
from .._options import Option, PathName, path_list
from .._process import Stats, run
from .._results import Result
from ._folder import Folder
from ._plan import SAMPLES, Plan, check_number, choose, shared_path
from ._steps import ByTask, Reports, this_task

T = TypeVar("T")

#: The input of a map task: enough that most keys repeat within it, and little enough to retry.
_SHARD_BYTES = 4 << 30
_COMPRESSIONS = ("gz", "zst", "xz", "bz2", "lz4", "deflate", "snappy")


def count(
    spark: SparkSession,
    paths: PathName | Iterable[PathName],
    output: PathName,
    *,
    partitions: int | None = None,
    shards: int | None = None,
    format: str | None = None,
    compression: str | None = None,
    **options: Option,
) -> Result:
    """Counts `paths` in `shards` map tasks, and writes `partitions` parts to the folder `output`.

    The parts, joined in order, are what `tallymill count` writes. The options are those of `tallymill.count`;
    `memory` and `threads` are for one task.
    """
    if isinstance(paths, DataFrame):
        raise TypeError("count takes paths; count_column takes a DataFrame")
    check_number("partitions", partitions)
    check_number("shards", shards)
    if compression not in (None, *_COMPRESSIONS):
        raise UsageError(f"compression={compression!r}: give one of {', '.join(_COMPRESSIONS)}")
    context = spark.sparkContext
    inputs = ["--", *map(shared_path, path_list(paths))]
    format = format and format.lower()
    folder = Folder(shared_path(output), "".join(f".{ending}" for ending in (format, compression) if ending))
    reports = context.accumulator(Reports(), ByTask())
    plan = Plan.of(context, options, reports, valid_text=format in ("jsonl", "parquet"))
    steps, slots = plan.steps, context.defaultParallelism

    def list_inputs() -> tuple[int, str]:
        listing = run(steps.command("count", plan.counting, "--list-inputs", *inputs))
        sizes = (line.split(b"\t")[1] for line in listing.split(b"\n")[:-1])
        return sum(int(size) for size in sizes if size.isdigit()), hashlib.sha256(listing).hexdigest()

    def survey() -> tuple[str, int, int, list[bytes]]:
        size, listing = list_inputs()
        maps = shards or slots * max(1, math.ceil(size / _SHARD_BYTES / slots))
        parts = partitions or max(slots, maps // 8)
        # A bad option fails now, and not after the map stage.
        run(steps.merge({**plan.final, "format": format}))
        amount = max(4 << 20, min(parts << 17, 256 << 20))
        command = steps.command("count", {**plan.counting, "sample": amount, "shard": "1/1"}, *inputs)
        sample = list(steps.sample(command, (), "key", SAMPLES * parts))
        folder.prepare()
        run(steps.merge({"format": format, "output": folder.attempt()}))
        return listing, maps, parts, sample

    def count_shard(_: object) -> Iterable[tuple[int, bytes]]:
        shard = f"{this_task().partitionId() + 1}/{maps}"
        command = steps.command("count", {**plan.counting, "shard": shard}, *inputs)
        return steps.cut("map", command, (), "key", bounds)

    def write_part(number: int, blocks: Iterable[bytes]) -> Iterable[str]:
        path = folder.attempt()
        steps.write(
            "write", {**plan.final, "format": format, "no_header": number > 0, "output": path}, blocks
        )
        return [path]

    def commit() -> None:
        # Each map task divides the input for itself, so all must have seen the same files.
        if list_inputs()[1] != listing:
            raise Error("the input files changed while they were counted, or differ between executors")
        folder.commit(attempts)

    try:
        with _native_errors():
            listing, maps, parts, sample = _on_executor(context, survey)
            bounds = choose(sample, parts)
            blocks = context.parallelize(range(maps), maps).mapPartitions(count_shard)
            attempts = plan.shuffle(blocks, parts).mapPartitionsWithIndex(write_part).collect()
            _on_executor(context, commit)
    except BaseException:
        # The cluster may be what failed, so this is left to the driver, if it shares the folder.
        folder.clear()
        raise
    for warning in dict.fromkeys(line for report in reports.value.values() for line in report["warnings"]):
        warnings.warn(warning, JobWarning, stacklevel=2)
    return Result({**_totals(reports.value), "shards": maps, "partitions": len(attempts)})


def _on_executor(context: SparkContext, action: Callable[[], T]) -> T:
    """Runs `action` as a task, since the driver need not see the files. A refusal is not retried."""

    def attempt(_: object) -> T | Error:
        try:
            return action()
        except Error as error:
            return error

    (outcome,) = context.parallelize([0], 1).map(attempt).collect()
    if isinstance(outcome, Error):
        raise outcome
    return outcome


@contextmanager
def _native_errors() -> Iterator[None]:
    """Raises the message of a failed task's command, which Spark buries in stack traces."""
    try:
        yield
    except (Py4JJavaError, PySparkException) as failure:
        found = re.search(r"^tallymill\.(Usage)?Error: (.*?)\n\s*\n", f"{failure}\n\n", re.M | re.S)
        if found is None:
            raise
        raise (UsageError if found[1] else Error)(found[2]) from failure


def _totals(reports: Reports) -> Stats:
    def total(figure: str, *stages: str) -> int:
        return sum(report[figure] for (stage, _), report in reports.items() if stage in stages or not stages)

    is_ranked = any(stage == "rank" for stage, _ in reports)
    return {
        **{figure: total(figure, "map") for figure in ("input_bytes", "tokens", "skipped_records")},
        "distinct": total("distinct", "rank" if is_ranked else "write"),
        **{figure: total(figure) for figure in ("runs", "spilled_bytes", "shuffle_bytes")},
        "peak_memory_bytes": max(report["peak_memory_bytes"] for report in reports.values()),
        "task_seconds": {
            name: sum(report["seconds"]["total"] for (stage, _), report in reports.items() if stage == name)
            for name in ("map", "rank", "write")
        },
    }
