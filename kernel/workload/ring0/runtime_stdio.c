/* Printing, for ring-0 workloads. A FILE pointer is the number of its stream. */
#include "include/bareperf.h"
#include "kernel/workload/capture.h"
#include "kernel/workload/ring0/printf.h"
#include "kernel/workload/ring0/runtime.h"
#include "lib/libc.h"

#define STDOUT ((void *)STREAM_OUTPUT)
#define STDERR ((void *)STREAM_ERROR)

static void write_unlocked(intptr_t stream, const void *bytes, size_t size)
{
    capture_write(stream == STREAM_ERROR ? STREAM_ERROR : STREAM_OUTPUT, bytes, size);
}

void bareperf_write(int stream, const void *bytes, size_t size)
{
    runtime_lock();
    write_unlocked(stream, bytes, size);
    runtime_unlock();
}

static size_t runtime_fwrite(const void *items, size_t size, size_t count, void *stream)
{
    bareperf_write((intptr_t)stream, items, size * count);
    return count;
}

static void put_on_stream(void *stream, char c)
{
    write_unlocked((intptr_t)stream, &c, 1);
}

static int runtime_fputc(int c, void *stream)
{
    runtime_fwrite(&(char){(char)c}, 1, 1, stream);
    return (unsigned char)c;
}

static int runtime_putchar(int c)
{
    return runtime_fputc(c, STDOUT);
}

static int runtime_fputs(const char *text, void *stream)
{
    return runtime_fwrite(text, strlen(text), 1, stream);
}

static int runtime_puts(const char *text)
{
    runtime_lock();
    write_unlocked(STREAM_OUTPUT, text, strlen(text));
    put_on_stream(STDOUT, '\n');
    runtime_unlock();
    return '\n';
}

static int runtime_fflush(void)
{
    return 0;
}

static int runtime_vfprintf(void *stream, const char *pattern, va_list arguments)
{
    runtime_lock();
    int count = printf_stream(put_on_stream, stream, pattern, arguments);

    runtime_unlock();
    return count;
}

static int runtime_vprintf(const char *pattern, va_list arguments)
{
    return runtime_vfprintf(STDOUT, pattern, arguments);
}

struct room {
    char *next;
    size_t size;
};

static void put_in_room(void *context, char c)
{
    struct room *room = context;

    if (room->size > 1) {
        *room->next++ = c;
        room->size--;
    }
}

static int runtime_vsnprintf(char *buffer, size_t size, const char *pattern, va_list arguments)
{
    struct room room = {buffer, size};
    int count = printf_stream(put_in_room, &room, pattern, arguments);

    if (size)
        *room.next = '\0';
    return count;
}

/* The body of a function whose last named parameter is `pattern`. */
#define FORWARD(call)                                                                              \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, pattern);                                                              \
        int count = call;                                                                          \
        va_end(arguments);                                                                         \
        return count;                                                                              \
    }

#define UNUSED __attribute__((unused))

/* clang-format off */
TAKES_DOUBLES int bareperf_printf(const char *pattern, ...)
    FORWARD(runtime_vprintf(pattern, arguments))

static TAKES_DOUBLES int runtime_fprintf(void *stream, const char *pattern, ...)
    FORWARD(runtime_vfprintf(stream, pattern, arguments))

static TAKES_DOUBLES int runtime_sprintf(char *buffer, const char *pattern, ...)
    FORWARD(runtime_vsnprintf(buffer, SIZE_MAX, pattern, arguments))

static TAKES_DOUBLES int runtime_snprintf(char *buffer, size_t size, const char *pattern, ...)
    FORWARD(runtime_vsnprintf(buffer, size, pattern, arguments))

/* What glibc's headers call under _FORTIFY_SOURCE, which some distributions turn on. */
static TAKES_DOUBLES int fortified_printf(UNUSED int level, const char *pattern, ...)
    FORWARD(runtime_vprintf(pattern, arguments))

static TAKES_DOUBLES int fortified_fprintf(void *stream, UNUSED int level, const char *pattern, ...)
    FORWARD(runtime_vfprintf(stream, pattern, arguments))

static TAKES_DOUBLES int fortified_sprintf(char *buffer, UNUSED int level, size_t room,
                                           const char *pattern, ...)
    FORWARD(runtime_vsnprintf(buffer, room, pattern, arguments))

static TAKES_DOUBLES int fortified_snprintf(char *buffer, size_t size, UNUSED int level,
                                            size_t room, const char *pattern, ...)
    FORWARD(runtime_vsnprintf(buffer, min_u64(size, room), pattern, arguments))

const struct link_import stdio_imports[] = {
                        /* clang-format on */
                        {"stdout", STDOUT, .is_variable = true},
                        {"stderr", STDERR, .is_variable = true},
                        IMPORT(bareperf_write, bareperf_write),
                        IMPORT(bareperf_printf, bareperf_printf),
                        IMPORT(printf, bareperf_printf),
                        IMPORT(fprintf, runtime_fprintf),
                        IMPORT(sprintf, runtime_sprintf),
                        IMPORT(snprintf, runtime_snprintf),
                        IMPORT(vprintf, runtime_vprintf),
                        IMPORT(vfprintf, runtime_vfprintf),
                        IMPORT(vsnprintf, runtime_vsnprintf),
                        IMPORT(__printf_chk, fortified_printf),
                        IMPORT(__fprintf_chk, fortified_fprintf),
                        IMPORT(__sprintf_chk, fortified_sprintf),
                        IMPORT(__snprintf_chk, fortified_snprintf),
                        IMPORT(puts, runtime_puts),
                        IMPORT(putchar, runtime_putchar),
                        IMPORT(putc, runtime_fputc),
                        IMPORT(fputc, runtime_fputc),
                        IMPORT(fputs, runtime_fputs),
                        IMPORT(fwrite, runtime_fwrite),
                        IMPORT(fflush, runtime_fflush),
                        {0},
};
