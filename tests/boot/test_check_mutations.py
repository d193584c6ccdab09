"""Each check fails for some defect of the emulator, each finding shows, and each excuse is used."""

import pytest

from bareperf_host.emulator.cpuid import HYPERVISOR_LEAF, Cpuid
from bareperf_host.emulator.models import MODELS
from support import bareperf

# Registers and their bits, from the SDM and the APM.
PMC0, SELECT0, SELECT1, SELECT2, A_PMC0 = 0xC1, 0x186, 0x187, 0x188, 0x4C1
FIXED_CTRL, STATUS, GLOBAL_CTRL, STATUS_CLEAR, STATUS_SET, IN_USE = range(0x38D, 0x393)
AMD_LEGACY_SELECT0, AMD_LEGACY_COUNTER0, AMD_SELECT0 = 0xC0010000, 0xC0010004, 0xC0010200
PERF_METRICS = 0x329
AMD_STATUS, AMD_STATUS_SET = 0xC0000300, 0xC0000303
PEBS_ENABLE, PEBS_DATA_CFG, DEBUGCTL, LBR_SELECT, LBR_FROM0 = 0x3F1, 0x3F2, 0x1D9, 0x1C8, 0x680
LBR_CTL, AMD_LBR_SELECT, IBS_OP_CTL, IBS_OP_DATA = 0x14CE, 0xC000010E, 0xC0011033, 0xC0011035
USR, OS, EDGE, INT, ENABLE, INVERT = (1 << bit for bit in (16, 17, 18, 20, 22, 23))
THRESHOLD, IN_TX, IN_TXCP, GUEST_ONLY = 0xFF << 24, 1 << 32, 1 << 33, 1 << 40

# By the cause that it must name: each check, with a defect, and a model unless that is skylake.
MUTATIONS = {
    "no-pmu": {"cpuid.advertised": "leaf-a=4"},
    "bad-enumeration": {
        "cpuid.consistent": "leaf-a=0x200000",
        "cpuid.extended-leaf": "leaf-a=0x400 lunarlake",
        "smp.same-shape": "leaf-a=0x100@1"},
    "msrs-fault": {"survey.accessible": f"refuse={SELECT1}"},
    "writes-ignored": {"survey.holds": f"drop={PMC0}:8"},
    "dead-counter": {"survey.counts": "dead-counter"},
    "event-hidden": {"survey.events": "scale=0x412e:0"},
    "registers-lose-bits": {
        "select.fields": f"read-zero={SELECT0}:{EDGE}",
        "select.high-event": f"drop={AMD_SELECT0}:{1 << 35} zen4",
        "fixed.fields": f"read-zero={FIXED_CTRL}:0x80",
        "global.fields": f"read-zero={GLOBAL_CTRL}:2",
        "counter.distinct": f"mirror={SELECT1}:{SELECT0}"},
    "wrong-top-down": {
        "topdown.adds-up": f"read-zero={PERF_METRICS}:0xff00 icelake",
        "topdown.back-end": f"read-zero={PERF_METRICS}:0xff000000 icelake",
        "topdown.speculation": f"inert={GLOBAL_CTRL}:{1 << 48} icelake",
        "topdown.clears": f"read-one={PERF_METRICS}:1 icelake",
        "topdown.rdpmc": f"rdpmc-ignores={1 << 29} icelake"},
    "wrong-width": {"counter.width": "narrow", "counter.carries": "narrow"},
    "no-sign-extension": {
        "write.sign-extends": "no-sign-extend",
        "write.drops-upper-half": f"mirror={PMC0}:{A_PMC0}"},
    "no-full-width-write": {"write.full-width": f"drop={A_PMC0}:{1 << 36}"},
    "broken-alias": {
        "alias.full-width": f"read-zero={A_PMC0}:8",
        "alias.counter": f"drop={AMD_LEGACY_COUNTER0}:8 zen4",
        "alias.select": f"drop={AMD_LEGACY_SELECT0}:{USR} zen4"},
    "wrong-rdpmc": {"rdpmc.matches": "rdpmc-32-bits", "rdpmc.live": "rdpmc-stale"},
    "pce-ignored": {"rdpmc.denied": "pce-inverted", "rdpmc.allowed": "pce-inverted"},
    "reserved-bits-accepted": {
        "reserved.select": f"accept={SELECT0}",
        "reserved.fixed-control": f"accept={FIXED_CTRL}",
        "reserved.global-control": f"accept={GLOBAL_CTRL}",
        "reserved.status-clear": f"accept={STATUS_CLEAR}",
        "reserved.status": f"accept={STATUS}",
        "reserved.above-width": f"accept={A_PMC0}",
        "overflow.read-only": f"mirror={AMD_STATUS}:{AMD_STATUS_SET} zen4"},
    "phantom-counter": {
        "absent.select": f"accept={SELECT0 + 4}",
        "absent.rdpmc": "rdpmc-ignores=0x3c",
        "absent.fast-rdpmc": "rdpmc-ignores=0x80000000 kvm-intel"},
    "enables-ignored": {
        "enable.local": f"forced={SELECT0}:{ENABLE}",
        "enable.stops": f"forced={FIXED_CTRL}:1",
        "enable.global": f"forced={GLOBAL_CTRL}:1",
        "enable.selects": f"forced={GLOBAL_CTRL}:4"},
    "counts-lost": {
        "counter.resumes": "start-clears",
        "counter.written-running": "running-write-lost",
        "counter.reprogrammed": "start-clears"},
    "shared-between-cpus": {
        "smp.registers": "shared-registers", "smp.counts": "shared-cpus",
        "smp.overflows": "pmi-shared"},
    "wrong-event": {
        "event.instructions": "scale=0xc0:97",
        "event.branches": "scale=0xc4:103",
        "event.cycles": "swap=0x3c:0xc4",
        "event.ref-cycles": "scale=0x13c:2",
        "event.ref-rate": "swap=0x100000120:0x76 zen4",
        "event.cache-references": "scale=0x4f2e:5",
        "event.cache-misses": "scale=0x412e:5",
        "event.cache-hits": "swap=0x412e:0x81d0",
        "event.branch-misses": "scale=0xc5:10",
        "event.branch-hits": "swap=0xc5:0xc4",
        "event.slots": "scale=0x1a4:10 icelake",
        "event.top-down": "scale=0x2c2:0 lunarlake"},
    "too-few-counters": {
        "together.same-event": "few-counters=4",
        "together.all-events": "few-counters=6"},
    "time-shared": {"together.sustained": "time-share"},
    "filters-ignored": {
        "filter.threshold-met": f"forced={SELECT1}:{2 << 24}",
        "filter.threshold-missed": f"inert={SELECT0}:{THRESHOLD}",
        "filter.invert-missed": f"inert={SELECT0}:{INVERT}",
        "filter.invert-met": f"inert={SELECT0}:{INVERT}",
        "filter.edge": f"inert={SELECT0}:{EDGE}"},
    "rings-ignored": {
        "ring.counts-kernel": "rings-swapped",
        "ring.counts-user": f"inert={SELECT0}:{USR}",
        "ring.omits-kernel": f"forced={SELECT0}:{OS}",
        "ring.omits-intercepted": "cpuid-emulated",
        "ring.omits-user": f"forced={SELECT0}:{USR}",
        "ring.both": f"inert={SELECT0}:{USR}",
        "ring.neither": "ignore-rings"},
    "inexact-counts": {
        "exact.instructions": "overcount",
        "exact.branches": "scale=0xc4:101",
        "exact.untaken": "swap=0xc4:0x20c4",
        "exact.calls": "swap=0xc4:0x1c4",
        "exact.user-branches": "scale=0xc4:99",
        "exact.string": "add=0xc0:0x82d0",
        "exact.window": "overcount"},
    "intercepts-miscounted": {"exact.intercepted": "cpuid-counts=0"},
    "wrong-overflow": {
        "overflow.wraps": "saturates",
        "overflow.status": f"read-one={STATUS}:2",
        "overflow.not-early": "overflow-early=1000",
        "overflow.not-late": f"read-zero={STATUS}:1",
        "overflow.sticky": "write-clears-status",
        "overflow.clears": f"drop={STATUS_CLEAR}:1",
        "overflow.not-by-writing": "write-overflows"},
    "incomplete-version": {
        "select.guest-only": f"drop={AMD_SELECT0}:{GUEST_ONLY} zen4",
        "global.in-use": f"refuse={IN_USE}",
        "overflow.status-set": f"drop={STATUS_SET}:1"},
    "no-pmi": {
        "pmi.nmi": f"inert={SELECT1}:{INT}", "pmi.vector": "no-pmi",
        "pmi.cycles": f"inert={FIXED_CTRL}:0x80"},
    "stray-pmi": {
        "pmi.held-back": "pmi-needs-if", "pmi.needs-enable": f"forced={SELECT0}:{INT}",
        "pmi.needs-overflow": "pmi-at-start", "pmi.masked": "mask-ignored"},
    "no-auto-mask": {"pmi.auto-mask": "no-automask", "pmi.stays-masked": "no-automask"},
    "auto-mask-on-amd": {"pmi.stays-unmasked": "automask zen4"},
    "wrong-pmi-context": {
        "pmi.status-first": f"read-zero={STATUS}:1",
        "pmi.address": "pmi-delay=50000000", "pmi.user": "pmi-delay=1000000"},
    "pmi-lost-or-doubled": {
        "pmi.rearms": "running-write-lost", "pmi.two-counters": "pmi-lost=2",
        "pmi.storm": "pmi-lost=1500"},
    "stale-period": {
        "period.branches-shorter": "running-write-lost", "period.zeroed": "write-overflows",
        "period.branches-zeroed": "write-overflows"},
    "intercept-overflow": {"period.intercepted": "cpuid-emulated"},
    "wrong-ticks": {"replay.ticks": "scale=0x1c4:0", "replay.interrupted": "pmi-counts"},
    "transactional-bits": {
        "tsx.fields": f"drop={SELECT2}:{IN_TXCP} kvm-intel",
        "tsx.outside": f"inert={SELECT0}:{IN_TX} kvm-intel",
        "tsx.checkpointed": f"scale={IN_TXCP | 0xC4}:50 kvm-intel"},
    "no-pebs-records": {"pebs.record": f"inert={PEBS_ENABLE}:2"},
    "wrong-pebs-period": {
        "pebs.reloads": "pebs-no-reload", "pebs.fixed": f"inert={PEBS_ENABLE}:{1 << 32} icelake"},
    "stray-pebs-records": {
        "pebs.needs-enable": f"forced={PEBS_ENABLE}:1", "pebs.full": "pebs-overruns"},
    "wrong-pebs-record": {
        "pebs.instruction": "precise-skid", "pebs.counter": "pebs-wrong-counter icelake",
        "pebs.registers": f"inert={PEBS_DATA_CFG}:2 icelake",
        "pebs.data-address": "no-data-address"},
    "wrong-pebs-interrupt": {
        "pebs.interrupt": "pebs-no-pmi", "pebs.not-early": f"forced={SELECT0}:{INT}",
        "pebs.status": f"read-zero={STATUS}:{1 << 62}"},
    "no-ibs-samples": {"ibs.sample": f"refuse={IBS_OP_CTL} zen4"},
    "wrong-ibs-sample": {
        "ibs.not-early": f"inert={IBS_OP_CTL}:0xff00 zen4", "ibs.instruction": "precise-skid zen4",
        "ibs.data-address": "no-data-address zen2",
        "ibs.branch": f"read-zero={IBS_OP_DATA}:{1 << 35} zen4"},
    "wrong-ibs-interrupt": {
        "ibs.interrupt": "ibs-no-interrupt zen4", "ibs.masked": "mask-ignored zen4"},
    "wrong-branch-records": {
        "lbr.branches": "lbr-swapped", "lbr.depth": f"read-zero={LBR_FROM0 + 31}:{2 ** 64 - 1}"},
    "lbr-controls-ignored": {
        "lbr.needs-enable": f"forced={DEBUGCTL}:1", "lbr.kinds": f"inert={AMD_LBR_SELECT}:4 zen4",
        "lbr.rings": f"forced={LBR_CTL}:2 alderlake",
        "lbr.call-stack": f"inert={LBR_SELECT}:{1 << 9}"},
    "lbr-not-frozen": {"lbr.freezes": f"inert={DEBUGCTL}:{1 << 11}"},
    "survives-reset": {"life.reset": "survives-reset"},
    "state-not-migrated": {"life.restore": "state-lost", "life.migration": "state-lost zen2"},
}
CASES = {name: (cause, *case.split()) for cause, checks in MUTATIONS.items()
         for name, case in checks.items()}

# The checks that are only reported: the finding, the defect and the model.
FINDINGS = {
    "survey.firmware": ("firmware-counters", "firmware-owned", "skylake"),
    "survey.microcode": ("microcode-counter", None, "force-abort"),
    "together.host-counter": ("host-holds-counter", "few-counters=10", "kvm-intel"),
    "replay.spec-lock-map": ("spec-lock-map", "swap=0x825:0x40", "zen2"),
    "measure.smis": ("smi", "smi", "skylake"),
    "measure.repeatability": ("disturbed-runs", "smi", "skylake"),
    "measure.skid": ("late-pmi", "late-pmi", "skylake"),
    "measure.after-stop": ("late-pmi", "late-pmi", "skylake"),
    **{f"measure.{name}": ("accesses-trap", None, "kvm-intel")
       for name in ("rdmsr", "wrmsr", "rdpmc")},
}

# A part of each excuse: the check and the defect, a CPU that has the excuse, and one that has not.
DEVIATIONS = [
    ("VMRUN", "exact.intercepted", "cpuid-counts=2", "zen4-guest", "zen4"),
    ("overcount instructions at", "exact.intercepted", "cpuid-counts=3", "atom-guest", "kvm-intel"),
    ("window's ends", "exact.window", "overcount", "atom-guest", "kvm-intel"),
    ("errata 990", "exact.instructions", "overcount", "zen2", "zen4"),
    ("errata 990", "exact.instructions", "overcount", "hygon", "bulldozer"),
    ("erratum 1023", "pmi.two-counters", "pmi-lost=2", "zen1", "zen2"),
    ("erratum 1023", "pmi.two-counters", "pmi-lost=2", "hygon", "zen4"),
    ("Broadwell", "ring.counts-user", f"inert={SELECT0 + 4}:{USR}", "broadwell", "icelake"),
    ("status-set", "overflow.status-set", f"refuse={AMD_STATUS_SET}", "zen4-guest", "zen4"),
    ("GuestOnly", "select.guest-only", f"drop={AMD_SELECT0}:{GUEST_ONLY}", "zen4-guest", "zen4"),
    ("new period", "period.branches-zeroed", "write-overflows", "kvm-intel", "icelake"),
]

# CPUs that no model has: the nearest that does, and another EAX for leaf 1.
MADE = {"zen4-guest": ("zen4", None), "atom-guest": ("kvm-intel", 0xB06E0),
        "zen1": ("zen2", 0x800F12), "hygon": ("zen2", 0x900F01), "broadwell": ("icelake", 0x306D4),
        "force-abort": ("skylake", None), "merom": ("core2", 0x6FB),
        "sandy-bridge": ("skylake", 0x206A7)}


def model_named(name, folder):
    if name not in MADE:
        return name
    base, signature = MADE[name]
    core = Cpuid(MODELS[base].cores[0])
    core[1, 0] = core[1, 0]._replace(eax=signature or core[1, 0].eax)
    if name.endswith("-guest"):
        core[1, 0] = core[1, 0]._replace(ecx=core[1, 0].ecx | 1 << 31)
        core[HYPERVISOR_LEAF, 0] = MODELS["kvm-intel"].cores[0][HYPERVISOR_LEAF, 0]
    if name == "force-abort":
        core[7, 0] = core[7, 0]._replace(edx=core[7, 0].edx | 1 << 13)
    (folder / name).write_text("CPU 0:\n" + "".join(
        "{:#x} {:#x}: eax={:#x} ebx={:#x} ecx={:#x} edx={:#x}\n".format(*key, *leaf)
        for key, leaf in core.items()))
    return folder / name


def check(name, fault, model="skylake", status=None):
    """The run, and the check's own record. As a glob, the name selects no longer one."""
    options = "--life-cycle" if name.startswith("life.") else ""
    run = bareperf(f"check -C 0 {options} {name[:-1]}?", fault=fault, model=model, status=status,
                   smp=2 if name.startswith("smp.") else 1)
    return run, run.one("check", name=name)


def test_the_tables_here_leave_out_no_check_and_no_excuse():
    run = bareperf("check --list")
    assert {each["name"] for each in run.of("contract", judged=True)} == set(CASES)
    assert {each["name"] for each in run.of("contract", judged=False)} == set(FINDINGS)
    excuses = {line.partition("known: ")[2] for line in run.stdout.splitlines()} - {""}
    assert excuses and all(any(row[0] in excuse for row in DEVIATIONS) for excuse in excuses)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_a_check_fails_for_its_defect_and_names_the_cause(name):
    cause, *machine = CASES[name]
    run, result = check(name, *machine, status=77 if cause == "no-pmu" else 1)
    assert (result["result"], result["cause"]) == ("fail", cause)
    assert run.one("verdict")["causes"] == [cause] and f"[{cause}]" in run.stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", FINDINGS)
def test_a_finding_shows_and_fails_nothing(name, tmp_path):
    finding, fault, model = FINDINGS[name]
    assert check(name, fault, model_named(model, tmp_path), status=0)[1]["finding"] == finding


@pytest.mark.slow
@pytest.mark.parametrize("excuse, name, fault, excused, other", DEVIATIONS)
def test_a_known_deviation_excuses_only_the_cpus_that_have_it(excuse, name, fault, excused, other,
                                                              tmp_path):
    run, result = check(name, fault, model_named(excused, tmp_path), status=0)
    assert result["known"] and [excuse in each for each in run.one("verdict")["known"]] == [True]
    assert check(name, fault, other, status=1)[1]["result"] == "fail"


@pytest.mark.slow
@pytest.mark.parametrize("model", ["merom", "sandy-bridge"])
def test_pebs_is_left_alone_where_errata_spoil_it(model, tmp_path):
    result = check("pebs.record", f"refuse={PEBS_ENABLE}", model_named(model, tmp_path), 0)[1]
    assert result["result"] == "skip" and "errata" in result["note"]


@pytest.mark.slow
@pytest.mark.parametrize("fault, model, cause", [
    (f"refuse={PEBS_ENABLE}", "skylake", "no-pebs-records"),
    (f"inert={IBS_OP_CTL}:{1 << 17}", "zen4", "no-ibs-samples"),
    (f"refuse={LBR_FROM0}", "skylake", "wrong-branch-records")])
def test_a_facility_that_is_only_advertised_is_named_once_and_spares_counting(fault, model, cause):
    verdict = bareperf("check", fault=fault, model=model, status=1).one("verdict")
    assert (verdict["causes"], verdict["counting"], verdict["sampling"]) == (
        [cause], "safe", "broken")


@pytest.mark.slow
def test_an_excuse_has_its_limit(tmp_path):
    check("exact.intercepted", "cpuid-counts=3", model_named("zen4-guest", tmp_path), status=1)
