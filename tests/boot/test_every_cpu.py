"""-C and -a: each core is probed and measured by itself."""

from support import bareperf


def test_sixteen_cpus_are_each_exact():
    run = bareperf("stat -a loop 1000000", smp=16)
    assert run.machine["cpus"] == 16
    for cpu in range(16):
        counts = run.counts(cpu=cpu)
        assert (counts["instructions"], counts["branches"]) == (2_000_000, 1_000_000)
    assert run.one("total", event="instructions")["value"] == 16 * 2_000_000


def test_the_two_core_types_have_their_own_counters_and_events():
    run = bareperf("info ; stat -C 1-2 -e cpu_core/instructions/,cpu_atom/instructions/ loop 5",
                   model="alderlake", smp=4)
    shapes = [(pmu["core_type"], pmu["general"], pmu["fixed"]) for pmu in run.of("pmu")]
    assert shapes == [("P-core", 8, 4), ("E-core", 6, 3)] * 2
    assert "CPU 0,2: " in run.stdout and "CPU 1,3: " in run.stdout
    assert run.counts(cpu=1) == {"cpu_atom/instructions/": 10}
    assert run.counts(cpu=2) == {"cpu_core/instructions/": 10}


def test_each_cpu_takes_its_own_samples():
    run = bareperf("apic=x2apic record -a -e instructions -c 300007 hotspots", smp=3, model="zen4")
    assert [(profile["cpu"], profile["samples"]) for profile in run.of("profile")] == \
        [(cpu, 10_000_000 // 300_007) for cpu in range(3)]
    assert "in total, over all CPUs" in run.stdout
