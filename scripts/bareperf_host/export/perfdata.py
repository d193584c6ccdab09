"""perf.data: its records, in the order of their times.

Each command becomes a process, and each profile an event. The image is mapped into the process
like a library, because perf would look up a kernel address among the host kernel's symbols.
"""

import heapq
import itertools
import mmap
import os
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from .. import paths
from ..debuginfo import binaries
from ..errors import BadRequest
from ..log.details import WORD_MASK, Detail
from ..log.profiles import Profile, Run, Stack
from ..log.records import Boot
from . import perf_header, perf_samples
from .perf_format import ATTRIBUTE, FILE_HEADER, MISC_USER, SECTION, padded, record
from .perf_samples import TIME

RECORD_COMM, RECORD_EXIT, RECORD_MMAP2, RECORD_LOST_SAMPLES = 3, 4, 10, 13
MISC_MMAP_DATA = 1 << 13
PAGE_SIZE = 4096

# It lets a reader pass on what it has sorted so far.
FINISHED_ROUND = record(68, b"", 0)
RECORDS_A_ROUND = 1 << 16

NS_PER_SECOND = 10**9
FIRST_TIME, PAUSE_NS, LATEST_TIME = NS_PER_SECOND, 1000, (1 << 63) - 1

MAX_SAMPLES = 100_000_000
TASK_NAME_BYTES = 15

PID_MAX_LIMIT = 1 << 22

Timed = tuple[int, bytes]


def _task(profile: Profile) -> bytes:
    """Above any of Linux's: perf would look for files in the namespaces of a live process."""
    pid = PID_MAX_LIMIT + 1 + profile.command % PID_MAX_LIMIT
    return struct.pack("<II", pid, pid)


@dataclass
class Track:
    """One run's place in the file: its event's identifier, and when it starts."""

    profile: Profile
    run: Run
    identifier: int
    tsc_hz: int
    start: int = 0

    def time(self, ticks: int) -> int:
        return min(self.start + ticks * NS_PER_SECOND // self.tsc_hz, LATEST_TIME)

    @property
    def end(self) -> int:
        return self.time(max([self.run.timeline.duration, *self.run.timeline.times])) + 1

    def other_record(self, kind: int, body: bytes, time: int, misc: int = MISC_USER) -> Timed:
        """Any but a sample ends in the fields that place it."""
        return time, record(kind, body + _task(self.profile)
                            + struct.pack("<QQQ", time, self.run.cpu, self.identifier), misc)

    def _around_time(self, fields: int, stack: Stack,
                     detail: Detail = Detail(0)) -> tuple[bytes, bytes]:
        return perf_samples.around_time(self.profile, fields, self.identifier, _task(self.profile),
                                        stack, detail)

    def size(self, fields: int) -> int:
        if self.profile.branch_kinds:
            return sum(len(content) for _, content in self.samples(fields))
        return sum(stack.samples * (TIME.size + sum(map(len, self._around_time(fields, stack))))
                   for stack in self.run.stacks)

    def samples(self, fields: int) -> Iterator[Timed]:
        stacks = self.run.stacks
        plain = [self._around_time(fields, stack) for stack in stacks]
        for ticks, index, detail in self.run.in_order():
            time = self.time(ticks)
            yield time, TIME.pack(time).join(
                self._around_time(fields, stacks[index], detail) if detail else plain[index])


def _lay_out(boot: Boot, profiles: Sequence[Profile]) -> list[Track]:
    """Commands and CPUs come in turn. The events of one are reruns, so they start together."""
    tsc_hz = boot.machine.get("tsc_hz")
    tracks = [Track(profile, run, identifier,
                    tsc_hz if isinstance(tsc_hz, int) and tsc_hz > 0 else NS_PER_SECOND)
              for identifier, profile in enumerate(profiles, start=1) for run in profile.runs]

    def turn(track: Track) -> tuple[int, int]:
        return track.profile.command, track.run.cpu

    tracks.sort(key=turn)
    start = FIRST_TIME
    for _, group in itertools.groupby(tracks, key=turn):
        together = list(group)
        for track in together:
            track.start = start
        start = max(track.end for track in together) + PAUSE_NS
    return tracks


def _mapping(segment: binaries.Segment) -> bytes:
    """From the start of a page, as Linux maps it: BOLT and llvm-profgen know it by that."""
    path, address, size, offset, is_code = segment
    slack = address % PAGE_SIZE if address % PAGE_SIZE == offset % PAGE_SIZE else 0
    protection = mmap.PROT_READ | (mmap.PROT_EXEC if is_code else mmap.PROT_WRITE)
    return struct.pack("<3Q24xII", address - slack, min(size + slack, WORD_MASK), offset - slack,
                       protection, mmap.MAP_PRIVATE) + padded(os.fsencode(path))


def _process(tracks: Sequence[Track], segments: Sequence[binaries.Segment]) -> Iterator[Timed]:
    """All the records of one command but its samples."""
    first, end = tracks[0], max(track.end for track in tracks)
    task, start = _task(first.profile), first.start - 1
    name = next((each.name for each in first.profile.objects if not each.build_id), "bareperf")
    yield first.other_record(
        RECORD_COMM, task + padded(name.encode(errors="replace")[:TASK_NAME_BYTES]), start)
    for segment in segments:
        if segment.is_code or first.profile.has_accesses:
            yield first.other_record(RECORD_MMAP2, task + _mapping(segment), start,
                                     MISC_USER | MISC_MMAP_DATA * (not segment.is_code))
    for track in {track.identifier: track for track in tracks if track.profile.lost}.values():
        yield track.other_record(RECORD_LOST_SAMPLES, struct.pack("<Q", track.profile.lost), end)
    yield first.other_record(RECORD_EXIT, task + task + TIME.pack(end), end)


def _span(tracks: Sequence[Track]) -> tuple[int, int]:
    ends = [track.time(ticks) for track in tracks
            for ticks in track.run.timeline.times or (0, track.run.timeline.duration)]
    return min(ends), max(ends)


def _write_start(file: IO[bytes], attributes: Sequence[bytes], data_size: int,
                 features: Sequence[int]) -> int:
    """Returns where the data will end."""
    entry_size = ATTRIBUTE.size + SECTION.size
    attributes_at = FILE_HEADER.size + 8 * len(attributes)
    data_at = attributes_at + entry_size * len(attributes)
    feature_bits = sum(1 << feature for feature in features).to_bytes(32, "little")
    file.write(FILE_HEADER.pack(b"PERFILE2", FILE_HEADER.size, entry_size, attributes_at,
                                data_at - attributes_at, data_at, data_size, 0, 0, feature_bits))
    file.write(struct.pack(f"<{len(attributes)}Q", *range(1, len(attributes) + 1)))
    for index, attribute in enumerate(attributes):
        file.write(attribute + SECTION.pack(FILE_HEADER.size + 8 * index, 8))
    return data_at + data_size


def _write_features(file: IO[bytes], features: dict[int, bytes], offset: int) -> None:
    offset += len(features) * SECTION.size
    for content in features.values():
        file.write(SECTION.pack(offset, len(content)))
        offset += len(content)
    file.writelines(features.values())


def write(file: IO[bytes], boot: Boot, profiles: list[Profile],
          candidates: Sequence[Path] = ()) -> None:
    """CANDIDATES may be the ELF files that ran, for those that the cache does not have."""
    samples = sum(profile.samples for profile in profiles)
    if samples > MAX_SAMPLES:
        raise BadRequest(f"perf.data takes at most {MAX_SAMPLES:,} samples: use a longer period")
    fields, tracks = perf_samples.fields_of(profiles), _lay_out(boot, profiles)
    others: list[Timed] = []
    files: list[Path] = []
    for _, group in itertools.groupby(tracks, key=lambda track: track.profile.command):
        of_command = list(group)
        with paths.writing_cache("perf.data points at copies of the programs in"):
            segments = [segment for each in of_command[0].profile.objects
                        for segment in binaries.segments(each, candidates)]
        others += _process(of_command, segments)
        files += (segment.path for segment in segments)
    attributes = [perf_samples.attribute(profile, fields) for profile in profiles]
    features = perf_header.sections(boot, profiles, attributes, files, _span(tracks))
    rounds = -(-(samples + len(others)) // RECORDS_A_ROUND)
    data_end = _write_start(file, attributes, sum(track.size(fields) for track in tracks) + sum(
        len(content) for _, content in others) + rounds * len(FINISHED_ROUND), list(features))
    records = heapq.merge(others, *(track.samples(fields) for track in tracks),
                          key=lambda timed: timed[0])
    for _ in range(rounds):
        file.writelines(content for _, content in itertools.islice(records, RECORDS_A_ROUND))
        file.write(FINISHED_ROUND)
    _write_features(file, features, data_end)
