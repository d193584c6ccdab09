#include "kernel/log/benchmark.h"

#include "kernel/log/json.h"
#include "lib/crc32.h"
#include "lib/libc.h"

#define CUT_MARK_SIZE 12

struct benchmark benchmark;

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void benchmark_set_name(const char *first, int count, char *const *others)
{
    char *name = benchmark.name;
    size_t length = strlen(first), kept = LONGEST_BENCHMARK_NAME - CUT_MARK_SIZE;
    uint32_t checksum = crc32_update(0, first, length + 1);

    format(name, sizeof(benchmark.name), "%s", first);
    for (int i = 0; i < count; i++) {
        format_append(name, sizeof(benchmark.name), " %s", others[i]);
        checksum = crc32_update(checksum, others[i], strlen(others[i]) + 1);
        length += 1 + strlen(others[i]);
    }
    if (length <= LONGEST_BENCHMARK_NAME)
        return;
    while (kept && continues_character(name[kept]))
        kept--;
    format(name + kept, CUT_MARK_SIZE + 1, "... %08x", checksum);
}

const char *benchmark_describe(char *text, size_t size)
{
    const struct parameters *parameters = &benchmark.parameters;

    format(text, size, "'%.80s'", benchmark.name);
    for (size_t i = 0; i < parameters->count; i++)
        format_append(text, size, "%s %s=%.40s", i ? "," : " with", parameters->list[i].name,
                      parameters->list[i].value);
    return text;
}

void json_benchmark(void)
{
    const struct parameters *parameters = &benchmark.parameters;

    json_string("benchmark", *benchmark.name ? benchmark.name : NULL);
    if (!parameters->count)
        return;
    json_begin_object("parameters");
    for (size_t i = 0; i < parameters->count; i++)
        json_string(parameters->list[i].name, parameters->list[i].value);
    json_end_object();
}
