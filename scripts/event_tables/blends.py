"""Works out how an event's unit masks combine, from the encodings of every pair of them.

libpfm4 sorts unit masks into groups, each with a default, and forbids some combinations; its
interface shows none of that. The pairs show it all.
"""

from collections.abc import Callable
from itertools import combinations

from .binding import Encoding
from .model import Blend

MOST_KINDS = 31


def _word(encoding: Encoding) -> int:
    return encoding.extra or encoding.select


def infer(singles: list[Encoding], pair: Callable[[int, int], Encoding | None]) -> list[Blend]:
    """A blend for each mask. Two masks that the blends would join wrongly are made to clash."""
    words = [_word(single) for single in singles]
    own, displaces = list(words), [0] * len(words)
    pairs = {}
    for a, b in combinations(range(len(words)), 2):
        both = pair(a, b)
        filtered = {bool(code.extra) for code in (singles[a], singles[b], both) if code}
        if both is None or len(filtered) > 1:
            continue
        if both.extra and not both.select == singles[a].select == singles[b].select:
            continue
        pairs[a, b] = word = _word(both)
        for this, other in (a, b), (b, a):
            own[this] &= word
            displaces[this] |= words[other] & ~word

    partners: list[set[int]] = [set() for _ in words]
    for (a, b), word in pairs.items():
        if word == own[a] | own[b] | (words[a] | words[b]) & ~(displaces[a] | displaces[b]):
            partners[a].add(b)
            partners[b].add(a)

    kinds = _kinds(partners)
    blends = []
    for mask, others in enumerate(partners):
        joins = sum({kinds[other] for other in others})
        # By itself, a mask must come out as its own encoding.
        kept = own[mask] | words[mask] & ~displaces[mask] == words[mask]
        blends.append(Blend(own[mask], displaces[mask], kinds[mask], 0xFFFFFFFF & ~joins | 1)
                      if others and kept and kinds[mask] != 1 else Blend())
    return blends


def _kinds(partners: list[set[int]]) -> list[int]:
    """One bit for each set of masks with the same partners; bit 0 is for those that join none."""
    firsts: list[int] = []
    kinds = []
    for mask, others in enumerate(partners):
        twins = [first for first in firsts if partners[first] - {mask} == others - {first}]
        if others and not twins and len(firsts) < MOST_KINDS:
            firsts.append(mask)
            twins = [mask]
        kinds.append(2 << firsts.index(twins[0]) if others and twins else 1)
    return kinds
