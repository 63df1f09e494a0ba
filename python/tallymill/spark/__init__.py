"""Counting on Spark.

Spark schedules, shuffles and retries. Each task runs the native command, and Python only passes compressed
blocks on.
"""

from ._column import count_column
from ._files import count

__all__ = ["count", "count_column"]
