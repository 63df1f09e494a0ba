"""The twelve jobs, and the peers that can do each."""

from typing import NamedTuple

SQL = ("clickhouse", "duckdb")
PEERS = (*SQL, "polars", "coreutils")
TITLES = {
    "tallymill": "tallymill",
    "clickhouse": "ClickHouse",
    "duckdb": "DuckDB",
    "polars": "Polars",
    "coreutils": "coreutils",
}


class Job(NamedTuple):
    about: str
    corpus: str
    arguments: str
    """What tallymill is given, besides the corpus and the settings."""
    query: str
    """What the peers are asked: words, lines, ranked, top, trigrams or sort."""
    peers: tuple[str, ...] = SQL


JOBS = {
    "dict": Job("Words of dictionaries", "dict.txt", "count", "words", PEERS),
    "code": Job("Words of Linux source", "code.txt", "count", "words", PEERS),
    "zipf": Job("Words of Zipf text", "zipf-1.txt", "count", "words", PEERS),
    "unique": Job("Keys that never repeat", "unique-1.txt", "count", "words", PEERS),
    "urls": Job("Lines of URLs", "urls-1.txt", "count --tokens lines", "lines", (*SQL, "coreutils")),
    "ranked": Job("All words by count", "code.txt", "count --order count", "ranked"),
    "top": Job("Top 100 words", "zipf-1.txt", "count --top 100", "top"),
    "trigrams": Job("Trigrams", "short-1.txt", "count --ngrams 3", "trigrams"),
    "gzip": Job("Words of gzip JSONL shards", "docs.jsonl.gz.d", "count", "words"),
    "zstd": Job("Words of one zstd JSONL", "docs.jsonl.zst", "count", "words"),
    "parquet": Job("Words of Parquet", "docs.parquet", "count", "words"),
    "sort": Job("Sort lines", "code.txt", "sort", "sort", (*SQL, "coreutils")),
}
