"""Counts words exactly in data far larger than memory.

>>> import tallymill
>>> tallymill.count_texts(["to be or", "not to be"]).most_common(2)
[('be', 2), ('to', 2)]
"""

from ._binary import binary
from ._count import count, count_texts
from ._errors import Error, JobWarning, UsageError
from ._options import Option
from ._results import Counts, Result

__all__ = [
    "Counts",
    "Error",
    "JobWarning",
    "Option",
    "Result",
    "UsageError",
    "binary",
    "count",
    "count_texts",
]
