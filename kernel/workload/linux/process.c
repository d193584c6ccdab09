#include "kernel/workload/linux/process.h"

#include "arch/cpu.h"
#include "arch/x86.h"
#include "kernel/workload/loading.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/random.h"

#define MSR_STAR  0xc0000081
#define MSR_LSTAR 0xc0000082
#define MSR_FMASK 0xc0000084

/* SYSRET finds its selectors 8 and 16 above this one. */
#define SYSRET_SELECTORS (SELECTOR_USER_DATA - 8)

/* TF, DF, NT and AC. IF stays, so that samples by vector see system calls too. */
#define FLAGS_CLEARED (BIT(8) | BIT(10) | BIT(14) | BIT(18))

extern const char system_call_entry[];
_Noreturn void process_leave(void);

void process_end(enum status status, const char *pattern, ...)
{
    va_list arguments;

    current->status = status;
    if (status != STATUS_OK) {
        va_start(arguments, pattern);
        format_list(current->ending, sizeof(current->ending), pattern, arguments);
        va_end(arguments);
    }
    process_leave();
}

static void set_up_cpu(struct thread *thread)
{
    wrmsr(MSR_FS_BASE, 0);
    wrmsr(MSR_GS_BASE, (uint64_t)thread);
    wrmsr(MSR_KERNEL_GS_BASE, 0);
    wrmsr(MSR_EFER, (rdmsr(MSR_EFER) & ~EFER_SCE) | (thread ? EFER_SCE : 0));
}

void process_attach(struct thread *thread, struct process *process)
{
    thread->process = process;
    wrmsr(MSR_STAR, (uint64_t)SYSRET_SELECTORS << 48 | (uint64_t)SELECTOR_KERNEL_CODE << 32);
    wrmsr(MSR_LSTAR, (uint64_t)system_call_entry);
    wrmsr(MSR_FMASK, FLAGS_CLEARED);
    set_up_cpu(thread);
}

void process_detach(void)
{
    set_up_cpu(NULL);
}

void process_random(void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = random_next(&current->random);

        memcpy((char *)bytes + done, &word, min_u64(size - done, sizeof(word)));
    }
}
