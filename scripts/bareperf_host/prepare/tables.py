"""The vendors' events and metrics: fetched from Linux's source when first needed, and converted."""

import contextlib
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

from .. import paths
from ..errors import Unavailable, note
from ..options.command import Command
from .request import TABLES, Request

SUITES = ("trixie-backports", "trixie")
LISTS = "tools/perf/pmu-events/arch/x86"
LICENCE = "LICENSES/preferred/GPL-2.0"
NOTICE = ("The events and metrics in this file were converted from {lists} of {source}. They are "
          "the work of Intel, AMD and others, and are under Linux's licence, which follows.\n\n")

# After a failure, only `bareperf tables` tries again so soon.
RETRY_SECONDS = 3600

METRIC_OPTIONS = ("--metrics", "--topdown", "--td-level")
NAMELESS_LISTS = ("generic", "cache", "workloads")
# A vendor's name has a dot or an underscore. So have these.
OTHER_WORDS = re.compile(r"name=('[^']*'|[^,/]*)|#\w+|\w+ *[=(]|\bin_tx\w*|duration_time|"
                         r"\b(cpu_core|cpu_atom|power_core|amd_l3) *[/@]", re.IGNORECASE)
VENDOR_NAME = re.compile(r"[a-z]\w*[._][a-z0-9]|\{\w+\}", re.I)


def _cached() -> Path:
    """A converter for another version of the file's format has a folder of its own."""
    return paths.cache("tables", "1") / TABLES


def at_hand() -> Path | None:
    """The cache's, or else the one that came with an installation."""
    with contextlib.suppress(Unavailable):
        if _cached().is_file():
            return _cached()
    installed = paths.BUILD / TABLES
    return installed if installed.is_file() and not paths.in_checkout() else None


def _unpack_source(scratch: Path) -> Path:
    """The top of Linux's tree, with only the lists and the licence in it."""
    from .. import debian_archive
    failures = []
    for suite in SUITES:
        try:
            archive = debian_archive.Archive(scratch / suite, suite)
            archive.unpack(archive.dependencies("linux-source")[:1], scratch / "package")
            break
        except Unavailable as failure:
            failures.append(failure)
    else:
        raise failures[-1]
    tarball = next((scratch / "package/usr/src").glob("linux-source-*.tar.xz"))
    debian_archive.run(["tar", "-xf", tarball, "--wildcards", f"*/{LISTS}", f"*/{LICENCE}"],
                       scratch, "unpack Linux's event lists")
    return scratch / tarball.name.removesuffix(".tar.xz")


def _convert(linux: Path, target: Path) -> None:
    from event_tables import binary, linux as source, model
    try:
        notice = NOTICE.format(lists=LISTS, source=linux.name) + (linux / LICENCE).read_text()
        content = binary.file(*source.read(linux / LISTS), notice)
    except (model.SourceError, OSError) as error:
        raise Unavailable(f"cannot convert the lists of {linux}: {error}") from error
    unfinished = target.with_name("unfinished")
    unfinished.write_bytes(content)
    unfinished.replace(target)


def fetch(anew: bool = False, linux: Path | None = None) -> Path:
    """Into the cache, from the tree LINUX or else from Debian. Its lists stay beside it."""
    target = _cached()
    with (paths.locked(target.parent, "waiting for another run to finish fetching the tables"),
          paths.writing_cache("the vendors' tables need")):
        if target.exists() and not anew:
            return target
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            if not linux:
                note("fetching the vendors' events and metrics from Debian's linux-source, "
                     "which is 170 MB; this happens once")
                linux = _unpack_source(Path(scratch))
            _convert(linux, target)
            shutil.rmtree(target.with_name("lists"), ignore_errors=True)
            shutil.copytree(linux / LISTS, target.with_name("lists"))
    return target


def _fetch_if_possible() -> Path | None:
    remedy = "only the built-in names of events and metrics work; `bareperf tables` gets the rest"
    try:
        failed = _cached().with_name("failed")
        if failed.exists() and time.time() - failed.stat().st_mtime < RETRY_SECONDS:
            note(f"the vendors' tables could not be fetched lately, so {remedy}")
            return None
        try:
            return fetch()
        except Unavailable:
            failed.touch()
            raise
    except (Unavailable, OSError) as failure:
        note(f"{str(failure).splitlines()[0].rstrip(':')}; so {remedy}")
        return None


def _are_needed_by(command: Command) -> bool:
    if command.name == "list":
        return not set(map(str.lower, command.operands)) & set(NAMELESS_LISTS)
    texts = [*command.values("--event"), *command.values("-e"), *command.values("--metric"),
             *(re.split("[@<>=!]", each)[0] for each in command.values("--expect"))]
    return any(map(command.has, METRIC_OPTIONS)) or any(
        VENDOR_NAME.search(OTHER_WORDS.sub(" ", text)) for text in texts)


def add_to(request: Request, is_open_ended: bool) -> None:
    """A request that IS_OPEN_ENDED may go on to commands that are not known here."""
    if TABLES in request.files:
        return
    is_needed = any(_are_needed_by(each) for each in request.commands if not each.mistake)
    is_open_ended |= any(each.has("--metric") for each in request.commands if not each.mistake)
    found = at_hand() if is_needed or is_open_ended else None
    if is_needed and not found and not os.environ.get("BAREPERF_OFFLINE"):
        found = _fetch_if_possible()
    if found:
        request.files[TABLES] = found
