#include "kernel/workload/linux/dispatch.h"

#include <linux/signal.h>

#include "arch/apic_timer.h"
#include "arch/page_entry.h"
#include "arch/x86.h"
#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/memory/fault_log.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/ticks.h"
#include "kernel/workload/linux/spin_watch.h"
#include "kernel/workload/linux/tasks/scheduler.h"
#include "lib/libc.h"

#define MSR_STAR  0xc0000081
#define MSR_LSTAR 0xc0000082
#define MSR_FMASK 0xc0000084

/* SYSRET finds its selectors 8 and 16 above this one. */
#define SYSRET_SELECTORS (SELECTOR_USER_DATA - 8)

/* IF stays, so that samples by vector see system calls too. */
#define FLAGS_CLEARED (RFLAGS_TF | RFLAGS_DF | RFLAGS_NT | RFLAGS_AC)

/* The arithmetic ones, TF, DF, AC and ID. */
#define USER_FLAGS 0x240dd5

#define OPCODE_RDTSC  0x310f
#define OPCODE_RDTSCP 0xf9010f

/* While a timer is set a system call takes this long, so that a task that polls lets a sleeper
 * wake. */
#define NS_PER_CALL           UINT64_C(1000)
#define TSC_READINGS_PER_TURN 64

extern const char system_call_entry[], system_call_saved[], trap_entry[];
_Noreturn void resume_user(const struct trap_frame *registers);
_Noreturn void on_system_call(const struct trap_frame *frame);
_Noreturn void on_trap(void);

static struct {
    bool simulates_tsc;
    uint64_t interrupt_flag;
    const struct thread *faulted; /* whose exception ended the run, or NULL */
} state;

/* In the exception's own handler, whose stack is small, and with the program's GS. */
static void take_trap(struct trap_frame *frame)
{
    struct thread *thread = thread_current();

    thread->program.trap = (struct fault){*frame, read_cr2()};
    thread->user_rip = frame->at.rip;
    thread->user_rsp = frame->at.rsp;
    frame->at = (struct interrupt_frame){(uint64_t)trap_entry, SELECTOR_KERNEL_CODE,
                                         RFLAGS_FIXED | state.interrupt_flag, thread->kernel_rsp,
                                         SELECTOR_KERNEL_DATA};
}

static void set_up_cpu(struct thread *thread, bool traps_tsc)
{
    wrmsr(MSR_FS_BASE, 0);
    wrmsr(MSR_GS_BASE, (uint64_t)thread);
    wrmsr(MSR_KERNEL_GS_BASE, 0);
    wrmsr(MSR_EFER, (rdmsr(MSR_EFER) & ~EFER_SCE) | (thread ? EFER_SCE : 0));
    write_cr4((read_cr4() & ~(CR4_TSD | CR4_FSGSBASE)) | (traps_tsc ? CR4_TSD : 0));
    cpu_current()->take_user_trap = thread ? take_trap : NULL;
}

void dispatch_attach(struct thread *thread, bool simulates_tsc)
{
    if (!thread->index)
        state = (typeof(state)){.simulates_tsc = simulates_tsc};
    thread->program.tsc_opcode = thread->program.calls = thread->program.tsc_readings = 0;
    thread->program.is_uncounted = false;
    thread->user_rip = 0;
    if (thread->work_counter.msr)
        thread->program.last_work = rdmsr(thread->work_counter.msr);
    wrmsr(MSR_STAR, (uint64_t)SYSRET_SELECTORS << 48 | (uint64_t)SELECTOR_KERNEL_CODE << 32);
    wrmsr(MSR_LSTAR, (uint64_t)system_call_entry);
    wrmsr(MSR_FMASK, FLAGS_CLEARED);
    set_up_cpu(thread, simulates_tsc || run.is_rehearsal);
}

void dispatch_detach(struct thread *thread)
{
    if (thread->program.is_ticking) {
        ticks_stop();
        take_waiting_interrupts();
    }
    thread->program.is_ticking = false;
    set_up_cpu(NULL, false);
}

const struct thread *dispatch_faulted_thread(void)
{
    return state.faulted;
}

void dispatch_rewind_to_program(const struct thread *thread, struct trap_frame *stop)
{
    uint64_t rip = stop->at.rip;

    if (rip < LOWER_HALF_END || rip >= GENERATED_BASE || !thread->task)
        return;
    if (rip >= (uint64_t)system_call_entry && rip < (uint64_t)system_call_saved && stop->rcx) {
        stop->at.rip = stop->rcx;
    } else if (thread->user_rip) {
        stop->at.rip = thread->user_rip;
        stop->at.rsp = thread->user_rsp;
    }
}

/* Regions are counted whatever the program says. */
static void follow_prctl(void)
{
    struct thread *thread = this_thread;

    thread->program.is_uncounted = current->process->is_uncounted;
    if (thread->switch_meter && !thread->tally)
        thread->switch_meter(thread->meter, !thread->program.is_uncounted);
}

static _Noreturn void resume(void)
{
    struct interrupt_frame *at = &current->registers.at;
    const struct space *space = current->process->space;

    at->cs = SELECTOR_USER_CODE;
    at->ss = SELECTOR_USER_DATA;
    at->rflags = (at->rflags & USER_FLAGS) | RFLAGS_FIXED | state.interrupt_flag;
    this_thread->address_tag = space->code_tag;
    if (this_thread->follow_program)
        this_thread->follow_program(this_thread->meter,
                                    &(struct running_code){current, space, space->code_tag});
    if (current->process->is_uncounted != this_thread->program.is_uncounted)
        follow_prctl();
    if (cpus_count() > 1) {
        scheduler_wake_idle_cpus();
        ticks_want(ready_queue.first || timers_are_set() || signal_is_waiting());
    }
    struct task *task = current;

    cpus_leave(task->process->space->root);
    resume_user(&task->registers);
}

/* Returns its result, or -EWAITING if the task waits or is gone. */
static int64_t try_call(struct task *task)
{
    struct trap_frame *registers = &task->registers;
    const uint64_t arguments[] = {registers->rdi, registers->rsi, registers->rdx,
                                  registers->r10, registers->r8,  registers->r9};
    int64_t result = system_call_dispatch(task->call.number, arguments);

    if (!current || result == -EWAITING)
        return -EWAITING;
    task->call.is_under_way = false;
    if (result != -EJUSTRETURN)
        registers->rax = result == -ERESTARTSYS ? -EINTR : result;
    return result;
}

/* False if the task cannot go to ring 3 now. */
static bool get_ready(struct task *task)
{
    int64_t result = task->call.is_under_way ? try_call(task) : 0;

    if (result == -EWAITING)
        return false;
    if (task->id_address_to_set)
        user_write(task->id_address_to_set, &task->id, sizeof(task->id));
    task->id_address_to_set = 0;
    signal_deliver(result);
    return current && !task->waiter.queue;
}

static _Noreturn void run_next(void)
{
    do
        scheduler_choose();
    while (!get_ready(current));
    fault_log_begin_stretch(&current->faults, current->process->space);
    spin_watch_saw_progress();
    resume();
}

/* From ring 3. It returns only if the task is still there. */
static void enter_image(void)
{
    if (!cpus_enter())
        run_leave();
    if (current)
        return;
    this_thread->program.tsc_opcode = 0;
    write_cr4(read_cr4() | (state.simulates_tsc ? CR4_TSD : 0));
    run_next();
}

void dispatch_run(void *unused)
{
    (void)unused;
    if (!cpus_enter())
        run_leave();
    ticks_begin_run(spin_watch_needs_ticks());
    if (this_thread->program.is_ticking || cpus_count() > 1)
        interrupts_enable();
    state.interrupt_flag = read_rflags() & RFLAGS_IF;
    run_next();
}

void on_system_call(const struct trap_frame *frame)
{
    enter_image();

    struct task *task = current;

    task->registers = *frame;
    task->call = (struct system_call_state){.is_under_way = true, .number = frame->rax};
    this_thread->program.tsc_readings = 0;
    if (timers_are_set())
        clock_nudge(NS_PER_CALL);
    if (spin_watch_ends_turn(++this_thread->program.calls))
        scheduler_yield();
    run_next();
}

static bool serve_page_fault(const struct fault *fault)
{
    uint64_t code = fault->frame.error_code;
    unsigned access = code & PAGE_FAULT_WRITE   ? PROT_WRITE
                      : code & PAGE_FAULT_FETCH ? PROT_EXEC
                                                : PROT_READ;

    if (!space_touch(current->process->space, fault->address, access))
        return false;
    fault_log_add(&current->faults, fault->address, access);
    return true;
}

/* An instruction that a probe has displaced lies in the image's half. */
static bool read_code(void *bytes, uint64_t address, size_t size)
{
    if (address < GENERATED_BASE)
        return !user_read(bytes, address, size);
    memcpy(bytes, (const void *)address, size);
    return true;
}

/* The instruction is then let run for one step, so that it is counted, and its result is replaced.
 */
static bool begin_tsc_reading(struct trap_frame *registers)
{
    uint32_t code = 0;

    if (!state.simulates_tsc || !read_code(&code, registers->at.rip, 2) ||
        (code != OPCODE_RDTSC &&
         (!read_code(&code, registers->at.rip, 3) || code != OPCODE_RDTSCP)))
        return false;
    this_thread->program.tsc_opcode = code;
    registers->at.rflags |= RFLAGS_TF;
    write_cr4(read_cr4() & ~CR4_TSD);
    return true;
}

/* A rehearsal traps the first reading of the real TSC too. Any other cause will fault again. */
static bool notice_real_tsc(void)
{
    if (state.simulates_tsc || !(read_cr4() & CR4_TSD))
        return false;
    write_cr4(read_cr4() & ~CR4_TSD);
    return run.read_real_tsc = true;
}

static bool end_tsc_reading(struct trap_frame *registers)
{
    if (!this_thread->program.tsc_opcode)
        return false;
    uint64_t ticks = clock_read_tsc();

    registers->rax = (uint32_t)ticks;
    registers->rdx = ticks >> 32;
    registers->rcx =
        this_thread->program.tsc_opcode == OPCODE_RDTSCP ? this_thread->index : registers->rcx;
    registers->at.rflags &= ~RFLAGS_TF;
    this_thread->program.tsc_opcode = 0;
    write_cr4(read_cr4() | CR4_TSD);
    return true;
}

/* A loop that only reads the TSC may be waiting for another task. */
static _Noreturn void go_on_after_tsc_reading(void)
{
    if (++this_thread->program.tsc_readings % TSC_READINGS_PER_TURN)
        resume();
    if (timers_are_set())
        clock_nudge(TSC_READINGS_PER_TURN * NS_PER_CALL);
    scheduler_yield();
    run_next();
}

static void raise_signal(const struct fault *fault)
{
    static const struct {
        uint8_t number;
        uint8_t code;
    } signals[VECTOR_FIRST_INTERRUPT] = {
        [VECTOR_DIVIDE_ERROR] = {SIGFPE, FPE_INTDIV},
        [VECTOR_DEBUG] = {SIGTRAP, TRAP_TRACE},
        [VECTOR_BREAKPOINT] = {SIGTRAP, SI_KERNEL},
        [VECTOR_INVALID_OPCODE] = {SIGILL, ILL_ILLOPN},
        [VECTOR_STACK_FAULT] = {SIGBUS, SI_KERNEL},
        [VECTOR_X87_ERROR] = {SIGFPE, FPE_FLTINV},
        [VECTOR_ALIGNMENT_CHECK] = {SIGBUS, BUS_ADRALN},
        [VECTOR_SIMD_ERROR] = {SIGFPE, FPE_FLTINV},
    };
    struct process *process = current->process;
    unsigned vector = fault->frame.vector,
             number = signals[vector].number ? signals[vector].number : SIGSEGV;
    struct signal_cause cause = {signals[vector].code, .value = fault->frame.at.rip};

    if (vector == VECTOR_PAGE_FAULT)
        cause = (struct signal_cause){
            mappings_at(&process->space->mappings, fault->address) ? SEGV_ACCERR : SEGV_MAPERR,
            .value = fault->address};
    else if (number == SIGSEGV)
        cause = (struct signal_cause){.code = SI_KERNEL};
    if (signal_has_handler(number)) {
        if (this_thread->tally)
            current->registers.at.rip = probes_locate_fault(fault->frame.at.rip);
        signal_send(process, current, number, cause);
        return;
    }
    state.faulted = process == processes() ? this_thread : NULL;
    /* The report takes a stack pointer at no page for a wrecked one. */
    space_touch(process->space, fault->frame.at.rsp, PROT_READ);
    if (!state.faulted)
        remark("had a child, %s, that died of a %s", current->name, trap_name(vector));
    process_exit((int)number);
}

/* A tick, or a call from another CPU. False if the task is to go on where it was. */
static bool heed_interrupt(const struct trap_frame *registers)
{
    /* A probe's code has registers in the CPU's own page. */
    if (this_thread->program.tsc_opcode || registers->at.rip >= LOWER_HALF_END)
        return false;
    return (registers->vector == VECTOR_TICK && spin_watch_preempts(registers)) ||
           signal_is_waiting() || current->home != this_thread;
}

void on_trap(void)
{
    enter_image();

    struct trap_frame *registers = &current->registers;
    const struct fault *trap = &this_thread->program.trap;
    uint64_t vector = trap->frame.vector;

    *registers = trap->frame;
    if (vector == VECTOR_DEBUG && end_tsc_reading(registers))
        go_on_after_tsc_reading();
    if ((vector == VECTOR_PAGE_FAULT && serve_page_fault(trap)) ||
        (vector == VECTOR_GENERAL_PROTECTION &&
         (begin_tsc_reading(registers) || notice_real_tsc())) ||
        (vector >= VECTOR_FIRST_INTERRUPT && !heed_interrupt(registers)))
        resume();
    if (vector < VECTOR_FIRST_INTERRUPT)
        raise_signal(trap);
    run_next();
}
