"""For `make images`: python3 -m bareperf_host.image_build OUTPUT INPUT..."""

import sys
import tempfile
from pathlib import Path

from . import image_efi, image_media, outfile
from .errors import Failure
from .request import CONF


def _content(kind: str, inputs: list[Path], folder: Path) -> bytes:
    if kind == ".efi":
        return image_efi.finished(inputs[0].read_bytes())
    kernel, program = inputs
    files = {CONF: image_media.DEFAULT_CONF}
    if kind == ".img":
        return image_media.stick(folder, kernel, program, files).read_bytes()
    return image_media.cd(folder, kernel, files).read_bytes()


def main(output: Path, *inputs: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="bareperf-") as folder, outfile.whole(output) as file:
        file.write(_content(output.suffix, list(inputs), Path(folder)))


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:]))
    except Failure as failure:
        sys.exit(f"bareperf: {failure}")
