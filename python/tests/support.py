"""The answers to compare with, and a look at processes."""

import random
import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import tallymill

#: Keys that a careless reader of TSV, JSON, CSV or lines would get wrong.
AWKWARD = [
    "\ufeffa",
    "token",
    "=1",
    '"',
    "\\n",
    "é",
    "日本",
    "a\x0bb",
    "a\x85b",
    "a\u2028b",
    "{}",
    ',"count":1',
]


def command(*arguments: object, stdin: bytes = b"") -> bytes:
    spelled = [tallymill.binary(), *map(str, arguments)]
    return subprocess.run(spelled, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def texts(number: int, seed: int = 1) -> list[str]:
    """Strings of a few words, some with line breaks and some empty."""
    chance = random.Random(seed)

    def word() -> str:
        if chance.random() < 0.05:
            return chance.choice(AWKWARD)
        return f"{int(chance.paretovariate(0.25)) * 2654435761 % 2**32:x}"

    return [
        "".join(word() + chance.choice("   \n\t") for _ in range(chance.randrange(12))) for _ in range(number)
    ]


def naive(records: Iterable[str], n: int = 1) -> list[tuple[str, int, int]]:
    """Each n-gram, its count and its records, in key order."""
    counts, docs = Counter[str](), Counter[str]()
    for record in records:
        words = re.findall(r"[^ \t\n\r\f]+", record)
        grams = [" ".join(words[at : at + n]) for at in range(len(words) - n + 1)]
        counts.update(grams)
        docs.update(set(grams))
    return [(key, counts[key], docs[key]) for key in sorted(counts, key=encode)]


def commands_with(word: object) -> list[int]:
    """The live processes that have `word` in their command line."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if encode(str(word)) in (process / "cmdline").read_bytes():
                found.append(int(process.name))
        except OSError:
            continue
    return found


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
