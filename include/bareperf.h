/*
 * The markers of regions, for any code; and the interface of workloads that run in ring 0. Such a
 * workload defines workload_run(). The part of the C library that it may use is listed in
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

.macro bareperf_marker type, name
.Lbareperf_marker\@:
    .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
    .pushsection .note.bareperf, "a?", @note
    .balign 4
    .long 9, .Lbareperf_end\@ - .Lbareperf_start\@, \type
    .asciz "bareperf"
    .balign 4
.Lbareperf_start\@:
    .long .Lbareperf_marker\@ - .
    .asciz "\name"
.Lbareperf_end\@:
    .balign 4
    .popsection
.endm

#define BAREPERF_BEGIN(name) bareperf_marker 1, name
#define BAREPERF_END(name)   bareperf_marker 2, name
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

/*
 * `stat` counts what lies between these as a region. `name` is a string literal. Each is one NOP to
 * any other system, and changes no register or flag. docs/regions.md has the rules and the bytes.
 */
#define BAREPERF_BEGIN(name) BAREPERF_MARKER(1, name)
#define BAREPERF_END(name)   BAREPERF_MARKER(2, name)

/* The name stands in a statement without operands, where % and braces mean nothing. */
/* clang-format off */
#define BAREPERF_MARKER(type, name)                            \
    do {                                                       \
    __asm__ volatile("" : : : "memory");                       \
    __asm__ volatile("990: .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\n"   \
                     ".pushsection .note.bareperf, \"a?\", @note\n" \
                     ".balign 4\n"                             \
                     ".long 9, 992f - 991f, " #type "\n"       \
                     ".asciz \"bareperf\"\n"                   \
                     ".balign 4\n"                             \
                     "991: .long 990b - .\n"                   \
                     ".ascii " BAREPERF_QUOTE(name) "\n"       \
                     ".byte 0\n"                               \
                     "992: .balign 4\n"                        \
                     ".popsection");                           \
    __asm__ volatile("" : : : "memory");                       \
    } while (0)
/* clang-format on */

#endif /* __ASSEMBLER__ */
#endif
