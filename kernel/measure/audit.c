#include "kernel/measure/audit.h"

#include "kernel/log/log.h"

/* These bound the extra runs of each pass, and their length. */
#define MOST_SITES 64
#define MOST_HITS  10000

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
    bool hinders_breakpoints;
};

static void classify(struct sites *sites, const uint8_t *code, size_t size)
{
    uint8_t modrm = size > 2 ? code[2] : 0;
    unsigned operation = modrm >> 3 & 7;
    bool loads_table =
        modrm < MODRM_REGISTER && (operation == GROUP_7_LGDT || operation == GROUP_7_LIDT);

    if (code[1] == WRMSR || (code[1] == GROUP_7 && modrm == MODRM_WRMSRNS)) {
        if (sites->count < MOST_SITES)
            sites->addresses[sites->count] = (uint64_t)code;
        sites->count++;
    }
    sites->hinders_breakpoints |=
        code[1] == MOV_TO_DEBUG_REGISTER || (code[1] == GROUP_7 && loads_table);
}

static void find_sites(struct sites *sites, const struct audit *audit)
{
    *sites = (struct sites){0};
    for (const struct memory_range *code = audit->code; code < audit->code + audit->code_count;
         code++)
        for (uint64_t address = code->start; address + 1 < code->end; address++)
            if (*(const uint8_t *)address == ESCAPE)
                classify(sites, (const uint8_t *)address, code->end - address);
}

struct watch {
    const struct window *window;
    struct tampering tampering;
    uint64_t hits;
};

static bool on_wrmsr(void *state, const struct trap_frame *frame)
{
    struct watch *watch = state;

    tampering_add_write(&watch->tampering, &watch->window->pmu->caps, watch->window->pass,
                        (uint32_t)frame->rcx, frame->rdx << 32 | (uint32_t)frame->rax);
    /* Each breakpoint that goes off leaves room for the others to be seen. */
    return ++watch->hits % MOST_HITS != 0;
}

static enum status watch_sites(const struct audit *audit, size_t pass, const struct sites *sites,
                               struct pmu_counts *counts)
{
    size_t watched = min_u64(sites->count, MOST_SITES);
    struct watch watch = {.window = audit->window};
    struct noise ignored = {0};
    enum status status = STATUS_OK;

    for (size_t next = 0; next < watched && status == STATUS_OK;) {
        struct breakpoints breakpoints = {.hit = on_wrmsr, .state = &watch};

        while (next < watched && breakpoints.count < MAX_BREAKPOINTS)
            breakpoints.addresses[breakpoints.count++] = sites->addresses[next++];
        audit->window->breakpoints = &breakpoints;
        status = audit->body->run(audit->body->state, &ignored, counts);
        audit->window->breakpoints = NULL;
    }
    body_refuse(audit->body, pass, &watch.tampering);
    return status;
}

enum status audit_run(const struct audit *audit, const struct runner *runner)
{
    struct pmu_counts *counts = SCRATCH_ARRAY(struct pmu_counts, audit->body->regions);
    enum status status = counts ? STATUS_OK : log_out_of_memory("the readings");
    struct sites sites = {0};

    for (size_t pass = 0; pass < runner->pass_count && status == STATUS_OK; pass++) {
        audit->body->build(audit->body->state, &runner->passes[pass]);
        find_sites(&sites, audit);
        if (!sites.count || sites.hinders_breakpoints)
            break;
        status = watch_sites(audit, pass, &sites, counts);
    }
    if (sites.count && sites.hinders_breakpoints)
        log_note("the code may load a descriptor table or a debug register, so its WRMSRs were not "
                 "watched: one that stops or sets a counter would go unseen");
    else if (sites.count > MOST_SITES)
        log_note("only the first %d of the code's %'zu WRMSRs were watched: a later one that stops "
                 "or sets a counter would go unseen",
                 MOST_SITES, sites.count);
    return status;
}
