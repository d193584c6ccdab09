"""The options that a help text lists, and the ways in which the release let them be spelt."""

import re

from release.kept import FIXTURES

OVERVIEW = "bareperf"
TOPICS = sorted(path.stem for path in (FIXTURES / "help").iterdir())

# How the file begins that each option asks for.
FILE_STARTS = {"--output": rb"PERFILE2", "--folded": rb"\w.* \d+\n",
               "--flamegraph": rb"<\?xml.*\s*<svg ", "--junit": rb"<\?xml.*\s*<testsuites "}


def released(topic):
    return (FIXTURES / "help" / f"{topic}.txt").read_text()


def options(topic):
    """{each option's last name: all its names} in the release's help."""
    rows = re.findall(r"^  (-\w, )?(--?\w[\w-]*)", released(topic), re.MULTILINE)
    return {name: [letter[:2], name] if letter else [name] for letter, name in rows}


def shortest_prefix(topic, name, unlisted=()):
    """The least of NAME that starts no other option of the release's, or else all of it."""
    others = [*unlisted, *(other for names in options(topic).values() if name not in names
                           for other in names)]
    dashes = len(name) - len(name.lstrip("-"))
    prefixes = (name[:length] for length in range(dashes + 1, len(name)))
    return next((prefix for prefix in prefixes
                 if not any(other.startswith(prefix) for other in others)), name)


def with_value(name, value):
    """The value as a word of its own, and attached."""
    if value is None:
        return [[name]]
    return [[name, value], [name + value if len(name) == 2 else f"{name}={value}"]]


def host_spellings(topic, name, value=None):
    """Of an option that the host command reads: each name and the shortest prefix."""
    names = [*options(topic)[name], shortest_prefix(topic, name)]
    return [words for each in dict.fromkeys(names) for words in with_value(each, value)]
