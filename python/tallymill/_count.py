"""Counting on this machine."""

import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any, Literal, overload

from . import _strings, _table
from ._errors import JobWarning
from ._options import SETTINGS, Option, PathName, flags, is_given, path_list, refuse
from ._process import Piece, Process
from ._results import Counts, Result

#: The flags after which the command would count nothing, or that this module sets.
NOT_OPTIONS = {
    "stats": "the result has stats",
    **dict.fromkeys(["help", "list_inputs"], "run the command for that"),
}


@overload
def count(paths: PathName | Iterable[PathName], *, output: PathName, **options: Option) -> Result: ...
@overload
def count(
    paths: PathName | Iterable[PathName], *, output: None = None, doc_freq: Literal[True], **options: Option
) -> Counts[tuple[str, int, int]]: ...
@overload
def count(
    paths: PathName | Iterable[PathName],
    *,
    output: None = None,
    doc_freq: Literal[False] = False,
    **options: Option,
) -> Counts[tuple[str, int]]: ...
@overload
def count(
    paths: PathName | Iterable[PathName], *, output: None = None, doc_freq: bool, **options: Option
) -> Counts[Any]: ...
def count(paths: PathName | Iterable[PathName], **options: Any) -> Result:
    """Counts the tokens of files, folders and globs.

    The options are the flags of `tallymill count`: `fold_case=True` is `--fold-case`, and a list repeats its
    flag. With `output`, the table goes to that file; without, it is the result.
    """
    return _count(["--", *path_list(paths)], None, options)


@overload
def count_texts(texts: Iterable[str | bytes], *, output: PathName, **options: Option) -> Result: ...
@overload
def count_texts(
    texts: Iterable[str | bytes], *, output: None = None, doc_freq: Literal[True], **options: Option
) -> Counts[tuple[str, int, int]]: ...
@overload
def count_texts(
    texts: Iterable[str | bytes], *, output: None = None, doc_freq: Literal[False] = False, **options: Option
) -> Counts[tuple[str, int]]: ...
@overload
def count_texts(
    texts: Iterable[str | bytes], *, output: None = None, doc_freq: bool, **options: Option
) -> Counts[Any]: ...
def count_texts(texts: Iterable[str | bytes], **options: Any) -> Result:
    """As `count`, for strings. Each is one record, whatever line breaks it holds.

    `texts` is read once, on the calling thread, and need not fit in memory.
    """
    if isinstance(texts, str | bytes):
        raise TypeError("count_texts takes an iterable of strings; put a single one in a list")
    refuse(options, _strings.NOT_FILES)
    return _count([_strings.FLAG], _strings.of_texts(texts), options)


def _count(source: list[str], pieces: Iterable[Piece] | None, options: Mapping[str, Option]) -> Result:
    refuse(options, NOT_OPTIONS)
    quiet = not is_given(options.get("progress"))
    arguments = ["count", *flags({"quiet": quiet, **options}), *source]
    docs = is_given(options.get("doc_freq"))
    with ExitStack() as unfinished:
        table = None
        if not is_given(options.get("output")):
            refuse(options, dict.fromkeys(["format", "no_header"], "it needs output="))
            table = unfinished.enter_context(tempfile.TemporaryFile(buffering=0, dir=_scratch(options)))
            # Under a header, no first key can pass for a BOM or a magic number when the table is ranked.
            table.write(_table.header(docs))
            arguments.insert(1, "--no-header")
        with Process(arguments, stdin=None if pieces is None else "fed", stdout=table, stats=True) as job:
            if pieces is not None:
                job.feed(pieces)
            job.finish()
        for warning in job.warnings:
            warnings.warn(warning, JobWarning, stacklevel=3)
        unfinished.pop_all()
    if table is None:
        return Result(job.stats)
    return Counts(job.stats, table, docs, flags({name: options[name] for name in SETTINGS & options.keys()}))


def _scratch(options: Mapping[str, Option]) -> str | None:
    """The folder for a table. It may be larger than memory, where /tmp often lives."""
    given = [str(flag).removeprefix("--temp-dir=") for flag in flags({"temp_dir": options.get("temp_dir")})]
    # The command reports a folder that cannot be used.
    folders = [*given, os.environ.get("TMPDIR", ""), "/var/tmp"]
    return next((folder for folder in folders if os.path.isdir(folder) and os.access(folder, os.W_OK)), None)
