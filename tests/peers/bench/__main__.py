"""`make bench`: prints the tables of docs/benchmarks.md, which also gives their method."""

import sys
import tempfile
from pathlib import Path

from bareperf_host.emulator import build as emulator_build
from bareperf_host.errors import suggest
from bareperf_host.machines import linux
from peers.bench import budgets, cachegrind, peer, scaling, switch
from support.running import environment

TABLES = {"peer": peer.table, "budgets": budgets.table, "cachegrind": cachegrind.table,
          "scaling": scaling.table, "switch": switch.table}


def show(heading, *rows):
    """In Markdown, with the figures aligned for a terminal."""
    widths = [max(len(row[column]) for row in (heading, *rows)) for column in range(len(heading))]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    for name, *figures in (heading, rule, *rows):
        cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def main(parts):
    for part in parts:
        if part not in TABLES:
            sys.exit(f"bench: unknown table '{part}': {suggest(part, TABLES)}")
    # Whatever has to be built or fetched must not be timed.
    environment()
    emulator_build.binary()
    linux.kernel_folder()
    missed = []
    for part in parts or TABLES:
        print(f"bench: measuring '{part}'", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            rows = TABLES[part](Path(folder))
        show(*rows)
        missed += [name for name, *_, verdict in rows if verdict == budgets.MISSED]
    if missed:
        sys.exit(f"bench: over budget: {'; '.join(missed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
