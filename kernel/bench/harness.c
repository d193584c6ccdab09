#include "kernel/bench/harness.h"

#include "kernel/log/log.h"
#include "kernel/machine/fault.h"
#include "kernel/request/files.h"
#include "lib/format.h"
#include "lib/libc.h"

/* Below 2 GiB, where an instruction can hold the address. Unmapped gaps catch stray accesses. */
#define SPILL_PAGE   (512 * MIB)
#define AREA_SPACING (256 * MIB)
#define AREA_SIZE    MIB

#define CODE_ALIGNMENT 64
#define DRAINING_NOPS  128

/* All that is generated besides the window's own code, the user's and the -alignment_offset. */
#define OWN_CODE_SIZE PAGE_SIZE

/* Register numbers as they are encoded. */
enum reg {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R14 = 14,
    R15,
    REGISTERS,
};

enum encoding {
    REX_W = 0x48,
    REX_R = 0x04,
    REX_B = 0x01,
    OPCODE_STORE = 0x89,
    OPCODE_LOAD = 0x8b,
    OPCODE_NOP = 0x90,
    OPCODE_MOV_IMMEDIATE = 0xb8,
    MODRM_REGISTER = 0xc0,
    MODRM_SIB = 0x04,
    SIB_ABSOLUTE = 0x25,
};

static const enum reg area_registers[] = {RSP, RBP, RSI, RDI, R14};
static const enum reg changed_by_start[] = {RAX, RCX, RDX, R8};

static struct {
    uint64_t registers[COUNT_OF(changed_by_start)];
    struct msr_reading {
        uint64_t low, high;
    } before, after;
} *const spills = (void *)SPILL_PAGE;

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

static bool map_memory(void)
{
    for (size_t i = 0; i < COUNT_OF(area_registers); i++)
        if (!paging_map_new(area_start(i), AREA_SIZE, MAP_WRITE))
            return false;
    return paging_map_new(SPILL_PAGE, PAGE_SIZE, MAP_WRITE);
}

enum status harness_open(struct harness *harness, const struct bench_options *options)
{
    struct problem problem;
    uint64_t size = 0;

    *harness = (struct harness){.options = options};
    for (unsigned part = 0; part < BENCH_PARTS; part++) {
        if (!options->code_files[part])
            continue;
        const struct file *file = files_require(options->code_files[part], &problem);

        if (!file)
            return log_bad_request(&problem);
        if (file->size >= 4 && memcmp(file->data, "\177ELF", 4) == 0)
            return log_error(STATUS_BAD_REQUEST,
                             "%s is an ELF file, and -code takes raw machine code: extract that "
                             "with `objcopy -O binary -j .text`",
                             file->name);
        harness->parts[part] = (struct harness_part){.code = file->data, .size = file->size};
        size += file->size * (part == PART_SNIPPET ? copies_in(options, true) : 1);
    }
    if (size > HARNESS_LARGEST_CODE)
        return log_error(STATUS_BAD_REQUEST,
                         "unrolled, the code has %'lu bytes, and may have %'lu: lower "
                         "-unroll_count, and raise -loop_count instead",
                         size, HARNESS_LARGEST_CODE);
    harness->body_size = size + options->alignment_offset + OWN_CODE_SIZE;
    return map_memory() ? STATUS_OK : log_out_of_memory("the snippet's memory");
}

static void emit_byte(struct window *window, uint8_t byte)
{
    window_emit(window, &byte, 1);
}

static void emit_constant(struct window *window, enum reg to, uint64_t value)
{
    emit_byte(window, REX_W | (to >= R8 ? REX_B : 0));
    emit_byte(window, OPCODE_MOV_IMMEDIATE + to % 8);
    window_emit(window, &value, sizeof(value));
}

static void emit_initial_registers(struct window *window)
{
    uint64_t values[REGISTERS] = {0};

    for (size_t i = 0; i < COUNT_OF(area_registers); i++)
        values[area_registers[i]] = area_start(i) + AREA_SIZE / 2;
    for (enum reg reg = RAX; reg < REGISTERS; reg++)
        emit_constant(window, reg, values[reg]);
}

static void emit_access(struct window *window, enum encoding opcode, enum reg reg,
                        const uint64_t *place)
{
    const uint8_t code[] = {REX_W | (reg >= R8 ? REX_R : 0), opcode, MODRM_SIB | reg % 8 << 3,
                            SIB_ABSOLUTE};
    uint32_t address = (uint64_t)place;

    window_emit(window, code, sizeof(code));
    window_emit(window, &address, sizeof(address));
}

/* Stores or loads the registers that START changes. Under -no_mem, R8 to R11 are the harness's. */
static void emit_spills(struct harness *harness, enum encoding opcode)
{
    for (size_t i = 0; i < COUNT_OF(changed_by_start); i++) {
        enum reg reg = changed_by_start[i];
        const uint8_t with_register[] = {REX_W | REX_B, opcode,
                                         MODRM_REGISTER | reg % 8 << 3 | (R9 + i) % 8};

        if (!harness->options->no_mem)
            emit_access(harness->window, opcode, reg, &spills->registers[i]);
        else if (reg != R8)
            window_emit(harness->window, with_register, sizeof(with_register));
    }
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
    emit_spills(harness, OPCODE_STORE);
    emit_msr_reading(harness, &spills->before);
    window_emit_start(window);
    emit_spills(harness, OPCODE_LOAD);
    /* Otherwise a snippet that uses those registers would start later than one that does not. */
    window_emit(window, lfence, sizeof(lfence));
    emit_part(harness, PART_LATE_INIT, 1);
    for (unsigned i = 0; harness->options->drain_front_end && i < DRAINING_NOPS; i++)
        window_emit(window, longest_nop, sizeof(longest_nop));
    if (loop_count)
        emit_constant(window, R15, loop_count);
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
    window_emit_stop(window);
    emit_msr_reading(harness, &spills->after);
    window_finish(window);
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
