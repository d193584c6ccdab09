#include "kernel/measure/window.h"

#include "kernel/machine/fault.h"
#include "kernel/measure/counters.h"
#include "kernel/workload/builtin/builtin.h"
#include "lib/libc.h"

#define OPCODE_PUSH_RAX   0x50
#define OPCODE_STORE_EAX  0xa3
#define OPCODE_MOV_TO_ECX 0xb9
#define OPCODE_CALL       0xe8
#define OPCODE_JMP        0xe9

bool window_create(struct window *window, struct pmu *pmu, struct thread *thread,
                   uint64_t body_size)
{
    *window = (struct window){.pmu = pmu, .thread = thread};
    /* A page of their own: a store near code costs the CPU a pipeline flush. */
    window->snapshots = memory_scratch(PAGE_SIZE, PAGE_SIZE);
    window->code =
        (uint8_t *)paging_map_generated(WINDOW_FRAME_SIZE + body_size, MAP_WRITE | MAP_EXECUTE);
    return window->snapshots && window->code;
}

void window_begin(struct window *window, const struct pmu_pass *pass)
{
    window->pass = pass;
    window->next = window->code;
}

void window_emit(struct window *window, const void *code, size_t size)
{
    memcpy(window->next, code, size);
    window->next += size;
}

static void emit_transfer(struct window *window, uint8_t opcode, uint64_t target)
{
    struct PACKED {
        uint8_t opcode;
        uint32_t displacement;
    } code = {opcode, target - ((uint64_t)window->next + sizeof(code))};

    window_emit(window, &code, sizeof(code));
}

void window_emit_start(struct window *window)
{
    window->next += pmu_emit_start(window->pmu, window->pass, window->snapshots, window->next,
                                   PMU_WINDOW_CODE_SIZE);
}

static void emit_reading_of_control(struct window *window)
{
    static const uint8_t rdmsr[] = {0x0f, 0x32}, mov_eax_edx[] = {0x89, 0xd0};
    struct PACKED {
        uint8_t opcode;
        uint32_t msr;
    } load_ecx = {OPCODE_MOV_TO_ECX, window->control_msr};
    struct PACKED {
        uint8_t opcode;
        uint64_t address;
    } store_eax = {OPCODE_STORE_EAX, (uint64_t)&window->control_at_stop};

    window_emit(window, &load_ecx, sizeof(load_ecx));
    window_emit(window, rdmsr, sizeof(rdmsr));
    window_emit(window, &store_eax, sizeof(store_eax));
    window_emit(window, mov_eax_edx, sizeof(mov_eax_edx));
    store_eax.address += sizeof(uint32_t);
    window_emit(window, &store_eax, sizeof(store_eax));
}

void window_emit_stop(struct window *window)
{
    if (window->control_msr)
        emit_reading_of_control(window);
    window->next += pmu_emit_stop(window->pmu, window->pass, window->snapshots, window->next,
                                  PMU_WINDOW_CODE_SIZE);
}

void window_finish(struct window *window)
{
    emit_transfer(window, OPCODE_JMP, thread_return_address(window->thread));
}

void window_around_call(struct window *window, const struct pmu_pass *pass, uint64_t entry)
{
    static const uint8_t align_stack = OPCODE_PUSH_RAX;

    window_begin(window, pass);
    window_emit(window, &align_stack, 1);
    window_emit_start(window);
    emit_transfer(window, OPCODE_CALL, entry);
    window_emit_stop(window);
    window_finish(window);
}

static bool call_watched(const struct window *window, struct call *call)
{
    if (!window->breakpoints)
        return thread_call(window->thread, call);
    breakpoints_set(window->breakpoints);
    bool finished = thread_call(window->thread, call);

    breakpoints_clear();
    return finished;
}

static void switch_counters(void *state, bool on)
{
    struct window *window = state;

    if (on)
        sides_switch(window->plan, window->pass, window->pmu, true);
    window->paused_ticks += on ? rdtsc() : -rdtsc();
    window->is_paused = !on;
    counters_switch(window->pmu, window->pass, on);
    if (!on)
        sides_switch(window->plan, window->pass, window->pmu, false);
}

/* The clocks have gone on meanwhile. */
static void leave_out_pauses(const struct window *window, struct pmu_counts *counts)
{
    PMU_FOR_EACH_SLOT (slot, PMU_CLOCK_SLOTS)
        counts->value[slot] = pmu_less_overhead(counts->value[slot], window->paused_ticks);
}

static bool count(struct window *window, struct call *call, struct tampering *tampering,
                  struct pmu_counts *counts)
{
    window->result = pmu_program(window->pmu, window->pass);
    if (window->result != PMU_OK)
        return true;
    call->entry = (uint64_t)window->code;
    window->paused_ticks = 0;
    window->thread->switch_meter = switch_counters;
    window->thread->meter = window;
    sides_start(window->plan, window->pass, window->pmu);

    bool finished = call_watched(window, call);

    window->thread->switch_meter = NULL;
    /* Without a global control register the selects have changed, and counts are in the snapshots.
     */
    if (window->is_paused && !(window->pmu->caps.features & PMU_HAS_GLOBAL_CONTROL))
        switch_counters(window, true);
    else if (window->is_paused)
        window->paused_ticks += rdtsc();
    window->is_paused = false;
    if (!finished) {
        pmu_disable(window->pmu);
        sides_stop(window->plan, window->pass, window->pmu, counts);
        return false;
    }
    tampering_inspect(tampering, window->pmu, window->pass);
    window->result = pmu_read(window->pmu, window->pass, window->snapshots, counts);
    sides_stop(window->plan, window->pass, window->pmu, counts);
    tampering_inspect_clocks(tampering, counts);
    leave_out_pauses(window, counts);
    return true;
}

bool window_run(struct window *window, struct call *call, struct noise *noise,
                struct pmu_counts *counts)
{
    noise_begin_run(noise, window->pmu, window->thread);
    bool finished = count(window, call, &noise->latest.tampering, counts);

    noise_end_run(noise, window->pmu);
    return finished;
}

enum status window_status(const struct window *window)
{
    return counters_status(window->pmu, window->result);
}

enum status window_run_own_code(struct window *window, struct noise *noise,
                                struct pmu_counts *counts)
{
    struct call call = {0};

    return window_run(window, &call, noise, counts) ? window_status(window)
                                                    : log_fault(&call.fault, NULL);
}

enum status window_cool(struct window *window, const struct pmu_pass *pass)
{
    struct noise ignored = {0};
    struct pmu_counts unused;

    cpu_flush_caches_and_predictors();
    window_around_call(window, pass, (uint64_t)empty);
    return window_run_own_code(window, &ignored, &unused);
}
