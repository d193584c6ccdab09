"""The names of C++ and Rust functions as their authors wrote them."""

import re
import shutil
import subprocess
from collections.abc import Iterable

RUST_HASH = re.compile(r"::h[0-9a-f]{16}(\.llvm\.\d+)?$|\[[0-9a-f]{1,16}\]")

# A row of `record`'s table: shares, samples, the function, and perhaps its file.
TABLE_ROW = re.compile(rb"((?: +[\d.]+%)+ +[\d,]+  )(_[ZR][!-~]+)(.*)")


def names(symbols: Iterable[str], with_parameters: bool = False) -> dict[str, str]:
    """For those of SYMBOLS that are mangled. Empty without c++filt."""
    mangled = [name for name in symbols if name.startswith(("_Z", "_R")) and name.isprintable()]
    if not mangled or not shutil.which("c++filt"):
        return {}
    filtered = subprocess.run(["c++filt", "--no-verbose", *["--no-params"] * (not with_parameters)],
                              input="\n".join(mangled), text=True, capture_output=True)
    return {name: RUST_HASH.sub("", plain) if name.startswith("_R") or "17h" in name else plain
            for name, plain in zip(mangled, filtered.stdout.splitlines())}


def in_table(line: bytes) -> bytes:
    row = TABLE_ROW.fullmatch(line)
    if not row:
        return line
    symbol = row[2].decode()
    return row[1] + names([symbol]).get(symbol, symbol).encode() + row[3]
