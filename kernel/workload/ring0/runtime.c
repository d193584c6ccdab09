#include "kernel/workload/ring0/runtime.h"

#include <linux/errno.h>

#include "arch/spinlock.h"
#include "arch/x86.h"
#include "include/bareperf.h"
#include "kernel/log/log.h"
#include "kernel/workload/loading.h"
#include "kernel/workload/ring0/heap.h"
#include "kernel/workload/ring0/printf.h"
#include "lib/libc.h"
#include "lib/random.h"
#include "lib/sort.h"

#define HEAP_BASE (4 * GIB)

#define RAND_MAX_BITS 31

static struct {
    struct workload *workload;
    uint64_t heap_size;
    struct heap heap;
    bool is_shared; /* by several CPUs at once */
    struct spinlock lock;
    size_t refused_size;
    uint64_t random;
    int error_number;
    char ending[320];
} runtime;

/* Code built with a stack protector reads its canary at FS:0x28. */
static const struct {
    uint64_t unused[5], canary;
} thread_block = {.canary = UINT64_C(0x9e3779b97f4a7c00)};

bool runtime_create(struct workload *workload, uint64_t heap_size)
{
    /* Aligning may cost one of the pages. */
    uint64_t size =
        align_down(max_u64(heap_size, 2 * LARGE_PAGE_SIZE), LARGE_PAGE_SIZE) - LARGE_PAGE_SIZE;
    void *memory = memory_scratch_raw(size, LARGE_PAGE_SIZE);

    runtime.workload = workload;
    runtime.heap_size = size;
    return memory &&
           paging_map(HEAP_BASE, direct_map_physical(memory), size,
                      MAP_WRITE | page_size_flag(workload->options->page_size, PAGES_LARGE));
}

void runtime_join(void)
{
    wrmsr(MSR_FS_BASE, (uint64_t)&thread_block);
}

void runtime_reset(bool is_shared)
{
    runtime.is_shared = is_shared;
    spinlock_release(&runtime.lock);
    runtime.heap = (struct heap){.next = HEAP_BASE, .end = HEAP_BASE + runtime.heap_size};
    runtime.workload->ending = NULL;
    runtime.refused_size = 0;
    runtime.random = 1;
    runtime.error_number = 0;
    runtime_join();
}

void runtime_lock(void)
{
    if (runtime.is_shared)
        spinlock_take(&runtime.lock);
}

void runtime_unlock(void)
{
    spinlock_release(&runtime.lock);
}

void runtime_report(void)
{
    if (runtime.refused_size)
        log_note("%s was refused %'zu bytes from its heap of %'lu MiB: --memory gives it more",
                 runtime.workload->name, runtime.refused_size, runtime.heap_size / MIB);
}

/* A fault is the one way out of a measuring window; log_fault() then tells the reason. */
void runtime_end(enum status status, const void *caller, const char *pattern, ...)
{
    const struct symbol *function = symbol_at(runtime.workload->object, (uint64_t)caller - 1);
    va_list arguments;

    va_start(arguments, pattern);
    format_list(runtime.ending, sizeof(runtime.ending), pattern, arguments);
    va_end(arguments);
    if (function)
        format_append(runtime.ending, sizeof(runtime.ending), " in %s", function->name);
    runtime.workload->ending = runtime.ending;
    runtime.workload->ending_status = status;
    __builtin_trap();
}

static void runtime_abort(void)
{
    runtime_end(STATUS_FAULT, CALLER, "called abort()");
}

static void runtime_exit(int status)
{
    runtime_end(STATUS_FAILED, CALLER, "called exit(%d)", status);
}

static void runtime_assert_fail(const char *test, const char *file, unsigned line)
{
    runtime_end(STATUS_FAULT, CALLER, "failed the assertion '%.150s' at %.80s:%u", test, file,
                line);
}

static void runtime_stack_check_fail(void)
{
    runtime_end(STATUS_FAULT, CALLER, "overran a buffer on the stack");
}

static void *unless_refused(void *memory, size_t size)
{
    if (!memory)
        runtime.refused_size = size;
    return memory;
}

void *runtime_aligned_alloc(size_t alignment, size_t size)
{
    runtime_lock();
    void *memory = heap_allocate(&runtime.heap, size, alignment);

    runtime_unlock();
    return unless_refused(memory, size);
}

static void *runtime_malloc(size_t size)
{
    return runtime_aligned_alloc(0, size);
}

void *bareperf_alloc(size_t size, size_t alignment)
{
    void *memory = runtime_aligned_alloc(alignment, size);

    return memory ? memset(memory, 0, size) : NULL;
}

static void *runtime_calloc(size_t count, size_t size)
{
    return bareperf_alloc(__builtin_mul_overflow(count, size, &size) ? SIZE_MAX : size, 0);
}

static int runtime_posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = runtime_aligned_alloc(alignment, size);
    return *memory ? 0 : ENOMEM;
}

static void *runtime_realloc(void *memory, size_t size)
{
    runtime_lock();
    memory = heap_resize(&runtime.heap, memory, size);
    runtime_unlock();
    return unless_refused(memory, size);
}

void runtime_free(void *memory)
{
    runtime_lock();
    heap_free(&runtime.heap, memory);
    runtime_unlock();
}

const void *bareperf_file(const char *name, size_t *size)
{
    const struct file *file = files_find(name);

    if (size)
        *size = file ? file->size : 0;
    return file ? file->data : NULL;
}

unsigned bareperf_cpu_index(void)
{
    return thread_current()->index;
}

unsigned bareperf_cpu_count(void)
{
    return thread_current()->team_size;
}

static int runtime_rand(void)
{
    return random_next(&runtime.random) >> (64 - RAND_MAX_BITS);
}

static void runtime_srand(unsigned seed)
{
    runtime.random = seed;
}

static int *runtime_errno_location(void)
{
    return &runtime.error_number;
}

/* Compilers inline these, but keep a call for a negative argument. */
static TAKES_DOUBLES double runtime_sqrt(double value)
{
    __asm__("sqrtsd %0, %0" : "+x"(value));
    return value;
}

static TAKES_DOUBLES float runtime_sqrtf(float value)
{
    __asm__("sqrtss %0, %0" : "+x"(value));
    return value;
}

/* From libgcc, for objects that the host command did not link with it. */
extern const char __popcountdi2[], __divti3[], __modti3[], __udivti3[], __umodti3[], __divmodti4[],
    __udivmodti4[];

#define IMPORT_AS_IS(name) IMPORT(name, name)

static const struct link_import core_imports[] = {
    IMPORT_AS_IS(bareperf_alloc),
    IMPORT_AS_IS(bareperf_file),
    IMPORT_AS_IS(bareperf_cpu_index),
    IMPORT_AS_IS(bareperf_cpu_count),
    IMPORT(malloc, runtime_malloc),
    IMPORT(calloc, runtime_calloc),
    IMPORT(realloc, runtime_realloc),
    IMPORT(aligned_alloc, runtime_aligned_alloc),
    IMPORT(posix_memalign, runtime_posix_memalign),
    IMPORT(free, runtime_free),
    IMPORT(abort, runtime_abort),
    IMPORT(exit, runtime_exit),
    IMPORT(__assert_fail, runtime_assert_fail),
    IMPORT(__stack_chk_fail, runtime_stack_check_fail),
    IMPORT(__errno_location, runtime_errno_location),
    IMPORT(rand, runtime_rand),
    IMPORT(srand, runtime_srand),
    IMPORT(qsort, sort),
    IMPORT(sqrt, runtime_sqrt),
    IMPORT(sqrtf, runtime_sqrtf),
    IMPORT_AS_IS(__popcountdi2),
    IMPORT_AS_IS(__divti3),
    IMPORT_AS_IS(__modti3),
    IMPORT_AS_IS(__divmodti4),
    IMPORT_AS_IS(__udivti3),
    IMPORT_AS_IS(__umodti3),
    IMPORT_AS_IS(__udivmodti4),
    {0},
};

const struct link_import *runtime_find(const char *name)
{
    static const struct link_import *const parts[] = {core_imports, stdio_imports, string_imports,
                                                      cxx_imports};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (const struct link_import *import = parts[i]; import->name; import++)
            if (strcmp(import->name, name) == 0)
                return import;
    return cxx_find_family(name);
}
