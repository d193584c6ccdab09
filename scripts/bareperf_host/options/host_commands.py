"""The tables of the commands that run on the host.

Each command is the `main` of commands/NAME.py, and a row's field is a keyword argument of that.
Only `run` and `survey` are not: options/suite.py puts their commands in their place.
"""

import re
from fractions import Fraction
from typing import NamedTuple

from ..errors import BadRequest
from .machine import real_number
from .table import CHOICE, FLAG, OUTPUT_FILE, TEXT, TEXTS, Row, Usage


class Limit(NamedTuple):
    """How far EVENT may rise: in REGION, or anywhere if that is empty."""

    event: str
    region: str
    percent: Fraction

    @property
    def name(self) -> str:
        return f"{self.event}@{self.region}" if self.region else self.event


def _limit(text: str) -> Limit:
    number = r"[0-9]{1,18}\.?[0-9]{0,18}|\.[0-9]{1,18}"
    match = re.fullmatch(rf"(?:([^@]+?)(?:@(.+))?=)? *\+?({number}) *%?", text)
    if not match or re.search(r"=[0-9.]+%?,[^/]*$", match[1] or ""):
        raise BadRequest("--fail-above takes one percentage, such as 1, cycles=5% or "
                         f"instructions@REGION=0.5, and may be repeated: not '{text}'")
    return Limit((match[1] or "instructions").strip(), match[2] or "", Fraction(match[3]))


def _tolerance(text: str) -> float:
    if not (percent := real_number(text, "%")) >= 0:
        raise BadRequest(f"--tolerance takes a percentage such as 5 or 0.5%, not '{text}'")
    return percent


DIFF = Usage(
    "diff", "[OPTIONS] LOG LOG", "Gate a change, or set two saved logs side by side.",
    "Results are paired by name. With --fail-above there is a row for each benchmark,\n"
    "worst first, and the exit status is 1 if one of the second log rose past its\n"
    "limit, failed or is missing.\n\n"
    "Otherwise it is 1 if a verdict, an exact count or the workload's name differs, if\n"
    "a result is missing from either log, or if there is nothing to compare. Without a\n"
    "tolerance, instructions and branches that are not exact may differ by 0.1%, and\n"
    "other values are shown but not judged.\n",
    (Row("", "--fail-above", "[EVENT=]PERCENT", TEXTS, "how far a count may rise; EVENT is "
         "instructions by default, and may end in @REGION; may be repeated", "limits", _limit),
     Row("-t", "--tolerance", "PERCENT", TEXT, "how far the other values may differ; for a "
         "function's share of a profile, in points", "tolerance", _tolerance),
     Row("", "--format", "FORMAT", CHOICE, "text (default), markdown or json", "form",
         words=("text", "markdown", "json")),
     Row("", "--junit", "FILE", OUTPUT_FILE, "also write the rows as JUnit XML", "junit_name")))

EMULATE = Usage(
    "emulate", "[MACHINE OPTIONS] -- QEMU-ARGUMENT...", "Run any other kernel on the emulated PMU.",
    "bareperf supplies the emulator, --model, --fault, --smp, --pin, --memory and\n"
    "--timeout. The machine has no devices but those that the arguments add, and\n"
    "the exit status is QEMU's. Their -cpu takes what --model does. For example:\n\n"
    "    bareperf emulate --model zen4 -- -kernel mine.elf -serial stdio\n",
    machine_options=("--model", "--fault", "--smp", "--pin", "--memory", "--timeout"))

IMAGE = Usage(
    "image", "-o FILE [--run TEXT] [FILE...]",
    "Make a USB stick, a CD, an EFI program or a network boot with these commands and files.",
    "The ending of the output chooses: .img and .iso boot under BIOS and UEFI, and .efi\n"
    "needs no boot loader. A name that ends in / is a folder for iPXE, on both. Only\n"
    "files are written; copy an .img to a stick with dd.\n\n"
    "Sources are compiled as for a live run, and data files keep their base names.\n"
    "Without --run, a FILE named bareperf.conf or any other .conf is the request.\n",
    (Row("-o", "--output", "FILE", OUTPUT_FILE, "the image to write", "output"),
     Row("", "--run", "TEXT", TEXTS, "settings and commands, as in bareperf.conf; may be repeated "
         "(default: info; stat)", "runs")),
    machine_options=("--file",))

REPORT = Usage(
    "report", "[OPTIONS] LOG...",
    "Verify saved serial logs, show their results and convert them to files.",
    "LOG may come from --log, a USB stick or a terminal program; - is standard input.\n"
    "The exit status is 3 if the log was cut or altered, and otherwise the log's own.\n"
    "Several logs are also set side by side.\n"
    "For `perf annotate`, --file names ELF files that ran and are not in the cache.\n",
    (Row("", "--html", "FILE", OUTPUT_FILE, "make one page of it all, with the logs' differences"),
     Row("", "--plot", "FILE", OUTPUT_FILE, "draw the sweeps, as .svg or .png"),
     Row("-o", "--output", "FILE", OUTPUT_FILE, "write the profiles as perf.data"),
     Row("", "--folded", "FILE", OUTPUT_FILE, "write the profiles as folded stacks"),
     Row("", "--flamegraph", "FILE", OUTPUT_FILE, "draw the profiles as a flame graph in SVG"),
     Row("", "--junit", "FILE", OUTPUT_FILE, "write the checks and exit statuses as JUnit XML"),
     Row("", "--keep", "FOLDER", TEXT, "write out the files that were sent for --keep", "keep"),
     Row("", "--select", "N", TEXT, "use only the Nth boot of a log that holds several; "
         "profiles are otherwise taken from the last", "selected")),
    machine_options=("--file",))

RUN = Usage(
    "run", "[MACHINE OPTIONS] SUITE...", "Run the commands in a file, in one boot.",
    "A SUITE has any name, and - is standard input. It has a command on each line,\n"
    "written as after `bareperf`, and # starts a comment. For example:\n\n"
    "    for f in *.c; do echo stat $f; done | bareperf --log all.log run -\n")

# boot/grub.cfg has the same.
SURVEY_COMMANDS = "info --cpuid; stat; record hotspots; check"
SURVEY_LOG = "survey.log"
SURVEY = Usage(
    "survey", "[MACHINE OPTIONS]", "Collect what a report on this machine needs, in one log.",
    f"It runs: {SURVEY_COMMANDS}\n"
    f"The log is {SURVEY_LOG}, unless --log names another. It holds no serial number,\n"
    "and --model takes it, to stage the same CPU on the emulator.\n")

TABLES = Usage(
    "tables", "[OPTIONS]", "Fetch the vendors' events and metrics, and print where they are.",
    "They come from Debian's linux-source, as they do when a command first needs them.\n"
    "Once they are in the cache, every `bareperf image` holds them.\n",
    (Row("", "--update", "", FLAG, "fetch them even if they are here", "update"),
     Row("", "--linux", "FOLDER", TEXT, "take them from this tree of Linux's source", "linux"),
     Row("-o", "--output", "FILE", OUTPUT_FILE, "also copy them there, such as to a stick's "
         "bareperf.tables", "output")))

HOST_COMMANDS = {usage.name: usage
                 for usage in (DIFF, EMULATE, IMAGE, REPORT, RUN, SURVEY, TABLES)}
