"""Runs one query on one peer: `peer.py PEER QUERY INPUT OUTPUT MEMORY_MIB THREADS SCRATCH`.

Every peer writes the bytes that tallymill writes. The last line printed is JSON: the peer's version, and the
seconds it took once it was loaded, so that none is charged for starting Python. Faster queries are welcome.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Ready = tuple[str, Callable[[], object]]
"""A peer's version, and the work to time."""


class Task(NamedTuple):
    query: str
    source: str
    target: str
    memory: int
    threads: int
    scratch: str

    @property
    def files(self) -> str:
        return literal(f"{self.source}/*" if Path(self.source).is_dir() else self.source)

    @property
    def layout(self) -> str:
        return next((name for name in ("jsonl", "parquet") if name in Path(self.source).name), "text")

    @property
    def order(self) -> str:
        return {"ranked": "n DESC, word", "top": "n DESC, word LIMIT 100"}.get(self.query, "word")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def clickhouse(task: Task) -> Ready:
    import chdb.session

    layout = {"text": "LineAsString, 'text String'", "jsonl": "JSONEachRow, 'text String'", "parquet": "Parquet"}
    rows, words = f"file({task.files}, {layout[task.layout]})", "splitByWhitespace(text)"
    slices = f"arraySlice({words}, 1, -2), arraySlice({words}, 2, -1), arraySlice({words}, 3)"
    word = {
        "lines": "text",
        "trigrams": f"arrayJoin(arrayMap((a, b, c) -> concat(a, ' ', b, ' ', c), {slices}))",
    }.get(task.query, f"arrayJoin({words})")
    select = f"SELECT {word} AS word, count() AS n FROM {rows} GROUP BY word ORDER BY {task.order}"
    if task.query == "sort":
        select = f"SELECT text FROM {rows} ORDER BY text"
    # It spills at half the cap and is not held to the cap itself.
    spill_at = task.memory << 19
    statement = f"""{select} INTO OUTFILE {literal(task.target)} TRUNCATE FORMAT TSVRaw
        SETTINGS max_threads = {task.threads},
            max_bytes_before_external_group_by = {spill_at}, max_bytes_ratio_before_external_group_by = 0,
            max_bytes_before_external_sort = {spill_at}, max_bytes_ratio_before_external_sort = 0"""
    session = chdb.session.Session(task.scratch)
    return str(session.query("SELECT version()", "TSVRaw")).strip(), lambda: session.query(statement)


def duckdb(task: Task) -> Ready:
    import duckdb

    column = "columns = {'text': 'VARCHAR'}"
    rows = {
        "text": f"""read_csv({task.files}, {column}, delim = '\x01', quote = '', escape = '', header = false,
            auto_detect = false, buffer_size = 4194304)""",
        "jsonl": f"read_ndjson({task.files}, {column})",
        "parquet": f"read_parquet({task.files})",
    }[task.layout]
    line = "text" if task.layout == "text" else "replace(text, chr(10), ' ')"
    words = f"string_split(replace({line}, chr(9), ' '), ' ')"
    if task.query == "trigrams":
        rows = f"(SELECT list_filter({words}, lambda x: x <> '') AS w FROM {rows})"
        words = "list_transform(range(1, len(w) - 1), lambda i: w[i] || ' ' || w[i + 1] || ' ' || w[i + 2])"
    word = "text" if task.query == "lines" else f"unnest({words})"
    select = f"""SELECT word, count(*) AS n FROM (SELECT {word} AS word FROM {rows})
        WHERE word <> '' GROUP BY word ORDER BY {task.order}"""
    if task.query == "sort":
        select = f"SELECT coalesce(text, '') AS line FROM {rows} ORDER BY line"
    statement = f"""COPY ({select}) TO {literal(task.target)}
        (FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '', ESCAPE '')"""
    database = duckdb.connect(
        config={"threads": task.threads, "memory_limit": f"{task.memory}MiB", "temp_directory": task.scratch}
    )
    database.execute("SET enable_progress_bar = false")
    return duckdb.__version__, lambda: database.execute(statement)


def polars(task: Task) -> Ready:
    """It is given no cap on memory."""
    os.environ["POLARS_MAX_THREADS"] = str(task.threads)
    import polars as pl

    words = pl.col("line").str.replace_all("\t", " ", literal=True).str.split(" ").alias("word")
    plan = pl.scan_lines(task.source, name="line").select(words).explode("word").filter(pl.col("word") != "")
    counts = plan.group_by("word").len().sort("word")
    return pl.__version__, lambda: counts.sink_csv(
        task.target, separator="\t", include_header=False, quote_style="never", engine="streaming"
    )


def coreutils(task: Task) -> Ready:
    source, target, scratch = map(shlex.quote, (task.source, task.target, task.scratch))
    sort = f"sort -S {task.memory}M --parallel={task.threads} -T {scratch}"
    tabulate = """uniq -c | awk 'NF == 2 { print $2 "\\t" $1 }'"""
    pipeline = {"sort": f"{sort} {source}", "lines": f"{sort} {source} | {tabulate}"}.get(
        task.query, f"tr -s ' \\t' '\\n' < {source} | {sort} | {tabulate}"
    )
    command = ["bash", "-o", "pipefail", "-c", f"{pipeline} > {target}"]
    version = subprocess.check_output(["sort", "--version"], text=True).splitlines()[0].split()[-1]
    return version, lambda: subprocess.run(command, check=True, env={**os.environ, "LC_ALL": "C"})


def main() -> None:
    name, query, source, target, memory, threads, scratch = sys.argv[1:]
    prepare = {peer.__name__: peer for peer in (clickhouse, duckdb, polars, coreutils)}[name]
    version, work = prepare(Task(query, source, target, int(memory), int(threads), scratch))
    start = time.perf_counter()
    work()
    print(json.dumps({"seconds": time.perf_counter() - start, "version": version}))


if __name__ == "__main__":
    main()
