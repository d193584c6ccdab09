#include "kernel/log/progress.h"

#include "arch/cpu.h"
#include "kernel/log/log.h"

#define INTERVAL_US 2000000

void progress_add(struct progress *progress, uint64_t runs)
{
    if (!progress->total)
        progress->next_note = deadline_after_us(INTERVAL_US);
    progress->total += runs;
}

void progress_step(struct progress *progress)
{
    if (++progress->done == progress->total || !deadline_passed(progress->next_note))
        return;
    if (progress->unit)
        log_note("%'lu of %'lu %s done", progress->done, progress->total, progress->unit);
    else
        log_note("CPU %u: %'lu of %'lu runs done", cpu_current()->index, progress->done,
                 progress->total);
    progress->next_note = deadline_after_us(INTERVAL_US);
}
