#!/usr/bin/env python3
"""Times tallymill beside ClickHouse, DuckDB, Polars and coreutils, and checks its output and peak memory.

The first run installs the peers and makes the corpora, which take about 8 GB. The exit status is 1 if
tallymill fails, passes its cap or writes other bytes than a peer.
"""

import argparse
import hashlib
import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from jobs import JOBS, PEERS
from results import Outcome, Result, cell, chart, table

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
Command = Sequence[object]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"default: all of {', '.join(JOBS)}")
    add("--peer", action="append", choices=PEERS, help="only this peer; may be repeated")
    add("--memory", type=int, default=256, metavar="MIB", help="the cap given to every tool (default: 256)")
    add("--threads", type=int, default=os.cpu_count(), help="default: every core")
    add("--repeat", type=int, default=3, help="runs of tallymill (default: 3)")
    add("--peer-repeat", type=int, default=1, help="runs of each peer (default: 1)")
    add("--scale", type=float, default=1, help="the size of new corpora; 0.01 is a quick trial")
    add("--home", type=Path, default=PROJECT / "target/peers", help="for peers, corpora, scratch and results")
    add("--corpora", type=Path, help="a folder of corpora; those it lacks are made there")
    add("--chart", type=Path, help="where the SVG goes (default: results.svg in --home)")
    add("--binary", type=Path, help="this tallymill, instead of a release build of the checkout")
    add("--python", type=Path, help="a Python that already has requirements.txt")
    options = parser.parse_args()
    if unknown := [job for job in options.jobs if job not in JOBS]:
        parser.error(f"no such job: {', '.join(unknown)}")
    if min(options.repeat, options.peer_repeat, options.scale, options.memory, options.threads) <= 0:
        parser.error("every number must be above 0")
    if options.memory < 32:
        parser.error("--memory must be at least 32, as a child's peak is never reported as less than this script's")
    options.peer = options.peer or PEERS
    options.jobs = [job for job in options.jobs or JOBS if set(JOBS[job].peers) & set(options.peer)]
    if not options.jobs:
        parser.error("these peers do none of these jobs")
    options.home = options.home.resolve()
    options.corpora = (options.corpora or options.home / f"corpora-{options.scale:g}").resolve()
    return options


def call(*command: object) -> None:
    if subprocess.run([str(word) for word in command], check=False).returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")


def prepare(options: argparse.Namespace) -> None:
    """Builds tallymill, installs the peers and makes the corpora."""
    options.home.mkdir(parents=True, exist_ok=True)
    options.corpora.mkdir(parents=True, exist_ok=True)
    if not options.binary:
        manifest, target = PROJECT / "Cargo.toml", PROJECT / "target"
        call("cargo", "build", "--release", "--locked", "--manifest-path", manifest, "--target-dir", target)
        options.binary = target / "release/tallymill"
    if not options.python:
        options.python = options.home / "venv/bin/python"
        if not options.python.exists():
            call(sys.executable, "-m", "venv", options.home / "venv")
        call(options.python, "-m", "pip", "install", "-q", "-r", HERE / "requirements.txt")
    # In a process of their own: a child's peak memory is never reported as less than its parent's.
    for corpus in dict.fromkeys(JOBS[job].corpus for job in options.jobs):
        call(options.python, HERE / "corpora.py", options.binary, options.corpora, corpus, options.scale)


def digest(path: Path) -> str:
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            hasher.update(block)
    return hasher.hexdigest()


def measure_once(command: Callable[[Path, Path], Command], home: Path) -> Outcome:
    """Runs `command(output, scratch)`. One that ends by printing JSON reports its own time and version."""
    with tempfile.TemporaryDirectory(dir=home) as folder:
        output, scratch, said, log = (Path(folder, name) for name in ("output", "scratch", "said", "log"))
        scratch.mkdir()
        with said.open("w") as stdout, log.open("w") as stderr:
            start = time.perf_counter()
            child = subprocess.Popen([str(word) for word in command(output, scratch)], stdout=stdout, stderr=stderr)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        if status:
            complaint = log.read_text(errors="replace")
            print(complaint[-400:], file=sys.stderr)
            return Outcome(failure="out of memory" if re.search("(?i)out ?of ?memory", complaint) else "failed")
        peak_mib = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
        reported = json.loads((said.read_text().splitlines() or ["{}"])[-1])
        return replace(Outcome(seconds, peak_mib, digest(output)), **reported)


def measure(command: Callable[[Path, Path], Command], home: Path, repeat: int) -> Outcome:
    """The median time and the highest peak."""
    runs: list[Outcome] = []
    for _ in range(repeat):
        runs.append(measure_once(command, home))
        if runs[-1].failure:
            return runs[-1]
        if runs[-1].digest != runs[0].digest:
            return Outcome(failure="output varies")
    seconds, peak_mib = statistics.median(run.seconds for run in runs), max(run.peak_mib for run in runs)
    return replace(runs[0], seconds=seconds, peak_mib=peak_mib)


def compete(name: str, options: argparse.Namespace) -> Result:
    job = JOBS[name]
    source = options.corpora / job.corpus
    files = sorted(source.iterdir()) if source.is_dir() else [source]
    for file in files:
        digest(file)  # Fills the page cache.

    def tallymill(output: Path, scratch: Path) -> Command:
        settings = ["--memory", f"{options.memory}M", "--threads", options.threads, "--temp-dir", scratch]
        return [options.binary, *job.arguments.split(), source, "-o", output, *settings]

    def peer(tool: str) -> Callable[[Path, Path], Command]:
        script = [options.python, HERE / "peer.py", tool, job.query, source]
        return lambda output, scratch: [*script, output, options.memory, options.threads, scratch]

    version = subprocess.check_output([options.binary, "--version"], text=True).split()[-1]
    ours = replace(measure(tallymill, options.home, options.repeat), version=version)
    print(f"{name:9} {'tallymill':11} {cell(ours)}", file=sys.stderr)
    result = Result(name, sum(file.stat().st_size for file in files), ours)
    for tool in (tool for tool in job.peers if tool in options.peer):
        result.peers[tool] = measure(peer(tool), options.home, options.peer_repeat)
        print(f"{name:9} {tool:11} {cell(result.peers[tool])}", file=sys.stderr)
    return result


def method(options: argparse.Namespace) -> str:
    about = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", about.read_text()) if about.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {options.threads} threads, a cap of {options.memory} MiB, "
        f"input in the page cache.\nRuns of tallymill: {options.repeat}; of each peer: {options.peer_repeat}. "
        "The time is the median."
    )


def main() -> int:
    options = parse_options()
    prepare(options)
    results: list[Result] = []
    table_path, chart_path = options.home / "results.md", options.chart or options.home / "results.svg"
    (options.home / "results.svg").unlink(missing_ok=True)
    for name in options.jobs:
        results.append(compete(name, options))
        table_path.write_text(table(results, options.memory, method(options)))
    print(table_path.read_text())
    if any(result.fault(options.memory) for result in results):
        return 1
    chart_path.parent.mkdir(parents=True, exist_ok=True)
    chart_path.write_text(chart(results, options.memory))
    print(f"wrote {table_path} and {chart_path}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
