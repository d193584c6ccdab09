"""Links a ring-0 workload's object file as the image did, so that perf can read and annotate it."""

import subprocess
import tempfile
from pathlib import Path

from .. import outfile, packages

ELF_TYPE_AT = 16
ET_REL = b"\1\0"
FOLDER_PREFIX = "at-"

# The image lays the executable sections out in the order of the file: kernel/workload/ring0/link.h.
# Data is not sampled, so it may go anywhere after them.
SCRIPT = """SECTIONS {{
    .text {start:#x} : {{ INPUT_SECTION_FLAGS(SHF_EXECINSTR) *(*) }}
    . = ALIGN(0x200000);
    PROVIDE_HIDDEN(__dso_handle = .);
    .note.gnu.build-id : {{ *(.note.gnu.build-id) }}
    .data : {{ INPUT_SECTION_FLAGS(SHF_ALLOC) *(*) *(COMMON) *(LARGE_COMMON) }}
}}
"""
LD_FLAGS = ["--no-relax", "--unresolved-symbols=ignore-all", "--noinhibit-exec", "--entry=0",
            "--build-id"]


def linked(path: Path, start: int) -> Path:
    """An executable beside PATH whose code is at START; or PATH, if it is no object that links."""
    with path.open("rb") as file:
        is_object = file.read(ELF_TYPE_AT + len(ET_REL))[ELF_TYPE_AT:] == ET_REL
    target = path.parent / f"{FOLDER_PREFIX}{start:x}" / path.name
    if is_object and not target.is_file():
        with tempfile.TemporaryDirectory() as folder:
            script, result = Path(folder, "script.ld"), Path(folder, "linked")
            script.write_text(SCRIPT.format(start=start))
            ld = packages.tool("ld", "run")
            subprocess.run([ld, *LD_FLAGS, "-T", script, "-o", result, path], capture_output=True)
            if result.is_file():
                target.parent.mkdir(exist_ok=True)
                with outfile.whole(target) as copy:
                    copy.write(result.read_bytes())
    return target if is_object and target.is_file() else path
