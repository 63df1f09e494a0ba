#!/usr/bin/env python3
"""Times each command, flag, format and cap on a FILE of plain text, and ranks them by distance from the plain count.

Compressed input is set beside its decoder alone, for each decoder that is installed.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

COUNT = "$T count in.txt"
JOBS = {
    "A pipe": "cat in.txt | $T count",
    "Sorted input": "$T count sorted.txt",
    "A hundred hot keys": "$T count hot.txt",
    "AVX2": f"TALLYMILL_SIMD=avx2 {COUNT}",
    "SSE2": f"TALLYMILL_SIMD=sse2 {COUNT}",
    **{
        f"`{flags}`": f"{COUNT} {flags}"
        for flags in [
            "--threads 1",
            "--memory 16M",
            "--memory 8G",
            *(f"--memory 16M --codec {codec}" for codec in ("none", "lz4", "deflate")),
            *(f"--tokens {tokens}" for tokens in ("lines", "words", "chars")),
            r"--regex '\w+'",
            "--fold-case",
            "--normalize nfkc",
            "--min-length 3",
            "--ngrams 2",
            "--doc-freq",
            "--order count",
            "--top 100",
            "--checkpoint kept",
            *(f"--format {name}" for name in ("jsonl", "csv", "parquet", "uniq")),
            *(f"-o out.tsv.{suffix}" for suffix in ("gz", "zst")),
        ]
    },
    **{f"`{words}`": f"$T {words} in.txt" for words in ("sort", "sort -r", "sort -u", "sort -f", "sort -s -k2")},
    **{f"`{words}`": f"$T {words} sorted.txt" for words in ("sort -m", "sort -c")},
    "`merge` of its counts": "$T merge counts.tsv",
    "`wordcount`": "rm -rf parts; $T wordcount in.txt parts",
}
DECODERS = ("gzip", "zstd", "lz4", "xz", "bzip2")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--repeat", type=int, default=3, help="the best of this many (default: %(default)s)")
    parser.add_argument("--decoders", action="store_true", help="time compressed input too")
    parser.add_argument("--binary", type=Path, default=Path(__file__).parent.parent / "target/release/tallymill")
    options = parser.parse_args()
    environment = {**os.environ, "T": str(options.binary.resolve())}

    with tempfile.TemporaryDirectory() as folder:

        def run(command: str) -> float:
            start = time.perf_counter()
            done = subprocess.run(f"({command}) > out", shell=True, cwd=folder, env=environment, stderr=subprocess.PIPE)
            if done.returncode:
                raise SystemExit(f"{command}: {done.stderr.decode(errors='replace')}")
            seconds = time.perf_counter() - start
            for output in Path(folder).glob("out*"):
                output.unlink()
            return seconds

        def best(command: str) -> float:
            return min(run(command) for _ in range(options.repeat))

        Path(folder, "in.txt").symlink_to(options.file.resolve())
        run(f"$T sort in.txt -o sorted.txt && {COUNT} -o counts.tsv")
        run(f"$T generate --vocabulary 100 --size {options.file.stat().st_size} -o hot.txt")
        plain = best(COUNT)
        print(f"The plain count takes {plain:.3f} s.\n\n| Job | Times as long |\n|---|--:|")
        for seconds, name in sorted(((best(command), name) for name, command in JOBS.items()), reverse=True):
            print(f"| {name} | {seconds / plain:.1f} |")
        for tool in filter(shutil.which, DECODERS if options.decoders else ()):
            run(f"{tool} -1 < in.txt > packed")
            ratio = best("$T count --input-format text packed") / best(f"{tool} -d < packed > /dev/null")
            print(f"| {tool} input, against `{tool} -d` | {ratio:.1f} |")


if __name__ == "__main__":
    main()
