"""Puts a profile's merged stacks back in order, and gives each sample a time."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..errors import Damaged
from . import packed


@dataclass
class Timeline:
    """The `order` and `times` records of one run, which took DURATION ticks."""

    duration: int
    streaks: list[tuple[int, int]] = field(default_factory=list)
    step: int = 0
    times: list[int] = field(default_factory=list)

    def add_streaks(self, text: str) -> None:
        numbers = packed.numbers(text)
        for number in numbers:
            rank, has_count = divmod(number, 2)
            self.streaks.append((rank, next(numbers, 0) if has_count else 1))

    def _ranks(self, counts: Sequence[int]) -> Iterator[int]:
        totals: Counter[int] = Counter()
        for rank, count in self.streaks:
            totals[rank] += count
        if self.streaks and totals != Counter(dict(enumerate(counts))):
            raise Damaged("the log's 'order' records do not match its 'samples' records")
        return itertools.chain.from_iterable(
            itertools.starmap(itertools.repeat, self.streaks or enumerate(counts)))

    def ticks(self, total: int) -> Iterator[int]:
        """Evenly spread between the samples whose times are known."""
        if not total:
            return
        known = [*range(0, total - 1, self.step or total), total - 1]
        times = self.times or [self.duration * (index + 1) // total for index in known]
        if len(times) != len(known):
            raise Damaged("the log's 'times' records do not match its 'samples' records")
        times = list(itertools.accumulate(times, max))
        for (first, start), (last, end) in itertools.pairwise(zip(known, times)):
            yield from (start + (end - start) * index // (last - first)
                        for index in range(last - first))
        yield times[-1]

    def samples(self, counts: Sequence[int]) -> Iterator[tuple[int, int]]:
        """The time and the stack's index for each sample, given the COUNTS of the stacks.

        A log of release 0.1.0 has neither order nor times, and gives one stack after the other.
        """
        total = sum(counts)
        return zip(self.ticks(total), self._ranks(counts)) if total else iter(())
