"""What each sample has beside its stack: an access, branches, and words for an unwinder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import Damaged
from .packed import Unpacker

(RANK, DATA_ADDRESS, DATA_SOURCE, LATENCY, BRANCH_COUNT, TO, FROM, CYCLES, INTERRUPTED, FRAME,
 STEP, WORD) = range(12)

WORD_SIZE = 8
WORD_MASK = (1 << 64) - 1
MOST_BRANCHES, MOST_WORDS = 64, 4096


class Access(NamedTuple):
    """SOURCE has the layout of Linux's perf_mem_data_src. What is not known is 0."""

    address: int = 0
    source: int = 0
    latency: int = 0


class Branch(NamedTuple):
    source: int
    target: int
    cycles: int
    is_mispredicted: bool


class Snapshot(NamedTuple):
    """Of the stack, where the interrupt came. Its places are counted from RSP.

    WORDS has a place and a value for each address of code, and for each pointer to another place.
    """

    address: int
    frame_pointer: int | None
    words: tuple[tuple[int, int], ...]


class Detail(NamedTuple):
    """RANK is the index of the sample's stack. The newest of the BRANCHES is the first."""

    rank: int
    access: Access = Access()
    branches: Sequence[Branch] = ()
    snapshot: Snapshot | None = None


def _branches(values: Unpacker, address: int) -> list[Branch]:
    count = values.take(BRANCH_COUNT, 0)
    if not 0 <= count <= MOST_BRANCHES:
        raise ValueError("a sample has too many branches")
    branches = []
    for _ in range(count):
        target = address + values.take(TO, address) & WORD_MASK
        address = target + values.take(FROM, target) & WORD_MASK
        cycles, is_mispredicted = divmod(values.take(CYCLES, address), 2)
        branches.append(Branch(address, target, cycles, bool(is_mispredicted)))
    return branches


def _snapshot(values: Unpacker, sampled: int) -> Snapshot:
    key = code = address = sampled + values.take(INTERRUPTED, sampled) & WORD_MASK
    frame_pointer = values.take(FRAME, address)
    place = -WORD_SIZE
    words: list[tuple[int, int]] = []
    while step := values.take(STEP, key):
        if step < 2 or len(words) == MOST_WORDS:
            raise ValueError("a sample has too many words")
        step, is_code = divmod(step, 2)
        place += step * WORD_SIZE
        key += step
        value = values.take(WORD, key) + (code if is_code else place) & WORD_MASK
        if is_code:
            key = code = value
        words.append((place, value))
    return Snapshot(address, frame_pointer if frame_pointer >= 0 else None, tuple(words))


@dataclass
class Details:
    """The `details` records of one run. They are unpacked as they are read, since they are many.

    SAMPLED has the address and the count of each stack.
    """

    has_accesses: bool
    has_branches: bool
    has_snapshots: bool
    texts: list[str] = field(default_factory=list)
    sampled: list[tuple[int, int]] = field(default_factory=list)

    def _unpack(self) -> Iterator[Detail]:
        values = Unpacker("".join(self.texts))
        left = [count for _, count in self.sampled]
        rank, access = 0, Access()
        for _ in range(sum(left)):
            rank = values.take(RANK, rank)
            if not 0 <= rank < len(left) or not left[rank]:
                raise ValueError("a stack has too many samples")
            left[rank] -= 1
            address = self.sampled[rank][0]
            if self.has_accesses:
                access = Access(access.address + values.take(DATA_ADDRESS, rank) & WORD_MASK,
                                values.take(DATA_SOURCE, rank) & WORD_MASK,
                                values.take(LATENCY, rank) & WORD_MASK)
            yield Detail(rank, access, _branches(values, address) if self.has_branches else (),
                         _snapshot(values, address) if self.has_snapshots else None)
        values.finish()

    def __iter__(self) -> Iterator[Detail]:
        """In the order in which the samples were taken."""
        try:
            yield from self._unpack()
        except ValueError as error:
            raise Damaged("the log's 'details' records do not match its 'samples' records: "
                          f"{error}") from None
