"""Flame graphs as SVG: a box for each function, above its caller and as wide as its share."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element

from .. import markup
from ..log.profiles import UNKNOWN, Frame, Profile, titles
from ..log.records import Boot

# In pixels. The font is monospaced, so a label's width is known without measuring it.
WIDTH = 1000
MARGIN = 12
ROW = 20
HEADING = 56
FONT_SIZE = 12
LETTER = 7.3
PADDING = 4
NARROWEST = 0.2
GRAPH_WIDTH = WIDTH - 2 * MARGIN

KERNEL_OBJECT = "bareperf"


@dataclass
class Node:
    weight: int = 0
    callees: dict[Frame, "Node"] = field(default_factory=dict)


class Box(NamedTuple):
    """START and WEIGHT are in events."""

    frame: Frame
    depth: int
    start: int
    weight: int


def _tree(profile: Profile) -> Node:
    root = Node()
    for frames, weight in profile.weights().items():
        node = root
        node.weight += weight
        for frame in frames:
            node = node.callees.setdefault(frame, Node())
            node.weight += weight
    return root


def _boxes(root: Node) -> Iterator[Box]:
    """Callees are in alphabetical order: the horizontal axis is not time."""
    pending = [(root, Box(Frame("all", UNKNOWN), 0, 0, root.weight))]
    while pending:
        node, box = pending.pop()
        if box.weight and box.weight / root.weight * GRAPH_WIDTH >= NARROWEST:
            yield box
            start = box.start
            for frame in sorted(node.callees):
                callee = node.callees[frame]
                pending.append((callee, Box(frame, box.depth + 1, start, callee.weight)))
                start += callee.weight


def _colour(frame: Frame, has_workload: bool) -> str:
    """Warm for what is measured, blue for the image around it; a name always has one shade."""
    shade = zlib.crc32(frame.function.encode(errors="replace")) % 100
    if frame.object == UNKNOWN or frame.function == UNKNOWN:
        return "#d4d4d4"
    if has_workload and frame.object == KERNEL_OBJECT:
        return f"#{130 + shade // 2:02x}{185 + shade // 4:02x}f0"
    return f"#fa{130 + shade:02x}{70 + shade // 3:02x}"


def _label(text: str, width: float) -> str:
    letters = int((width - 2 * PADDING) / LETTER)
    if len(text) <= letters:
        return text
    return text[:letters - 1] + "\N{HORIZONTAL ELLIPSIS}" if letters >= 3 else ""


def _draw_box(svg: Element, box: Box, total: int, top: int, colour: str) -> None:
    left = MARGIN + box.start / total * GRAPH_WIDTH
    width = box.weight / total * GRAPH_WIDTH
    name, share = box.frame.function, box.weight / total
    group = markup.element(svg, "g")
    markup.element(group, "title", f"{name} ({box.weight:,} events, {share:.2%})")
    markup.element(group, "rect", x=f"{left:.2f}", y=top, width=f"{width:.2f}", height=ROW - 1,
                   rx=2, fill=colour, stroke="white", stroke_width=0.5)
    with_share = f"{name} {share:.1%}"
    label = with_share if _label(with_share, width) == with_share else _label(name, width)
    if label:
        markup.element(group, "text", label, x=f"{left + PADDING:.2f}", y=top + ROW - 6)


def _draw_profile(svg: Element, profile: Profile, title: str, origin: str, top: int) -> int:
    """Returns where the next one may start."""
    root = _tree(profile)
    boxes = list(_boxes(root))
    bottom = top + HEADING + ROW * (1 + max((box.depth for box in boxes), default=0))
    lost = f", {profile.lost:,} lost" if profile.lost else ""
    title += " (modelled)" if profile.modelled else ""
    markup.element(svg, "text", title, x=MARGIN, y=top + 24, font_size=16, font_weight="bold")
    markup.element(svg, "text", f"{profile.samples:,} samples{lost}, one every {profile.period:,} "
                   f"events; origin: {origin}", x=MARGIN, y=top + 43, fill="#555")
    has_workload = any(each.name != KERNEL_OBJECT for each in profile.objects)
    for box in boxes:
        _draw_box(svg, box, root.weight, bottom - ROW * (box.depth + 1),
                  _colour(box.frame, has_workload))
    return bottom + MARGIN


def draw(boot: Boot, profiles: list[Profile]) -> Element:
    """One graph for each profile, one below another."""
    svg = markup.element(None, "svg", xmlns="http://www.w3.org/2000/svg", width=WIDTH,
                         font_family="DejaVu Sans Mono, Menlo, Consolas, monospace",
                         font_size=FONT_SIZE)
    markup.element(svg, "rect", width="100%", height="100%", fill="white")
    height = 0
    for profile, title in zip(profiles, titles(profiles)):
        height = _draw_profile(svg, profile, title, boot.origin, height)
    svg.set("height", str(height))
    svg.set("viewBox", f"0 0 {WIDTH} {height}")
    return svg


def write(file: IO[bytes], boot: Boot, profiles: list[Profile]) -> None:
    markup.write(file, draw(boot, profiles))
