"""The sections of perf.data that describe the machine, the files and the events."""

import os
import re
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..debuginfo import binaries
from ..log.profiles import Profile
from ..log.records import Boot, Record
from .perf_format import ATTRIBUTE, MISC_USER, counted, padded, record, string, strings

BUILD_ID, HOSTNAME, OSRELEASE, VERSION, ARCH, NRCPUS, CPUDESC, CPUID = range(2, 10)
TOTAL_MEM, CMDLINE, EVENT_DESC, CPU_TOPOLOGY, NUMA_TOPOLOGY = range(10, 15)
BRANCH_STACK, PMU_MAPPINGS, SAMPLE_TIME = 15, 16, 21

PERF_TYPE_RAW = 4
MISC_BUILD_ID_SIZE = 1 << 15
LONGEST_BUILD_ID = 20
ANY_PROCESS = -1
MAX_CPUS = 1024


def _build_ids(files: Iterable[Path]) -> bytes:
    entries = []
    for path in dict.fromkeys(files):
        if mark := bytes.fromhex(binaries.build_id_of(path) or "")[:LONGEST_BUILD_ID]:
            entries.append(record(0, struct.pack("<i20sB3x", ANY_PROCESS, mark, len(mark))
                                  + padded(os.fsencode(path)), MISC_USER | MISC_BUILD_ID_SIZE))
    return b"".join(entries)


def _whole(record: Record, name: str) -> int:
    value = record.get(name)
    return value if isinstance(value, int) and 0 <= value < 1 << 64 else 0


def _topology(cpus: int) -> bytes:
    """The log does not give it, and readers need one: a single package, with a CPU a core."""
    return (strings([f"0-{cpus - 1}"]) + strings(map(str, range(cpus)))
            + b"".join(struct.pack("<II", core, 0) for core in range(cpus)))


def _name(profile: Profile, with_command: bool) -> str:
    """Those who read `perf script` take an event's name to be one word."""
    return re.sub(r"\s", "_", profile.event) + f"/command={profile.command}/" * with_command


def _events(profiles: Sequence[Profile], attributes: Sequence[bytes]) -> bytes:
    several_commands = len({profile.command for profile in profiles}) > 1
    events = [attribute + struct.pack("<I", 1) + string(_name(profile, several_commands))
              + struct.pack("<Q", identifier)
              for identifier, (profile, attribute) in enumerate(zip(profiles, attributes), start=1)]
    return struct.pack("<II", len(events), ATTRIBUTE.size) + b"".join(events)


def sections(boot: Boot, profiles: Sequence[Profile], attributes: Sequence[bytes],
             files: Iterable[Path], span: tuple[int, int]) -> dict[int, bytes]:
    """In the order of their numbers. SPAN is the times of the first and the last sample."""
    machine, pmu = boot.machine, next(boot.records("pmu"), Record())
    cpus = min(max(_whole(machine, "cpus"), *(run.cpu + 1 for each in profiles
                                              for run in each.runs)), MAX_CPUS)
    signature = [str(_whole(pmu, name)) for name in ("family", "model", "stepping")]
    kibibytes = _whole(machine, "memory") >> 10
    workloads = dict.fromkeys(str(each.benchmark) for each in profiles if each.benchmark)
    return {
        BUILD_ID: _build_ids(files),
        HOSTNAME: string("bareperf"),
        OSRELEASE: string(f"bareperf {machine.get('version')}"),
        VERSION: string(f"bareperf {machine.get('version')}"),
        ARCH: string("x86_64"),
        NRCPUS: struct.pack("<II", cpus, cpus),
        CPUDESC: string(f"{machine.get('brand', 'x86-64')} (origin: {boot.origin})"),
        CPUID: string(",".join([str(pmu.get("vendor", "unknown")), *signature])),
        TOTAL_MEM: struct.pack("<Q", kibibytes),
        CMDLINE: strings(["bareperf", "record", *workloads]),
        EVENT_DESC: _events(profiles, attributes),
        CPU_TOPOLOGY: _topology(cpus),
        NUMA_TOPOLOGY: counted([struct.pack("<IQQ", 0, kibibytes, 0) + string(f"0-{cpus - 1}")]),
        **{BRANCH_STACK: b"" for each in profiles if each.branch_kinds},
        PMU_MAPPINGS: counted([struct.pack("<I", PERF_TYPE_RAW) + string("cpu")]),
        SAMPLE_TIME: struct.pack("<QQ", *span),
    }
