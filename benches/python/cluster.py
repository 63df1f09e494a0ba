"""Times tallymill.spark beside Spark's explode and groupBy on one running cluster, with the bytes shuffled.

python benches/python/cluster.py FILE [MASTER]

MASTER is local[2] by default. Each side first warms up on the start of FILE.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession, functions

import tallymill
import tallymill.spark


def native(spark: SparkSession, path: Path, output: Path) -> dict[str, Any]:
    return tallymill.spark.count(spark, path, output).stats


def column(spark: SparkSession, path: Path, output: Path) -> None:
    write(tallymill.spark.count_column(spark.read.text(str(path)), "value"), output)


def explode(spark: SparkSession, path: Path, output: Path) -> None:
    words = functions.explode(functions.split("value", "[ \t\r\f]+")).alias("token")
    write(spark.read.text(str(path)).select(words).where("token != ''").groupBy("token").count(), output)


def write(counts: Any, output: Path) -> None:
    counts.select(functions.concat_ws("\t", "token", "count")).write.text(str(output))


def shuffled(spark: SparkSession) -> int:
    """The bytes that all tasks so far have written to shuffles, by Spark's own count."""
    context: Any = spark.sparkContext
    context._jsc.sc().listenerBus().waitUntilEmpty()
    executors = context._jsc.sc().statusStore().executorList(False)
    return sum(executors.apply(at).totalShuffleWrite() for at in range(executors.size()))


def main(path: Path, master: str = "local[2]") -> None:
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.master(master).config("spark.driver.memory", "2g")
    builder = builder.config("spark.ui.enabled", False).config("spark.ui.showConsoleProgress", False)
    sides: dict[str, Callable[[SparkSession, Path, Path], Any]]
    sides = {"count": native, "count_column": column, "explode": explode}
    with (
        builder.getOrCreate() as spark,
        tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as work,
    ):
        small, expected = Path(work, "small.txt"), Path(work, "expected.tsv")
        with path.open("rb") as file:
            small.write_bytes(file.read(8 << 20))
        tallymill.count(path, output=expected)
        times = {}
        for name, side in sides.items():
            side(spark, small, Path(work, f"{name}.warm"))
            before, start = shuffled(spark), time.perf_counter()
            stats = side(spark, path, Path(work, name))
            times[name] = time.perf_counter() - start
            print(
                f"{name:<13} {times[name]:7.2f} s {shuffled(spark) - before:>15,} bytes shuffled", flush=True
            )
            if stats:
                spent = stats["task_seconds"]
                print(f"  map rate {stats['input_bytes'] / spent['map'] / 1e6:.0f} MB/s a core", end="")
                print(f", merge rate {stats['shuffle_bytes'] / spent['write'] / 1e6:.1f} MB/s a core", end="")
                print(f", shuffle share {stats['shuffle_bytes'] / stats['input_bytes']:.4f}")
        joined = b"".join(part.read_bytes() for part in sorted(Path(work, "count").glob("part-*")))
        if joined != expected.read_bytes():
            sys.exit("the parts are not what one machine writes")
        for name in ("count_column", "explode"):
            lines = b"".join(part.read_bytes() for part in Path(work, name).glob("part-*")).split(b"\n")
            if sorted(lines) != sorted(joined.split(b"\n")):
                sys.exit(f"{name} gives other counts")
        for name in ("count", "count_column"):
            print(f"{name} is {times['explode'] / times[name]:.1f} times as fast as explode")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).absolute(), *sys.argv[2:])
