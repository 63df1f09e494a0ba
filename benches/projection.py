#!/usr/bin/env python3
"""Compares what `tallymill bench --sample` projects from a tenth of each FILE with the real count.

The exit status is 1 if time, distinct keys or temp space is off by more than 30%.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

BOUND = 0.3
FIGURES = ("seconds", "cpu_seconds", "distinct", "peak_temp_bytes", "runs", "peak_memory_bytes")
HELD_TO_BOUND = ("seconds", "distinct", "peak_temp_bytes")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--memory", default="64M,256M", help="the caps to compare under (default: %(default)s)")
    parser.add_argument("--repeat", default="3")
    parser.add_argument("--binary", type=Path, default=Path(__file__).parent.parent / "target/release/tallymill")
    options = parser.parse_args()

    def bench(*arguments: str) -> dict[str, Any]:
        common = ["--memory", options.memory, "--repeat", options.repeat, "--json", "-", "-q"]
        report: dict[str, Any] = json.loads(subprocess.check_output([options.binary, "bench", *arguments, *common]))
        return report

    print("| Input | Setting | " + " | ".join(FIGURES) + " |\n|---|---|" + "--:|" * len(FIGURES))
    worst = 0.0
    for file in options.files:
        sample, whole = bench(str(file), "--sample", str(file.stat().st_size // 10)), bench(str(file))
        for guess, truth in zip(sample["results"], whole["results"], strict=True):
            projected, real = {**sample["input"], **guess}, {**whole["input"], **truth}
            errors = {name: error(projected[f"projected_{name}"], real[name]) for name in FIGURES}
            worst = max(worst, *(abs(errors[name]) for name in HELD_TO_BOUND))
            cells = " | ".join(f"{value:+.0%}" for value in errors.values())
            print(f"| {file.name} | `{truth['flags']}` | {cells} |", flush=True)
    return int(worst > BOUND)


def error(projected: float | None, real: float | None) -> float:
    if projected is None or not real:
        return 0 if projected == real else float("inf")
    return projected / real - 1


if __name__ == "__main__":
    sys.exit(main())
