"""Names the missing package, from scripts/packages.txt, before a tool fails obscurely."""

import importlib
import os
import shutil
import subprocess
from typing import Any

from . import paths
from .errors import Unavailable

SETUP = paths.ROOT / "scripts" / "setup"

# Debian keeps sfdisk and mkfs.fat out of an ordinary user's PATH.
SYSTEM_FOLDERS = "/usr/sbin:/sbin"


def require(group: str) -> None:
    """Refuses unless the packages of GROUP are installed. Without dpkg it assumes that they are."""
    missing = subprocess.run([SETUP, "--missing", group], stdout=subprocess.PIPE, text=True,
                             check=True).stdout.split()
    if missing:
        raise Unavailable(f"these packages are missing: {' '.join(missing)}; "
                          f"install them with: {SETUP} {group}")


def module(name: str, group: str) -> Any:
    """The Python module NAME, which a package of GROUP provides."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise Unavailable(f"Python's {name.partition('.')[0]} is not installed; install it with: "
                          f"{SETUP} {group}") from error


def tool(name: str, group: str) -> str:
    """The path of the program NAME, which a package of GROUP provides."""
    found = shutil.which(name, path=f"{os.environ.get('PATH', os.defpath)}:{SYSTEM_FOLDERS}")
    if found is None:
        raise Unavailable(f"{name} is not installed; install it with: {SETUP} {group}")
    return os.path.abspath(found)
