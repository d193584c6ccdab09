"""How time and memory grow when a job is ten times its usual size."""

import itertools
from concurrent.futures import ProcessPoolExecutor

from bareperf_host import packages
from peers.bench import measure
from support import SEVEN_EVENTS
from support.made_logs import count, done, make_log
from support.workloads import SOURCES, build

GROWTH = 10
MEGABYTE = 1_000_000


def _events(size, folder):
    events = itertools.islice(itertools.cycle(SEVEN_EVENTS), size)
    return f"--on emulator stat -e {','.join(events)} loop 100000"


def _repeats(size, folder):
    return f"--on emulator stat -r {size} loop 100000"


def _data_file(size, folder):
    (folder / "data").write_bytes(b"0123456789" * (size * MEGABYTE // 10))
    busybox = packages.tool("busybox", "peers")
    return f"--on emulator --file data stat -e instructions --warmup 0 {busybox} md5sum data"


def _files(size, folder):
    (folder / f"{size}").mkdir()
    for number in range(size):
        (folder / f"{size}/{number}").write_text(f"{number}\n")
    return f"--on emulator stat -e instructions grep -rhc 7 {size}"


def _threads(size, folder):
    crowd = build(folder, "crowd", "gcc -O2", SOURCES / "crowd.c")
    return f"--on emulator stat -e instructions -r 100 {crowd} threads {size}"


def _stat_lines(command):
    return [*(f"{123456789:18,}      {event}" for event in SEVEN_EVENTS),
            *(count(event, 123456789, command) for event in SEVEN_EVENTS),
            done("stat", command=command)]


def _log(size, folder):
    bytes_a_command = len(make_log(*_stat_lines(0))) - len(make_log())
    commands = range(size * MEGABYTE // bytes_a_command)
    (folder / "log").write_bytes(make_log(*itertools.chain(*map(_stat_lines, commands))))
    return "report log"


def _suites(size, folder):
    """Two logs of SIZE benchmarks, in opposite orders. A tenth of them have risen a little."""
    for name, order in (("a", 1), ("b", -1)):
        (folder / name).write_bytes(make_log(*(
            record for command, number in enumerate(range(size)[::order]) for record in (
                *(count(event, 123456789 + (order < 0 and number % 10 == 0), command,
                        benchmark=f"number {number}") for event in SEVEN_EVENTS),
                done("stat", command=command)))))


def _gate(size, folder):
    _suites(size, folder)
    return "diff --fail-above 1 a b"


def _page(size, folder):
    _suites(size, folder)
    return "report a b --html page.html"


def _cost(job, size, folder):
    """The input is made elsewhere, because a child inherits this process's peak memory."""
    with ProcessPoolExecutor(1) as elsewhere:
        line = elsewhere.submit(job, size, folder).result()
    return measure.bareperf_cost(line, folder)


def table(folder):
    rows = [("", "CPU seconds", "Growth", "Peak MiB", "Growth")]
    for job, usual, unit in ((_events, 100, "events"), (_repeats, 100, "repeats"),
                             (_data_file, 10, "MB of data"), (_log, 10, "MB of log"),
                             (_files, 1000, "files"), (_threads, 26, "threads"),
                             (_gate, 2000, "benchmarks in `diff`"),
                             (_page, 2000, "benchmarks on a page")):
        small, large = (_cost(job, size, folder) for size in (usual, GROWTH * usual))
        rows.append((f"{usual:,} to {GROWTH * usual:,} {unit}",
                     f"{small.cpu_seconds:.2f} to {large.cpu_seconds:.2f}",
                     f"{large.cpu_seconds / small.cpu_seconds:.1f}",
                     f"{small.mebibytes:.0f} to {large.mebibytes:.0f}",
                     f"{large.mebibytes / small.mebibytes:.1f}"))
    return rows
