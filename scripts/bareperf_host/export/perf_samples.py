"""perf.data: the description of each event, and the records of its samples."""

import struct
from collections.abc import Sequence

from ..log.details import Branch, Detail
from ..log.profiles import Profile, Stack
from . import perf_header
from .perf_format import ATTRIBUTE, MISC_USER, record

(SAMPLE_IP, SAMPLE_TID, SAMPLE_TIME, SAMPLE_ADDR, SAMPLE_CALLCHAIN, SAMPLE_CPU, SAMPLE_PERIOD,
 SAMPLE_BRANCH_STACK, SAMPLE_WEIGHT, SAMPLE_DATA_SRC, SAMPLE_IDENTIFIER) = (
    1 << bit for bit in (0, 1, 2, 3, 5, 7, 8, 11, 14, 15, 16))
OF_EVERY_SAMPLE = (SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU
                   | SAMPLE_PERIOD)
OF_AN_ACCESS = SAMPLE_ADDR | SAMPLE_WEIGHT | SAMPLE_DATA_SRC

# exclude_kernel, mmap, comm, task, sample_id_all, exclude_guest and mmap2. Without the first, perf
# warns that it lacks Linux's symbols.
ATTRIBUTE_FLAGS = 1 << 5 | 1 << 8 | 1 << 9 | 1 << 13 | 1 << 18 | 1 << 20 | 1 << 23
PRECISE_IP_SHIFT, MOST_PRECISE, MMAP_DATA = 15, 3, 1 << 17

# perf's bit for each of the log's kinds of branch: COND, CALL, IND_CALL, ANY_RETURN and IND_JUMP.
BRANCH_TYPES = (1 << 10, 1 << 13, 1 << 6, 1 << 5, 1 << 12)
BRANCH_ANY = 1 << 3
MISPREDICTED, PREDICTED, CYCLES_SHIFT, MOST_CYCLES = 1, 2, 4, 0xffff

RECORD_SAMPLE, MISC_EXACT_IP = 9, 1 << 14
CONTEXT_USER = (1 << 64) - 512
UNKNOWN_SOURCE = 0x05080021
MAX_CHAIN = 1024

TIME = struct.Struct("<Q")


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def fields_of(profiles: Sequence[Profile]) -> int:
    """All samples of a file have the same."""
    return (OF_EVERY_SAMPLE | SAMPLE_CALLCHAIN * any(each.chains for each in profiles)
            | OF_AN_ACCESS * any(each.has_accesses for each in profiles)
            | SAMPLE_BRANCH_STACK * any(each.branch_kinds for each in profiles))


def _branch_types(kinds: int) -> int:
    if not kinds or kinds >> len(BRANCH_TYPES):
        return BRANCH_ANY
    return sum(bit for index, bit in enumerate(BRANCH_TYPES) if kinds >> index & 1)


def attribute(profile: Profile, fields: int) -> bytes:
    flags = (ATTRIBUTE_FLAGS | min(profile.precision, MOST_PRECISE) << PRECISE_IP_SHIFT
             | MMAP_DATA * profile.has_accesses)
    return ATTRIBUTE.pack(perf_header.PERF_TYPE_RAW, ATTRIBUTE.size, profile.encoding,
                          max(profile.period, 1), fields, 0, flags,
                          _branch_types(profile.branch_kinds) * bool(fields & SAMPLE_BRANCH_STACK))


def _branch_stack(branches: Sequence[Branch], has_predictions: bool) -> bytes:
    words = [len(branches)]
    for source, target, cycles, is_mispredicted in branches:
        outcome = MISPREDICTED if is_mispredicted else PREDICTED * has_predictions
        words += source, target, outcome | (cycles & MOST_CYCLES) << CYCLES_SHIFT
    return _words(*words)


def around_time(profile: Profile, fields: int, identifier: int, task: bytes, stack: Stack,
                detail: Detail) -> tuple[bytes, bytes]:
    """A sample's record, before and after its time."""
    before = _words(identifier, stack.addresses[0]) + task
    after = _words(detail.access.address) if fields & SAMPLE_ADDR else b""
    after += _words(stack.cpu, stack.period)
    if fields & SAMPLE_CALLCHAIN:
        chain = (CONTEXT_USER, *stack.addresses[:MAX_CHAIN])
        after += _words(len(chain), *chain)
    if fields & SAMPLE_BRANCH_STACK:
        after += _branch_stack(detail.branches, profile.has_predictions)
    if fields & SAMPLE_DATA_SRC:
        after += _words(detail.access.latency, detail.access.source or UNKNOWN_SOURCE)
    whole = record(RECORD_SAMPLE, before + TIME.pack(0) + after,
                   MISC_USER | MISC_EXACT_IP * (profile.precision > 1))
    return whole[:-TIME.size - len(after)], after
