"""The profiles of a log, with the objects and symbols that give their addresses names."""

import bisect
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from . import demangle
from .records import Boot, Record
from .timeline import Timeline

UNKNOWN = "[unknown]"
ADDRESS_LIMIT = 1 << 64

# The records that follow a `profile` record, and the field that each is for.
LISTS = {"samples": "stacks", "order": "streaks", "times": "tsc"}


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

    def function_at(self, address: int) -> str:
        index = bisect.bisect(self.symbols, address, key=lambda symbol: symbol.start) - 1
        if index >= 0:
            symbol = self.symbols[index]
            # An assembly label has no size, and reaches to the next.
            if symbol.size == 0 or address < symbol.start + symbol.size:
                return symbol.name
        return UNKNOWN


@dataclass
class Run:
    """The samples of one event on one CPU."""

    cpu: int
    period: int
    timeline: Timeline
    stacks: list[Stack] = field(default_factory=list)

    def in_order(self) -> Iterator[tuple[int, int]]:
        """For each sample, the TSC ticks since the start and the index of its stack."""
        return self.timeline.samples([stack.samples for stack in self.stacks])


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
    lost: int = 0
    events: int = 0
    runs: list[Run] = field(default_factory=list)

    @property
    def stacks(self) -> list[Stack]:
        return [stack for run in self.runs for stack in run.stacks]

    @property
    def samples(self) -> int:
        return sum(stack.samples for stack in self.stacks)

    def frame_at(self, address: int) -> Frame:
        for each in self.objects:
            if each.start <= address < each.end:
                function = each.function_at(address)
                is_nameless = each.path and (function == UNKNOWN or function.startswith("."))
                return Frame(f"[{each.name}]" if is_nameless else function, each.name)
        return Frame(UNKNOWN, UNKNOWN)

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


def _begin_run(profile: Profile, record: Record) -> Run:
    period = _field(record, "period")
    samples = _field(record, "samples") if "samples" in record else 0
    profile.lost += _field(record, "lost")
    profile.events += _field(record, "events") if "events" in record else period * samples
    duration = _field(record, "tsc") if "tsc" in record else period * samples
    profile.runs.append(Run(_field(record, "cpu"), period, Timeline(duration)))
    return profile.runs[-1]


def _extend_run(run: Run, record: Record) -> None:
    if record.type == "samples":
        run.stacks += [Stack(run.cpu, run.period, _unsigned(count),
                             tuple(map(_unsigned, (leaf, *returns))))
                       for count, leaf, *returns in record.field("stacks", list)]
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
            runs[key] = _begin_run(profiles.setdefault((command, name), Profile(
                command, name, _field(record, "encoding"), _field(record, "period"),
                bool(record.get("chains")), bool(record.get("modelled")), objects.get(command, []),
                record.get("benchmark"))), record)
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
