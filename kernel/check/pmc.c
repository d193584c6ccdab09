#include "kernel/check/pmc.h"

#include "lib/format.h"

/* AMD's family 15h counts cycles and cache events on its first three counters only. */
static bool is_constrained(const struct pmc *pmc, uint64_t code)
{
    const struct tested_pmu *pmu = pmc->pmu;
    unsigned group = code & 0xf0;

    return tested_pmu_has(pmu, HAS_AMD) && pmu->family == 0x15 && pmc->index >= 3 &&
           group >= 0x60 && group <= 0x90;
}

bool pmc_counts(const struct pmc *pmc, enum event event)
{
    uint64_t code = pmc->pmu->codes[event];

    if (pmc->state != PMC_USABLE)
        return false;
    if (event == EVENT_OWN || event == pmc->own_event)
        return true;
    return !pmc->fixed && code && !is_constrained(pmc, code);
}

const struct pmc *pmc_find(const struct tested_pmu *pmu, enum event event, const struct pmc *other)
{
    FOR_EACH_PMC (pmc, pmu)
        if (pmc != other && pmc_counts(pmc, event))
            return pmc;
    return NULL;
}

uint64_t pmc_select(const struct pmc *pmc, enum event event)
{
    return pmc->pmu->codes[event == EVENT_OWN ? pmc->own_event : event] | PERFEVTSEL_BOTH_RINGS;
}

static void set_fixed_field(const struct pmc *pmc, uint64_t field)
{
    unsigned shift = FIXED_CTRL_SHIFT(pmc->index);

    wrmsr(pmc->select_msr,
          (rdmsr(pmc->select_msr) & ~(FIXED_CTRL_FIELD << shift)) | field << shift);
}

void pmc_start(const struct pmc *pmc, uint64_t select)
{
    if (pmc->fixed)
        set_fixed_field(pmc, (select & PERFEVTSEL_OS ? FIXED_CTRL_OS : 0) |
                                 (select & PERFEVTSEL_USR ? FIXED_CTRL_USR : 0) |
                                 (select & PERFEVTSEL_INT ? FIXED_CTRL_PMI : 0));
    else
        wrmsr(pmc->select_msr, select | PERFEVTSEL_EN);
}

void pmc_stop(const struct pmc *pmc)
{
    if (pmc->fixed)
        set_fixed_field(pmc, 0);
    else
        wrmsr(pmc->select_msr, 0);
}

void pmc_start_each(const struct tested_pmu *pmu, uint64_t set)
{
    FOR_EACH_PMC (pmc, pmu)
        if (set & pmc->bit)
            pmc_start(pmc, pmc_select(pmc, EVENT_OWN));
}

void pmc_enable_globally(const struct tested_pmu *pmu, uint64_t set)
{
    wrmsr(pmu->control_msr, (pmu->saved_control & ~pmu->usable) | set);
}

void pmc_load(const struct pmc *pmc, uint64_t value)
{
    wrmsr(pmc->wide_msr ? pmc->wide_msr : pmc->value_msr, value & pmc_mask(pmc));
}

/* One copy of the window, so that its own instructions cancel when two counts are subtracted. */
__attribute__((noinline)) uint64_t pmc_count(const struct pmc *pmc, uint64_t select,
                                             work_function *work, uint64_t amount)
{
    wrmsr(pmc->value_msr, 0);
    pmc_start(pmc, select);
    work(amount);
    pmc_stop(pmc);
    return pmc_read(pmc);
}

void pmc_overflow(const struct pmc *pmc, uint64_t select)
{
    pmc_load(pmc, -PMC_PERIOD);
    pmc_start(pmc, select);
    work_random(4 * PMC_PERIOD);
    pmc_stop(pmc);
}

uint64_t pmc_changed_since_reset(const struct tested_pmu *pmu)
{
    uint64_t changed = 0;

    FOR_EACH_PMC (pmc, pmu)
        if (pmc->state == PMC_USABLE && (pmc_read(pmc) || (!pmc->fixed && rdmsr(pmc->select_msr))))
            changed |= pmc->bit;
    return changed;
}

static void append_names(struct pmc_names *names, const char *kind, uint32_t set)
{
    for (unsigned first = 0, last; first < 32; first = last + 1) {
        last = first;
        if (!(set & BIT(first)))
            continue;
        while (set & BIT(last + 1))
            last++;
        format_append(names->text, sizeof(names->text), "%s%s%u", *names->text ? ", " : "", kind,
                      first);
        if (last > first)
            format_append(names->text, sizeof(names->text), "-%u", last);
    }
}

struct pmc_names pmc_names(uint64_t set)
{
    struct pmc_names names = {""};

    append_names(&names, "pmc", set);
    append_names(&names, "fixed", set >> GLOBAL_FIRST_FIXED);
    return set ? names : (struct pmc_names){"none"};
}
