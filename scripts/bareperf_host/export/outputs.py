"""The files that the host makes from a log's records, after a live run or in `report`."""

import contextlib
import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import outfile
from ..errors import BadRequest, note
from ..log.records import Boot
from ..options.command import Command
from ..options.table import OUTPUT_FILE

# The rows of type OUTPUT_FILE that the commands' tables have.
PERF_DATA, FOLDED, FLAME_GRAPH, JUNIT = "--output", "--folded", "--flamegraph", "--junit"
DEFAULT_PERF_DATA = "perf.data"
STANDARD_OUTPUT = Path("/dev/stdout")


@dataclass
class Export:
    """OCCURRENCES tell which of the commands named SOURCE asked for the file: 0 is the first."""

    option: str
    path: Path
    source: str
    occurrences: list[int] = field(default_factory=list)

    def commands(self, boot: Boot) -> list[int] | None:
        """Their indices in the log, or None for all."""
        if self.source == "report":
            return None
        indices = [done.field("command", int) for done in boot.records("done")
                   if done.get("name") == self.source]
        return [index for nth, index in enumerate(indices) if nth in self.occurrences]


def _asked(command: Command) -> dict[str, str]:
    values = {row.name: command.take(row.name) for row in command.usage.of_type(OUTPUT_FILE)}
    asked = {option: value for option, value in values.items() if value is not None}
    return asked or ({PERF_DATA: DEFAULT_PERF_DATA} if command.name == "record" else {})


def take(commands: Sequence[Command], taken: Sequence[Path]) -> list[Export]:
    """Removes the host's options from COMMANDS. No export may overwrite a path that is TAKEN."""
    exports: dict[Path, Export] = {}
    seen: dict[str, int] = {}
    for command in commands:
        occurrence = seen[command.name] = seen.get(command.name, -1) + 1
        for option, value in _asked(command).items():
            path = STANDARD_OUTPUT if value == "-" else Path(value)
            outfile.check(path, taken)
            export = exports.setdefault(path.absolute(), Export(option, path, command.name))
            if export.option != option:
                raise BadRequest(f"{export.option} and {option} both name '{path}'")
            export.occurrences.append(occurrence)
    return list(exports.values())


def stdout_reserved(exports: Sequence[Export]) -> contextlib.AbstractContextManager[object]:
    """While it lasts, results go to stderr if stdout is to carry one of the EXPORTS."""
    taken = any(export.path == STANDARD_OUTPUT for export in exports)
    return contextlib.redirect_stdout(sys.stderr if taken else sys.stdout)


def _write_profiles(export: Export, boot: Boot, candidates: Sequence[Path]) -> None:
    # These take longer to import than a whole `stat` takes to run.
    from ..log import profiles
    from . import flamegraph, folded, perfdata
    chosen = profiles.read(boot, export.commands(boot))
    if not chosen and export.source == "report":
        raise BadRequest(f"the log has no profile for {export.option}: `record` makes one")
    samples = sum(profile.samples for profile in chosen)
    if samples == 0:
        if chosen:
            note(f"there are no samples, so {export.path} was not written")
        return
    writers: dict[str, Callable[..., None]] = {
        PERF_DATA: functools.partial(perfdata.write, candidates=candidates),
        FOLDED: folded.write, FLAME_GRAPH: flamegraph.write}
    with outfile.whole(export.path, keep_old=export.option == PERF_DATA) as file:
        writers[export.option](file, boot, chosen)
    note(f"wrote {samples:,} samples to {export.path}")


def write(exports: Sequence[Export], boot: Boot, candidates: Sequence[Path] = (),
          trouble: str | None = None) -> None:
    """TROUBLE is why BOOT cannot be trusted. Only JUnit is written then, so that CI shows it."""
    for export in exports:
        if export.option == JUNIT:
            from . import junit
            with outfile.whole(export.path) as file:
                junit.write(file, boot, None if trouble else export.commands(boot), trouble)
        elif trouble is None:
            _write_profiles(export, boot, candidates)
