"""Folded stacks: `root;caller;leaf WEIGHT`, the input of most flame graph tools."""

import re
from collections import Counter
from typing import IO

from ..log.profiles import Profile, titles
from ..log.records import Boot


def _plain(name: str) -> str:
    """The format has no quoting, so its two separators cannot appear in a name."""
    return re.sub(r"[\0-\x1f]", " ", name.replace(";", ":"))


def write(file: IO[bytes], _boot: Boot, profiles: list[Profile]) -> None:
    """Weights of different events cannot be added, so with several each becomes a root."""
    lines: Counter[str] = Counter()
    for profile, title in zip(profiles, titles(profiles)):
        root = [title] if len(profiles) > 1 else []
        for frames, weight in profile.weights().items():
            lines[";".join(map(_plain, root + [frame.function for frame in frames]))] += weight
    for stack, weight in sorted(lines.items()):
        file.write(f"{stack} {weight}\n".encode(errors="replace"))
