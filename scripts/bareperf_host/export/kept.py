"""`--keep FOLDER`: writes out the files that a program wrote.

Their paths come from a log, so none may lead out of the folder, by `..` or through a link.
"""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import outfile
from ..errors import BadRequest, Damaged, attempt, note, worst
from ..log.records import Boot
from ..options.command import Command

MODE_BITS = 0o777


@dataclass
class Kept:
    command: int
    path: str
    kind: str
    mode: int
    pieces: list[bytes] = field(default_factory=list)


def checked_folder(name: str) -> Path:
    if not name:
        raise BadRequest("the value of --keep is empty")
    folder = Path(name)
    existing = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise BadRequest(f"--keep {name}: '{existing}' is not a folder that you can write to")
    return folder


def folders_of(commands: Sequence[Command]) -> list[Path | None]:
    """Each one's --keep. The option stays, since it also tells the image to send the files."""
    names = [each.values("--keep") for each in commands]
    return [checked_folder(given[-1]) if given else None for given in names]


def _read(boot: Boot) -> Iterator[Kept]:
    kept = None
    for record in boot.records_in_order("kept", "kept_bytes"):
        if record.type == "kept":
            yield from [kept] if kept else []
            kept = Kept(record.field("command", int),
                        os.fsdecode(record.bytes_of("path", "path_base64")),
                        record.field("kind", str), record.field("mode", int) & MODE_BITS)
        elif kept:
            kept.pieces.append(record.output())
    yield from [kept] if kept else []


def _make_way(folder: Path, kept: Kept) -> Path:
    """Makes the folders on the way, and returns the place."""
    names = [name for name in kept.path.split("/") if name]
    if not names or {".", ".."} & set(names) or "\0" in kept.path:
        raise Damaged(f"the log has a file with the path {kept.path!r}, which no program can write")
    place = folder
    folder.mkdir(parents=True, exist_ok=True)
    for depth, name in enumerate(names, start=1):
        place /= name
        is_folder = depth < len(names) or kept.kind == "folder"
        with contextlib.suppress(FileNotFoundError):
            if stat.S_IFMT(place.lstat().st_mode) != (stat.S_IFDIR if is_folder else stat.S_IFREG):
                raise BadRequest(f"cannot keep '{kept.path}': '{place}' is a link, or of another "
                                 "kind")
        if is_folder:
            place.mkdir(exist_ok=True)
    return place


def _write_one(folder: Path, kept: Kept, taken: Sequence[Path],
               written: dict[Path, str]) -> None:
    try:
        place = _make_way(folder, kept)
        if kept.kind == "folder":
            return
        if any(outfile.same(place, each) for each in taken):
            raise BadRequest(f"cannot write '{place}': this command uses it for something else")
        if written.get(place, kept.path) != kept.path:
            raise BadRequest(f"cannot keep '{kept.path}': '{written[place]}' has its place")
        with outfile.whole(place) as file:
            file.writelines(kept.pieces)
            with contextlib.suppress(PermissionError):  # FAT has no modes.
                os.fchmod(file.fileno(), kept.mode)
    except OSError as error:
        raise outfile.cannot_write(folder / kept.path.lstrip("/"), error) from error
    written[place] = kept.path


def write(boot: Boot, folder: Path, commands: Sequence[int] | None, taken: Sequence[Path]) -> int:
    """The files of the COMMANDS with these indices, or of all, but over none that is TAKEN."""
    statuses = []
    written: dict[Path, str] = {}
    for kept in _read(boot):
        if commands is not None and kept.command not in commands:
            continue
        if kept.kind == "other":
            note(f"'{kept.path}' is neither a file nor a folder, so it is not kept")
        else:
            statuses.append(attempt(lambda: _write_one(folder, kept, taken, written)))
    note(f"kept {len(written):,} file{'s' * (len(written) != 1)} in {folder}")
    return worst(*statuses)
