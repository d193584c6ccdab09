"""Writes tables and metrics as the file that the image loads: see kernel/measure/tables.h."""

import itertools
import struct
from collections.abc import Iterable, Mapping, Sequence

from .emit import Layout, Pool
from .linux import Metric
from .model import Table

MAGIC = b"bareperf tables 1\n".ljust(24, b"\0")
FILE_HEAD, EVENTS_HEAD = struct.Struct("<24s4I"), struct.Struct("<7I")
TABLE, ENTRY, BLEND = struct.Struct("<2I3H6B"), struct.Struct("<2I5H2B"), struct.Struct("<2Q2I")
METRICS_HEAD, SET, METRIC = struct.Struct("<2I"), struct.Struct("<3I"), struct.Struct("<7I")

# The values of the library's enums, of which kernel/measure/tables.c asserts the least stable.
NUMBERS = {"PMU_VENDOR_INTEL": 1, "PMU_VENDOR_AMD": 2, "PMU_CORE_UNKNOWN": 0,
           "PMU_CORE_CRESTMONT": 21, "PMU_SOURCE_LISTS": 0}


def _aligned(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def _text(strings: Iterable[str]) -> bytes:
    return "".join(f"{each}\0" for each in strings).encode("ascii", "replace")


def _events(tables: Sequence[Table]) -> bytes:
    layout = Layout()
    table_rows = [layout.table_row(table) for table in tables]
    entry_rows = layout.all_entry_rows()
    parts = [
        b"".join(TABLE.pack(*(NUMBERS.get(str(each), each) for each in row)) for row in table_rows),
        b"".join(struct.pack(f"<{len(run)}I", *run) for run in layout.lists.positions),
        b"".join(ENTRY.pack(*row, needs_mask | alone << 1 | of_l3 << 2)
                 for *row, needs_mask, alone, of_l3 in entry_rows),
        b"".join(BLEND.pack(each.own, each.displaces, each.kind, each.clashes)
                 for each in layout.blends.positions),
        struct.pack(f"<{layout.values.size}Q", *layout.values.positions),
        _text(layout.text.positions)]
    starts = itertools.accumulate(len(_aligned(part))
                                  for part in (bytes(EVENTS_HEAD.size), *parts[:-1]))
    return b"".join(map(_aligned, [EVENTS_HEAD.pack(len(tables), *starts), *parts]))


def _metrics(sets: Mapping[str, Sequence[Metric]]) -> bytes:
    text: Pool[str] = Pool()

    def string(each: str) -> int:
        return text.add(each, len(each) + 1)

    firsts = itertools.accumulate(map(len, sets.values()), initial=0)
    heads = [SET.pack(string(title), first, len(sets[title])) for title, first in zip(sets, firsts)]
    rows = [METRIC.pack(*map(string, metric)) for metrics in sets.values() for metric in metrics]
    head = METRICS_HEAD.pack(len(heads), len(rows))
    return b"".join([head, *heads, *rows, _text(text.positions)])


def file(tables: Sequence[Table], metrics: Mapping[str, Sequence[Metric]], licence: str) -> bytes:
    """The LICENCE comes first, where any viewer shows it."""
    notice, events, listed = _aligned(licence.encode()), _events(tables), _metrics(metrics)
    start = FILE_HEAD.size + len(notice)
    head = FILE_HEAD.pack(MAGIC, start, len(events), start + len(events), len(listed))
    return head + notice + events + listed
