"""Finds the callers of each sample of `record --call-graph dwarf`."""

import contextlib
import functools
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from .. import paths
from ..errors import note
from ..log.details import WORD_MASK, WORD_SIZE, Snapshot
from ..log.profiles import Object, Profile, Run, Stack
from . import binaries, libdw
from .libdw import RBP, RIP, RSP, Operation, Rules

# The operations of DWARF expressions that compilers and C libraries use for frames.
DEREF, PLUS_UCONST, LIT0, BREG0, REGX, BREGX = 0x06, 0x23, 0x30, 0x70, 0x90, 0x92
CALL_FRAME_CFA, STACK_VALUE = 0x9c, 0x9f
CONSTANTS = range(0x08, 0x12)
BINARY: dict[int, Callable[[int, int], int]] = {
    0x1a: operator.and_, 0x1c: operator.sub, 0x22: operator.add, 0x2a: operator.ge,
    0x24: lambda value, bits: value << min(bits, 64)}

# For code that has no rules: it is taken to keep a frame pointer.
FRAME_POINTER_RULES = Rules(((BREGX, RBP, 16),), ((BREGX, RBP, 8),), ((BREGX, RBP, 0),), False)

MOST_FRAMES = 1024
NOTABLE_SHARE = 0.01


class Step:
    """From one frame to its caller's. A value that the sample does not have is a LookupError."""

    def __init__(self, registers: Mapping[int, int], memory: Mapping[int, int],
                 rules: Rules) -> None:
        self._registers, self._memory = registers, memory
        self.frame = 0
        self.frame = self._evaluate(rules.frame)

    def _evaluate(self, expression: Sequence[Operation]) -> int:
        stack: list[int] = []
        for atom, number, second in expression:
            if atom == CALL_FRAME_CFA:
                value = self.frame
            elif atom == PLUS_UCONST:
                value = stack.pop() + number
            elif atom in (REGX, BREGX):
                value = self._registers[number] + second
            elif BREG0 <= atom < REGX:
                value = self._registers[atom - BREG0] + number
            elif atom == DEREF:
                value = self._memory[stack.pop()]
            elif atom in CONSTANTS or LIT0 <= atom < LIT0 + 32:
                value = number if atom in CONSTANTS else atom - LIT0
            elif atom == STACK_VALUE:
                break
            else:
                value = BINARY[atom](stack.pop(-2), stack.pop())
            stack.append(value & WORD_MASK)
        return stack[-1]

    def restore(self, expression: Sequence[Operation]) -> int:
        found = self._evaluate(expression)
        return found if expression[-1][0] in (STACK_VALUE, REGX) else self._memory[found]


def _chain(snapshot: Snapshot, rules_at: Callable[[int], Rules | None]) -> tuple[list[int], bool]:
    """The interrupted address and its return addresses, and whether the words ran out first."""
    memory, chain = dict(snapshot.words), [snapshot.address]
    registers = {RIP: snapshot.address, RSP: 0}
    if snapshot.frame_pointer is not None:
        registers[RBP] = snapshot.frame_pointer
    rules = rules_at(snapshot.address) or FRAME_POINTER_RULES
    while rules.return_address and len(chain) < MOST_FRAMES:
        try:
            step = Step(registers, memory, rules)
        except LookupError:
            break
        try:
            caller = {RIP: step.restore(rules.return_address), RSP: step.frame}
        except LookupError:
            return chain, step.frame > max(memory, default=0) + WORD_SIZE
        with contextlib.suppress(LookupError):
            caller[RBP] = (step.restore(rules.frame_pointer) if rules.frame_pointer
                           else registers[RBP])
        if caller[RSP] <= registers[RSP]:
            break
        registers = caller
        # Readers look for a caller just before its address, and a signal came at this very one.
        chain.append(registers[RIP] + rules.is_signal_frame)
        rules = rules_at(chain[-1] - 1) or FRAME_POINTER_RULES
    return chain, len(chain) == MOST_FRAMES


def _with_sampled(profile: Profile, sampled: int, chain: list[int]) -> tuple[int, ...]:
    """A precise sample is of an instruction before the interrupt, which may be a call or a return.

    These are the rules of place_in_chain() in kernel/sample/code.c.
    """
    function, interrupted = profile.symbol_at(sampled), profile.symbol_at(chain[0])
    if function == interrupted:
        return (sampled, *chain[1:])
    if chain[1:] and function == profile.symbol_at(chain[1] - 1):
        return (sampled, *chain[2:])
    was_jump = interrupted is not None and interrupted.start == chain[0]
    return (sampled, *chain[was_jump:])


def _unwind_run(profile: Profile, run: Run, rules_at: Callable[[int], Rules | None]) -> int:
    """Returns how many of its chains are cut short."""
    @functools.lru_cache(1 << 14)
    def unwound(rank: int, snapshot: Snapshot) -> tuple[tuple[int, ...], bool]:
        chain, is_cut = _chain(snapshot, rules_at)
        return _with_sampled(profile, run.stacks[rank].addresses[0], chain), is_cut

    ranks: dict[tuple[int, ...], int] = {}
    order, cut = [], 0
    for detail in run.details or ():
        if detail.snapshot:
            addresses, is_cut = unwound(detail.rank, detail.snapshot)
            order.append(ranks.setdefault(addresses, len(ranks)))
            cut += is_cut
    counts = Counter(order)
    run.stacks = [Stack(run.cpu, run.period, counts[rank], each) for each, rank in ranks.items()]
    run.timeline.streaks = [(rank, 1) for rank in order]
    return cut


def _unwind(profile: Profile, candidates: Sequence[Path], files: contextlib.ExitStack) -> None:
    tables: dict[str, Callable[[int], Rules | None]] = {}

    def open_table(owner: Object) -> Callable[[int], Rules | None]:
        with paths.writing_cache("unwinding reads copies of the programs in"):
            path = binaries.program(owner, candidates)
        if path:
            return files.enter_context(libdw.call_frames(path))
        note(f"the very '{owner.name}' that ran is not here, so only its frame pointers are "
             "followed; `bareperf report --file` can supply it")
        return lambda address: None

    @functools.cache
    def rules_at(address: int) -> Rules | None:
        owner = profile.object_at(address)
        if owner and owner.name not in tables:
            tables[owner.name] = open_table(owner)
        return tables[owner.name](address - owner.bias & WORD_MASK) if owner else None

    cut = sum(_unwind_run(profile, run, rules_at) for run in profile.runs)
    profile.chains = True
    if cut > NOTABLE_SHARE * profile.samples:
        note(f"{profile.event}: {cut:,} of {profile.samples:,} chains end before their outermost "
             f"caller; --call-graph dwarf,256K looks at more of the stack, up to {MOST_FRAMES:,} "
             "addresses")


def add_callers(profiles: Iterable[Profile], candidates: Sequence[Path]) -> None:
    """CANDIDATES may be the ELF files that ran, for those that the cache does not have."""
    for profile in profiles:
        if profile.call_graph == "dwarf" and not profile.chains:
            with contextlib.ExitStack() as files:
                _unwind(profile, candidates, files)
