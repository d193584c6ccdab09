#include "kernel/bench/harness.h"

#include "kernel/bench/emit.h"
#include "kernel/log/log.h"
#include "kernel/machine/fault.h"
#include "kernel/request/files.h"
#include "kernel/workload/elf.h"
#include "lib/format.h"

/* Unmapped gaps catch stray accesses. */
#define AREA_SPACING (256 * MIB)
#define AREA_SIZE    MIB

#define CODE_ALIGNMENT 64
#define DRAINING_NOPS  128

/* All that is generated besides the window's own code, the user's and the -alignment_offset. */
#define OWN_CODE_SIZE PAGE_SIZE

static const enum reg area_registers[] = {RSP, RBP, RSI, RDI, R14};

static const uint8_t lfence[] = {0x0f, 0xae, 0xe8};
static const uint8_t longest_nop[15] = {0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84};

static const char *const part_names[BENCH_PARTS] = {"one_time_init", "init", "late_init",
                                                    "snippet"};

static uint64_t area_start(size_t index)
{
    return SPILL_PAGE + (index + 1) * AREA_SPACING;
}

static uint64_t copies_in(const struct bench_options *options, bool longer)
{
    return options->unroll_count * (longer + !options->basic_mode);
}

/* With large pages, each area is the first half of one. */
static bool map_memory(enum page_size pages)
{
    unsigned size_flag = page_size_flag(pages, PAGES_SMALL);

    for (size_t i = 0; i < COUNT_OF(area_registers); i++)
        if (!paging_map_new(area_start(i), size_flag ? LARGE_PAGE_SIZE : AREA_SIZE,
                            MAP_WRITE | size_flag))
            return false;
    return paging_map_new(SPILL_PAGE, PAGE_SIZE, MAP_WRITE);
}

static enum status open_part(struct harness *harness, enum bench_part which)
{
    struct problem problem;
    const struct file *file = files_require(harness->options->code_files[which], &problem);

    if (!file)
        return log_bad_request(&problem);
    if (elf_has_magic(file->data, file->size))
        return log_error(STATUS_BAD_REQUEST,
                         "%s is an ELF file, and -code takes raw machine code: extract that "
                         "with `objcopy -O binary -j .text`",
                         file->name);
    harness->parts[which] = (struct harness_part){file->data, file->size,
                                                  .markers = markers_count(file->data, file->size)};
    if (harness->parts[which].markers && which < PART_LATE_INIT)
        return log_error(
            STATUS_BAD_REQUEST,
            "the %s code has a marker to pause or resume counting, but runs before counting starts",
            part_names[which]);
    return STATUS_OK;
}

enum status harness_open(struct harness *harness, const struct bench_options *options)
{
    uint64_t size = 0;

    *harness = (struct harness){.options = options};
    for (unsigned which = 0; which < BENCH_PARTS; which++) {
        const struct harness_part *part = &harness->parts[which];
        enum status status = options->code_files[which] ? open_part(harness, which) : STATUS_OK;

        if (status != STATUS_OK)
            return status;
        size += (part->size + part->markers * MARKER_CODE_SIZE) *
                (which == PART_SNIPPET ? copies_in(options, true) : 1);
    }
    if (size > HARNESS_LARGEST_CODE)
        return log_error(STATUS_BAD_REQUEST,
                         "unrolled, the code has %'lu bytes, and may have %'lu: lower "
                         "-unroll_count, and raise -loop_count instead",
                         size, HARNESS_LARGEST_CODE);
    harness->body_size = size + options->alignment_offset + OWN_CODE_SIZE;
    if (harness_has_markers(harness))
        harness->body_size += (HARNESS_TRIAL_MARKERS + 1) * (MARKER_SIZE + MARKER_CODE_SIZE);
    return map_memory(options->conditions.page_size) ? STATUS_OK
                                                     : log_out_of_memory("the snippet's memory");
}

struct harness harness_for_marker_trial(const struct harness *harness,
                                        struct bench_options *options)
{
    *options = (struct bench_options){.unroll_count = HARNESS_TRIAL_MARKERS,
                                      .basic_mode = true,
                                      .no_mem = harness->options->no_mem};
    return (struct harness){
        .options = options,
        .window = harness->window,
        .parts[PART_SNIPPET] = {resume_marker, MARKER_SIZE, .markers = 1},
    };
}

static void emit_initial_registers(struct window *window)
{
    uint64_t values[REGISTERS] = {0};

    for (size_t i = 0; i < COUNT_OF(area_registers); i++)
        values[area_registers[i]] = area_start(i) + AREA_SIZE / 2;
    for (enum reg reg = RAX; reg < REGISTERS; reg++)
        emit_constant(window, reg, values[reg]);
}

static void emit_msr_reading(struct harness *harness, const struct msr_reading *reading)
{
    static const uint8_t rdmsr[] = {0x0f, 0x32};

    if (!harness->msr)
        return;
    emit_constant(harness->window, RCX, *harness->msr);
    window_emit(harness->window, rdmsr, sizeof(rdmsr));
    emit_access(harness->window, OPCODE_STORE, RAX, &reading->low);
    emit_access(harness->window, OPCODE_STORE, RDX, &reading->high);
}

uint64_t harness_msr_change(void)
{
    return (spills->after.high << 32 | spills->after.low) -
           (spills->before.high << 32 | spills->before.low);
}

static void emit_part(struct harness *harness, enum bench_part which, uint64_t copies)
{
    struct harness_part *part = &harness->parts[which];

    part->start = (uint64_t)harness->window->next;
    part->copies = copies;
    for (uint64_t copy = 0; part->size && copy < copies; copy++)
        window_emit(harness->window, part->code, part->size);
}

static void emit_loop_end(struct window *window, uint64_t loop_start)
{
    static const uint8_t dec_r15_jnz[] = {0x49, 0xff, 0xcf, 0x0f, 0x85};

    window_emit(window, dec_r15_jnz, sizeof(dec_r15_jnz));
    uint32_t displacement = loop_start - ((uint64_t)window->next + sizeof(displacement));

    window_emit(window, &displacement, sizeof(displacement));
}

static void begin(struct harness *harness, const struct pmu_pass *pass)
{
    for (unsigned part = 0; part < BENCH_PARTS; part++)
        harness->parts[part].copies = 0;
    window_begin(harness->window, pass);
}

void harness_build_one_time_init(struct harness *harness)
{
    begin(harness, NULL);
    emit_initial_registers(harness->window);
    emit_part(harness, PART_ONE_TIME_INIT, 1);
    window_finish(harness->window);
}

/* Everything before the first copy. */
static void emit_prologue(struct harness *harness, uint64_t loop_count)
{
    struct window *window = harness->window;

    emit_initial_registers(window);
    emit_part(harness, PART_INIT, 1);
    emit_spills(window, harness->options->no_mem, OPCODE_STORE);
    emit_msr_reading(harness, &spills->before);
    window_emit_start(window);
    emit_spills(window, harness->options->no_mem, OPCODE_LOAD);
    if (harness_has_markers(harness))
        markers_emit_first_step(window, harness->options->no_mem);
    /* Otherwise a snippet that uses those registers would start later than one that does not. */
    window_emit(window, lfence, sizeof(lfence));
    emit_part(harness, PART_LATE_INIT, 1);
    for (unsigned i = 0; harness->options->drain_front_end && i < DRAINING_NOPS; i++)
        window_emit(window, longest_nop, sizeof(longest_nop));
    if (loop_count)
        emit_constant(window, R15, loop_count);
}

/* Everything after the last copy. The snippet may have ended in a pause. */
static void emit_epilogue(struct harness *harness)
{
    struct window *window = harness->window;
    uint8_t *last_marker = window->next;

    if (harness_has_markers(harness)) {
        window_emit(window, resume_marker, MARKER_SIZE);
        markers_emit_last_step(window, harness->options->no_mem);
    }
    window_emit_stop(window);
    emit_msr_reading(harness, &spills->after);
    window_finish(window);
    if (harness_has_markers(harness))
        markers_link(window, harness->options->no_mem, last_marker, MARKER_SIZE);
}

/* Empty if there is no such copy. */
static struct memory_range copy_of(const struct harness_part *part, uint64_t copy)
{
    uint64_t start = part->start + copy * part->size;

    return (struct memory_range){start, start + (copy < part->copies ? part->size : 0)};
}

void harness_build(struct harness *harness, const struct pmu_pass *pass, bool longer)
{
    struct window *window = harness->window;
    uint64_t copies = copies_in(harness->options, longer);
    uint64_t loop_count = copies ? harness->options->loop_count : 0;

    /* A trial gives the prologue's length, so that the padding can go before it, uncounted. */
    begin(harness, pass);
    emit_prologue(harness, loop_count);
    uint64_t padding =
        -(uint64_t)window->next % CODE_ALIGNMENT + harness->options->alignment_offset;

    begin(harness, pass);
    while (padding--)
        emit_byte(window, OPCODE_NOP);
    emit_prologue(harness, loop_count);
    emit_part(harness, PART_SNIPPET, copies);
    if (loop_count)
        emit_loop_end(window, harness->parts[PART_SNIPPET].start);
    emit_epilogue(harness);
    harness->user_code[0] = copy_of(&harness->parts[PART_INIT], 0);
    harness->user_code[1] = copy_of(&harness->parts[PART_LATE_INIT], 0);
    harness->user_code[2] = copy_of(&harness->parts[PART_SNIPPET], 0);
    harness->user_code[3] = copy_of(&harness->parts[PART_SNIPPET], max_u64(copies, 2) - 1);
    for (enum bench_part which = PART_LATE_INIT; which <= PART_SNIPPET; which++) {
        const struct harness_part *part = &harness->parts[which];

        for (uint64_t copy = 0; part->markers && copy < part->copies; copy++)
            markers_link(window, harness->options->no_mem,
                         (uint8_t *)part->start + copy * part->size, part->size);
    }
}

enum status harness_log_fault(const struct harness *harness, const struct call *call)
{
    /* A breakpoint is a trap: RIP is past it, perhaps in the next copy. */
    uint64_t is_past = call->fault.frame.vector == VECTOR_BREAKPOINT;
    uint64_t address = call->fault.frame.at.rip - is_past;
    struct symbol symbol = {0};
    struct object object = {.name = "bench", .symbols = &symbol, .symbol_count = 1};
    struct fault_site site = {
        .name = "bench",
        .limit_us = call->limit_us,
        .object = &object,
        .stack = {area_start(0), area_start(0) + AREA_SIZE},
    };
    char name[40];

    for (unsigned i = 0; i < BENCH_PARTS; i++) {
        const struct harness_part *part = &harness->parts[i];

        if (address - part->start >= part->size * part->copies)
            continue;
        uint64_t copy = (address - part->start) / part->size;

        format(name, sizeof(name), "copy %lu of the snippet", copy + 1);
        symbol = (struct symbol){part->start + copy * part->size, part->size + is_past,
                                 copy ? name : part_names[i]};
        object.start = symbol.start;
        object.end = symbol.start + symbol.size;
    }
    return log_fault(&call->fault, &site);
}
