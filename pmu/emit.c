/* The code generator behind the measuring windows and the counter reader. */
#include "internal/access.h"
#include "reader.h"

#define LONG_MODE (sizeof(void *) == 8)

/* Register numbers as they are encoded. */
enum reg {
    EAX = 0,
    ECX = 1,
    EDX = 2,
    EBX = 3,
    EDI = 7,
    R8 = 8,
};

/* The bytes of an instruction, first byte lowest. */
enum opcode {
    OP_REX_B = 0x41,
    OP_REX_WB = 0x49,
    OP_PUSH_EBX = 0x53,
    OP_POP_EBX = 0x5b,
    OP_STORE = 0x89,
    OP_MOV_IMMEDIATE = 0xb8,
    OP_RET = 0xc3,
    OP_WRMSR = 0x300f,
    OP_RDTSC = 0x310f,
    OP_RDMSR = 0x320f,
    OP_RDPMC = 0x330f,
    OP_CPUID = 0xa20f,
    OP_LFENCE = 0xe8ae0f,
    OP_LOAD_EBX_ARGUMENT = 0x08245c8b, /* mov ebx, [esp + 8] */
};

enum {
    MODRM_DISP8 = 0x40,
    MODRM_DISP32 = 0x80,
};

struct emitter {
    const struct pmu_caps *caps;
    uint8_t *code;
    size_t length, capacity;
    enum reg base; /* points to where readings go */
};

static void emit_bytes(struct emitter *out, uint64_t bytes, size_t count)
{
    for (; count--; bytes >>= 8, out->length++)
        if (out->length < out->capacity)
            out->code[out->length] = (uint8_t)bytes;
}

static void emit(struct emitter *out, enum opcode opcode)
{
    for (uint32_t bytes = opcode; bytes; bytes >>= 8)
        emit_bytes(out, bytes, 1);
}

static size_t finish(const struct emitter *out)
{
    return out->length <= out->capacity ? out->length : 0;
}

static void emit_mov(struct emitter *out, enum reg reg, uint32_t value)
{
    emit(out, OP_MOV_IMMEDIATE + reg);
    emit_bytes(out, value, sizeof value);
}

static void emit_store(struct emitter *out, size_t offset, enum reg reg)
{
    bool near = offset <= INT8_MAX;

    if (out->base >= R8)
        emit(out, OP_REX_B);
    emit(out, OP_STORE);
    emit_bytes(out, (near ? MODRM_DISP8 : MODRM_DISP32) | reg << 3 | (out->base & 7), 1);
    emit_bytes(out, offset, near ? 1 : 4);
}

static void emit_store_edx_eax(struct emitter *out, size_t offset)
{
    emit_store(out, offset, EAX);
    emit_store(out, offset + sizeof(uint32_t), EDX);
}

/* Every 64-bit CPU has LFENCE. Without it (the K7), CPUID serialises, at the cost of EBX. */
static void emit_fence(struct emitter *out)
{
    if (LONG_MODE || out->caps->features & PMU_HAS_LFENCE) {
        emit(out, OP_LFENCE);
    } else {
        emit_mov(out, EAX, 0);
        emit(out, OP_CPUID);
    }
}

static void emit_counters(struct emitter *out, uint32_t slots, size_t offset, bool low_half)
{
    const uint32_t fixed_first[] = {slots & PMU_FIXED_SLOTS, slots & PMU_GENERAL_SLOTS};

    for (size_t i = 0; i < 2; i++) {
        PMU_FOR_EACH_SLOT (slot, fixed_first[i]) {
            emit_mov(out, ECX, pmu_rdpmc_index(slot));
            emit(out, OP_RDPMC);
            if (low_half)
                emit_store(out, offset, EAX);
            else
                emit_store_edx_eax(out, offset);
            offset += low_half ? sizeof(uint32_t) : sizeof(uint64_t);
        }
    }
}

size_t pmu_emit_reader(const struct pmu_caps *caps, uint32_t slots, unsigned flags, void *code,
                       size_t capacity)
{
    struct emitter out = {caps, code, 0, capacity, LONG_MODE ? EDI : EBX};

    if (!LONG_MODE)
        emit(&out, OP_PUSH_EBX);
    if (flags & PMU_READER_FENCED)
        emit_fence(&out);
    if (!LONG_MODE)
        emit(&out, OP_LOAD_EBX_ARGUMENT);
    emit_counters(&out, slots, 0, flags & PMU_READER_LOW_HALF);
    if (flags & PMU_READER_FENCED)
        emit_fence(&out);
    if (!LONG_MODE)
        emit(&out, OP_POP_EBX);
    emit(&out, OP_RET);
    return finish(&out);
}

unsigned pmu_reader_index(uint32_t slots, unsigned slot)
{
    uint32_t lower = slots & (PMU_SLOT_BIT(slot) - 1);
    return pmu_slot_count(slot < PMU_SLOT_FIXED ? lower | (slots & PMU_FIXED_SLOTS)
                                                : lower & PMU_FIXED_SLOTS);
}

void pmu_reader_deltas(const struct pmu_caps *caps, uint32_t slots, const uint64_t *before,
                       const uint64_t *after, uint64_t *deltas)
{
    PMU_FOR_EACH_SLOT (slot, slots & PMU_COUNTER_SLOTS) {
        unsigned i = pmu_reader_index(slots, slot);
        deltas[i] = (after[i] - before[i]) & pmu_width_mask(caps, slot);
    }
}

/* Waits for earlier instructions, then points the base register at a snapshot. */
static void emit_fence_and_base(struct emitter *out, const struct pmu_snapshot *snapshot)
{
    emit_fence(out);
    if (LONG_MODE)
        emit(out, OP_REX_WB);
    emit(out, OP_MOV_IMMEDIATE + (out->base & 7));
    emit_bytes(out, (uintptr_t)snapshot, sizeof(uintptr_t));
}

static void emit_clocks(struct emitter *out, uint32_t slots, const struct pmu_snapshot *snapshot)
{
    emit_fence_and_base(out, snapshot);
    emit(out, OP_RDTSC);
    emit_store_edx_eax(out, offsetof(struct pmu_snapshot, tsc));
    if (slots & PMU_SLOT_BIT(PMU_SLOT_MPERF)) {
        emit_mov(out, ECX, PMU_MSR_MPERF);
        emit(out, OP_RDMSR);
        emit_store_edx_eax(out, offsetof(struct pmu_snapshot, mperf));
    }
}

static void emit_snapshot(struct emitter *out, uint32_t slots, const struct pmu_snapshot *snapshot)
{
    emit_fence_and_base(out, snapshot);
    emit_counters(out, slots, offsetof(struct pmu_snapshot, counter), false);
}

/* WRMSR serialises, so it needs no fence. */
static void emit_control(struct emitter *out, uint64_t value)
{
    emit_mov(out, ECX, pmu_control_msr(out->caps));
    emit_mov(out, EAX, value);
    emit_mov(out, EDX, value >> 32);
    emit(out, OP_WRMSR);
}

size_t pmu_emit_start(const struct pmu *pmu, const struct pmu_pass *pass, struct pmu_window *window,
                      void *code, size_t capacity)
{
    struct emitter out = {&pmu->caps, code, 0, capacity, LONG_MODE ? R8 : EBX};

    emit_clocks(&out, pass->slots, &window->before);
    if (pmu->caps.features & PMU_HAS_GLOBAL_CONTROL) {
        emit_control(&out, pmu_control_value(pmu, pmu_pass_counters(pass)));
    } else {
        emit_snapshot(&out, pass->slots, &window->before);
        emit_fence(&out);
    }
    return finish(&out);
}

size_t pmu_emit_stop(const struct pmu *pmu, const struct pmu_pass *pass, struct pmu_window *window,
                     void *code, size_t capacity)
{
    struct emitter out = {&pmu->caps, code, 0, capacity, LONG_MODE ? R8 : EBX};

    if (pmu->caps.features & PMU_HAS_GLOBAL_CONTROL)
        emit_control(&out, pmu->idle_control);
    else
        emit_snapshot(&out, pass->slots, &window->after);
    emit_clocks(&out, pass->slots, &window->after);
    return finish(&out);
}
