"""Draws the charts of sweeps with matplotlib."""

import contextlib
import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import IO, Any

from .. import markup, packages
from ..errors import note
from .series import UNITS, Chart, Sweep, is_geometric, number_of

# In inches.
CHART_WIDTH, CHART_HEIGHT, TITLE_HEIGHT = 5.6, 3.3, 0.5
COLUMNS = 2

MOST_CHARTS = 32
MOST_TICKS = 18
TICK_LETTERS = 76
MOST_NAMED_CURVES = 10
MOST_MARKED_POINTS = 64
LONGEST_LABEL = 60

# Counts that span more than this get a logarithmic axis too, where the parameter has one.
WIDE_RANGE = 20

# Curves that coincide stay visible.
LINES = ("o-", "x--", "s-.", "+:")

STYLE = {"svg.fonttype": "none", "svg.hashsalt": "bareperf", "text.parse_math": False,
         "font.size": 10, "axes.spines.top": False, "axes.spines.right": False,
         "axes.grid": True, "axes.axisbelow": True, "grid.color": "#e4e4e4",
         "axes.titlelocation": "left", "axes.titlesize": 11, "savefig.dpi": 120}


@contextlib.contextmanager
def _matplotlib() -> Iterator[None]:
    """With none of the user's own settings, and no warning for a letter that its font lacks."""
    matplotlib = packages.module("matplotlib", "pictures")
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.simplefilter("ignore")
        yield


def _label(text: str) -> str:
    plain = " ".join(markup.allowed(text).split())
    return plain[:LONGEST_LABEL] + ("\N{HORIZONTAL ELLIPSIS}" if len(plain) > LONGEST_LABEL else "")


def _short(number: float, unit: int) -> str:
    power = next(power for power in range(len(UNITS), -1, -1)
                 if abs(number) >= unit ** power or not power)
    return f"{number / unit ** power:.6g}{UNITS[power - 1] if power else ''}"


def _parameter_text(number: float) -> str:
    if number and number % 1024 == 0:
        return _short(number, 1024)
    return f"{number:,.0f}" if number.is_integer() else f"{number:g}"


def _place_values(axes: Any, chart: Chart) -> tuple[dict[str, float], bool]:
    """Sets up the horizontal axis. Returns each value's place, and whether they are numbers."""
    values = list(dict.fromkeys(point.x for point in chart.points))
    numbers = {value: number for value in values if (number := number_of(value)) is not None}
    are_numbers = len(numbers) == len(values) > 1
    steps = sorted(set(numbers.values()))
    if not are_numbers:
        numbers = {value: float(index) for index, value in enumerate(values)}
        shown = values[::math.ceil(len(values) / MOST_TICKS)]
        is_crowded = sum(map(len, shown)) > 40
        axes.set_xticks([numbers[value] for value in shown], list(map(_label, shown)),
                        **({"rotation": 30, "ha": "right"} if is_crowded else {}))
        axes.grid(False, axis="x")
    else:
        axes.set_xscale("log" if is_geometric(steps) else "linear")
        letters = len(steps) * (1 + max(len(_parameter_text(step)) for step in steps))
        ticks = steps[::math.ceil(max(letters / TICK_LETTERS, len(steps) / MOST_TICKS))]
        if is_geometric(steps) or len({b - a for a, b in itertools.pairwise(steps)}) == 1:
            axes.set_xticks(ticks, list(map(_parameter_text, ticks)), fontsize=8)
        axes.set_xticks([], minor=True)
    return numbers, are_numbers


def _scale_counts(axes: Any, chart: Chart) -> None:
    least, most = (pick(point.y for point in chart.points) for pick in (min, max))
    if axes.get_xscale() == "log" and least > 0 and most > WIDE_RANGE * least:
        axes.set_yscale("log")
        axes.yaxis.get_major_locator().set_params(subs=(1, 3) if most < 10_000 * least else (1,))
        axes.set_yticks([], minor=True)
    elif least >= 0:
        axes.set_ylim(0, 1.08 * max(point.most for point in chart.points) or 1)
    axes.yaxis.set_major_formatter(lambda number, _: _short(number, 1000))


def _draw(axes: Any, chart: Chart) -> None:
    places, are_numbers = _place_values(axes, chart)
    width, drawn = 0.8 / len(chart.curves), []
    for index, curve in enumerate(chart.curves.values()):
        x, y, least, most = zip(*sorted((places[point.x], *point[1:]) for point in curve))
        if are_numbers:
            drawn += axes.plot(x, y, LINES[index % len(LINES)], markersize=4, clip_on=False,
                               markevery=math.ceil(len(x) / MOST_MARKED_POINTS))
        else:
            x = tuple(place - 0.4 + width * (index + 0.5) for place in x)
            drawn.append(axes.bar(x, y, width))
        if least != most:
            axes.vlines(x, least, most, color="#444", linewidth=1)
    _scale_counts(axes, chart)
    axes.set_title(_label(chart.event) + (" (modelled)" if chart.is_modelled else ""))
    axes.set_xlabel(chart.parameter)
    if len(drawn) > 1:
        # The blank keeps a name that starts with _ from being left out.
        axes.legend(drawn[:MOST_NAMED_CURVES],
                    [f" {_label(name)}" for name in chart.curves][:MOST_NAMED_CURVES], fontsize=8,
                    title=f"{MOST_NAMED_CURVES} of {len(drawn)} curves"
                    if len(drawn) > MOST_NAMED_CURVES else None)


def _figure(columns: int, height: float) -> Any:
    return packages.module("matplotlib.figure", "pictures").Figure(
        figsize=(columns * CHART_WIDTH, height), layout="constrained")


def _save(figure: Any, file: IO[bytes], form: str) -> None:
    figure.savefig(file, format=form, metadata={"Date": None} if form == "svg" else None)


def as_svg(chart: Chart) -> bytes:
    file = io.BytesIO()
    with _matplotlib():
        figure = _figure(1, CHART_HEIGHT)
        _draw(figure.subplots(), chart)
        _save(figure, file, "svg")
    return file.getvalue()


def _fitting(sweeps: Sequence[Sweep]) -> list[Sweep]:
    fitting, room = [], MOST_CHARTS
    for sweep in sweeps:
        fitting += [Sweep(sweep.title, sweep.origins, sweep.charts[:room])] if room > 0 else []
        room -= len(sweep.charts)
    if room < 0:
        note(f"the plot has the first {MOST_CHARTS} of {MOST_CHARTS - room:,} charts")
    return fitting


def write(file: IO[bytes], sweeps: Sequence[Sweep], form: str) -> None:
    """One sweep below another. FORM is svg or png."""
    sweeps = _fitting(sweeps)
    columns = min(COLUMNS, max(len(sweep.charts) for sweep in sweeps))
    rows = [math.ceil(len(sweep.charts) / columns) for sweep in sweeps]
    heights = [TITLE_HEIGHT + count * CHART_HEIGHT for count in rows]
    with _matplotlib():
        figure = _figure(columns, sum(heights))
        parts = figure.subfigures(len(sweeps), squeeze=False, height_ratios=heights)
        for part, sweep, count in zip(parts.flat, sweeps, rows):
            title = f"{_label(sweep.title)} (origin: {_label('; '.join(sweep.origins))})"
            part.suptitle(textwrap.fill(title, 52 * columns), fontweight="bold")
            grid = part.add_gridspec(count, columns)
            for index, chart in enumerate(sweep.charts):
                _draw(part.add_subplot(grid[divmod(index, columns)]), chart)
        _save(figure, file, form)
