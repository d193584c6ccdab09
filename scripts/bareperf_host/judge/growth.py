"""Which functions a benchmark's rise is in, by its profiles."""

from collections.abc import Sequence
from typing import NamedTuple

from ..log.benchmarks import Benchmark
from ..log.profiles import Profile

MOST_FUNCTIONS = 5

# Less than this is the chance of where samples fall, or small beside the greatest rise.
FEWEST_SAMPLES = 3
LEAST_SHARE = 0.2


class Growth(NamedTuple):
    """FUNCTION has about so many more EVENTS of its own."""

    function: str
    events: int
    event: str


def _by_event(group: Sequence[Benchmark]) -> dict[str, Profile]:
    return {profile.event.lower(): profile for benchmark in group for profile in benchmark.profiles}


def of_functions(first: Sequence[Benchmark], second: Sequence[Benchmark],
                 event: str) -> list[Growth]:
    """The greatest first. It is in EVENT if both sides sampled that, and else in any other."""
    before, after = _by_event(first), _by_event(second)
    name = next((each for each in (event.lower(), *after) if each in before and each in after), "")
    if not name:
        return []
    rises = (after[name].own_events() - before[name].own_events()).most_common(MOST_FUNCTIONS)
    least = FEWEST_SAMPLES * max(before[name].period, after[name].period)
    return [Growth(function, events, after[name].event) for function, events in rises
            if events >= max(least, LEAST_SHARE * rises[0][1])]
