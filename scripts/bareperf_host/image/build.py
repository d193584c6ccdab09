"""For `make images`: python3 -m bareperf_host.image.build OUTPUT INPUT..."""

import sys
import tempfile
from pathlib import Path

from .. import outfile
from ..errors import Failure
from ..prepare.request import CONF
from . import efi, media


def _content(kind: str, inputs: list[Path], folder: Path) -> bytes:
    if kind == ".efi":
        return efi.finished(inputs[0].read_bytes())
    kernel, program = inputs
    files = {CONF: media.DEFAULT_CONF}
    if kind == ".img":
        files[media.README.name] = media.README
        return media.stick(folder, kernel, program, files).read_bytes()
    return media.cd(folder, kernel, files).read_bytes()


def main(output: Path, *inputs: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="bareperf-") as folder, outfile.whole(output) as file:
        file.write(_content(output.suffix, list(inputs), Path(folder)))


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:]))
    except Failure as failure:
        sys.exit(f"bareperf: {failure}")
