#include "kernel/log/json.h"

#include "lib/libc.h"
#include "lib/unicode.h"

static format_sink *output;
static bool needs_comma;

static PRINTF_LIKE(1, 2) void emit(const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    format_stream(output, NULL, pattern, arguments);
    va_end(arguments);
}

static void begin_member(const char *name)
{
    if (needs_comma)
        emit(",");
    if (name)
        emit("\"%s\":", name);
    needs_comma = true;
}

void json_begin(format_sink *sink)
{
    output = sink;
    needs_comma = false;
    emit("{");
}

void json_end(void)
{
    emit("}\n");
}

static void emit_character(uint32_t character)
{
    if (character == '"' || character == '\\')
        emit("\\%c", character);
    else if (character == '\n')
        emit("\\n");
    else if (character >= ' ' && character < 0x7f)
        output(NULL, character);
    else if (character < 0x10000)
        emit("\\u%04x", character);
    else
        emit("\\u%04x\\u%04x", 0xd800 + ((character - 0x10000) >> 10), 0xdc00 + character % 1024);
}

void json_span(const char *name, const char *text, size_t size)
{
    begin_member(name);
    emit("\"");
    for (const char *end = text + size; text < end;)
        emit_character(utf8_next(&text, end));
    emit("\"");
}

void json_string(const char *name, const char *text)
{
    if (text)
        json_span(name, text, strlen(text));
}

void json_number(const char *name, uint64_t value)
{
    begin_member(name);
    emit("%lu", value);
}

void json_hex(const char *name, uint64_t value)
{
    begin_member(name);
    emit("\"0x%lx\"", value);
}

void json_bool(const char *name, bool value)
{
    json_decimal(name, value ? "true" : "false");
}

void json_decimal(const char *name, const char *digits)
{
    begin_member(name);
    emit("%s", digits);
}

void json_begin_object(const char *name)
{
    json_decimal(name, "{");
    needs_comma = false;
}

void json_end_object(void)
{
    emit("}");
    needs_comma = true;
}

void json_begin_array(const char *name)
{
    json_decimal(name, "[");
    needs_comma = false;
}

void json_end_array(void)
{
    emit("]");
    needs_comma = true;
}
