"""The files that the host makes from a log's records, after a live run or in `report`."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import file_kinds, outfile
from ..errors import BadRequest, attempt, note, worst
from ..log.records import Boot
from ..log.show import Printer
from ..options.command import Command
from ..options.table import OUTPUT_FILE
from ..outfile import STANDARD_OUTPUT

# The rows of type OUTPUT_FILE that the commands' tables have.
PERF_DATA, FOLDED, FLAME_GRAPH, JUNIT = "--output", "--folded", "--flamegraph", "--junit"
PLOT, PAGE = "--plot", "--html"
PLOT_SUFFIXES = (".svg", ".png")
DEFAULT_PERF_DATA = "perf.data"
KINDS = {PERF_DATA: file_kinds.PERF_DATA, FOLDED: file_kinds.FOLDED,
         FLAME_GRAPH: file_kinds.FLAME_GRAPH, JUNIT: file_kinds.JUNIT, PLOT: file_kinds.PLOT,
         PAGE: file_kinds.PAGE}

# A boot, and why it cannot be trusted if it cannot.
Verified = tuple[Boot, str | None]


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
    has_default = command.name == "record" and not command.is_of_survey
    return asked or ({PERF_DATA: DEFAULT_PERF_DATA} if has_default else {})


def _claim(option: str, path: Path, taken: list[Path]) -> None:
    if option == PLOT and path.suffix.lower() not in PLOT_SUFFIXES and not outfile.is_stream(path):
        raise BadRequest(f"--plot writes a file that ends in .svg or .png, not '{path}'")
    keeps_old = option == PERF_DATA and path.is_file() and not outfile.is_stream(path)
    for each in [path, outfile.old_version(path)] if keeps_old else [path]:
        outfile.check(each, KINDS[option], taken)
        taken.append(each)


def take(commands: Sequence[Command], taken: list[Path]) -> list[Export]:
    """Removes the host's options from COMMANDS.

    No export may overwrite a path that is TAKEN, and each is added to those.
    """
    exports: list[Export] = []
    seen: dict[str, int] = {}
    for command in commands:
        occurrence = seen[command.name] = seen.get(command.name, -1) + 1
        for option, value in _asked(command).items():
            if not value:
                raise BadRequest(f"the value of {option} is empty")
            is_stdout = value == "-" or outfile.descriptor_of(Path(value)) == 1
            path = STANDARD_OUTPUT if is_stdout else Path(value)
            export = next((each for each in exports if outfile.same(each.path, path)), None)
            if export and export.option != option:
                if path != Path(os.devnull):
                    raise BadRequest(f"{export.option} and {option} both name '{path}'")
                export = None
            if not export:
                _claim(option, path, taken)
                exports.append(export := Export(option, path, command.name))
            export.occurrences.append(occurrence)
    return exports


def stdout_reserved(exports: Sequence[Export]) -> contextlib.AbstractContextManager[object]:
    """While it lasts, results go to stderr if stdout is to carry one of the EXPORTS."""
    taken = any(export.path == STANDARD_OUTPUT for export in exports)
    return contextlib.redirect_stdout(sys.stderr if taken else sys.stdout)


def _write_profiles(export: Export, boot: Boot, candidates: Sequence[Path],
                    read: dict[str, list[Any]]) -> None:
    """READ keeps the profiles for the next export, so that each is unwound once."""
    # These take longer to import than a whole `stat` takes to run.
    from ..debuginfo import unwind
    from ..log import profiles
    from ..pictures import flamegraph
    from . import folded, perfdata
    commands = export.commands(boot)
    chosen = read[str(commands)] = read.get(str(commands)) or profiles.read(boot, commands)
    if not chosen and export.source == "report":
        raise BadRequest(f"the log has no profile for {export.option}: `record` makes one")
    samples = sum(profile.samples for profile in chosen)
    if not chosen:
        outfile.note_unwritten(export.path, "the command gave no profile")
        return
    # An earlier file is replaced even then, or it would pass for this run's.
    if samples == 0 and not export.path.is_file():
        note(f"there are no samples, so {export.path} was not written")
        return
    unwind.add_callers(chosen, candidates)
    writers: dict[str, Callable[..., None]] = {
        PERF_DATA: functools.partial(perfdata.write, candidates=candidates),
        FOLDED: folded.write, FLAME_GRAPH: flamegraph.write}
    with outfile.whole(export.path, keep_old=export.option == PERF_DATA) as file:
        writers[export.option](file, boot, chosen)
    note(f"wrote {samples:,} samples to {export.path}")


def _write_junit(export: Export, boots: Sequence[Verified]) -> None:
    from . import junit
    boot, trouble = boots[-1]
    with outfile.whole(export.path) as file:
        junit.write(file, boots, None if trouble else export.commands(boot))


def _write_pictures(export: Export, boots: Sequence[Verified], labels: Sequence[str],
                    candidates: Sequence[Path]) -> None:
    from ..debuginfo import lines, unwind
    from ..log import benchmarks
    from ..pictures import page, plot, series
    sources = [series.Source(label, boot, benchmarks.read(boot))
               for label, (boot, trouble) in zip(labels, boots) if trouble is None]
    if export.option == PLOT and not (sweeps := series.sweeps(sources)):
        raise BadRequest("there is no sweep for --plot to draw: `stat --sweep` makes one")
    if failed := sum(each.has_failed for source in sources for each in source.benchmarks
                     if each.parameters):
        note(f"points that failed, and are not drawn: {failed:,}")
    if export.option == PAGE:
        profiles = [profile for source in sources for each in source.benchmarks
                    for profile in each.profiles]
        unwind.add_callers(profiles, candidates)
        lines.add(profiles, candidates)
    with outfile.whole(export.path) as file:
        if export.option == PLOT:
            plot.write(file, sweeps, "png" if export.path.suffix.lower() == ".png" else "svg")
        else:
            page.write(file, sources, [(label, trouble) for label, (_, trouble)
                                       in zip(labels, boots) if trouble])
    note(f"wrote {export.path}")


def show_source_lines(boot: Boot, printer: Printer, candidates: Sequence[Path] = ()) -> None:
    """Those of the precise profiles in a BOOT that can be trusted."""
    if any("precision" in record for record in boot.records("profile")):
        from ..debuginfo import lines
        from ..log import profiles
        found = profiles.read(boot)
        lines.add(found, candidates)
        for profile in found:
            printer.table(lines.table(profile))


def write(exports: Sequence[Export], boots: Sequence[Verified],
          candidates: Sequence[Path] = (), labels: Sequence[str] = ()) -> int:
    """Writes as many as it can, and returns the status of that.

    Profiles come from the last of BOOTS, unless that cannot be trusted. JUnit is always written,
    so that CI shows the trouble. Pictures are of all that can be trusted, under their LABELS.
    """
    last, trouble = boots[-1]
    statuses = []
    read: dict[str, list[Any]] = {}
    # A closed pipe ends the command, so stdout comes last.
    for export in sorted(exports, key=lambda each: each.path == STANDARD_OUTPUT):
        if export.option == JUNIT:
            statuses.append(attempt(functools.partial(_write_junit, export, boots)))
        elif export.option in (PLOT, PAGE):
            statuses.append(attempt(functools.partial(_write_pictures, export, boots, labels,
                                                      candidates)))
        elif trouble is None:
            if len(boots) > 1:
                note(f"{export.option} takes only the last log, {labels[-1]}")
            statuses.append(attempt(functools.partial(_write_profiles, export, last, candidates,
                                                      read)))
    return worst(*statuses)
