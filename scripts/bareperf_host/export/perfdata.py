"""perf.data, as Linux's tools/perf/Documentation/perf.data-file-format.txt lays it out.

Each command becomes a process, and each profile an event. The image is mapped into the process
like a library, because perf would look up a kernel address among the host kernel's symbols.
The samples have no times: the image merges equal stacks.
"""

import os
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from ..errors import BadRequest
from ..log.profiles import Profile, Stack, titles
from ..log.records import Boot
from . import binaries

FILE_HEADER = struct.Struct("<8s8Q32s")
ATTRIBUTE = struct.Struct("<IIQQQQQ16x")
SECTION = struct.Struct("<QQ")

PERF_TYPE_RAW = 4
SAMPLE_IP, SAMPLE_TID, SAMPLE_CALLCHAIN, SAMPLE_CPU = 1 << 0, 1 << 1, 1 << 5, 1 << 7
SAMPLE_PERIOD, SAMPLE_IDENTIFIER = 1 << 8, 1 << 16

# exclude_kernel and exclude_guest. Without the first, perf warns that it lacks Linux's symbols.
ATTRIBUTE_FLAGS = 1 << 5 | 1 << 20

RECORD_MMAP, RECORD_COMM, RECORD_SAMPLE, RECORD_LOST_SAMPLES = 1, 3, 9, 13
MISC_USER = 2
CONTEXT_USER = (1 << 64) - 512
HEADER_OSRELEASE, HEADER_ARCH, HEADER_NRCPUS, HEADER_CPUDESC, HEADER_EVENT_DESC = 4, 6, 7, 8, 12

MAX_CHAIN = 1024
MAX_SAMPLES = 100_000_000
SAMPLES_A_WRITE = 4096
TASK_NAME_BYTES = 15

PID_MAX_LIMIT = 1 << 22


def _padded(text: bytes) -> bytes:
    return text + bytes(8 - len(text) % 8)


def _string(text: str) -> bytes:
    padded = _padded(text.encode(errors="replace"))
    return struct.pack("<I", len(padded)) + padded


def _record(kind: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, MISC_USER, 8 + len(body)) + body


def _task(profile: Profile) -> bytes:
    """Above any of Linux's: perf would look for files in the namespaces of a live process."""
    pid = PID_MAX_LIMIT + 1 + profile.command % PID_MAX_LIMIT
    return struct.pack("<II", pid, pid)


def _attribute(profile: Profile, chains: bool) -> bytes:
    fields = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_CPU | SAMPLE_PERIOD
    return ATTRIBUTE.pack(PERF_TYPE_RAW, ATTRIBUTE.size, profile.encoding, max(profile.period, 1),
                          fields | (SAMPLE_CALLCHAIN if chains else 0), 0, ATTRIBUTE_FLAGS)


def _process(profile: Profile, candidates: Sequence[Path]) -> Iterator[bytes]:
    name = next((each.name for each in profile.objects if not each.build_id), "bareperf")
    yield _record(RECORD_COMM,
                  _task(profile) + _padded(name.encode(errors="replace")[:TASK_NAME_BYTES]))
    for each in profile.objects:
        for path, address, size, offset in binaries.segments(each, candidates):
            yield _record(RECORD_MMAP, _task(profile) + struct.pack("<3Q", address, size, offset)
                          + _padded(os.fsencode(path)))


def _sample(profile: Profile, identifier: int, stack: Stack, chains: bool) -> bytes:
    body = (struct.pack("<QQ", identifier, stack.addresses[0]) + _task(profile)
            + struct.pack("<QQ", stack.cpu, stack.period))
    if chains:
        chain = (CONTEXT_USER, *stack.addresses[:MAX_CHAIN])
        body += struct.pack(f"<{1 + len(chain)}Q", len(chain), *chain)
    return _record(RECORD_SAMPLE, body)


def _data(profiles: list[Profile], candidates: Sequence[Path],
          chains: bool) -> list[tuple[bytes, int]]:
    """The records, each with the number of times that it is repeated."""
    one_a_command = {profile.command: profile for profile in profiles}.values()
    records = [(record, 1) for each in one_a_command for record in _process(each, candidates)]
    for identifier, profile in enumerate(profiles, start=1):
        records += [(_sample(profile, identifier, stack, chains), stack.samples)
                    for stack in profile.stacks]
        if profile.lost:
            records.append((_record(RECORD_LOST_SAMPLES, struct.pack("<Q", profile.lost)), 1))
    return records


def _features(boot: Boot, profiles: list[Profile], chains: bool) -> dict[int, bytes]:
    """In the order of their numbers."""
    cpus = 1 + max((stack.cpu for each in profiles for stack in each.stacks), default=0) % (1 << 16)
    events = [_attribute(profile, chains) + struct.pack("<I", 1) + _string(title)
              + struct.pack("<Q", identifier)
              for identifier, (profile, title) in enumerate(zip(profiles, titles(profiles)), 1)]
    return {
        HEADER_OSRELEASE: _string(f"bareperf {boot.machine.get('version')}"),
        HEADER_ARCH: _string("x86_64"),
        HEADER_NRCPUS: struct.pack("<II", cpus, cpus),
        HEADER_CPUDESC: _string(f"origin: {boot.origin}"),
        HEADER_EVENT_DESC: struct.pack("<II", len(events), ATTRIBUTE.size) + b"".join(events),
    }


def _write_features(file: IO[bytes], features: dict[int, bytes], offset: int) -> None:
    offset += len(features) * SECTION.size
    for content in features.values():
        file.write(SECTION.pack(offset, len(content)))
        offset += len(content)
    file.writelines(features.values())


def write(file: IO[bytes], boot: Boot, profiles: list[Profile],
          candidates: Sequence[Path] = ()) -> None:
    """CANDIDATES may be the ELF files that ran, for those that the cache does not have."""
    if sum(profile.samples for profile in profiles) > MAX_SAMPLES:
        raise BadRequest(f"perf.data takes at most {MAX_SAMPLES:,} samples: use a longer period")
    chains = any(profile.chains for profile in profiles)
    data, features = _data(profiles, candidates, chains), _features(boot, profiles, chains)
    entry_size = ATTRIBUTE.size + SECTION.size
    attributes_at = FILE_HEADER.size + 8 * len(profiles)
    data_at = attributes_at + entry_size * len(profiles)
    data_size = sum(len(record) * repeats for record, repeats in data)
    feature_bits = sum(1 << feature for feature in features).to_bytes(32, "little")
    file.write(FILE_HEADER.pack(b"PERFILE2", FILE_HEADER.size, entry_size, attributes_at,
                                data_at - attributes_at, data_at, data_size, 0, 0, feature_bits))
    file.write(struct.pack(f"<{len(profiles)}Q", *range(1, len(profiles) + 1)))
    for index, profile in enumerate(profiles):
        file.write(_attribute(profile, chains) + SECTION.pack(FILE_HEADER.size + 8 * index, 8))
    for record, repeats in data:
        for written in range(0, repeats, SAMPLES_A_WRITE):
            file.write(record * min(repeats - written, SAMPLES_A_WRITE))
    _write_features(file, features, data_at + data_size)
