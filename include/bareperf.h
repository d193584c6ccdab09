/*
 * For workloads that run in ring 0. A workload defines workload_run(), and needs this header only
 * for the functions named bareperf_. The part of the C library that it may also use is listed in
 * docs/workloads.md.
 */
#ifndef BAREPERF_H
#define BAREPERF_H

/* An image runs objects that were built for its own version or an earlier one. */
#define BAREPERF_INTERFACE_VERSION 1

#ifdef __ASSEMBLER__
/* clang-format off */
.pushsection .bareperf.version, "", @progbits
.long BAREPERF_INTERFACE_VERSION
.popsection
/* clang-format on */
#else

#include <stddef.h>

#define BAREPERF_QUOTE(text)        #text
#define BAREPERF_QUOTE_VALUE(macro) BAREPERF_QUOTE(macro)

__asm__(".pushsection .bareperf.version, \"\", @progbits\n"
        ".long " BAREPERF_QUOTE_VALUE(BAREPERF_INTERFACE_VERSION) "\n"
                                                                  ".popsection");

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Every run restores the workload's variables, empties its heap, runs its constructors, and then
 * calls these three in turn. Only workload_run() is required, and only it is measured. argv[0] is
 * the workload's name. A check that returns anything but 0 makes the exit status 1.
 */
void workload_setup(int argc, char **argv);
void workload_run(void);
int workload_check(void);

/* Zeroed memory on 2 MiB pages, or NULL. `alignment` is 0 or a power of two. free() takes it. */
void *bareperf_alloc(size_t size, size_t alignment);

/* The read-only bytes of a --file, by its base name, or NULL. They do not end in a NUL. */
const void *bareperf_file(const char *name, size_t *size);

/* Under --together, workload_run() is called on several CPUs at once. These give the caller's place
 * among them, from 0, and their number. Otherwise they give 0 and 1. */
unsigned bareperf_cpu_index(void);
unsigned bareperf_cpu_count(void);

/* Output is kept in memory and shown after the first run. `stream` is 1 (stdout) or 2 (stderr). */
void bareperf_write(int stream, const void *bytes, size_t size);
int bareperf_printf(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

#ifdef __cplusplus
}
#endif

/* Makes the compiler work out `value`, and finish its stores, without adding an instruction. */
#define BAREPERF_KEEP(value) __asm__ volatile("" : : "X"(value) : "memory")

#endif /* __ASSEMBLER__ */
#endif
