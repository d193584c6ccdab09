"""The profiles of a log, with the objects and symbols that give their addresses names."""

import bisect
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from . import demangle
from .details import Detail, Details
from .records import Boot, Record
from .timeline import Timeline

UNKNOWN = "[unknown]"
ADDRESS_LIMIT = 1 << 64

# The records that follow a `profile` record, and the field that each is for.
LISTS = {"samples": "stacks", "order": "streaks", "times": "tsc", "details": "values"}


class Symbol(NamedTuple):
    start: int
    size: int
    name: str


class Stack(NamedTuple):
    """ADDRESSES are the sampled instruction, then the return addresses of its callers."""

    cpu: int
    period: int
    samples: int
    addresses: tuple[int, ...]


class Frame(NamedTuple):
    function: str
    object: str


class SourceLine(NamedTuple):
    samples: int
    place: str
    function: str
    text: str


@dataclass
class Object:
    """The kernel or a workload, as it lay in memory. SYMBOLS are sorted. PATH is the host's."""

    name: str
    start: int
    end: int
    bias: int
    build_id: str | None
    crc32: int | None
    symbols: list[Symbol] = field(default_factory=list)
    path: str | None = None

    def symbol_at(self, address: int) -> Symbol | None:
        index = bisect.bisect(self.symbols, address, key=lambda symbol: symbol.start) - 1
        if index >= 0:
            symbol = self.symbols[index]
            # An assembly label has no size, and reaches to the next.
            if symbol.size == 0 or address < symbol.start + symbol.size:
                return symbol
        return None

    def function_at(self, address: int) -> str:
        symbol = self.symbol_at(address)
        return symbol.name if symbol else UNKNOWN


@dataclass
class Run:
    """The samples of one event on one CPU."""

    cpu: int
    period: int
    timeline: Timeline
    stacks: list[Stack] = field(default_factory=list)
    details: Details | None = None

    def in_order(self) -> Iterator[tuple[int, int, Detail | None]]:
        """For each sample, the TSC ticks since the start, its stack's index, and its details."""
        counts = [stack.samples for stack in self.stacks]
        if not self.details:
            return ((ticks, index, None) for ticks, index in self.timeline.samples(counts))
        # Unwinding makes other stacks than those that the details name, and gives their order.
        if self.timeline.streaks:
            return ((ticks, index, detail) for detail, (ticks, index)
                    in zip(self.details, self.timeline.samples(counts)))
        return ((ticks, detail.rank, detail)
                for detail, ticks in zip(self.details, self.timeline.ticks(sum(counts))))


@dataclass
class Profile:
    """One event of one command, on all of its CPUs."""

    command: int
    event: str
    encoding: int
    period: int
    chains: bool
    modelled: bool
    objects: list[Object]
    benchmark: str | None
    call_graph: str | None = None
    precision: int = 0
    has_accesses: bool = False
    branch_kinds: int = 0
    has_predictions: bool = False
    lost: int = 0
    events: int = 0
    runs: list[Run] = field(default_factory=list)
    lines: list[SourceLine] = field(default_factory=list)

    @property
    def stacks(self) -> list[Stack]:
        return [stack for run in self.runs for stack in run.stacks]

    @property
    def samples(self) -> int:
        return sum(stack.samples for stack in self.stacks)

    def object_at(self, address: int) -> Object | None:
        return next((each for each in self.objects if each.start <= address < each.end), None)

    def symbol_at(self, address: int) -> Symbol | None:
        owner = self.object_at(address)
        return owner.symbol_at(address) if owner else None

    def frame_at(self, address: int) -> Frame:
        owner = self.object_at(address)
        if not owner:
            return Frame(UNKNOWN, UNKNOWN)
        function = owner.function_at(address)
        is_nameless = owner.path and (function == UNKNOWN or function.startswith("."))
        return Frame(f"[{owner.name}]" if is_nameless else function, owner.name)

    def weights(self) -> Counter[tuple[Frame, ...]]:
        """The events that each chain of functions, outermost first, stands for."""
        weights: Counter[tuple[Frame, ...]] = Counter()
        for stack in self.stacks:
            leaf, *returns = stack.addresses
            # A call may be a function's last instruction, so that it returns into the next one.
            callers = [self.frame_at(address - 1) for address in reversed(returns)]
            weights[(*callers, self.frame_at(leaf))] += stack.samples * stack.period
        readable = demangle.names({frame.function for frames in weights for frame in frames})
        named: Counter[tuple[Frame, ...]] = Counter()
        for frames, weight in weights.items():
            named[tuple(Frame(readable.get(name, name), owner) for name, owner in frames)] += weight
        return named

    def own_events(self) -> Counter[str]:
        """Of each function, without those that it calls."""
        own: Counter[str] = Counter()
        for frames, weight in self.weights().items():
            own[frames[-1].function] += weight
        return own


def _unsigned(value: object) -> int:
    """A number or a hexadecimal string that fits 64 bits."""
    number = int(value, 16) if isinstance(value, str) else value
    if not isinstance(number, int) or not 0 <= number < ADDRESS_LIMIT:
        raise ValueError(value)
    return number


def _field(record: Record, name: str) -> int:
    try:
        return _unsigned(record.get(name))
    except ValueError:
        raise record.lacks(name) from None


def _objects(boot: Boot) -> dict[int, list[Object]]:
    objects: dict[int, dict[str, Object]] = {}
    for record in boot.records("object"):
        name = record.field("name", str)
        objects.setdefault(_field(record, "command"), {}).setdefault(name, Object(
            name, _field(record, "start"), _field(record, "end"), _field(record, "bias"),
            record.field("build_id", str) if "build_id" in record else None,
            _field(record, "crc32") if "crc32" in record else None,
            path=record.field("path", str) if "path" in record else None))
    for record in boot.records("symbols"):
        try:
            owner = objects[_field(record, "command")][record.field("object", str)]
            owner.symbols += [Symbol(_unsigned(start), _unsigned(size), str(name))
                              for start, size, name in record.field("symbols", list)]
        except (KeyError, TypeError, ValueError):
            raise record.lacks("symbols") from None
    for by_name in objects.values():
        for each in by_name.values():
            each.symbols = sorted(set(each.symbols))
    return {command: list(by_name.values()) for command, by_name in objects.items()}


def _begin_profile(record: Record, name: str, objects: list[Object]) -> Profile:
    return Profile(
        _field(record, "command"), name, _field(record, "encoding"), _field(record, "period"),
        bool(record.get("chains")), bool(record.get("modelled")), objects, record.get("benchmark"),
        call_graph=record.get("call_graph"),
        precision=_field(record, "precision") if "precision" in record else 0,
        has_accesses=bool(record.get("data")),
        branch_kinds=_field(record, "branches") if "branches" in record else 0,
        has_predictions=bool(record.get("predictions")))


def _begin_run(profile: Profile, record: Record) -> Run:
    period = _field(record, "period")
    samples = _field(record, "samples") if "samples" in record else 0
    profile.lost += _field(record, "lost")
    profile.events += _field(record, "events") if "events" in record else period * samples
    duration = _field(record, "tsc") if "tsc" in record else period * samples
    run = Run(_field(record, "cpu"), period, Timeline(duration))
    parts = profile.has_accesses, bool(profile.branch_kinds), profile.call_graph == "dwarf"
    run.details = Details(*parts) if any(parts) else None
    profile.runs.append(run)
    return run


def _extend_run(run: Run, record: Record) -> None:
    if record.type == "samples":
        stacks = [Stack(run.cpu, run.period, _unsigned(count),
                        tuple(map(_unsigned, (leaf, *returns))))
                  for count, leaf, *returns in record.field("stacks", list)]
        run.stacks += stacks
        if run.details:
            run.details.sampled += ((stack.addresses[0], stack.samples) for stack in stacks)
    elif record.type == "details":
        if run.details:
            run.details.texts.append(record.field("values", str))
    elif record.type == "order":
        run.timeline.add_streaks(record.field("streaks", str))
    else:
        run.timeline.step = _field(record, "step")
        run.timeline.times += map(_unsigned, record.field("tsc", list))


def read(boot: Boot, commands: Collection[int] | None = None) -> list[Profile]:
    """The profiles of the COMMANDS with these indices, by default of all."""
    objects = _objects(boot)
    profiles: dict[tuple[int, str], Profile] = {}
    runs: dict[tuple[int, str, int], Run] = {}
    # Two events of one command may have the same name.
    seen: Counter[object] = Counter()
    for record in boot.records_in_order("profile", *LISTS):
        command, event = _field(record, "command"), record.field("event", str)
        key = command, event, _field(record, "cpu")
        if record.type == "profile":
            seen[key] += 1
            name = event if seen[key] == 1 else f"{event}#{seen[key]}"
            first = _begin_profile(record, name, objects.get(command, []))
            runs[key] = _begin_run(profiles.setdefault((command, name), first), record)
            continue
        try:
            _extend_run(runs[key], record)
        except (KeyError, TypeError, ValueError):
            raise record.lacks(LISTS[record.type]) from None
    return [each for each in profiles.values() if commands is None or each.command in commands]


def titles(profiles: list[Profile]) -> list[str]:
    """A name for each profile that tells it from the others."""
    if len({profile.command for profile in profiles}) == 1:
        return [profile.event for profile in profiles]
    return [f"{profile.event} (command {profile.command})" for profile in profiles]
