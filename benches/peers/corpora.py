"""Makes a corpus unless it is there: `corpora.py TALLYMILL FOLDER NAME SCALE`.

Synthetic text comes from `tallymill generate` and real text from Debian's or Ubuntu's packages. At a SCALE
of 1 most corpora are about a gigabyte.
"""

import gzip
import itertools
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

GENERATED = {
    "zipf-1.txt": ("zipf", 1e9),
    "unique-1.txt": ("unique", 1e9),
    "urls-1.txt": ("urls", 1e9),
    "short-1.txt": ("zipf", 2e8),
}
CONTROLS = bytes([*range(9), *range(11, 32)])
SHARDS = 8


class Workshop(NamedTuple):
    binary: str
    folder: Path
    scale: float

    def corpus(self, name: str) -> Path:
        """The corpus called `name`, which appears only when it is whole."""
        path = self.folder / name
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                self.make(Path(scratch, name))
                Path(scratch, name).rename(path)
        return path

    def make(self, path: Path) -> None:
        if path.name in GENERATED:
            kind, size = GENERATED[path.name]
            options = ["--kind", kind, "--size", str(int(size * self.scale)), "-o", str(path)]
            subprocess.run([self.binary, "generate", *options], check=True)
        elif path.name == "dict.txt":
            write_clean(dictionaries(path.parent), path, 1e8 * self.scale)
        elif path.name == "code.txt":
            write_clean(linux_source(path.parent), path, 1.25e9 * self.scale)
        else:
            repack(self.corpus("code.txt"), path)


def unpack(package: str, scratch: Path) -> None:
    subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
    subprocess.run(["dpkg", "-x", next(scratch.glob(f"{package}_*.deb")), scratch], check=True)


def dictionaries(scratch: Path) -> Iterator[bytes]:
    for name in ("gcide", "wn"):
        unpack(f"dict-{name}", scratch)
        with gzip.open(scratch / f"usr/share/dictd/{name}.dict.dz") as lines:
            yield from lines


def linux_source(scratch: Path) -> Iterator[bytes]:
    depends = subprocess.check_output(["apt-cache", "depends", "linux-source"], text=True)
    unpack(next(word for word in depends.split() if word.startswith("linux-source-")), scratch)
    with tarfile.open(next(scratch.glob("usr/src/linux-source-*.tar.*")), "r|*") as archive:
        for member in archive:
            if member.isfile() and member.name.endswith((".c", ".h", ".rst")):
                yield from archive.extractfile(member) or ()


def write_clean(lines: Iterable[bytes], path: Path, size: float) -> None:
    """Writes up to `size` bytes. Without bad UTF-8 and control bytes, all peers agree on what a blank is."""
    if not shutil.which("apt-get"):
        sys.exit(f"{path.name} is made with apt-get; without it, put any UTF-8 text under that name")
    with path.open("wb") as file:
        for line in lines:
            size -= file.write(line.decode(errors="ignore").encode().translate(None, CONTROLS))
            if size <= 0:
                break


def documents(text: Path) -> Iterator[list[dict[str, object]]]:
    """Batches of a thousand documents of a hundred lines."""
    with text.open(encoding="utf-8") as lines:
        texts = iter(lambda: "".join(itertools.islice(lines, 100)), "")
        numbered = enumerate(texts)
        while batch := list(itertools.islice(numbered, 1000)):
            yield [{"id": number, "text": text} for number, text in batch]


def repack(text: Path, path: Path) -> None:
    """Writes `text` as corpora are shipped: Parquet, one zstd file of JSON lines, or a folder of gzip shards."""
    if path.suffix == ".parquet":
        schema = pa.schema([("id", pa.int64()), ("text", pa.string())])
        with pq.ParquetWriter(path, schema) as table:
            for batch in documents(text):
                table.write_table(pa.Table.from_pylist(batch, schema))
        return
    with ExitStack() as stack:
        if path.suffix == ".zst":
            files = [stack.enter_context(pa.output_stream(str(path), compression="zstd"))]
        else:
            path.mkdir()
            files = [stack.enter_context(gzip.open(path / f"{n}.jsonl.gz", "wb", 6)) for n in range(SHARDS)]
        for file, batch in zip(itertools.cycle(files), documents(text)):
            file.write("".join(json.dumps(document) + "\n" for document in batch).encode())


if __name__ == "__main__":
    Workshop(sys.argv[1], Path(sys.argv[2]), float(sys.argv[4])).corpus(sys.argv[3])
