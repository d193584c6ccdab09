#include "kernel/probe/function_trap.h"

#include "arch/paging.h"
#include "kernel/probe/probes.h"

#define FOR_EACH_BIT(bit, bits)                                                                    \
    for (uint64_t left = (bits), (bit); left && ((bit) = __builtin_ctzl(left), true);              \
         left &= left - 1)

/* 0 if the stack is not there. */
static uint64_t return_address(const struct interrupt_frame *frame)
{
    uint64_t rsp = frame->rsp;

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
    struct open_region open = {.stack = frame->rsp, .landing = return_address(frame)};

    probes_need_breakpoint(open.landing);
    return open;
}

/* Only the outermost call counts. With the same RSP, it is a tail call or a loop. */
static void open_function(struct tally *tally, unsigned region, const struct interrupt_frame *frame)
{
    struct open_region *open = &tally->task->regions[region];

    if (open->stack > frame->rsp ||
        (open->stack == frame->rsp && open->landing == return_address(frame)))
        return;
    tally->accounts[region].was_jumped_out |= open->stack != 0;
    tally->page->regions[region].depth = 1;
    tally->page->regions[region].calls++;
    tally->latest_entry = frame->rip - 1;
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
    close_functions(tally, probe, frame->rsp);
    follow_resolver(tally->task, probe, frame);
    if (probe->is_setjmp)
        mark_jump_target(return_address(frame));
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

/* An interrupt comes a little after its event, and so may find the function left. */
uint64_t function_trap_locate(const struct tally *tally, const struct interrupt_frame *frame,
                              bool counts_ring_0)
{
    const struct interrupt_stack_memory *stack = &cpu_current()->stacks[STACK_EXCEPTION];
    bool is_inside = false;

    if (frame->rsp - (uint64_t)stack->bytes <= sizeof(stack->bytes))
        return counts_ring_0 ? 0 : tally->latest_entry;
    for (size_t i = 0; tally->task && i < tally->function_count; i++) {
        const struct open_region *open = &tally->task->regions[i];

        is_inside |= open->stack && (frame->rip != open->landing || frame->rsp <= open->stack);
    }
    return is_inside ? probes_locate(frame->rip) : tally->latest_entry;
}
