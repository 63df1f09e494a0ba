"""The output folder. Parts wait in `_temporary` until all are there, and `_SUCCESS` comes last."""

import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from .._errors import Error


@dataclass(frozen=True)
class Folder:
    """Its methods run on executors, and may run twice."""

    path: str
    #: What ends the name of each part.
    suffix: str
    job: str = field(default_factory=lambda: uuid.uuid4().hex)

    def prepare(self) -> None:
        with self._writing():
            if os.path.lexists(self.path) and set(os.listdir(self.path)) - {"_temporary"}:
                raise Error(f"the output {self.path} is not empty; remove it or name another folder")
            os.makedirs(self._waiting, exist_ok=True)
            temporary = os.path.dirname(self._waiting)
            if os.listdir(temporary) != [self.job]:
                raise Error(f"another job is writing {self.path}, or was killed; if so, remove {temporary}")

    def attempt(self) -> str:
        """A path that no other attempt writes, so that one that Spark has given up on can do no harm."""
        return os.path.join(self._waiting, uuid.uuid4().hex + self.suffix)

    def commit(self, attempts: Sequence[str]) -> None:
        """Names the parts, given the attempt that Spark accepted for each."""
        digits = max(5, len(str(len(attempts) - 1)))
        with self._writing():
            for number, attempt in enumerate(attempts):
                part = os.path.join(self.path, f"part-{number:0{digits}}{self.suffix}")
                try:
                    os.rename(attempt, part)
                except FileNotFoundError:
                    if not os.path.exists(part):
                        raise
            self.clear()
            with open(os.path.join(self.path, "_SUCCESS"), "wb"):
                pass

    def clear(self) -> None:
        """Removes what is waiting."""
        shutil.rmtree(self._waiting, ignore_errors=True)
        with suppress(OSError):
            os.rmdir(os.path.dirname(self._waiting))

    @property
    def _waiting(self) -> str:
        return os.path.join(self.path, "_temporary", self.job)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as cause:
            raise Error(f"cannot write {self.path}, which every executor must share: {cause}") from cause
