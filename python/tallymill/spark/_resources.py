"""What one task may use of its executor."""

import os
import re
from dataclasses import dataclass

from pyspark import SparkContext

from .._options import Option

_LEAST_MIB = 32


@dataclass(frozen=True)
class Share:
    threads: int
    #: An executor's cores; `None` if it takes all of its machine's.
    cores: int | None
    #: The MiB that an executor has beside its Java heap; `None` in local mode, which has no executors.
    spare: int | None

    @classmethod
    def of(cls, context: SparkContext) -> "Share":
        conf, master = context.getConf(), context.master or ""

        def setting(name: str) -> str:
            return conf.get(f"spark.{name}") or ""

        threads = max(1, int(float(setting("task.cpus") or 1)))
        if local := re.fullmatch(r"local(?:\[(\d+|\*)(?:\s*,\s*\d+)?\])?", master):
            return cls(threads, None if local[1] == "*" else int(local[1] or 1), None)
        cores = setting("executor.cores")
        if simulated := re.match(r"local-cluster\[\s*\d+\s*,\s*(\d+)", master):
            cores = cores or simulated[1]
        elif not master.startswith("spark://"):
            cores = cores or "1"
        factor = float(setting("executor.memoryOverheadFactor") or 0.1)
        least = _mib(setting("executor.minMemoryOverhead") or "384m")
        overhead = max(least, int(_mib(setting("executor.memory") or "1g") * factor))
        named = _mib(setting("executor.pyspark.memory") or "0") or _mib(
            setting("executor.memoryOverhead") or "0"
        )
        return cls(threads, int(cores) if cores else None, named or overhead)

    def settings(self) -> dict[str, Option]:
        """The settings of the command, on the executor that calls."""
        tasks = max(1, (self.cores or len(os.sched_getaffinity(0))) // self.threads)
        # The other half is for the Python workers, and for the JVM's own overhead.
        memory = f"{25 / tasks}%" if self.spare is None else f"{max(_LEAST_MIB, self.spare // 2 // tasks)}M"
        disks = [folder for folder in os.environ.get("SPARK_LOCAL_DIRS", "").split(",") if folder]
        return {"threads": self.threads, "memory": memory, "temp_dir": disks}


def _mib(size: str) -> int:
    """A size as Spark spells it, in which a bare number is MiB."""
    text = size.strip().lower()
    digits = text.rstrip("kmgtpb")
    return (int(digits) << 10 * "bkmgtp".index(text[len(digits) :][:1] or "m")) >> 20
