"""The JSON event lists that perf uses: Intel's own, and AMD's in Linux's source."""

import csv
import json
import re
from functools import cache
from pathlib import Path

from .model import ANY_COUNTER, ATOM, NAME_SIZE, Cpus, Entry, SourceError, Table, grouped, short

# Where each field of a list goes in the event-select register.
SHIFTS = {"EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24,
          "Equal": 36, "UMaskExt": 40}
# Lists before Sandy Bridge give no code for the events of the fixed counters.
FIXED_CODES = {"INST_RETIRED.ANY": 0x0100, "CPU_CLK_UNHALTED.THREAD": 0x0200,
               "CPU_CLK_UNHALTED.CORE": 0x0200, "CPU_CLK_UNHALTED.REF": 0x0300}
# Arrow Lake H has E-cores of two generations, which CPUID tells apart by this number.
NATIVE_ATOMS = {2: "CRESTMONT", 3: "SKYMONT"}


def _text(path: Path) -> str:
    data = path.read_bytes()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return data.decode("latin-1")


def number(fields: dict[str, str], key: str) -> int:
    """Of several values, as for the two off-core registers, the first."""
    text = str(fields.get(key) or "0").split(",")[0].strip()
    return int(text, 16 if text.lower().startswith("0x") else 10)


def entry(fields: dict[str, str]) -> Entry:
    name, code = fields["EventName"], number(fields, "EventCode")
    select = code & 0xFF | code >> 8 << 32
    # Linux's copies of the lists have Intel's second unit mask in the same field as the first.
    second_mask, first_mask = divmod(number(fields, "UMask"), 256)
    select |= first_mask << 8 | second_mask << SHIFTS["UMaskExt"]
    for key, shift in SHIFTS.items():
        select |= number(fields, key) << shift
    # Without Hyper-Threading there may be more counters; the planner knows which exist.
    allowed = str(fields.get("CounterHTOff") or fields.get("Counter") or "")
    counters = ANY_COUNTER
    if allowed.startswith("Fixed"):
        select = FIXED_CODES.get(name, select)
    elif allowed:
        counters &= sum({1 << int(counter) for counter in allowed.split(",")})
    extra = number(fields, "MSRValue") if number(fields, "MSRIndex") else 0
    if not 0 <= select | extra < 1 << 64:
        raise ValueError(f"{name} has a field out of range")
    description = short(str(fields.get("BriefDescription") or ""))
    return Entry(name, description, select, extra, counters, bool(number(fields, "TakenAlone")))


def has_plain_name(fields: dict[str, str]) -> bool:
    """Leaves out metrics, and old off-core names with '=' in them."""
    name = fields.get("EventName", "")
    return bool(re.fullmatch(r"\w+(\.\w+)*", name, re.ASCII) and len(name) < NAME_SIZE)


@cache
def _read(path: Path) -> list[Entry]:
    try:
        document = json.loads(_text(path))
        rows = document["Events"] if isinstance(document, dict) else document
        return [entry(fields) for fields in rows if has_plain_name(fields) and "Unit" not in fields]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise SourceError(f"{path} is not an event list: {error!r}") from error


def _intel_cpus(row: dict[str, str], rows: list[dict[str, str]]) -> Cpus:
    key = row["family-model"]
    found = re.fullmatch(r"GenuineIntel-(\d+)-([0-9A-F]{1,2})(?:-\[?([0-9A-F]+)\]?)?", key, re.I)
    if not found:
        raise ValueError(f"no CPU is called '{key}'")
    family, model, steppings = found.groups("0123456789abcdef")
    core_type = number(row, "core type")
    atoms = [other for other in rows
             if other["family-model"] == key and number(other, "core type") == ATOM]
    core = "UNKNOWN"
    if core_type == ATOM and len(atoms) > 1:
        core = NATIVE_ATOMS.get(number(row, "native model id"), core)
    return Cpus("INTEL", core, int(family), (int(model, 16),) * 2,
                sum({1 << int(digit, 16) for digit in steppings}), core_type)


def _map_rows(path: Path) -> list[dict[str, str]]:
    lines = [[cell.strip() for cell in line] for line in csv.reader(_text(path).splitlines())]
    header, *body = [line for line in lines if any(line)] or [[]]
    keys = [key.lower() for key in header]
    if not {"family-model", "filename", "eventtype"} <= set(keys):
        raise ValueError("its first line must have Family-model,Filename,EventType between commas")
    rows = [dict(zip(keys, line)) for line in body]
    return [row for row in rows if row["eventtype"].lower() in ("core", "hybridcore")]


def intel_tables(folder: Path) -> list[Table]:
    """A table for each CPU in mapfile.csv whose list is there; the copy may be partial."""
    mapfile = folder / "mapfile.csv"
    if not mapfile.is_file():
        raise SourceError(f"{folder} has no mapfile.csv: PERFMON_DIR should name a copy of "
                          "https://github.com/intel/perfmon, or be empty")
    try:
        rows = _map_rows(mapfile)
        listed = [(_intel_cpus(row, rows), folder / row["filename"].lstrip("/")) for row in rows]
    except (ValueError, KeyError, csv.Error) as error:
        raise SourceError(f"{mapfile} is not Intel's map of event lists: {error!r}") from error
    tables = [Table("LISTS", path.stem, cpus, grouped(_read(path)))
              for cpus, path in listed if path.is_file()]
    if not tables:
        raise SourceError(f"{folder} has none of the core event lists that its mapfile.csv names")
    return tables


def amd_tables(folder: Path) -> list[Table]:
    """A table for each of the folders amdzen1 to amdzen6."""
    tables = []
    for zen in sorted(folder.glob("amdzen[1-6]")):
        entries = [each for path in sorted(zen.glob("*.json")) for each in _read(path)]
        tables.append(Table("LISTS", zen.name, Cpus(core=f"ZEN{zen.name[-1]}"), grouped(entries)))
    if not tables:
        raise SourceError(f"{folder} has no amdzen folders: PERF_EVENTS_DIR should name "
                          "tools/perf/pmu-events/arch/x86 in Linux's source, or be empty")
    return tables
