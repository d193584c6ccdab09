#include "kernel/workload/builtin/builtin.h"

#include "kernel/log/log.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/random.h"
#include "lib/string.h"

#define LINE_SIZE                  64
#define FEWEST_CHASE_LOADS         1000000
#define FEWEST_SPRAWL_INSTRUCTIONS 1000000
#define BUFFER_BASE                (4 * GIB)

/* In kernel/workload/builtin/loops.asm, which goes from `empty` to `mix`. */
void branchy(uint64_t iterations);
void chase(const void *first, uint64_t loads);
void stream(const void *start, uint64_t size);
void sprawl(const void *code, uint64_t calls);
void hotspots(uint64_t tenth_in_iterations);
void mix(const void *buffer, uint64_t size);

static bool set_entry(struct workload *workload, uint64_t entry, uint64_t first, uint64_t second)
{
    workload->entry = entry;
    workload->arguments[0] = first;
    workload->arguments[1] = second;
    return true;
}

void *builtin_map_buffer(const struct workload *workload, uint64_t size)
{
    unsigned size_flag = page_size_flag(workload->options->page_size, PAGES_LARGE);

    if (size_flag && size < DIRECT_MAP_SIZE)
        size = align_up(size, LARGE_PAGE_SIZE);
    return paging_map_new(BUFFER_BASE, size, MAP_WRITE | size_flag) ? (void *)BUFFER_BASE : NULL;
}

static bool set_up_empty(struct workload *workload, uint64_t unused)
{
    return set_entry(workload, (uint64_t)empty, unused, 0);
}

static bool set_up_loop(struct workload *workload, uint64_t iterations)
{
    return set_entry(workload, iterations ? (uint64_t)loop : (uint64_t)empty, iterations, 0);
}

static bool set_up_branchy(struct workload *workload, uint64_t iterations)
{
    return set_entry(workload, iterations ? (uint64_t)branchy : (uint64_t)empty, iterations, 0);
}

/* Sattolo's shuffle gives one cycle through every line, in an order that no prefetcher follows. */
static bool set_up_chase(struct workload *workload, uint64_t size)
{
    struct line {
        _Alignas(LINE_SIZE) struct line *next;
    } *lines = builtin_map_buffer(workload, size);
    uint64_t count = size / LINE_SIZE, random = 1;

    if (!lines)
        return false;
    for (uint64_t i = 0; i < count; i++)
        lines[i].next = &lines[i];
    for (uint64_t i = count - 1; i > 0; i--) {
        struct line *other = &lines[(uint128_t)random_next(&random) * i >> 64], *next = other->next;

        other->next = lines[i].next;
        lines[i].next = next;
    }
    return set_entry(workload, (uint64_t)chase, (uint64_t)lines,
                     max_u64(count, FEWEST_CHASE_LOADS));
}

static bool set_up_stream(struct workload *workload, uint64_t size)
{
    void *buffer = builtin_map_buffer(workload, size);

    return buffer && set_entry(workload, (uint64_t)stream, (uint64_t)buffer, align_down(size, 8));
}

/* Long instructions that depend on nothing, so that only fetching them takes time. */
static bool set_up_sprawl(struct workload *workload, uint64_t size)
{
    static const uint8_t load_constant[10] = {0x48, 0xb8}; /* mov rax, 0 */
    static const uint8_t opcode_ret = 0xc3;
    uint64_t count = size / sizeof(load_constant);
    uint8_t *code = (uint8_t *)paging_map_generated(size + 1, MAP_WRITE | MAP_EXECUTE);

    if (!code)
        return false;
    for (uint64_t i = 0; i < count; i++)
        memcpy(code + i * sizeof(load_constant), load_constant, sizeof(load_constant));
    code[count * sizeof(load_constant)] = opcode_ret;
    return set_entry(workload, (uint64_t)sprawl, (uint64_t)code,
                     FEWEST_SPRAWL_INSTRUCTIONS / max_u64(count, 1) + 1);
}

static bool set_up_hotspots(struct workload *workload, uint64_t instructions)
{
    return set_entry(workload, (uint64_t)hotspots, max_u64(instructions / 10 / 2, 1), 0);
}

static bool set_up_mix(struct workload *workload, uint64_t size)
{
    void *buffer = builtin_map_buffer(workload, size);

    return buffer && set_entry(workload, (uint64_t)mix, (uint64_t)buffer, size);
}

const struct builtin builtins[] = {
#define BUILTIN(...) {__VA_ARGS__},
#include "kernel/workload/builtin/builtins.def"
    {0},
};

const struct builtin *builtin_find(const char *name)
{
    for (const struct builtin *builtin = builtins; builtin->name; builtin++)
        if (same_name(name, builtin->name))
            return builtin;
    return NULL;
}

static bool read_amount(const struct builtin *builtin, int argc, char **argv, uint64_t *amount,
                        struct problem *problem)
{
    int words = builtin->amount == AMOUNT_NONE ? 1 : 2;

    for (int i = 1; i < argc; i++)
        if (argv[i][0] == '-' && !is_digit(argv[i][1]))
            return problem_set(problem,
                               "'%.60s' is no argument of %s: options go before the workload",
                               argv[i], builtin->name);
    if (argc > words)
        return problem_set(problem, "%s takes %s, so '%.60s' is too many", builtin->name,
                           words == 1 ? "no argument" : "one argument", argv[words]);
    *amount = builtin->default_amount;
    if (argc < 2)
        return true;
    if (builtin->amount == AMOUNT_COUNT)
        return parse_count(argv[1], amount) ||
               problem_set(problem, "%s takes a whole number such as 1000000 or 1M, not '%.60s'",
                           builtin->name, argv[1]);
    return (parse_size(argv[1], amount) && *amount >= LINE_SIZE) ||
           problem_set(problem, "%s takes a size of at least %d bytes, such as 16K, not '%.60s'",
                       builtin->name, LINE_SIZE, argv[1]);
}

static enum status refuse_unknown(const char *name)
{
    struct suggestion suggestion = {.word = name};
    struct problem problem;

    for (const struct builtin *builtin = builtins; builtin->name; builtin++)
        suggestion_offer(&suggestion, builtin->name);
    for (size_t i = 0; files_at(i); i++)
        suggestion_offer(&suggestion, files_at(i)->name);
    problem_unknown(&problem, "workload", &suggestion,
                    "it is no file here, and `list workloads` shows the built-in ones");
    return log_bad_request(&problem);
}

static void find_sites(struct workload *workload)
{
    const struct object *image = kernel_object();

    for (const struct symbol *each = image->symbols; each < image->symbols + image->symbol_count;
         each++)
        if (each->start >= (uint64_t)empty && each->start <= (uint64_t)mix)
            regions_add_function(workload->regions, &workload->sites, each->name, each->start,
                                 false, regions_match(workload->regions, each->name));
}

static enum status load(struct workload *workload, const struct file *file, int argc, char **argv)
{
    const struct builtin *builtin = builtin_find(workload->name);
    struct problem problem;
    uint64_t amount = 0;

    (void)file;
    if (!builtin)
        return refuse_unknown(workload->name);
    workload->name = builtin->name;
    if (!read_amount(builtin, argc, argv, &amount, &problem))
        return log_bad_request(&problem);
    find_sites(workload);
    return builtin->set_up(workload, amount) ? STATUS_OK : log_out_of_memory("the workload's data");
}

/* A file with a built-in workload's name is reached as ./NAME. */
static bool recognises(const struct workload *workload, const char *name, const struct file *file)
{
    return !workload->options->program && (!file || builtin_find(name));
}

WORKLOAD_FORM(builtin, recognises, load);
