#include "kernel/measure/audit.h"

#include "arch/alarm.h"
#include "kernel/log/log.h"
#include "lib/libc.h"

/* These bound the extra runs of each pass, and their length. */
#define MOST_SITES 64
#define MOST_HITS  100000

/* A breakpoint's time is not the workload's, so each hit moves the limit by this much. */
#define HIT_US 1000

#define MOST_PREFIXES 12

enum opcode {
    ESCAPE = 0x0f,
    GROUP_7 = 0x01,
    MOV_TO_DEBUG_REGISTER = 0x23,
    WRMSR = 0x30,
    MODRM_WRMSRNS = 0xc6,
    MODRM_REGISTER = 0xc0,
    GROUP_7_LGDT = 2,
    GROUP_7_LIDT = 3,
};

/* Bytes that may be an instruction. Most are the middle of another, where no breakpoint fires. */
struct sites {
    size_t count;
    uint64_t addresses[MOST_SITES];
};

struct watch {
    const struct audit *audit;
    struct pmu_counts *counts;
    struct sites writes;
    struct sites hindrances; /* LGDT, LIDT and moves to debug registers: no breakpoint may follow */
    struct tampering tampering;
    uint64_t hits;
    bool is_incomplete;
};

/* REX, the sizes, the segments and the repeats. */
static bool is_prefix(uint8_t byte)
{
    static const char legacy[] = "\x66\x67\x26\x2e\x36\x3e\x64\x65\xf2\xf3";

    return byte >> 4 == 4 || (byte && strchr(legacy, (char)byte));
}

/* The instruction starts at its opcode, or at any of the prefixes before that. */
static void add_sites(struct sites *sites, const uint8_t *opcode, struct memory_range range)
{
    const uint8_t *start = opcode;

    do {
        if (sites->count < MOST_SITES)
            sites->addresses[sites->count] = (uint64_t)start;
        sites->count++;
    } while ((uint64_t)start > range.start && opcode - start < MOST_PREFIXES &&
             is_prefix(*--start));
}

static void find_sites(struct watch *watch, struct memory_range range, bool is_counted)
{
    const uint8_t *end = (const uint8_t *)range.end;

    for (const uint8_t *code = (const uint8_t *)range.start; end - code >= 2; code++) {
        if (code[0] != ESCAPE)
            continue;
        uint8_t modrm = end - code > 2 ? code[2] : 0;
        unsigned operation = modrm >> 3 & 7;
        bool loads_table =
            modrm < MODRM_REGISTER && (operation == GROUP_7_LGDT || operation == GROUP_7_LIDT);

        if (is_counted && (code[1] == WRMSR || (code[1] == GROUP_7 && modrm == MODRM_WRMSRNS)))
            add_sites(&watch->writes, code, range);
        if (code[1] == MOV_TO_DEBUG_REGISTER || (code[1] == GROUP_7 && loads_table))
            add_sites(&watch->hindrances, code, range);
    }
}

static void add_write(struct watch *watch, uint32_t msr, uint64_t value)
{
    const struct window *window = watch->audit->window;

    tampering_add_write(&watch->tampering, &window->pmu->caps, window->pass, msr, value);
}

static bool on_write(void *state, const struct trap_frame *frame)
{
    struct watch *watch = state;

    add_write(watch, (uint32_t)frame->rcx, frame->rdx << 32 | (uint32_t)frame->rax);
    alarm_postpone(HIT_US);
    return ++watch->hits < MOST_HITS;
}

static bool on_hindrance(void *state, const struct trap_frame *frame)
{
    (void)state;
    (void)frame;
    return false;
}

/* Makes a run for every few sites, until one is cut short. */
static enum status watch_sites(struct watch *watch, const struct sites *sites,
                               bool (*hit)(void *state, const struct trap_frame *frame))
{
    const struct body *body = watch->audit->body;
    struct window *window = watch->audit->window;
    size_t watched = min_u64(sites->count, MOST_SITES);
    struct noise ignored = {0};
    enum status status = STATUS_OK;

    for (size_t next = 0; next < watched && status == STATUS_OK && !watch->is_incomplete;) {
        struct breakpoints breakpoints = {.hit = hit, .state = watch};

        while (next < watched && breakpoints.count < MAX_BREAKPOINTS)
            breakpoints.addresses[breakpoints.count++] = sites->addresses[next++];
        window->breakpoints = &breakpoints;
        status = body->run(body->state, &ignored, watch->counts);
        window->breakpoints = NULL;
        if (status == STATUS_OK && window->control_msr)
            add_write(watch, window->control_msr, window->control_at_stop);
        watch->is_incomplete = breakpoints.cut_short;
    }
    watch->is_incomplete |= sites->count > MOST_SITES;
    return status;
}

static enum status watch_pass(struct watch *watch, const struct pmu_pass *pass)
{
    const struct audit *audit = watch->audit;
    struct pmu_gate gate = {0};

    if (audit->window->pmu->caps.features & PMU_HAS_GLOBAL_CONTROL)
        pmu_gate_for(audit->window->pmu, pass, &gate);
    audit->window->control_msr = gate.msr;
    audit->body->build(audit->body->state, pass);
    for (size_t i = 0; i < audit->code_count; i++)
        find_sites(watch, audit->code[i], i >= audit->first_counted);
    if (!watch->writes.count)
        return STATUS_OK;
    enum status status = watch_sites(watch, &watch->hindrances, on_hindrance);

    return status == STATUS_OK ? watch_sites(watch, &watch->writes, on_write) : status;
}

enum status audit_run(const struct audit *audit, const struct runner *runner)
{
    struct pmu_counts *counts = SCRATCH_ARRAY(struct pmu_counts, audit->body->regions);
    enum status status = counts ? STATUS_OK : log_out_of_memory("the readings");
    bool is_incomplete = false;

    for (size_t pass = 0; pass < runner->pass_count && status == STATUS_OK; pass++) {
        struct watch watch = {audit, counts, .hits = 0};

        status = watch_pass(&watch, &runner->passes[pass]);
        if (!watch.writes.count)
            break;
        body_refuse(audit->body, pass, &watch.tampering);
        if (watch.is_incomplete)
            body_doubt(audit->body, pass, "not every WRMSR of the code could be watched");
        is_incomplete |= watch.is_incomplete;
    }
    audit->window->control_msr = 0;
    if (is_incomplete)
        log_note("the code has too many WRMSRs to watch, or loads a descriptor table or a debug "
                 "register: a write that pauses or sets a counter would go unseen");
    return status;
}
