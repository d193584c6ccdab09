/* What the image gives a ring-0 workload: include/bareperf.h, and a little of the C and C++
 * libraries. */
#ifndef KERNEL_WORKLOAD_RING0_RUNTIME_H
#define KERNEL_WORKLOAD_RING0_RUNTIME_H

#include "kernel/workload/ring0/link.h"
#include "kernel/workload/workload.h"

/* Maps a heap of up to `heap_size` bytes, for the rest of the command. False: out of memory. */
bool runtime_create(struct workload *workload, uint64_t heap_size);

/* Before each run: the first on the CPU that leads it, and the second on any other. */
void runtime_reset(bool is_shared);
void runtime_join(void);

/* Around a use of the heap or of the output. */
void runtime_lock(void);
void runtime_unlock(void);

/* Says so if an allocation has failed since runtime_reset(). */
void runtime_report(void);

/* NULL for a name that is not provided. */
const struct link_import *runtime_find(const char *name);

/* The parts of the list, each ending in a row without a name. */
extern const struct link_import stdio_imports[], string_imports[], cxx_imports[];

/* For the names that C++ has in many forms. NULL for any other. */
const struct link_import *cxx_find_family(const char *name);

/* "new" or "delete" for a form of those, and otherwise `name`. */
const char *cxx_plain_name(const char *name);

/* What the parts share. `caller` gives the message the workload's function. */
_Noreturn void runtime_end(enum status status, const void *caller, const char *pattern, ...)
    PRINTF_LIKE(3, 4);
void *runtime_aligned_alloc(size_t alignment, size_t size);
void runtime_free(void *memory);

#define CALLER __builtin_return_address(0)

#define IMPORT(name, function)                                                                     \
    {                                                                                              \
#name, function, false                                                                     \
    }

#endif
