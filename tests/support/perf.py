"""Linux's perf, as the judge of a perf.data file."""

import re
import subprocess


def perf(arguments, folder):
    """Runs perf on FOLDER/perf.data, with no settings of the user's, and returns its output."""
    done = subprocess.run(["perf", *arguments.split(), "-i", "perf.data"], cwd=folder, text=True,
                          env={"HOME": str(folder), "PATH": "/usr/bin:/bin"}, capture_output=True)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    return done.stdout


def shares(folder):
    """{function: its own percentage} by `perf report`."""
    table = perf("report --stdio --no-children -g none --sort symbol", folder)
    rows = re.findall(r"^ +([\d.]+)% +\[\.\] (.*?)[ -]*$", table, re.MULTILINE)
    return {name: float(percent) for percent, name in rows}
