"""bareperf against the budgets that it sets itself."""

from bareperf_host import packages
from peers.bench import measure
from support import MODELS, bareperf

MISSED = "NO"
GLOBAL_CONTROL_MODELS = ("skylake", "core2", "icelake", "kvm-intel", "zen4")


def _overhead(model):
    """Of the seven events together, which is the longest window."""
    return bareperf("stat empty", model=model).one("count", event="instructions")["raw"]


def _worst_sample(folder):
    return map(max, zip(*(measure.bareperf_sample_cost(model, folder) for model in MODELS)))


def _against_callgrind(folder):
    python = "/usr/bin/python3 -c pass"
    callgrind = [packages.tool("valgrind", "peers"), "--tool=callgrind", *python.split()]
    ours = measure.bareperf_cost(f"--on emulator stat -e instructions {python}", folder)
    return round(ours.seconds / measure.least_cost(callgrind, folder).seconds, 2)


def table(folder):
    def seconds(line):
        return round(measure.bareperf_cost(f"--on emulator {line}", folder).seconds, 2)

    others = [model for model in MODELS if model not in GLOBAL_CONTROL_MODELS]
    instructions, accesses = _worst_sample(folder)
    rows = [
        ("Window with a global control register, instructions",
         max(map(_overhead, GLOBAL_CONTROL_MODELS)), 6),
        ("Window without one, instructions", max(map(_overhead, others)), 32),
        ("Pair of markers with two events, instructions",
         max(measure.boundary_costs(model)[0] for model in MODELS), 60),
        ("Flat sample, instructions", instructions, 66),
        ("Flat sample, accesses", accesses, 8),
        ("PEBS sample, instructions on average",
         max(measure.pebs_sample_cost(model, folder) for model in ("skylake", "icelake")), 5),
        ("Default `stat` in 32 MiB, seconds", seconds("--memory 32M stat"), 1),
        ("`check`, seconds", seconds("check"), 5),
        ("`check` on two CPUs, seconds", seconds("--smp 2 check"), 5),
        ("`python3 -c pass`, as a multiple of callgrind's time", _against_callgrind(folder), 2),
    ]
    return [("", "Measured", "Budget", "Met"),
            *((name, str(measured), str(budget), "yes" if measured <= budget else MISSED)
              for name, measured, budget in rows)]
