"""The vendors' lists as Linux has them, read apart from the converter, and perf's expressions."""

import csv
import functools
import json
import math
import re

import pytest

from bareperf_host.errors import Unavailable
from bareperf_host.prepare import tables

TOKEN = re.compile(r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?(?![\w.:@]))|"
                   r"(?P<name>#?(?:\\.|[\w.:@?])+)|(?P<operator>\S)")
WORDS = {"if", "else", "min", "max", "d_ratio", "has_event", "source_count"}


@functools.cache
def _fetched():
    try:
        return tables.fetch()
    except Unavailable:
        return None


def file():
    """Skips the test on a machine that cannot fetch them."""
    return _fetched() or pytest.skip("the vendors' tables cannot be fetched")


def cpus():
    """The pattern and the folder of each."""
    with (file().with_name("lists") / "mapfile.csv").open() as lines:
        return [(each["Family-model"], each["Filename"]) for each in csv.DictReader(lines)]


@functools.cache
def rows(folder):
    documents = (json.loads(path.read_bytes())
                 for path in sorted((file().with_name("lists") / folder).glob("*.json")))
    return [row for document in documents if isinstance(document, list) for row in document]


class Real(float):
    """Divides by 0 as perf does."""

    def __truediv__(self, other):
        return Real(float(self) / other if other else math.nan)


for _name in ("add", "sub", "mul"):
    setattr(Real, f"__{_name}__",
            lambda self, other, name=_name: Real(getattr(float, f"__{name}__")(self, float(other))))


def evaluate(expression, value_of):
    """By Python, which has perf's conditional and, with `and` and `or`, its precedence too."""
    def translate(token):
        text = token[0]
        if token.lastgroup == "number":
            return f"Real({text})"
        if token.lastgroup == "name" and text not in WORDS:
            return "Real(value_of({!r}))".format(text.replace("\\", "").replace("@", "/"))
        return {"&": " and ", "|": " or "}.get(text, text)

    return float(eval(TOKEN.sub(translate, expression), {
        "Real": Real, "value_of": value_of, "has_event": lambda _: Real(1),
        "source_count": lambda _: Real(1), "d_ratio": lambda a, b: Real(a) / b if b else Real(0),
        "min": lambda a, b: a if a < b else b, "max": lambda a, b: a if a > b else b}))
