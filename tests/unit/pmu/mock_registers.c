/* The MSR side of the mock. */
#include "tests/unit/pmu/mock_registers.h"

#include <string.h>

#define FLAG_BITS (UINT64_C(3) << 58 | UINT64_C(1) << 63)

enum kind {
    ABSENT,
    PLAIN,
    SELECT,
    COUNTER,
    NARROW_COUNTER,
    FIXED_CONTROL,
    CONTROL,
    STATUS,
    CLEAR
};

struct target {
    enum kind kind;
    unsigned slot;
};

static uint64_t width_mask(const struct mock *mock)
{
    return (UINT64_C(1) << mock->width) - 1;
}

static uint64_t global_bit(unsigned slot)
{
    return UINT64_C(1) << (slot < 16 ? slot : slot + 16);
}

static uint64_t *find_plain(struct mock *mock, uint32_t msr)
{
    for (struct mock_msr *plain = mock->plain; plain->msr; plain++)
        if (plain->msr == msr)
            return &plain->value;
    return NULL;
}

uint64_t *mock_msr(struct mock *mock, uint32_t msr)
{
    struct mock_msr *plain = mock->plain;
    while (plain->msr && plain->msr != msr)
        plain++;
    plain->msr = msr;
    return &plain->value;
}

static enum kind kind_for_slot(struct mock *mock, uint32_t msr, unsigned n)
{
    const uint64_t *capabilities = find_plain(mock, 0x345);

    if (n >= 16)
        return msr == 0x309 + n - 16 || (mock->v6 && msr == 0x1980 + 4 * (n - 16)) ? COUNTER
                                                                                   : ABSENT;
    if (mock->amd) {
        if ((n < 4 && msr == 0xc0010000 + n) || (mock->interleaved && msr == 0xc0010200 + 2 * n))
            return SELECT;
        if ((n < 4 && msr == 0xc0010004 + n) || (mock->interleaved && msr == 0xc0010201 + 2 * n))
            return COUNTER;
        return ABSENT;
    }
    if (msr == 0x186 + n || (mock->v6 && msr == 0x1901 + 4 * n))
        return SELECT;
    if ((capabilities && *capabilities >> 13 & 1 && msr == 0x4c1 + n) ||
        (mock->v6 && msr == 0x1900 + 4 * n))
        return COUNTER;
    if (msr == 0xc1 + n)
        return mock->wide_legacy_writes ? COUNTER : NARROW_COUNTER;
    return ABSENT;
}

static struct target decode(struct mock *mock, uint32_t msr)
{
    uint32_t status = mock->amd ? 0xc0000300 : 0x38e;

    if (find_plain(mock, msr))
        return (struct target){PLAIN, 0};
    if (mock->global && msr >= status && msr <= status + 2)
        return (struct target){msr == status ? STATUS : msr == status + 1 ? CONTROL : CLEAR, 0};
    if (msr == 0x38d && mock->slots >> 16)
        return (struct target){FIXED_CONTROL, 0};
    for (unsigned slot = 0; slot < PMU_MAX_COUNTERS; slot++)
        if (mock->slots >> slot & 1 && kind_for_slot(mock, msr, slot) != ABSENT)
            return (struct target){kind_for_slot(mock, msr, slot), slot};
    return (struct target){ABSENT, 0};
}

uint32_t mock_running(const struct mock *mock)
{
    uint32_t running = 0;

    for (unsigned slot = 0; slot < PMU_MAX_COUNTERS; slot++) {
        bool own = slot < 16 ? mock->is.select[slot] >> 22 & 1
                             : mock->is.fixed_control >> 4 * (slot - 16) & 3;
        if (own && (!mock->global || mock->is.control & global_bit(slot)))
            running |= 1u << slot;
    }
    return running;
}

/* Unit mask 3 of event 0 stands for fixed counter 2, as in Intel's lists. */
uint64_t mock_rate(uint64_t select)
{
    return 1 + (select & 0xffff) % 7;
}

static uint64_t rate_of_slot(const struct mock *mock, unsigned slot)
{
    static const uint64_t fixed_events[] = {0x00c0, 0x003c, 0x0300};

    if (!mock->distinct_rates)
        return 1;
    return mock_rate(slot < 16 ? mock->is.select[slot] : fixed_events[slot - 16]);
}

static void advance(struct mock *mock, uint32_t slots, uint64_t events)
{
    slots &= mock_running(mock) & ~mock->dead;
    if (mock_running(mock) == mock->slots)
        slots &= ~mock->starved;
    for (unsigned slot = 0; slot < PMU_MAX_COUNTERS; slot++) {
        if (!(slots >> slot & 1))
            continue;
        uint64_t sum = mock->is.counter[slot] + events * rate_of_slot(mock, slot);
        mock->is.counter[slot] = sum & width_mask(mock);
        if (sum <= width_mask(mock))
            continue;
        mock->is.status |= global_bit(slot);
        bool interrupts = slot < 16 ? mock->is.select[slot] >> 20 & 1
                                    : mock->is.fixed_control >> 4 * (slot - 16) & 8;
        if (interrupts && !mock->masked) {
            mock->pending = true;
            mock->raised++;
            mock->raised_by |= 1u << slot;
            mock->masked = !mock->amd;
        }
    }
}

void mock_run(struct mock *mock, uint64_t events)
{
    advance(mock, UINT32_MAX, events);
}

static void trace(struct mock *mock, char access)
{
    size_t length = strlen(mock->trace);
    if (length + 1 < sizeof mock->trace) {
        mock->trace[length] = access;
        mock->trace[length + 1] = '\0';
    }
}

static bool fault(struct mock *mock)
{
    mock->faults++;
    return false;
}

static uint64_t read_counter(struct mock *mock, unsigned slot)
{
    const uint64_t *ls_cfg = find_plain(mock, 0xc0011020);

    if (mock->amd && (mock->is.select[slot] & 0xffff) == 0x0825)
        return mock->speculates_locks && !(ls_cfg && *ls_cfg >> 54 & 1);
    return mock->is.counter[slot];
}

static bool read_register(void *context, uint32_t msr, uint64_t *value)
{
    struct mock *mock = context;
    struct target target = decode(mock, msr);

    *value = 0;
    if (target.kind == ABSENT || mock->fault == MOCK_READS_FAULT)
        return fault(mock);
    if (mock->fault != MOCK_HEALTHY)
        return true;
    if (target.kind == PLAIN) {
        *value = *find_plain(mock, msr) += msr == 0xe7 ? mock->ambient : 0;
    } else if (target.kind == SELECT) {
        *value = mock->is.select[target.slot];
    } else if (target.kind == COUNTER || target.kind == NARROW_COUNTER) {
        trace(mock, 'r');
        advance(mock, mock->global ? 0 : 1u << target.slot, mock->ambient);
        *value = read_counter(mock, target.slot);
    } else if (target.kind == STATUS) {
        trace(mock, 'S');
        *value = mock->is.status;
    } else if (target.kind != CLEAR) {
        *value = target.kind == CONTROL ? mock->is.control : mock->is.fixed_control;
    }
    return true;
}

static uint64_t writable_bits(const struct mock *mock, enum kind kind)
{
    uint64_t bits = kind == CLEAR ? FLAG_BITS : 0;

    if (kind == COUNTER)
        return width_mask(mock);
    if (kind != CONTROL && kind != CLEAR && kind != FIXED_CONTROL)
        return UINT64_MAX;
    for (unsigned slot = 0; slot < PMU_MAX_COUNTERS; slot++) {
        if (mock->slots >> slot & 1 && kind != FIXED_CONTROL)
            bits |= global_bit(slot);
        else if (mock->slots >> slot & 1 && slot >= 16)
            bits |= UINT64_C(0xf) << 4 * (slot - 16);
    }
    return bits;
}

static void store(struct mock *mock, struct target target, uint64_t value)
{
    if (target.kind == SELECT) {
        mock->is.select[target.slot] = value;
    } else if (target.kind == FIXED_CONTROL) {
        mock->is.fixed_control = value;
    } else if (target.kind == CONTROL) {
        trace(mock, 'C');
        mock_run(mock, mock->ambient);
        mock->is.control = value;
    } else if (target.kind == CLEAR) {
        trace(mock, 'A');
        mock->is.status &= ~value;
    } else {
        trace(mock, 'w');
        if (target.kind == NARROW_COUNTER)
            value = (uint64_t)(int32_t)value;
        mock->is.counter[target.slot] = value & width_mask(mock);
    }
}

static bool write_register(void *context, uint32_t msr, uint64_t value)
{
    struct mock *mock = context;
    struct target target = decode(mock, msr);
    uint32_t running = mock_running(mock);

    if (target.kind == ABSENT || target.kind == STATUS || mock->fault == MOCK_READS_FAULT ||
        mock->fault == MOCK_WRITES_FAULT || value & ~writable_bits(mock, target.kind))
        return fault(mock);
    if (mock->fault == MOCK_WRITES_IGNORED)
        return true;
    if (target.kind != PLAIN)
        store(mock, target, value);
    else if (msr == 0x1a6 && value >> 63)
        return fault(mock);
    else
        *find_plain(mock, msr) = value;
    if (msr == 0x1a0)
        mock_leaf(mock, 0, 0)->eax = value >> 22 & 1 ? 2 : 0x23;
    mock->stopped |= running & ~mock_running(mock);
    return true;
}

static void between_accesses(struct mock *mock)
{
    if (mock->between_accesses)
        mock->between_accesses(mock);
}

static bool read_msr(void *context, uint32_t msr, uint64_t *value)
{
    between_accesses(context);
    bool worked = read_register(context, msr, value);
    between_accesses(context);
    return worked;
}

static bool write_msr(void *context, uint32_t msr, uint64_t value)
{
    between_accesses(context);
    bool worked = write_register(context, msr, value);
    between_accesses(context);
    return worked;
}

static void unmask_pmi(void *context)
{
    struct mock *mock = context;
    trace(mock, 'U');
    mock->masked = false;
}

static void set_user_rdpmc(void *context, bool allowed)
{
    ((struct mock *)context)->user_rdpmc = allowed;
}

void mock_attach_registers(struct mock *mock)
{
    mock->ops = (struct pmu_ops){
        .size = sizeof mock->ops,
        .context = mock,
        .read_msr = read_msr,
        .write_msr = write_msr,
        .unmask_pmi = unmask_pmi,
        .set_user_rdpmc = set_user_rdpmc,
    };
}
