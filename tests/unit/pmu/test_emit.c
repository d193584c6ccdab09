/*
 * Runs the generated x86-64 code on the host, one instruction at a time. The trap handler counts
 * each instruction into the mock, and carries out the privileged ones there.
 */
#define _GNU_SOURCE
#include "tests/unit/pmu/session.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    PAGE = 4096,
    TRAP_FLAG = 0x100,
    RET = 0xc3,
    INT3 = 0xcc,
    CALL = 0xe8
};

static struct mock *stepped;
static uint8_t *code;
static unsigned executed;

static bool emulate(const uint8_t *instruction, greg_t *regs)
{
    uint32_t ecx = regs[REG_RCX];
    uint64_t value = (uint64_t)regs[REG_RDX] << 32 | (uint32_t)regs[REG_RAX];

    if (instruction[0] != 0x0f)
        return false;
    if (instruction[1] == 0x30)
        return stepped->ops.write_msr(stepped, ecx, value);
    if (instruction[1] == 0x33)
        value = stepped->is.counter[ecx & 0x40000000 ? 16 + (ecx & 7) : ecx];
    else if (instruction[1] != 0x32 || !stepped->ops.read_msr(stepped, ecx, &value))
        return false;
    regs[REG_RAX] = (uint32_t)value;
    regs[REG_RDX] = (uint32_t)(value >> 32);
    return true;
}

static void on_trap(int signal, siginfo_t *info, void *context)
{
    greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;

    regs[REG_EFL] &= ~TRAP_FLAG;
    while ((uintptr_t)regs[REG_RIP] - (uintptr_t)code < PAGE) {
        bool emulated = emulate((const uint8_t *)regs[REG_RIP], regs);
        executed++;
        mock_run(stepped, 1);
        if (!emulated) {
            regs[REG_EFL] |= TRAP_FLAG;
            return;
        }
        regs[REG_RIP] += 2;
    }
}

/* The code starts at code[1]: the breakpoint before it turns stepping on. */
static unsigned run(struct mock *mock, void *argument)
{
    stepped = mock;
    executed = 0;
    code[0] = INT3;
    ((pmu_reader *)code)(argument);
    return executed;
}

static int set_up(void **state)
{
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};

    code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return code == MAP_FAILED || sigaction(SIGTRAP, &action, NULL);
}

static void the_reader_stores_fixed_counters_first_with_no_gaps(void **state)
{
    static const unsigned order[] = {16, 17, 18, 20, 21, 22, 0, 1, 2, 3, 4, 5, 6, 7};
    struct mock *mock = mock_lunar_lake(false);
    const struct pmu_caps *caps = &mock_ready(mock)->caps;
    uint64_t values[14];
    uint32_t halves[14];

    assert_true((uintptr_t)values > UINT32_MAX);
    for (unsigned slot = 0; slot < PMU_MAX_COUNTERS; slot++)
        mock->is.counter[slot] = UINT64_C(0x100000001) * (slot + 1);
    assert_true(pmu_emit_reader(caps, caps->usable, 0, code + 1, PMU_READER_CODE_SIZE));
    assert_int_equal(run(mock, values), 14 * 4 + 1);
    assert_true(pmu_emit_reader(caps, caps->usable, PMU_READER_LOW_HALF, code + 1, PAGE - 1));
    assert_int_equal(run(mock, halves), 14 * 3 + 1);
    for (unsigned i = 0; i < 14; i++) {
        assert_int_equal(values[i], UINT64_C(0x100000001) * (order[i] + 1));
        assert_int_equal(halves[i], order[i] + 1);
        assert_int_equal(pmu_reader_index(caps->usable, order[i]), i);
    }
}

static void the_fenced_reader_has_a_fence_at_each_end(void **state)
{
    const struct pmu_caps *caps = &mock_ready(mock_skylake())->caps;
    size_t length = pmu_emit_reader(caps, PMU_COUNTER_SLOTS, PMU_READER_FENCED, code, PAGE);

    assert_in_range(length, 1, PMU_READER_CODE_SIZE);
    assert_memory_equal(code, "\x0f\xae\xe8", 3);
    assert_memory_equal(code + length - 4, "\x0f\xae\xe8\xc3", 4);
    code[length - 1] = 0;
    assert_int_equal(pmu_emit_reader(caps, PMU_COUNTER_SLOTS, PMU_READER_FENCED, code, length - 1),
                     0);
    assert_int_equal(code[length - 1], 0);
}

static void deltas_respect_each_width(void **state)
{
    const struct pmu_caps caps = {.general_width = 48, .fixed_width = 40};
    const uint64_t before[] = {0xfffffffffe, 0xfffffffffe};
    const uint64_t after[] = {3, 0x10000000003};
    uint64_t deltas[2];

    pmu_reader_deltas(&caps, PMU_FIXED_BIT(1) | 4, before, after, deltas);
    assert_true(deltas[0] == 5 && deltas[1] == 5);
}

/* START; call f; STOP; ret; f: ret */
static void assert_window_costs(struct mock *mock, uint64_t instructions)
{
    struct session *session = session_on(mock);
    const struct pmu_pass *pass = session->passes;
    struct pmu_window window;
    struct pmu_counts counts;

    session_add_seven(session);
    session_plan(session);
    uint8_t *call = code + 1;
    call += pmu_emit_start(&mock->pmu, pass, &window, call, PMU_WINDOW_CODE_SIZE);
    uint32_t distance =
        pmu_emit_stop(&mock->pmu, pass, &window, call + 5, PMU_WINDOW_CODE_SIZE) + 1;
    *call = CALL;
    memcpy(call + 1, &distance, sizeof distance);
    memset(call + 4 + distance, RET, 2);

    assert_int_equal(pmu_program(&mock->pmu, pass), PMU_OK);
    if (!mock->global) /* the snapshots straddle a wrap */
        mock_run(mock, (UINT64_C(1) << mock->width) - 30);
    run(mock, NULL);
    assert_int_equal(pmu_read(&mock->pmu, pass, &window, &counts), PMU_OK);
    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_COUNTER_SLOTS)
        assert_int_equal(counts.value[slot], instructions);
    assert_true(counts.value[PMU_SLOT_TSC] > 0);
}

static void every_counter_of_a_window_sees_the_same_few_instructions(void **state)
{
    assert_window_costs(mock_skylake(), 6);
    assert_window_costs(mock_amd(ZEN4, 6, true), 6);
    assert_window_costs(mock_amd(K8, 4, false), 21);

    struct mock *zen2 = mock_amd(ZEN2, 6, false);
    mock_leaf(zen2, 6, 0)->ecx = 1;
    *mock_msr(zen2, 0xe7) = 0;
    assert_window_costs(zen2, 29);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reader_stores_fixed_counters_first_with_no_gaps),
        cmocka_unit_test(the_fenced_reader_has_a_fence_at_each_end),
        cmocka_unit_test(deltas_respect_each_width),
        cmocka_unit_test(every_counter_of_a_window_sees_the_same_few_instructions),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
