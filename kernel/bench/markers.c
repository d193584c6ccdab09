#include "kernel/bench/markers.h"

#include "kernel/bench/emit.h"
#include "lib/libc.h"

#define OPCODE_JMP 0xe9
#define JMP_SIZE   5

/* 0xF0B513B1C2813F04 and 0xE0B513B1C2813F04. */
const uint8_t pause_marker[MARKER_SIZE] = {0x04, 0x3f, 0x81, 0xc2, 0xb1, 0x13, 0xb5, 0xf0};
const uint8_t resume_marker[MARKER_SIZE] = {0x04, 0x3f, 0x81, 0xc2, 0xb1, 0x13, 0xb5, 0xe0};

static bool is_marker(const uint8_t *code)
{
    return memcmp(code, pause_marker, MARKER_SIZE) == 0 ||
           memcmp(code, resume_marker, MARKER_SIZE) == 0;
}

uint64_t markers_count(const uint8_t *code, uint64_t size)
{
    uint64_t count = 0;

    for (uint64_t offset = 0; offset + MARKER_SIZE <= size; offset++)
        count += is_marker(code + offset);
    return count;
}

static void emit_msr_write(struct window *window, uint32_t msr, uint64_t value)
{
    static const uint8_t wrmsr[] = {0x0f, 0x30};
    const uint32_t values[] = {[RAX] = value, [RCX] = msr, [RDX] = value >> 32};

    for (enum reg reg = RAX; reg <= RDX; reg++) {
        emit_byte(window, OPCODE_MOV_IMMEDIATE + reg);
        window_emit(window, &values[reg], sizeof(values[reg]));
    }
    window_emit(window, wrmsr, sizeof(wrmsr));
}

static void emit_switch(struct window *window, bool on)
{
    const struct pmu_caps *caps = &window->pmu->caps;
    const struct pmu_pass *pass = window->pass;
    struct pmu_gate gate;

    if (caps->features & PMU_HAS_GLOBAL_CONTROL) {
        pmu_gate_for(window->pmu, pass, &gate);
        emit_msr_write(window, gate.msr,
                       on ? (uint64_t)gate.open_high << 32 | gate.open_low
                          : window->pmu->idle_control);
        return;
    }
    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_GENERAL_SLOTS)
        emit_msr_write(window, pmu_select_msr(caps, slot),
                       pass->select[slot] & ~(on ? 0 : PMU_SELECT_ENABLE));
}

/* The count is in R8 under -no_mem. LEA changes no flag. */
static void emit_count_of_resume(struct window *window, bool no_mem)
{
    static const uint8_t lea_r8_plus_1[] = {0x4d, 0x8d, 0x40, 0x01};

    if (!no_mem)
        emit_access(window, OPCODE_LOAD, R8, &spills->resumes);
    window_emit(window, lea_r8_plus_1, sizeof(lea_r8_plus_1));
    if (!no_mem)
        emit_access(window, OPCODE_STORE, R8, &spills->resumes);
}

static void write_jump(uint8_t *place, const uint8_t *target)
{
    uint32_t displacement = target - (place + JMP_SIZE);

    *place = OPCODE_JMP;
    memcpy(place + 1, &displacement, sizeof(displacement));
}

static void link_marker(struct window *window, bool no_mem, uint8_t *marker)
{
    bool resumes = memcmp(marker, resume_marker, MARKER_SIZE) == 0;

    memset(marker, OPCODE_NOP, MARKER_SIZE);
    write_jump(marker, window->next);
    emit_spills(window, no_mem, OPCODE_STORE);
    emit_switch(window, false);
    if (resumes) {
        emit_count_of_resume(window, no_mem);
        emit_switch(window, true);
    }
    emit_spills(window, no_mem, OPCODE_LOAD);
    write_jump(window->next, marker + MARKER_SIZE);
    window->next += JMP_SIZE;
}

void markers_link(struct window *window, bool no_mem, uint8_t *code, uint64_t size)
{
    for (uint64_t offset = 0; offset + MARKER_SIZE <= size; offset++)
        if (is_marker(code + offset))
            link_marker(window, no_mem, code + offset);
}

void markers_emit_first_step(struct window *window, bool no_mem)
{
    if (no_mem)
        emit_constant(window, R8, 0);
}

void markers_emit_last_step(struct window *window, bool no_mem)
{
    if (no_mem)
        emit_access(window, OPCODE_STORE, R8, &spills->resumes);
}

uint64_t markers_take_resumes(void)
{
    uint64_t resumes = spills->resumes;

    spills->resumes = 0;
    return resumes;
}
