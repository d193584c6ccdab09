"""Every CPU's events and metrics, from tools/perf/pmu-events/arch/x86 in Linux's source."""

import csv
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from . import lists
from .model import ATOM, CORE, Cpus, SourceError, Table, grouped, short

Fields = dict[str, str]

VENDORS = {"GenuineIntel": "INTEL", "AuthenticAMD": "AMD"}
# For each of perf's names for a kind of core, what tells it apart. The first that fits is taken.
KINDS = {"cpu_lowpower": Cpus(core="CRESTMONT", core_type=ATOM), "cpu_atom": Cpus(core_type=ATOM),
         "cpu_core": Cpus(core_type=CORE), "cpu": Cpus()}
L3_UNIT = "L3PMC"
L3_SHIFTS = {"EnAllSlices": 46, "EnAllCores": 47, "SliceId": 48, "ThreadMask": 56}

# perf must be told on which CPUs to read it. We have only the measuring one.
TSC_OF_A_KIND = re.compile(r"msr@tsc\\,cpu\\?=\w+@")


class Metric(NamedTuple):
    """The fields of struct listed_metric in kernel/measure/tables.h."""

    name: str
    expression: str
    threshold: str
    scale_and_unit: str
    groups: str
    description: str
    sampled_events: str


def _rows(folder: Path) -> Iterator[Fields]:
    for path in sorted(folder.glob("*.json")):
        document = json.loads(path.read_bytes())
        if isinstance(document, list):
            yield from document


def _cpus(pattern: str) -> Iterator[Cpus]:
    """The runs of models that a pattern such as GenuineIntel-6-55-[01234] stands for."""
    vendor, family, rest = pattern.replace("[:xdigit:]", "0-9A-F").split("-", 2)
    models, *steppings = re.split(r"-(?![^[]*\])", rest)
    stepping_bits = sum(1 << each for each in range(16)
                        if all(re.fullmatch(wanted, f"{each:X}") for wanted in steppings))
    for fits, run in itertools.groupby(range(256), lambda m: bool(re.fullmatch(models, f"{m:X}"))):
        first, *others = run
        if fits and vendor in VENDORS:
            yield Cpus(VENDORS[vendor], family=int(family), models=(first, max([first, *others])),
                       steppings=stepping_bits)


def _metric(fields: Fields) -> Metric:
    sampled = re.search(r"Sample with: (.*?)(\. |$)", fields.get("PublicDescription", ""))
    expression = TSC_OF_A_KIND.sub("msr@tsc@", fields["MetricExpr"])
    return Metric(fields["MetricName"], expression, fields.get("MetricThreshold", ""),
                  fields.get("ScaleUnit", ""), fields.get("MetricGroup", ""),
                  short(fields.get("BriefDescription", "")), sampled[1].lower() if sampled else "")


def _list(title: str, rows: list[Fields], kind: str) -> tuple[Table, list[Metric]]:
    """Hybrid parts also have a few metrics of the whole package, which name no kind."""
    own = [fields for fields in rows if fields.get("Unit", "cpu") == kind]
    entries = [lists.entry(fields) for fields in own if lists.has_plain_name(fields)]
    for fields in (each for each in rows if each.get("Unit") == L3_UNIT and "EventName" in each):
        entry = lists.entry(fields)
        sources = sum(lists.number(fields, key) << shift for key, shift in L3_SHIFTS.items())
        entries.append(replace(entry, select=(entry.select or 0) | sources, of_l3=True))
    metrics = [_metric(fields) for fields in rows
               if "MetricName" in fields and fields.get("Unit", kind) == kind]
    return Table("LISTS", title, Cpus(), grouped(entries)), metrics


def read(folder: Path) -> tuple[list[Table], dict[str, list[Metric]]]:
    """The tables in the order of mapfile.csv, and the metrics by the tables' titles."""
    tables: list[Table] = []
    metrics: dict[str, list[Metric]] = {}
    try:
        for line in csv.DictReader((folder / "mapfile.csv").read_text().splitlines()):
            rows = list(_rows(folder / line["Filename"]))
            kinds = {fields.get("Unit", "cpu") for fields in rows if "EventName" in fields}
            for kind in filter(kinds.__contains__, KINDS):
                title = line["Filename"] + ("" if kind == "cpu" else f"/{kind}")
                table, metrics[title] = _list(title, rows, kind)
                tables += [replace(table, cpus=replace(cpus, core=KINDS[kind].core,
                                                       core_type=KINDS[kind].core_type))
                           for cpus in _cpus(line["Family-model"])]
    except (OSError, ValueError, KeyError, TypeError, re.error) as error:
        raise SourceError(f"{folder} does not hold perf's event lists: {error!r}") from error
    return tables, metrics
