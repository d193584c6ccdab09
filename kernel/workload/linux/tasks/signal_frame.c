#include "kernel/workload/linux/tasks/signal_frame.h"

#include <linux/signal.h>

#include <asm/sigcontext.h>
#include <asm/ucontext.h>

#include "arch/x86.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/tasks/process.h"
#include "kernel/workload/linux/tasks/user.h"

#define RED_ZONE         128
#define VECTOR_ALIGNMENT 64
#define STACK_ALIGNMENT  16

#define FLAGS_CLEARED (RFLAGS_TF | RFLAGS_DF | RFLAGS_RF)

struct frame {
    uint64_t return_address;
    struct ucontext context;
    siginfo_t info;
};

/* Those that have one name in both structures. */
#define SAME_REGISTERS(X)                                                                          \
    X(rax)                                                                                         \
    X(rbx) X(rcx) X(rdx) X(rsi) X(rdi) X(rbp) X(r8) X(r9) X(r10) X(r11) X(r12) X(r13) X(r14) X(r15)

int64_t signal_write_info(uint64_t address, unsigned number, struct signal_cause cause)
{
    siginfo_t info = {0};

    info.si_signo = (int)number;
    info.si_code = cause.code;
    if (cause.code > 0 && number != SIGCHLD) {
        info.si_addr = (void *)cause.value;
    } else if (number) {
        info.si_pid = cause.sender;
        info.si_uid = cause.code == SI_TIMER ? 0 : view_caller()->user;
        info.si_ptr = (void *)cause.value; /* si_status has the same place */
    }
    return user_write(address, &info, sizeof(info));
}

int signal_stack_flags(void)
{
    const struct task_signals *signals = &current->signals;

    if (!signals->stack_size)
        return SS_DISABLE;
    return current->registers.at.rsp - signals->stack <= signals->stack_size ? SS_ONSTACK : 0;
}

static struct ucontext context_of(const struct task *task, uint64_t vector_state, uint64_t old_mask)
{
    const struct trap_frame *registers = &task->registers;

#define SAVE(name) .name = registers->name,
    return (struct ucontext){
        .uc_stack = {(void *)task->signals.stack, signal_stack_flags(), task->signals.stack_size},
        .uc_mcontext = {.rip = registers->at.rip,
                        .rsp = registers->at.rsp,
                        .eflags = registers->at.rflags,
                        .cs = SELECTOR_USER_CODE,
                        .err = registers->error_code,
                        .trapno = registers->vector,
                        .fpstate = (void *)vector_state,
                        SAME_REGISTERS(SAVE)},
        .uc_sigmask = old_mask,
    };
}

uint64_t signal_frame_size(void)
{
    return cpu_signal_state_size() + VECTOR_ALIGNMENT + sizeof(struct frame) + STACK_ALIGNMENT +
           sizeof(uint64_t);
}

bool signal_frame_push(unsigned number, const struct signal_action *action, uint64_t old_mask)
{
    struct task *task = current;
    struct trap_frame *registers = &task->registers;
    bool changes_stack = action->flags & SA_ONSTACK && !signal_stack_flags();
    uint64_t top = changes_stack ? task->signals.stack + task->signals.stack_size
                                 : registers->at.rsp - RED_ZONE;
    uint64_t vector_state = align_down(top - cpu_signal_state_size(), VECTOR_ALIGNMENT);
    uint64_t address =
        align_down(vector_state - sizeof(struct frame), STACK_ALIGNMENT) - sizeof(uint64_t);
    struct frame frame = {action->restorer, .context = context_of(task, vector_state, old_mask)};

    if (number == SIGSEGV)
        frame.context.uc_mcontext.cr2 = task->process->signals.causes[number - 1].value;
    cpu_save_vector_state(task->vector_state);
    if ((changes_stack || signal_stack_flags() == SS_ONSTACK) && address < task->signals.stack)
        return false;
    if (action->handler >= LOWER_HALF_END ||
        user_write(vector_state, task->vector_state, cpu_signal_state_size()) ||
        user_write(address, &frame, sizeof(frame)))
        return false;
    registers->rax = 0;
    registers->rdi = number;
    registers->rsi = address + offsetof(struct frame, info);
    registers->rdx = address + offsetof(struct frame, context);
    registers->at.rsp = address;
    registers->at.rip = action->handler;
    registers->at.rflags &= ~FLAGS_CLEARED;
    cpu_reset_signal_state();
    return !signal_write_info(registers->rsi, number, task->process->signals.causes[number - 1]);
}

/* The handler's RET has taken the return address. */
bool signal_frame_pop(void)
{
    struct task *task = current;
    struct trap_frame *registers = &task->registers;
    struct ucontext context;
    const struct sigcontext *saved = &context.uc_mcontext;

    if (user_read(&context, registers->at.rsp, sizeof(context)) ||
        (saved->rip >= LOWER_HALF_END && saved->rip < GENERATED_BASE))
        return false;
    if (saved->fpstate) {
        if (user_read(task->vector_state, (uint64_t)saved->fpstate, cpu_signal_state_size()))
            return false;
        cpu_load_signal_state(task->vector_state);
    }
#define RESTORE(name) registers->name = saved->name;
    SAME_REGISTERS(RESTORE)
    registers->at.rip = saved->rip;
    registers->at.rsp = saved->rsp;
    registers->at.rflags = saved->eflags;
    signal_set_mask(context.uc_sigmask);
    return true;
}
