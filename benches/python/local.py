"""Times the Python module: count_texts beside collections.Counter, and count beside the command.

python benches/python/local.py FILE
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import tallymill


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def texts(path: Path) -> None:
    def lines() -> Iterator[str]:
        with path.open(encoding="utf-8", errors="surrogateescape", newline="\n") as file:
            yield from file

    start = time.perf_counter()
    ours = tallymill.count_texts(lines())
    quick = time.perf_counter() - start
    theirs = Counter[str]()
    slow = seconds(lambda: theirs.update(word for line in lines() for word in line.split()))
    print(f"count_texts {quick:.2f} s, Counter {slow:.2f} s: {slow / quick:.1f} times as fast")
    start = time.perf_counter()
    rows = sum(1 for _ in ours)
    print(f"iterating over the {rows:,} rows {time.perf_counter() - start:.2f} s")
    if rows != len(theirs) or any(theirs[token] != count for token, count in ours):
        sys.exit("the counts differ; str.split also splits at white space beyond ASCII")


def overhead(path: Path) -> None:
    """Uses a small input, since the noise of a long job would hide a fixed cost."""
    with tempfile.TemporaryDirectory() as folder, path.open("rb") as file:
        small, output = Path(folder, "small.txt"), Path(folder, "counts.tsv")
        small.write_bytes(file.read(1 << 20))
        arguments = [tallymill.binary(), "count", "--quiet", str(small), "-o", str(output)]
        extra = statistics.median(
            seconds(lambda: tallymill.count(small, output=output))
            - seconds(lambda: subprocess.run(arguments, check=True))
            for _ in range(31)
        )
    print(f"count(output=...) takes {extra * 1000:.1f} ms more than the command")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    overhead(Path(sys.argv[1]))
    texts(Path(sys.argv[1]))
