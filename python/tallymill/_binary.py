"""Finding the command that was installed with this package."""

import os
import shutil
import sysconfig
from pathlib import Path

from ._errors import Error


def binary() -> str:
    """The path of the `tallymill` command. The environment variable TALLYMILL overrides it."""
    if named := os.environ.get("TALLYMILL"):
        return named
    packages = Path(__file__).parent.parent
    # Where pip puts scripts for --target, for any prefix, and for this interpreter.
    folders = [packages / "bin", packages.parent.parent.parent / "bin", Path(sysconfig.get_path("scripts"))]
    for folder in folders:
        if found := shutil.which(str(folder / "tallymill")):
            return found
    if found := shutil.which("tallymill"):
        return found
    raise Error(f"no tallymill command is installed beside {packages}; install the wheel or set TALLYMILL")
