#include "kernel/log/log.h"

#include "kernel/log/benchmark.h"
#include "kernel/log/json.h"
#include "kernel/log/summary.h"
#include "lib/crc32.h"
#include "lib/format.h"
#include "lib/libc.h"

#define FORMAT_VERSION 1

#define NOTES_REMEMBERED 64

static const char record_mark[] = "{\"bareperf\"";

static struct log_sink *sinks;
static unsigned generation;
static const char *memory_advice = "give the machine more (--memory)";

static struct {
    char bytes[256];
    size_t size;
    bool is_record, is_open;
    size_t mark_matched;
} line;

static struct tally {
    unsigned command;
    uint64_t records;
    uint32_t record_crc, text_crc;
} tally;

static struct {
    const char *name;
    unsigned line;
} source;

static struct {
    bool are_left_out;
    uint32_t checksums[NOTES_REMEMBERED];
    size_t count;
} repeats;

void log_add_sink(struct log_sink *sink)
{
    sink->next = sinks;
    sinks = sink;
}

static void flush(void)
{
    for (struct log_sink *sink = sinks; sink; sink = sink->next)
        if (sink->wants_records || !line.is_record)
            sink->write(sink, line.bytes, line.size);
    line.size = 0;
}

static void put(char c)
{
    if (line.size == sizeof(line.bytes))
        flush();
    line.bytes[line.size++] = c;
    line.is_open = true;
}

static void end_line(void)
{
    put('\r');
    put('\n');
    flush();
    line.is_record = line.is_open = false;
    line.mark_matched = 0;
}

static void put_record(void *unused, char c)
{
    (void)unused;
    if (c == '\n') {
        tally.records++;
        end_line();
    } else {
        tally.record_crc = crc32_update(tally.record_crc, &c, 1);
        put(c);
    }
}

/* Blanks stay out of the text's checksum, since terminals and editors trim and expand them. */
static void put_visible(void *unused, char c)
{
    (void)unused;
    if (((unsigned char)c < ' ' && c != '\t') || c == 0x7f)
        c = '?';
    line.mark_matched = c == record_mark[line.mark_matched] ? line.mark_matched + 1 : c == '{';
    if (!record_mark[line.mark_matched]) {
        line.mark_matched = 0;
        put(' ');
    }
    if ((unsigned char)c > ' ')
        tally.text_crc = crc32_update(tally.text_crc, &c, 1);
    put(c);
}

static void put_text(void *unused, char c)
{
    if (c == '\n')
        end_line();
    else
        put_visible(unused, c);
}

void log_text(const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    format_stream(put_text, NULL, pattern, arguments);
    va_end(arguments);
}

void log_paragraph(size_t columns, const char *margin, const char *label, int label_width,
                   const char *text)
{
    const size_t room = columns - strlen(margin) - label_width;

    for (; *text; label = "") {
        size_t length = strlen(text);

        if (length > room)
            for (length = room; length > 1 && text[length] != ' ';)
                length--;
        log_text("%s%-*s%.*s\n", margin, label_width, label, (int)length, text);
        text += length + (text[length] == ' ');
    }
}

void log_echo(const char *text)
{
    for (; *text; text++) {
        if (*text == '\b')
            put(*text);
        else
            put_visible(NULL, *text);
    }
    flush();
}

void log_leave_out_repeats(void)
{
    repeats.are_left_out = true;
}

static void add_to_checksum(void *checksum, char c)
{
    *(uint32_t *)checksum = crc32_update(*(uint32_t *)checksum, &c, 1);
}

static bool is_repeat(const char *pattern, va_list arguments)
{
    uint32_t checksum = 0;

    format_stream(add_to_checksum, &checksum, pattern, arguments);
    for (size_t i = 0; i < min_u64(repeats.count, NOTES_REMEMBERED); i++)
        if (repeats.checksums[i] == checksum)
            return true;
    repeats.checksums[repeats.count++ % NOTES_REMEMBERED] = checksum;
    return false;
}

void log_note(const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    bool is_left_out = repeats.are_left_out && is_repeat(pattern, arguments);

    va_end(arguments);
    if (is_left_out)
        return;
    log_text("bareperf: ");
    va_start(arguments, pattern);
    format_stream(put_visible, NULL, pattern, arguments);
    va_end(arguments);
    end_line();
}

static void write_screen(struct log_sink *sink, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        bool printable = (bytes[i] >= ' ' && bytes[i] <= '~') || bytes[i] == '\t';

        if (bytes[i] != '\n' && bytes[i] != '\r')
            sink->write(sink, printable ? &bytes[i] : "?", 1);
        if (bytes[i] == '\n' || i + 1 == size)
            sink->write(sink, "\r\n", 2);
    }
}

void log_screen(const char *bytes, size_t size)
{
    for (struct log_sink *sink = sinks; sink; sink = sink->next)
        if (!sink->wants_records)
            write_screen(sink, bytes, size);
}

void log_record(const char *type)
{
    line.is_record = true;
    json_begin(put_record);
    json_number("bareperf", FORMAT_VERSION);
    json_string("type", type);
}

void log_result(const char *type)
{
    log_record(type);
    json_number("command", tally.command);
}

void log_json_text(void)
{
    json_begin(put_text);
}

void log_set_source(const char *name, unsigned line_number)
{
    source.name = name;
    source.line = line_number;
}

enum status log_error(enum status status, const char *pattern, ...)
{
    char message[1024] = "", which[256];
    va_list arguments;

    if (source.name)
        format(message, sizeof(message), "%s line %u: ", source.name, source.line);
    if (benchmark.is_one_of_several && *benchmark.name)
        format_append(message, sizeof(message), "%s: ", benchmark_describe(which, sizeof(which)));
    size_t used = strlen(message);

    va_start(arguments, pattern);
    format_list(message + used, sizeof(message) - used, pattern, arguments);
    va_end(arguments);

    log_note("%s", message);
    summary_add_error(message);
    log_result("error");
    json_string("message", message);
    json_benchmark();
    if (source.name)
        json_number("line", source.line);
    json_end();
    return status;
}

void log_set_memory_advice(const char *advice)
{
    memory_advice = advice;
}

enum status log_out_of_memory(const char *purpose)
{
    return log_error(STATUS_BAD_REQUEST, "not enough memory for %s: ask for less, or %s", purpose,
                     memory_advice);
}

void log_command_done(const char *name, enum status status)
{
    log_result("done");
    json_string("name", name);
    json_number("status", status);
    json_end();
    summary_add_command(name, status);
    tally.command++;
    benchmark = (struct benchmark){0};
    repeats.are_left_out = false;
    repeats.count = 0;
}

void log_abandon_line(void)
{
    if (line.is_open)
        (line.is_record ? put_record : put_text)(NULL, '\n');
}

void log_begin(void)
{
    end_line();
    tally = (struct tally){0};
    summary = (struct summary){0};
    generation++;
}

unsigned log_generation(void)
{
    return generation;
}

void log_end(enum status status)
{
    struct tally before = tally;

    log_record("end");
    json_number("status", status);
    json_number("records", before.records);
    json_number("crc32", before.record_crc);
    json_number("text_crc32", before.text_crc);
    json_end();
}
