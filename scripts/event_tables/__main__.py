"""Usage: python3 -m event_tables [--perfmon DIR] [--perf-events DIR] OUTPUT"""

import argparse
import os
import sys
from pathlib import Path

from . import emit, libpfm, lists, own
from .model import SourceError


def main() -> int:
    parser = argparse.ArgumentParser(prog="event_tables", description="Write the name tables as C.")
    parser.add_argument("--perfmon", type=Path, help="a copy of Intel's perfmon repository")
    parser.add_argument("--perf-events", type=Path, help="Linux's tools/perf/pmu-events/arch/x86")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    try:
        tables = lists.intel_tables(arguments.perfmon) if arguments.perfmon else []
        tables += lists.amd_tables(arguments.perf_events) if arguments.perf_events else []
        tables += libpfm.tables()
        tables += own.tables()
        partial = arguments.output.with_suffix(f".{os.getpid()}.partial")
        partial.write_text(emit.source(tables), encoding="ascii")
        partial.replace(arguments.output)
    except (SourceError, OSError) as error:
        print(f"event tables: {error}", file=sys.stderr)
        return 2
    return 0


sys.exit(main())
