#include "kernel/measure/tables.h"

#include "arch/memory.h"
#include "kernel/request/files.h"
#include "lib/libc.h"

struct tables tables = {.events = &pmu_vendor_tables};

bool tables_open(struct problem *problem)
{
    const struct file *file = files_find(TABLES_FILE);
    const void *data = file ? file->data : NULL;

    tables = (struct tables){.events = &pmu_vendor_tables};
    if (!file)
        return true;
    if ((uintptr_t)data % sizeof(uint64_t)) {
        void *copy = memory_scratch_raw(file->size, sizeof(uint64_t));

        if (!copy)
            return problem_set(problem, "not enough memory for " TABLES_FILE);
        data = memcpy(copy, data, file->size);
    }
    return tables_read(&tables, data, file->size) ||
           problem_set(problem, TABLES_FILE " is damaged, or of another version: "
                                            "`bareperf tables --update` makes it anew");
}
