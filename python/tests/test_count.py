import gzip
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from support import command, commands_with, encode, naive, texts, wait_until

import tallymill


@pytest.fixture
def book(tmp_path: Path) -> Path:
    path = tmp_path / "book.txt"
    path.write_text("To be or not\nto be to\n")
    return path


def test_a_result_can_be_read_in_every_way_and_again(book: Path) -> None:
    counts = tallymill.count(book)
    rows = [("To", 1), ("be", 2), ("not", 1), ("or", 1), ("to", 2)]
    first = iter(counts)
    assert next(first) == rows[0]
    assert list(counts) == rows
    assert counts.most_common(3) == [("be", 2), ("to", 2), ("To", 1)]
    assert counts.most_common() == sorted(rows, key=lambda row: -row[1])
    assert counts.most_common(0) == []
    assert counts.to_arrow().to_pylist() == [{"token": token, "count": count} for token, count in rows]
    assert (counts.stats["tokens"], counts.stats["distinct"]) == (7, 5)
    assert list(first) == rows[1:]


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"fold_case": True, "top": 1, "regex": None}, [("to", 3)]),
        ({"fold_case": False, "min_count": 2, "memory": "32M", "threads": 1}, [("be", 2), ("to", 2)]),
        ({"ngrams": (3, 4), "top": 2}, [("To be or", 1), ("To be or not", 1)]),
        ({"stop_words": {"be", "to", "or"}}, [("To", 1), ("not", 1)]),
        ({"stop_words": [], "top": 1}, [("be", 2)]),
        ({"regex": "-?o[rt]"}, [("or", 1), ("ot", 1)]),
        ({"doc_freq": True, "order": "count", "min_count": 2}, [("be", 2, 2), ("to", 2, 1)]),
    ],
)
def test_options_are_flags(book: Path, options: dict[str, Any], rows: list[object]) -> None:
    assert list(tallymill.count([book], **options)) == rows


def test_a_list_repeats_its_flag_and_a_path_is_never_a_flag(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    Path("--top=1.jsonl").write_text('{"a": "x", "b": "y", "c": "z"}\n')
    assert dict(tallymill.count(b"--top=1.jsonl", field=["a", "b"])) == {"x": 1, "y": 1}


def test_output_is_what_the_command_writes(book: Path, tmp_path: Path) -> None:
    result = tallymill.count(book, output=tmp_path / "counts.csv.gz")
    assert gzip.decompress((tmp_path / "counts.csv.gz").read_bytes()) == command(
        "count", book, "--format=csv"
    )
    assert result.stats["tokens"] == 7


@pytest.mark.parametrize("n", [1, 2])
def test_each_text_is_one_record(n: int) -> None:
    records = [*texts(30_000), "long " * 300_000, "", "a\r\nb\r", *texts(50, seed=2)]
    counts = tallymill.count_texts(iter(records), doc_freq=True, ngrams=n, memory="16M")
    expected = naive(records, n)
    assert list(counts) == expected
    assert counts.most_common(500) == sorted(expected, key=lambda row: -row[1])[:500]
    assert [tuple(row.values()) for row in counts.to_arrow().to_pylist()] == expected


@pytest.mark.filterwarnings("ignore::tallymill.JobWarning")
@pytest.mark.parametrize(
    "text", ["\ufeffa", '{"text":"a"}', "BZh91AY&SY", "\x1f\udc8b\x08", "\udcff\udcfe", "a\0."]
)
def test_a_text_is_never_taken_for_a_file_format(text: str) -> None:
    counts = tallymill.count_texts([text])
    assert list(counts) == counts.most_common(1) == [(text, 1)]


def test_lines_keep_their_tabs_with_or_without_a_line_end() -> None:
    counts = tallymill.count_texts(["a\t1\n", "a\t1", "\n", "token\tcount"], tokens="lines")
    rows = [("", 1), ("a\t1", 2), ("token\tcount", 1)]
    assert list(counts) == sorted(counts.most_common()) == rows
    assert counts.to_arrow()["token"].to_pylist() == [token for token, _ in rows]


def test_nothing_to_count() -> None:
    counts = tallymill.count_texts([], doc_freq=True)
    assert list(counts) == counts.most_common(3) == []
    assert counts.to_arrow().column_names == ["token", "count", "docs"]


def test_bytes_that_are_not_utf8_round_trip(tmp_path: Path) -> None:
    path = tmp_path / os.fsdecode(b"caf\xe9.txt")
    path.write_bytes(b"caf\xe9 caf\xe8 caf\xe9")
    with pytest.warns(tallymill.JobWarning, match="not UTF-8"):
        counts = tallymill.count(path)
        again = tallymill.count_texts([*(token for token, _ in counts), b"caf\xe9"])
        assert counts.to_arrow()["token"].to_pylist() == [b"caf\xe8", b"caf\xe9"]
    assert [(encode(token), count) for token, count in counts] == [(b"caf\xe8", 1), (b"caf\xe9", 2)]
    assert list(again) == list(counts)
    assert list(tallymill.count_texts(["a\ud800"])) == [("a\ufffd", 1)]


def test_failures_carry_the_message(book: Path, tmp_path: Path) -> None:
    with pytest.raises(tallymill.Error, match="missing.txt.*No such file"):
        tallymill.count(tmp_path / "missing.txt")
    with pytest.raises(tallymill.UsageError, match="unexpected argument '--fold-cases'"):
        tallymill.count(book, fold_cases=True)
    with pytest.raises(tallymill.UsageError, match="--memory"):
        tallymill.count_texts(iter(lambda: "endless", None), memory="1M")
    with pytest.raises(tallymill.Error, match="--memory"):
        tallymill.count_texts(["x" * (8 << 20)], memory="16M")
    with pytest.raises(tallymill.UsageError, match="empty"):
        tallymill.count(tmp_path.glob("*.none"))
    with pytest.raises(tallymill.UsageError, match="output="):
        tallymill.count(book, format="csv")
    with pytest.raises(TypeError, match="list"):
        tallymill.count_texts("one text")
    with pytest.raises(TypeError, match="index 2 is NoneType"):
        tallymill.count_texts(["a", "b", None])  # type: ignore[list-item]


def test_skipped_records_are_warned_of(tmp_path: Path) -> None:
    (tmp_path / "a.jsonl").write_text('{"text": "a"}\n{"text": \n{"text": "a"}\n')
    with pytest.warns(tallymill.JobWarning, match="a.jsonl|skipped: 1"):
        counts = tallymill.count(tmp_path, skip_bad=True)
    assert (list(counts), counts.stats["skipped_records"]) == ([("a", 2)], 1)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ConnectionError])
def test_an_iterable_that_raises_leaves_nothing(tmp_path: Path, failure: type[BaseException]) -> None:
    def broken() -> Iterator[str]:
        yield from texts(10_000)
        raise failure

    with pytest.raises(failure):
        tallymill.count_texts(broken(), output=tmp_path / "counts.tsv", temp_dir=tmp_path)
    assert not [*tmp_path.iterdir(), *commands_with(tmp_path)]


def test_a_fork_that_lives_on_does_not_hold_up_the_end() -> None:
    worker = multiprocessing.get_context("fork").Process(target=time.sleep, args=[600])

    def loaded() -> Iterator[str]:
        worker.start()
        yield "a"

    try:
        assert list(tallymill.count_texts(loaded())) == [("a", 1)]
        assert worker.is_alive()
    finally:
        worker.kill()


def test_dropping_the_iterator_frees_the_table(tmp_path: Path) -> None:
    def held() -> list[Path]:
        return [link for link in Path("/proc/self/fd").iterdir() if link.resolve().parent == tmp_path]

    rows = iter(tallymill.count_texts(["a b"], temp_dir=tmp_path))
    assert next(rows) == ("a", 1)
    assert len(held()) == 1
    del rows
    assert not [*held(), *tmp_path.iterdir(), *commands_with(tmp_path)]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_work_ends_with_python(tmp_path: Path, ending: signal.Signals) -> None:
    script = "import sys, tallymill; tallymill.count('-', output=sys.argv[1] + '/counts.tsv')"
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdin=pipe, stderr=pipe) as python:
        assert python.stdin and python.stderr
        # More than a pipe holds, so the command is reading.
        python.stdin.write(b"word " * 500_000)
        python.stdin.flush()
        assert len(commands_with(tmp_path)) == 2
        python.send_signal(ending)
        assert python.wait() == -ending
        wait_until(lambda: not commands_with(tmp_path))
        assert (b"KeyboardInterrupt" in python.stderr.read()) == (ending == signal.SIGINT)
    assert list(tmp_path.iterdir()) == []
