"""Spelling keyword arguments as flags. Their defaults and checks are the command's alone."""

import os
from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

from ._errors import UsageError

PathName: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Option: TypeAlias = PathName | bool | int | Collection[PathName | int] | None

#: The options that change speed, memory and disk, and so go to every step of a job.
SETTINGS = frozenset(["memory", "threads", "temp_dir", "max_temp", "codec", "fan_in", "block_size"])


class Content(bytes):
    """An argument that stands for the path of a file with these bytes."""


Argument: TypeAlias = str | Content


def flags(options: Mapping[str, Option]) -> list[Argument]:
    spelled: list[Argument] = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if not is_given(value):
            continue
        if value is True:
            spelled.append(flag)
        elif isinstance(value, str | bytes) or not isinstance(value, Collection):
            # Joined by =, so that a value that opens with a dash is no flag.
            spelled.append(f"{flag}={_text(value)}")
        elif name == "ngrams" and isinstance(value, tuple | list):
            spelled.append(f"{flag}={'-'.join(map(_text, value))}")
        elif name == "stop_words":
            lines = "".join(f"{word}\n" for word in sorted(map(_text, value)))
            spelled += [flag, Content(lines.encode("utf-8", "surrogateescape"))]
        else:
            spelled += [f"{flag}={_text(item)}" for item in value]
    return spelled


def is_given(value: Option) -> bool:
    return value is not None and value is not False


def refuse(options: Mapping[str, Option], reasons: Mapping[str, str]) -> None:
    """Fails if an option that has a reason against it is given."""
    for name, reason in reasons.items():
        if is_given(options.get(name)):
            raise UsageError(f"{name}= cannot be used here: {reason}")


def path_list(paths: PathName | Iterable[PathName]) -> list[str]:
    listed = [
        os.fsdecode(path) for path in ([paths] if isinstance(paths, str | bytes | os.PathLike) else paths)
    ]
    if not listed:
        # The command would wait for standard input.
        raise UsageError("the list of paths is empty")
    return listed


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)
