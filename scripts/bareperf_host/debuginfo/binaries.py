"""Keeps each profiled ELF file in the cache, so that perf.data still resolves after a rebuild.

A kernel is kept under its build id and a workload under its CRC-32, the marks that a log gives.
"""

import contextlib
import hashlib
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError  # type: ignore[import]
from elftools.elf.elffile import ELFFile  # type: ignore[import]

from .. import build, outfile, paths
from ..errors import Failure, note
from ..log.profiles import Object
from ..prepare.request import Request
from . import relink, symbol_file

PF_X = 1


class Segment(NamedTuple):
    """A part of the file PATH, from OFFSET on, that lay at ADDRESS."""

    path: Path
    address: int
    size: int
    offset: int
    is_code: bool


def build_id_of(path: Path) -> str | None:
    with path.open("rb") as file:
        notes = [each for section in ELFFile(file).iter_sections("SHT_NOTE")
                 for each in section.iter_notes()]
    return next((str(each.n_desc) for each in notes if each.n_type == "NT_GNU_BUILD_ID"), None)


def _place(mark: str, name: str) -> Path:
    """Both come from a log, so neither may lead out of the cache."""
    return paths.cache("binaries") / mark.replace("/", "_") / name.replace("/", "_").strip("\0")


def _kernel_place(build_id: str | None) -> Path:
    return _place(f"kernel-{build_id}", build.KERNEL)


def _workload_place(crc32: int | None, name: str) -> Path:
    return _place(f"workload-{crc32 or 0:08x}", name)


def _keep(source: Path, place: Path) -> None:
    if not place.is_file():
        place.parent.mkdir(exist_ok=True)
        with outfile.whole(place) as copy:
            copy.write(source.read_bytes())


def keep_kernel(path: Path) -> None:
    """Only perf.data needs the cache, so only segments() complains of one that is read-only."""
    with contextlib.suppress(Failure, OSError):
        _keep(path, _kernel_place(build_id_of(path)))


def keep_profiled_workloads(request: Request) -> None:
    for name in {request.name_of(each.workload) for each in request.commands
                 if each.name == "record"}:
        if path := request.files.get(name):
            with contextlib.suppress(Failure, OSError):
                _keep(path, _workload_place(zlib.crc32(path.read_bytes()), name))


def _find(wanted: Object, candidates: Iterable[Path]) -> Path:
    """Where WANTED is in the cache, if it was there or one of the CANDIDATES is it."""
    place = (_kernel_place(wanted.build_id) if wanted.build_id
             else _workload_place(wanted.crc32, wanted.name))
    for path in candidates:
        try:
            if not place.is_file() and path.is_file() and (
                    build_id_of(path) == wanted.build_id if wanted.build_id
                    else zlib.crc32(path.read_bytes()) == wanted.crc32):
                _keep(path, place)
        except ELFError:
            continue
    return place


def _loaded(path: Path, bias: int) -> list[Segment]:
    """The code last, since data may share a page with it."""
    with path.open("rb") as file:
        return sorted((Segment(path, (each["p_vaddr"] + bias) % (1 << 64), each["p_memsz"],
                               each["p_offset"], bool(each["p_flags"] & PF_X))
                       for each in ELFFile(file).iter_segments("PT_LOAD")),
                      key=lambda segment: segment.is_code)


def program(wanted: Object, candidates: Iterable[Path]) -> Path | None:
    """A copy of the very file that ran, linked if it was an object file."""
    nearby = paths.BUILD / build.KERNEL if wanted.build_id else Path(wanted.path or wanted.name)
    place = _find(wanted, [*candidates, nearby])
    return relink.linked(place, wanted.start) if place.is_file() else None


def _for_perf(path: Path, wanted: Object) -> list[Segment]:
    """Empty if it has no code."""
    loaded = _loaded(path, wanted.bias)
    if not any(segment.is_code for segment in loaded):
        return []
    # A section table may be anything at all, since loading a program does not read it.
    with paths.locked(path.parent), contextlib.suppress(ELFError, struct.error):
        content = path.read_bytes()
        edited = symbol_file.without_inner_labels(content, wanted)
        if edited != content:
            with outfile.whole(path) as file:
                file.write(edited)
    # An object file's data lay elsewhere than the linker puts it.
    is_relinked = path.parent.name.startswith(relink.FOLDER_PREFIX)
    return [segment for segment in loaded if segment.is_code or not is_relinked]


def _from_symbols(wanted: Object) -> Path:
    content = symbol_file.stand_in(wanted)
    place = _place(f"symbols-{hashlib.sha256(content).hexdigest()[:16]}", wanted.name)
    place.parent.mkdir(exist_ok=True)
    with outfile.whole(place) as file:
        file.write(content)
    return place


def segments(wanted: Object, candidates: Iterable[Path]) -> list[Segment]:
    """Those of the very file that ran. Without that, a stand-in that holds the log's symbols."""
    path = program(wanted, candidates)
    if path and (loaded := _for_perf(path, wanted)):
        return loaded
    if wanted.symbols:
        note(f"the very '{wanted.name}' that ran is not here, so perf will have the log's function "
             "names but no code to annotate; `bareperf report --file` can supply it")
    return _loaded(_from_symbols(wanted), 0)
