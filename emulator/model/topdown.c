/* SPDX-License-Identifier: GPL-2.0-or-later */
/* IA32_PERF_METRICS: fixed counter 3's slots since both were cleared, in shares of 255. */
#include "qemu/osdep.h"

#include "pmu.h"

#define WHOLE   0xff
#define LEVEL_1 4

/* The second level is part of the first, field by field. */
static const uint64_t fields[TOPDOWN_FIELDS] = {
    SIGNALS_RETIRING,
    SIGNALS_BAD_SPECULATION,
    SIGNALS_FRONT_END,
    SIGNALS_BACK_END,
    SIGNALS(SLOT_COMPLEX, SLOT_MICROCODE),
    SIGNALS_BAD_SPECULATION,
    SIGNAL(SLOT_FETCH_LATENCY),
    SIGNALS(SLOT_LOAD, SLOT_STORE),
};

void topdown_advance(Pmu *pmu, const uint64_t *signals)
{
    for (unsigned i = 0; pmu->global_control & CONTROL_METRICS && i < TOPDOWN_FIELDS; i++) {
        pmu->topdown[i] += sum_of_signals(signals, fields[i]);
    }
}

/* Level 2 came with the sixth slot. Level 1 is rounded so that it adds up. */
uint64_t topdown_read(const Pmu *pmu)
{
    unsigned count = pmu->core->width > 5 ? TOPDOWN_FIELDS : LEVEL_1;
    uint64_t slots = 0, so_far = 0, given = 0, value = 0;

    for (unsigned i = 0; i < LEVEL_1; i++) {
        slots += pmu->topdown[i];
    }
    for (unsigned i = 0; slots && i < count; i++) {
        uint64_t share;

        if (i < LEVEL_1) {
            so_far += pmu->topdown[i];
            share = (so_far * WHOLE + slots / 2) / slots - given;
            given += share;
        } else {
            share = MIN((pmu->topdown[i] * WHOLE + slots / 2) / slots,
                        extract64(value, 8 * (i - LEVEL_1), 8));
        }
        value |= share << 8 * i;
    }
    return value;
}

/* Software puts back a pair that it has saved: the slots first, and then this. */
void topdown_write(Pmu *pmu, uint64_t value)
{
    for (unsigned i = 0; i < TOPDOWN_FIELDS; i++) {
        pmu->topdown[i] = pmu->fixed[SLOTS_COUNTER].value * extract64(value, 8 * i, 8) / WHOLE;
    }
}
