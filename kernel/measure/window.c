#include "kernel/measure/window.h"

#include "lib/libc.h"

#define OPCODE_PUSH_RAX 0x50
#define OPCODE_CALL     0xe8
#define OPCODE_JMP      0xe9

bool window_map(struct window *window, uint64_t size)
{
    /* A page of their own: a store near code costs the CPU a pipeline flush. */
    window->readings = memory_scratch(PAGE_SIZE, PAGE_SIZE);
    return window->readings && paging_map_new(GENERATED_BASE, size, MAP_WRITE | MAP_EXECUTE);
}

void window_begin(struct window *window, struct pmu *pmu, const struct pmu_pass *pass)
{
    window->pmu = pmu;
    window->pass = pass;
    window->next = (uint8_t *)GENERATED_BASE;
}

void window_emit(struct window *window, const void *code, size_t size)
{
    memcpy(window->next, code, size);
    window->next += size;
}

static void emit_transfer(struct window *window, uint8_t opcode, uint64_t target)
{
    struct PACKED {
        uint8_t opcode;
        uint32_t displacement;
    } code = {opcode, target - ((uint64_t)window->next + sizeof(code))};

    window_emit(window, &code, sizeof(code));
}

void window_emit_start(struct window *window)
{
    window->next += pmu_emit_start(window->pmu, window->pass, window->readings, window->next,
                                   PMU_WINDOW_CODE_SIZE);
}

void window_emit_stop(struct window *window)
{
    window->next += pmu_emit_stop(window->pmu, window->pass, window->readings, window->next,
                                  PMU_WINDOW_CODE_SIZE);
}

void window_finish(struct window *window)
{
    emit_transfer(window, OPCODE_JMP, (uint64_t)foreign_return);
}

void window_around_call(struct window *window, struct pmu *pmu, const struct pmu_pass *pass,
                        uint64_t entry)
{
    static const uint8_t align_stack = OPCODE_PUSH_RAX;

    window_begin(window, pmu, pass);
    window_emit(window, &align_stack, 1);
    window_emit_start(window);
    emit_transfer(window, OPCODE_CALL, entry);
    window_emit_stop(window);
    window_finish(window);
}

bool window_run(struct window *window, struct foreign_call *call)
{
    window->result = pmu_program(window->pmu, window->pass);
    if (window->result != PMU_OK)
        return true;
    call->entry = GENERATED_BASE;
    if (!foreign_run(call)) {
        pmu_disable(window->pmu);
        return false;
    }
    window->result = pmu_read(window->pmu, window->pass, window->readings, &window->counts);
    return true;
}
