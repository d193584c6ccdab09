#include "kernel/probe/function_trap.h"

#include "arch/paging.h"
#include "kernel/probe/probes.h"

#define FOR_EACH_BIT(bit, bits)                                                                    \
    for (uint64_t left = (bits), (bit); left && ((bit) = __builtin_ctzl(left), true);              \
         left &= left - 1)

/* 0 if the stack is not there. */
static uint64_t return_address_at(uint64_t rsp)
{
    if (!rsp || !paging_query(rsp, NULL, NULL) ||
        (rsp % sizeof(rsp) && !paging_query(rsp + sizeof(rsp), NULL, NULL)))
        return 0;
    return *(const uint64_t *)rsp;
}

/* A recursive call returns to the same address with a lower RSP. */
static bool has_left(const struct open_region *open, const struct probe *probe, uint64_t rsp)
{
    return rsp > open->stack && open->stack &&
           (probe->address == open->landing || probe->is_jump_target);
}

static void close_functions(struct tally *tally, const struct probe *probe, uint64_t rsp)
{
    for (size_t region = 0; region < tally->function_count; region++) {
        if (has_left(&tally->task->regions[region], probe, rsp)) {
            tally->task->regions[region].stack = 0;
            tally->page->regions[region].depth = 0;
        }
    }
}

static struct open_region await_return(const struct interrupt_frame *frame)
{
    struct open_region open = {
        .stack = frame->rsp, .landing = return_address_at(frame->rsp), .entry = frame->rip};

    probes_need_breakpoint(open.landing);
    return open;
}

/* Its return address is no longer where the call put it. */
static bool is_gone(const struct open_region *open)
{
    return open->stack && return_address_at(open->stack) != open->landing;
}

void function_trap_check_calls(struct tally *tally)
{
    for (size_t region = 0; region < tally->function_count; region++)
        tally->accounts[region].was_jumped_out |= is_gone(&tally->task->regions[region]);
}

/* A recursive call, or with the same RSP a tail call or a loop. After an exception that no
 * breakpoint saw, the next call would look like a loop. */
static bool continues_call(const struct tally *tally, const struct open_region *open,
                           const struct interrupt_frame *frame)
{
    if (open->stack < frame->rsp || is_gone(open))
        return false;
    return open->stack > frame->rsp || open->entry != frame->rip || !tally->has_hidden_unwinder;
}

/* Only the outermost call counts. */
static void open_function(struct tally *tally, unsigned region, const struct interrupt_frame *frame)
{
    struct open_region *open = &tally->task->regions[region];

    if (continues_call(tally, open, frame))
        return;
    tally->accounts[region].was_jumped_out |= open->stack != 0;
    tally->page->regions[region].depth = 1;
    tally->page->regions[region].calls++;
    *open = await_return(frame);
}

static void mark_jump_target(uint64_t address)
{
    struct probe *probe = probes_need_breakpoint(address);

    if (probe)
        probe->is_jump_target = true;
}

static void follow_resolver(struct task_regions *task, const struct probe *probe,
                            const struct interrupt_frame *frame)
{
    if (task->resolving && has_left(&task->resolver, probe, frame->rsp)) {
        struct probe *chosen = probes_need_breakpoint(scratch_registers_of(frame)->rax);

        if (chosen)
            chosen->functions |= task->resolving;
        task->resolving = 0;
    }
    if (probe->resolves) {
        task->resolving = probe->resolves;
        task->resolver = await_return(frame);
    }
}

static void act(struct tally *tally, const struct probe *probe, const struct interrupt_frame *frame)
{
    probes_verify(probe);
    close_functions(tally, probe, frame->rsp);
    for (size_t i = 0; (probe->is_switch || probe->is_exit) && i < tally->function_count; i++) {
        uint64_t stack = tally->task->regions[i].stack;

        tally->accounts[i].was_jumped_out |= stack && (probe->is_switch || frame->rsp > stack);
    }
    follow_resolver(tally->task, probe, frame);
    if (probe->is_setjmp)
        mark_jump_target(return_address_at(frame->rsp));
    if (probe->is_set_ip)
        mark_jump_target(scratch_registers_of(frame)->rsi);
    FOR_EACH_BIT (region, probe->functions)
        open_function(tally, region, frame);
}

static __attribute__((noinline)) bool serve(struct tally *tally, struct interrupt_frame *frame)
{
    if (tally->switch_meter)
        tally->switch_meter(tally->meter, false);

    const struct probe *probe = probes_find_breakpoint(frame->rip - 1);

    tally_suspend(tally);
    if (probe) {
        act(tally, probe, frame);
        frame->rip = (uint64_t)probe->code;
    }
    tally_resume(tally, probe);
    return probe;
}

/* Before the first reading and after the second, every breakpoint takes the same instructions. */
static bool on_breakpoint(void *state, const struct interrupt_frame *frame, uint64_t rbp)
{
    struct tally *tally = state;

    (void)rbp;
    if (probes_is_in_marker(frame->rip)) {
        uint64_t ticks = rdtsc();

        scratch_registers_of(frame)->rax = (uint32_t)ticks;
        scratch_registers_of(frame)->rdx = ticks >> 32;
        return true;
    }
    tally_read(tally, tally->taken_at);
    bool is_ours = serve(tally, (struct interrupt_frame *)frame);

    tally_read(tally, tally->resumed);
    return is_ours;
}

void function_trap_connect(struct tally *tally)
{
    write_cr4(read_cr4() | CR4_PCE);
    traps_set_fast_handler(VECTOR_BREAKPOINT, on_breakpoint, tally);
}

void function_trap_disconnect(void)
{
    traps_set_fast_handler(VECTOR_BREAKPOINT, NULL, NULL);
    write_cr4(read_cr4() & ~CR4_PCE);
}

bool function_trap_is_inside(const struct tally *tally, const struct interrupt_frame *frame)
{
    bool is_inside = false;

    if (traps_is_in_handler(frame, STACK_EXCEPTION) || probes_locate(frame->rip) != frame->rip)
        return false;
    for (size_t i = 0; tally->task && i < tally->function_count; i++) {
        const struct open_region *open = &tally->task->regions[i];

        is_inside |= open->stack && (frame->rip != open->landing || frame->rsp <= open->stack);
    }
    return is_inside;
}
