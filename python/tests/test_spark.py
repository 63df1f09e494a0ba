"""Real Spark, with two executor processes on the loopback interface."""

import gzip
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet
import pyspark
import pytest
from pyspark.sql import SparkSession
from support import command, encode, naive, texts, wait_until

import tallymill
import tallymill.spark
from tallymill.spark._resources import Share

pytestmark = pytest.mark.filterwarnings("ignore::tallymill.JobWarning")

ENVIRONMENT = {
    "SPARK_HOME": str(Path(pyspark.__file__).parent),
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    "SPARK_SCALA_VERSION": "2.13",
    "PYSPARK_PYTHON": sys.executable,
    # Short jobs end before the optimizing compiler pays off.
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",
}


@pytest.fixture(scope="module")
def traps(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("traps")


@pytest.fixture(scope="module")
def spark(traps: Path) -> Iterator[SparkSession]:
    settings: dict[str, Any] = {
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.shuffle.io.maxRetries": 0,
        "spark.executorEnv.TALLYMILL": str(Path(__file__).with_name("faulty-tallymill")),
        "spark.executorEnv.REAL": tallymill.binary(),
        "spark.executorEnv.TRAPS": str(traps),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ENVIRONMENT.items():
            patch.setenv(name, value)
        with (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config(map=settings)
            .getOrCreate() as session
        ):
            wait_until(lambda: len(processes(session)) == 3)
            yield session


def processes(spark: SparkSession) -> set[int]:
    """The ports of the driver and the executors."""
    context: Any = spark.sparkContext
    return {info.port() for info in context._jsc.sc().statusTracker().getExecutorInfos()}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A file that is divided into ranges, and two that are not."""
    folder = tmp_path_factory.mktemp("corpus")
    command("generate", "--size=5M", "--vocabulary=3000", "--quiet", "-o", folder / "large.txt")
    (folder / "awkward.txt.gz").write_bytes(gzip.compress(encode("\n".join(texts(5000)))))
    (folder / "latin.txt").write_bytes(
        b"".join(b"%c\xe9 %c\xe8 %c\xf4\n" % (c, c, c) for c in range(48, 123))
    )
    return folder


def parts(folder: Path) -> list[bytes]:
    files = sorted(folder.iterdir())
    assert files[0].name == "_SUCCESS"
    assert all(part.name.startswith("part-") for part in files[1:])
    assert all(part.stat().st_ctime_ns <= files[0].stat().st_ctime_ns for part in files)
    return [part.read_bytes() for part in files[1:]]


def alone(corpus: Path, **options: object) -> bytes:
    flags = (f"--{name.replace('_', '-')}={value}".removesuffix("=True") for name, value in options.items())
    return command("count", "--quiet", corpus, *flags)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ngrams": "1-2", "doc_freq": True, "min_count": 2},
        {"tokens": "lines", "format": "csv"},
        {"order": "count", "doc_freq": True, "format": "jsonl"},
        {"order": "count"},
        {"top": 1000, "min_count": 3},
    ],
    ids=str,
)
def test_the_parts_are_what_one_machine_writes(
    spark: SparkSession, corpus: Path, tmp_path: Path, options: dict[str, Any]
) -> None:
    result = tallymill.spark.count(spark, corpus, tmp_path, partitions=3, shards=3, **options)
    written = parts(tmp_path)
    assert b"".join(written) == alone(corpus, **options)
    if "top" not in options:
        rows = [part.count(b"\n") for part in written]
        assert len(rows) == 3
        assert min(rows) > sum(rows) / 10
        assert result.stats["shuffle_bytes"] > 0


def test_empty_parts_have_every_column(
    spark: SparkSession, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("a a the\na")
    Path("stop").write_text("the\n")
    tallymill.spark.count(
        spark, "a.txt", "out", partitions=2, doc_freq=True, format="parquet", stop_words="stop"
    )
    tables = [pyarrow.parquet.read_table(part) for part in sorted(Path("out").glob("part-*.parquet"))]
    assert [table.column_names for table in tables] == [["token", "count", "docs"]] * 2
    assert [row for table in tables for row in table.to_pylist()] == [{"token": "a", "count": 3, "docs": 2}]


def test_a_task_that_fails_after_writing_counts_once(
    spark: SparkSession, corpus: Path, tmp_path: Path, traps: Path
) -> None:
    for number, pattern in enumerate(["count*--shard=2/2*", "merge*--no-header*"]):
        (traps / "fail-at-end.set").write_text(pattern)
        result = tallymill.spark.count(spark, corpus, tmp_path / str(number), shards=2, compression="gz")
        assert not (traps / "fail-at-end.set").exists()
        assert gzip.decompress(b"".join(parts(tmp_path / str(number)))) == alone(corpus)
        assert result.stats["tokens"] == tallymill.count(corpus).stats["tokens"]


def test_a_native_failure_fails_the_job_with_its_message(spark: SparkSession, tmp_path: Path) -> None:
    # The fault lies beyond what is sampled, so a map task meets it.
    (tmp_path / "a.jsonl.gz").write_bytes(
        gzip.compress(b'{"text": "a b c"}\n' * 1_000_000 + b'{"text": 1 2}\n')
    )
    with pytest.raises(tallymill.Error, match=r"a\.jsonl\.gz.*1000001.*--skip-bad.*record$") as raised:
        tallymill.spark.count(spark, tmp_path / "a.jsonl.gz", tmp_path / "out")
    assert raised.value.__cause__ is not None
    assert list((tmp_path / "out").iterdir()) == []
    with pytest.warns(tallymill.JobWarning, match="skipped"):
        result = tallymill.spark.count(spark, tmp_path / "a.jsonl.gz", tmp_path / "out", skip_bad=True)
    assert result.stats["skipped_records"] == 1


def test_refusals(spark: SparkSession, corpus: Path, tmp_path: Path) -> None:
    with pytest.raises(tallymill.UsageError, match="--order"):
        tallymill.spark.count(spark, corpus, tmp_path, order="size")
    with pytest.raises(tallymill.UsageError, match="count_column"):
        tallymill.spark.count(spark, "s3a://bucket/key", tmp_path)
    with pytest.raises(tallymill.UsageError, match="shard="):
        tallymill.spark.count(spark, corpus, tmp_path, shard="1/2")
    with pytest.raises(tallymill.UsageError, match="string or binary"):
        tallymill.spark.count_column(spark.range(1), "id")
    (tmp_path / "precious").touch()
    with pytest.raises(tallymill.Error, match="not empty"):
        tallymill.spark.count(spark, corpus, tmp_path)
    assert os.listdir(tmp_path) == ["precious"]


def test_input_that_changes_fails_the_job(spark: SparkSession, tmp_path: Path, traps: Path) -> None:
    (traps / "growing.txt").write_text("some\n")
    (traps / "grow-input.set").write_text("count*--shard=2/2*")
    with pytest.raises(tallymill.Error, match="changed"):
        tallymill.spark.count(spark, traps / "growing.txt", tmp_path, shards=2)
    assert list(tmp_path.iterdir()) == []


def test_a_column_is_counted_as_texts_are(spark: SparkSession) -> None:
    records = texts(4000)
    frame = spark.createDataFrame([(text,) for text in [None, *records, None]], "body string")
    counts = tallymill.spark.count_column(frame, "body", partitions=3, doc_freq=True, ngrams=2)
    assert counts.columns == ["token", "count", "docs"]
    assert [tuple(row) for row in counts.collect()] == naive(records, 2)
    top = tallymill.spark.count_column(frame, frame.body.cast("binary"), top=20).collect()
    ranked = sorted(naive(records), key=lambda row: -row[1])[:20]
    assert [tuple(row) for row in top] == [(encode(token), count) for token, count, _ in ranked]
    assert tallymill.spark.count_column(frame.limit(0), "body").collect() == []


def test_a_column_longer_than_its_sample(spark: SparkSession, corpus: Path) -> None:
    rows = tallymill.spark.count_column(spark.read.text(str(corpus / "large.txt")), "value").collect()
    assert [tuple(row) for row in rows] == list(tallymill.count(corpus / "large.txt"))


def test_a_task_has_its_share_of_the_executor(spark: SparkSession) -> None:
    assert Share.of(spark.sparkContext) == Share(threads=1, cores=1, spare=384)
    assert Share(threads=2, cores=8, spare=4096).settings()["memory"] == "512M"


def test_an_executor_dies_mid_job(spark: SparkSession, corpus: Path, tmp_path: Path, traps: Path) -> None:
    before = processes(spark)
    # It dies in the merge stage, and takes the blocks of its map tasks with it.
    (traps / "kill-executor.set").write_text("merge*--no-header*")
    result = tallymill.spark.count(spark, corpus, tmp_path, partitions=4, shards=4, doc_freq=True)
    assert len(before - processes(spark)) == 1
    assert b"".join(parts(tmp_path)) == alone(corpus, doc_freq=True)
    assert result.stats["tokens"] == tallymill.count(corpus).stats["tokens"]


def test_spark_submit(corpus: Path, tmp_path: Path) -> None:
    script = subprocess.check_output([sys.executable, "-m", "tallymill.spark", "--script"], text=True).strip()
    submit = [
        f"{ENVIRONMENT['SPARK_HOME']}/bin/spark-submit",
        "--master=local[2]",
        "--conf=spark.ui.enabled=false",
    ]
    flags = ["--fold-case", "--ngrams", "2", str(corpus), "-o", "out", "--partitions=2", "--stats=stats.json"]
    subprocess.run([*submit, script, *flags], cwd=tmp_path, env=os.environ | ENVIRONMENT, check=True)
    assert b"".join(parts(tmp_path / "out")) == alone(corpus, fold_case=True, ngrams=2)
    assert json.loads((tmp_path / "stats.json").read_text())["partitions"] == 2
