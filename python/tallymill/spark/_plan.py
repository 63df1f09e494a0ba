"""The stages that files and columns share, from the first shuffle to the last."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pyspark import RDD, Accumulator, SparkContext

from .._count import NOT_OPTIONS
from .._errors import UsageError
from .._options import SETTINGS, Option, PathName, is_given, refuse
from .._process import run
from ._resources import Share
from ._steps import Reports, Steps

_FINAL = frozenset(["min_count", "top", "order"])
_NOT_ON_SPARK = {
    **NOT_OPTIONS,
    **dict.fromkeys(["shard", "sample"], "the job divides the input itself"),
    **dict.fromkeys(["progress", "quiet"], "Spark shows the progress"),
    "checkpoint": "Spark retries tasks",
    "no_header": "only the first part has a header",
}
#: The positions sampled for each part.
SAMPLES = 100


@dataclass(frozen=True)
class Plan:
    steps: Steps
    #: The options of a map task's `count`.
    counting: Mapping[str, Option]
    #: The options that apply to final counts.
    final: Mapping[str, Option]
    #: The format of the blocks.
    interim: Mapping[str, Option]

    @classmethod
    def of(
        cls,
        context: SparkContext,
        options: Mapping[str, Option],
        reports: Accumulator[Reports] | None = None,
        valid_text: bool = False,
    ) -> "Plan":
        refuse(options, _NOT_ON_SPARK)
        for name in ("stop_words", "temp_dir"):
            if isinstance(path := options.get(name), str | bytes | os.PathLike):
                options = {**options, name: shared_path(path)}
        settings = {name: value for name, value in options.items() if name in SETTINGS}
        final = {name: value for name, value in options.items() if name in _FINAL}
        counting = {name: value for name, value in options.items() if name not in SETTINGS | _FINAL}
        steps = Steps(settings, Share.of(context), is_given(options.get("doc_freq")), reports)
        # Where the output must be UTF-8, keys are repaired before they are counted and given a part.
        interim: dict[str, Option] = {"format": "jsonl" if valid_text else "tsv"}
        return cls(steps, {**counting, **interim}, final, interim)

    def shuffle(self, blocks: "RDD[tuple[int, bytes]]", parts: int) -> "RDD[bytes]":
        """For each part of the result, the blocks that make it when merged with the `final` options."""
        by_key = _exchange(blocks, parts)
        is_top = is_given(self.final.get("top"))
        if parts == 1 or not (is_top or str(self.final.get("order")).lower() == "count"):
            return by_key

        def sample(part: Iterable[bytes]) -> Iterable[bytes]:
            return self.steps.sample(self.steps.merge({**self.final, **self.interim}), part, "count", SAMPLES)

        # The top rows of the whole are among the top rows of the parts, and few enough for one task.
        bounds = b"" if is_top else choose(by_key.mapPartitions(sample).collect(), parts)

        def rank(part: Iterable[bytes]) -> Iterable[tuple[int, bytes]]:
            command = self.steps.merge({**self.final, **self.interim})
            return self.steps.cut("rank", command, part, "count", bounds)

        return _exchange(by_key.mapPartitions(rank), 1 if is_top else parts)


def choose(samples: Iterable[bytes], parts: int) -> bytes:
    return run(["ranges", "choose", str(parts)], samples)


def check_number(name: str, number: int | None) -> None:
    if number is not None and not (isinstance(number, int) and number >= 1):
        raise UsageError(f"{name}={number!r}: give a whole number of at least 1")


def shared_path(path: PathName) -> str:
    """`path` for executors, which work in folders of their own."""
    name = re.sub(r"^file:(//)?(?=/)", "", os.fsdecode(path))
    if re.match(r"\w+://", name):
        raise UsageError(f"{name} is no path that an executor can open; use count_column for such storage")
    return os.path.join(os.getcwd(), name)


def _exchange(blocks: "RDD[tuple[int, bytes]]", parts: int) -> "RDD[bytes]":
    return blocks.partitionBy(parts, int).values()
