#include "kernel/probe/marker_code.h"

#include "kernel/probe/emit.h"

/* Of the code before the test of the depth and each of the two ways after it; and of one reading.
 */
#define FRAME_SIZE   (64 + 2 * 112)
#define READING_SIZE 23

#define IN_PAGE(member)           offsetof(struct tally_page, member)
#define IN_REGION(region, member) (region_offset(region) + offsetof(struct region_sums, member))

/* In the word that has both. */
#define ONE_DEEPER    1
#define ONE_MORE_CALL 0x10000

/* The operations in a ModRM's register field. */
enum operation {
    OPERATION_ADD = 0,
    OPERATION_ADC = 2,
    OPERATION_SUB = 5,
    OPERATION_CMP = 7,
};

#define LFENCE "\x0f\xae\xe8"

static const struct {
    enum reg reg;
    uint32_t offset;
} saved[] = {{REG_AX, IN_PAGE(rax)}, {REG_CX, IN_PAGE(rcx)}, {REG_DX, IN_PAGE(rdx)}};

static uint32_t region_offset(unsigned region)
{
    return IN_PAGE(regions) + region * sizeof(struct region_sums);
}

size_t marker_code_size(uint32_t slots)
{
    return FRAME_SIZE + (size_t)2 * READING_SIZE * pmu_slot_count(slots);
}

/* LAHF and SETO, since the stack may have a red zone and POPF is slow. */
static uint8_t *emit_saving(uint8_t *code)
{
    for (size_t i = 0; i < COUNT_OF(saved); i++)
        code = emit_on_gs(code, STORE_64, saved[i].reg, saved[i].offset);
    return emit_on_gs(EMIT(code, "\x9f\x0f\x90\xc0"), "\x89", REG_AX, IN_PAGE(flags));
}

/* ADD AL, 0x7f overflows if SETO gave 1. Then comes SAHF. */
static uint8_t *emit_restoring(uint8_t *code)
{
    code = EMIT(emit_on_gs(code, "\x8b", REG_AX, IN_PAGE(flags)), "\x04\x7f\x9e");
    for (size_t i = 0; i < COUNT_OF(saved); i++)
        code = emit_on_gs(code, LOAD_64, saved[i].reg, saved[i].offset);
    return code;
}

/* EDX:EAX, by ADD and ADC or by SUB and SBB. */
static uint8_t *emit_booking(uint8_t *code, bool adds, uint32_t offset)
{
    code = emit_on_gs(code, adds ? "\x01" : "\x29", REG_AX, offset);
    return emit_on_gs(code, adds ? "\x11" : "\x19", REG_DX, offset + sizeof(uint32_t));
}

static uint8_t *emit_readings(uint8_t *code, const struct marker *marker, unsigned region)
{
    uint32_t counters = marker->slots & PMU_COUNTER_SLOTS, values = IN_REGION(region, values);

    code = emit_on_gs(code, "\x48\xff", 0, IN_PAGE(markers)); /* INC */
    code = emit_on_gs(code, LOAD_64, REG_AX, IN_PAGE(markers));
    code = emit_on_gs(code, marker->is_end ? "\x48\x01" : "\x48\x29", REG_AX,
                      IN_REGION(region, markers));
    code = EMIT(code, LFENCE);
    if (marker->slots & PMU_CLOCK_SLOTS) {
        code = marker->traps_for_clock ? emit_number(code, OPCODE_INT3, 1) : EMIT(code, "\x0f\x31");
        code = emit_booking(code, marker->is_end,
                            values + pmu_slot_count(counters) * sizeof(uint64_t));
    }
    PMU_FOR_EACH_SLOT (slot, counters) {
        code =
            emit_number(EMIT(code, "\xb9"), pmu_rdpmc_index(slot), sizeof(uint32_t)); /* to ECX */
        code = emit_booking(EMIT(code, "\x0f\x33"), marker->is_end,
                            values + pmu_reader_index(counters, slot) * sizeof(uint64_t));
    }
    return EMIT(code, LFENCE);
}

/* An end has lowered the depth already, and borrowed if it had no beginning. */
static uint8_t *emit_way(uint8_t *code, const struct marker *marker, bool is_outermost)
{
    if (marker->is_end)
        code = emit_number(
            emit_on_gs(code, "\x48\x83", OPERATION_ADC, IN_REGION(marker->region, stray_ends)), 0,
            1);
    else
        code =
            emit_number(emit_on_gs(code, "\x48\x81", OPERATION_ADD, region_offset(marker->region)),
                        ONE_DEEPER + (is_outermost ? ONE_MORE_CALL : 0), sizeof(uint32_t));
    code = emit_readings(code, marker, is_outermost ? marker->region : marker->dummy_region);
    return emit_far_jump(emit_restoring(code), marker->next);
}

void marker_code_write(uint8_t *code, const struct marker *marker)
{
    code = emit_on_gs(emit_saving(code), "\x66\x83", marker->is_end ? OPERATION_SUB : OPERATION_CMP,
                      region_offset(marker->region));
    code = EMIT(emit_number(code, marker->is_end, 1), "\x0f\x85"); /* JNZ */

    uint8_t *outermost = code + sizeof(uint32_t), *inner = emit_way(outermost, marker, true);

    emit_number(code, inner - outermost, sizeof(uint32_t));
    emit_way(inner, marker, false);
}
