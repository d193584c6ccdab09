"""Runs scripts/bareperf as a user would."""

import functools
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bareperf_host import build

from .paths import BAREPERF
from .records import Log

MODELS = ("skylake", "core2", "icelake", "kvm-intel", "k8", "bulldozer", "zen2", "zen4")
SEVEN_EVENTS = ("instructions", "cycles", "ref-cycles", "cache-references", "cache-misses",
                "branches", "branch-misses")
HOST_COMMANDS = {"report", "diff", "image", "emulate", "help"}
TIME_LIMIT_SECONDS = 180


@dataclass
class Run:
    """Also answers for its Log: run.records, run.of(...), run.one(...), run.counts(...)."""

    status: int
    stdout_bytes: bytes
    stderr: str
    raw_log: bytes

    @property
    def stdout(self):
        return self.stdout_bytes.decode(errors="replace")

    @functools.cached_property
    def log(self):
        return Log(self.raw_log)

    def __getattr__(self, name):
        if name in ("records", "machine", "end", "of", "one", "counts", "statuses"):
            return getattr(self.log, name)
        raise AttributeError(name)


@functools.cache
def environment():
    """Builds the kernel once, which spares each run its call to make.

    Python's own settings are left out, so that output is buffered and bytecode kept as for a user.
    """
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return {**inherited, "BAREPERF_KERNEL": str(build.kernel())}


def _words(arguments):
    first, *rest = arguments or [""]
    words = shlex.split(first) if isinstance(first, str) else [first]
    return [str(word) for word in [*words, *rest]]


def bareperf(*arguments, status=0, cwd=None, env=None, stdin=b"", timeout=TIME_LIMIT_SECONDS,
             **machine):
    """Runs the command and asserts its exit STATUS, unless that is None.

    The first argument is split like a shell line, in which ` ; ` separates commands; any others
    are single words. Keywords are machine options, and a list repeats one:

        bareperf("stat loop 1000 ; stat", path, model="zen4", smp=2, file=[a, b])

    The machine is the emulator unless `on` says otherwise. CWD defaults to a scratch folder.
    """
    words = _words(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(cwd or scratch, machine.get("log") or Path(scratch, "serial.log"))
        if words and words[0] not in HOST_COMMANDS:
            machine = {"on": "emulator", "timeout": timeout, **machine, "log": log}
        elif "emulate" in words[:1]:
            machine = {"timeout": timeout, **machine}
        options = [f"--{name}={value}" for name, values in machine.items() if values is not None
                   for value in (values if isinstance(values, (list, tuple)) else [values])]
        done = subprocess.run([BAREPERF, *options, *words], cwd=cwd or scratch, input=stdin,
                              env={**environment(), **(env or {})}, capture_output=True)
        run = Run(done.returncode, done.stdout, done.stderr.decode(errors="replace"),
                  log.read_bytes() if log.is_file() else b"")
    assert "Traceback (most recent call last)" not in run.stderr, run.stderr
    assert status in (None, run.status), f"status {run.status}\n{run.stdout}\n{run.stderr}"
    return run


def shell(line, folder, status=0, **variables):
    """Runs a LINE of bash, in which `b` is the command on the emulator."""
    done = subprocess.run(["bash", "-c", f'b() {{ "{BAREPERF}" --on emulator "$@"; }}; {line}'],
                          cwd=folder, env={**environment(), **variables}, text=True,
                          timeout=TIME_LIMIT_SECONDS, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == status, done.stderr
    return done
