#include "kernel/check/driver.h"

#include "arch/guard.h"
#include "arch/smp.h"

#define OPCODE_WRMSR 0x300f
#define OPCODE_RDMSR 0x320f
#define OPCODE_RDPMC 0x330f

static const struct {
    enum feature feature;
    const char *name;
} feature_names[] = {
    {HAS_INTEL, "an Intel CPU"},
    {HAS_AMD, "an AMD CPU"},
    {HAS_LEAF_0A, "CPUID leaf 0xA"},
    {HAS_LEAF_23, "CPUID leaf 0x23"},
    {HAS_GLOBAL, "global control and status registers"},
    {HAS_FIXED, "fixed counters"},
    {HAS_FULL_WRITE, "Intel's full-width aliases"},
    {HAS_STATUS_SET, "Intel's version 4 or AMD's PerfMonV2"},
    {HAS_VERSION_4, "Intel's version 4"},
    {HAS_VERSION_6, "Intel's version 6"},
    {HAS_PERFCTR_CORE, "AMD's PerfCtrCore"},
    {HAS_HIGH_EVENTS, "AMD's family 10h or later"},
    {HAS_APIC, "a local APIC"},
    {HAS_PEER, "a second CPU"},
    {HAS_HYPERVISOR, "a hypervisor"},
    {HAS_TRAPS, "a hypervisor that traps the counters"},
    {HAS_TSX, "Intel's TSX"},
    {HAS_PERF_METRICS, "the top-down register, PERF_METRICS"},
    {HAS_SVM, "AMD's SVM"},
    {HAS_OPERATOR, "--life-cycle, which tests the first CPU"},
};

static void open_pmu(void *pmu)
{
    tested_pmu_open(pmu);
}

static void close_pmu(void *pmu)
{
    tested_pmu_close(pmu);
}

/* The boot CPU has to take part in every pair, since only it can call the others. */
static unsigned peer_of(unsigned cpu)
{
    for (unsigned other = 0; other < smp_cpu_count(); other++)
        if (other != cpu && smp_is_online(other))
            return other;
    return cpu;
}

void driver_open(struct driver *driver, unsigned cpu, bool has_operator)
{
    driver->cpu = cpu;
    driver->found = 0;
    smp_call(cpu, open_pmu, &driver->pmu);
    if (peer_of(cpu) != cpu)
        driver->pmu.features |= HAS_PEER;
    if (has_operator)
        driver->pmu.features |= HAS_OPERATOR;
}

void driver_close(struct driver *driver)
{
    smp_call(driver->cpu, close_pmu, &driver->pmu);
}

/* The suite makes only accesses that the manual allows, so the PMU is to blame if one faults. */
static void explain_fault(struct trial *trial, const struct trap_frame *frame)
{
    bool refused =
        frame->vector == VECTOR_GENERAL_PROTECTION || frame->vector == VECTOR_INVALID_OPCODE;
    unsigned opcode = refused ? load_le((const void *)frame->at.rip, 2) : 0;
    uint32_t index = frame->rcx;

    trial_expect(trial, "no exception");
    if (opcode == OPCODE_WRMSR) {
        trial_observe(trial, false, "%s writing %#lx to MSR %#x", trap_name(frame->vector),
                      frame->rdx << 32 | (uint32_t)frame->rax, index);
    } else if (opcode == OPCODE_RDMSR || opcode == OPCODE_RDPMC) {
        trial_observe(trial, false, "%s in %s %#x", trap_name(frame->vector),
                      opcode == OPCODE_RDMSR ? "RDMSR" : "RDPMC", index);
    } else {
        trial_observe(trial, false, "%s at %#lx", trap_name(frame->vector), frame->at.rip);
        trial->result = RESULT_ERROR;
    }
    /* A facility that faults leaves the counters as good as they were. */
    if (trial->cause != CAUSE_VERSION && !trial->check->facility)
        trial->cause = CAUSE_REFUSED;
}

static void call_check(void *argument)
{
    struct trial *trial = argument;
    const struct facility *facility = trial->check->facility;
    const char *missing = facility ? facility->open(trial->pmu) : NULL;

    if (missing) {
        trial_skip(trial, missing);
        return;
    }
    trial->facility_is_open = facility;
    trial->check->run(trial);
}

static void close_facility(void *argument)
{
    struct trial *trial = argument;

    trial->facility_is_open = false;
    trial->check->facility->close(trial->pmu);
}

static void run_once(struct trial *trial, const struct pmc *pmc)
{
    struct fault fault;

    trial->pmc = pmc;
    if (trial->check->scope != ON_SURVEY)
        tested_pmu_reset(trial->pmu);
    if (!guard_call(call_check, trial, &fault))
        explain_fault(trial, &fault.frame);
    if (trial->facility_is_open && !guard_call(close_facility, trial, &fault))
        explain_fault(trial, &fault.frame);
    pmi_unwatch();
}

static bool in_scope(const struct check *check, const struct pmc *pmc)
{
    if (!pmc_counts(pmc, check->event))
        return false;
    if (check->scope == ON_GENERAL)
        return !pmc->fixed;
    return check->scope == ON_EACH || pmc->reaches_top;
}

static void run_here(void *argument)
{
    struct trial *trial = argument;
    enum scope scope = trial->check->scope;

    if (scope == ON_PMU || scope == ON_SURVEY) {
        run_once(trial, NULL);
    } else {
        FOR_EACH_PMC (pmc, trial->pmu) {
            if (!in_scope(trial->check, pmc))
                continue;
            run_once(trial, pmc);
            if (scope == ON_FIRST)
                break;
        }
    }
    if (trial->peer)
        trial->peer->dismissed = true;
}

static void run_with_peer(struct driver *driver)
{
    struct peer *peer = driver->trial.peer = &driver->peer;

    *peer = (struct peer){.cpu = peer_of(driver->cpu)};
    if (driver->cpu == 0) {
        smp_begin_call(peer->cpu, peer_serve, peer);
        run_here(&driver->trial);
        smp_finish_call(peer->cpu);
    } else {
        smp_begin_call(driver->cpu, run_here, &driver->trial);
        peer_serve(peer);
        smp_finish_call(driver->cpu);
    }
}

static void note_repeat(struct trial *trial, enum cause_id cause)
{
    format(trial->note, sizeof(trial->note), "would only repeat the failure %s",
           causes[cause].name);
}

/* Says why in the trial's note if not. */
static bool can_run(struct driver *driver)
{
    struct trial *trial = &driver->trial;
    const struct check *check = trial->check;
    uint64_t earlier = driver->found & causes[check->cause].follows;

    for (unsigned i = 0; i < COUNT_OF(feature_names); i++) {
        if (check->needs & feature_names[i].feature & ~driver->pmu.features) {
            trial_skip(trial, feature_names[i].name);
            return false;
        }
    }
    if (check->scope != ON_SURVEY && !driver->pmu.usable) {
        trial_skip(trial, "a counter that counts");
        return false;
    }
    if (earlier)
        note_repeat(trial, __builtin_ctzl(earlier));
    return !earlier;
}

/* A check of an event that never counts fails, unless the survey's check has said so already. */
static void blame_hidden_event(struct driver *driver)
{
    struct trial *trial = &driver->trial;

    if (driver->found & BIT(CAUSE_FILTERED)) {
        note_repeat(trial, CAUSE_FILTERED);
        return;
    }
    trial->cause = CAUSE_FILTERED;
    trial_expect(trial, "the event counts");
    trial_observe(trial, false, "0 on every general counter");
    trial->result = RESULT_FAIL;
}

const struct trial *driver_run(struct driver *driver, const struct check *check)
{
    struct trial *trial = &driver->trial;

    *trial = (struct trial){.check = check, .pmu = &driver->pmu, .cause = check->cause};
    if (!can_run(driver))
        return trial;
    if (check->needs & HAS_PEER)
        run_with_peer(driver);
    else
        smp_call(driver->cpu, run_here, trial);
    if (trial->result <= RESULT_PASS && driver->pmu.hidden_events & BIT(check->event))
        blame_hidden_event(driver);
    if (trial->result == RESULT_FAIL)
        driver->found |= BIT(trial->cause);
    if (trial->result == RESULT_SKIP && !*trial->note)
        trial_skip(trial, "a counter and an event that this CPU does not offer");
    return trial;
}
