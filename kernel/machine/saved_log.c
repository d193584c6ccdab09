#include "kernel/machine/saved_log.h"

#include "arch/cpu.h"
#include "arch/paging.h"
#include "kernel/log/log.h"
#include "lib/format.h"
#include "lib/libc.h"

#define LARGEST_COPY (256 * MIB)
#define MOST_NUMBERS 9999
#define USUAL_NAME   "results.log"

static struct {
    volume_writer *writer;
    char *bytes;
    uint64_t capacity, size, written;
    bool overflowed, has_file;
    struct volume_write file;
    struct problem problem; /* why there is no file */
} copy;

static void keep(struct log_sink *sink, const char *bytes, size_t size)
{
    (void)sink;
    copy.overflowed |= size > copy.capacity - copy.size;
    if (!copy.overflowed) {
        memcpy(copy.bytes + copy.size, bytes, size);
        copy.size += size;
    }
}

void saved_log_open(volume_writer *writer)
{
    static struct log_sink sink = {.write = keep, .wants_records = true};

    copy.capacity = min_u64(memory_scratch_available() / 8, LARGEST_COPY);
    copy.bytes = writer ? memory_permanent(copy.capacity) : NULL;
    copy.writer = writer;
    if (copy.bytes)
        log_add_sink(&sink);
}

bool saved_log_possible(void)
{
    return copy.bytes;
}

/* FAT drops a dot or a blank at either end, which would make the name another file's. */
bool saved_log_can_be_called(const char *name)
{
    size_t length = strlen(name);

    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] < ' ' || strchr("\"*/:<>?\\|", name[i]))
            return false;
    return length && length < LOG_NAME_SIZE && !strchr(". ", name[0]) &&
           !strchr(". ", name[length - 1]);
}

static enum volume_result write_rest(bool create)
{
    copy.file.create = create;
    copy.file.physical = direct_map_physical(copy.bytes + copy.written);
    copy.file.offset = copy.written;
    copy.file.size = copy.size - copy.written;

    enum volume_result result = copy.writer(&copy.file);

    if (result == VOLUME_WRITTEN)
        copy.written = copy.size;
    return result;
}

static bool went_well(enum volume_result result, struct problem *problem)
{
    static const char *const reasons[] = {
        [VOLUME_EXISTS] = "every numbered name is taken",
        [VOLUME_READ_ONLY] = "the volume is read-only",
        [VOLUME_FULL] = "the volume is full",
        [VOLUME_FAILED] = "the firmware's driver failed",
    };

    return result == VOLUME_WRITTEN ||
           problem_set(problem, "cannot save the log as '%s': %s", copy.file.name, reasons[result]);
}

/* run.log becomes run-2.log. */
static void number_name(const char *name, unsigned number)
{
    const char *extension = name + strlen(name);

    for (const char *dot = name; (dot = strchr(dot + 1, '.'));)
        extension = dot;
    format(copy.file.name, sizeof(copy.file.name), "%.*s-%u%s", (int)(extension - name), name,
           number, extension);
}

bool saved_log_begin(const char *name, struct problem *problem)
{
    format(copy.file.name, sizeof(copy.file.name), "%s", name);

    enum volume_result result = write_rest(true);

    for (unsigned number = 2; result == VOLUME_EXISTS && number <= MOST_NUMBERS; number++) {
        number_name(name, number);
        result = write_rest(true);
    }
    copy.has_file = went_well(result, &copy.problem);
    if (copy.has_file)
        log_note("the log goes to '%s'", copy.file.name);
    *problem = copy.problem;
    return copy.has_file;
}

void saved_log_start(const char *name)
{
    struct problem problem;

    if (saved_log_possible() && !saved_log_begin(*name ? name : USUAL_NAME, &problem))
        log_note("%s", problem.text);
}

/* What fails now is tried again the next time, and reported at the end. */
void saved_log_flush(void)
{
    if (copy.has_file && copy.written < copy.size)
        write_rest(false);
}

const char *saved_log_name(void)
{
    return copy.has_file ? copy.file.name : NULL;
}

bool saved_log_finish(struct problem *problem)
{
    if (!copy.has_file)
        return problem_set(problem, "%s",
                           *copy.problem.text ? copy.problem.text : "the log was not saved");
    if (cpu_current()->index != 0)
        return problem_set(problem, "'%s' is unfinished: only CPU 0 can call the firmware",
                           copy.file.name);
    if (!went_well(write_rest(false), problem))
        return false;
    return !copy.overflowed || problem_set(problem, "'%s' is cut: only %'lu MiB of a log are kept",
                                           copy.file.name, copy.capacity / MIB);
}
