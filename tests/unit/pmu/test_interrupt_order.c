/*
 * Every register access of the interrupt handler, for each kind of CPU. The orders are those of
 * Linux's intel_pmu_handle_irq(), amd_pmu_v2_handle_irq() and x86_pmu_handle_irq().
 */
#include "tests/unit/pmu/session.h"

#include <stdio.h>
#include <string.h>

enum cpu {
    INTEL_V1,
    INTEL_EARLY,
    INTEL_MID,
    INTEL_LATE,
    INTEL_LATE_SHORT_PERIOD,
    INTEL_LATE_GUEST,
    ZHAOXIN_ZXC,
    AMD_LEGACY,
    AMD_V2,
    CPUS
};

enum situation {
    ONE_OVERFLOW,  /* of the only sampling counter */
    GENERAL_PATH,  /* the same, with the fast path not tried */
    LONG_SKID,     /* the same, more than a period ago */
    NO_OVERFLOW,   /* an interrupt that is not ours */
    SECOND_OF_TWO, /* two counters sample, and one has overflowed */
    BOTH_OF_TWO,
    SITUATIONS
};

/* "stop" and "run" write global control, and "off" and "on" a select; "clear" has its bits, and the
 * others their counter. */
static const char *const expected[CPUS][SITUATIONS] = {
    [INTEL_V1][ONE_OVERFLOW] = "unmask read0 load0",
    [INTEL_V1][GENERAL_PATH] = "unmask read0 load0",
    [INTEL_V1][LONG_SKID] = "unmask read0 unmask read0 load0",
    [INTEL_V1][NO_OVERFLOW] = "unmask read0 unmask read0",
    [INTEL_V1][SECOND_OF_TWO] = "off0 off1 unmask read0 read1 load1 on0 on1",
    [INTEL_V1][BOTH_OF_TWO] = "off0 off1 unmask read0 load0 read1 load1 on0 on1",

    [INTEL_EARLY][ONE_OVERFLOW] = "unmask stop read0 load0 clear1 run",
    [INTEL_EARLY][GENERAL_PATH] = "unmask stop status clear1 read0 load0 run",
    [INTEL_EARLY][LONG_SKID] = "unmask stop read0 unmask stop status clear1 read0 load0 run",
    [INTEL_EARLY][NO_OVERFLOW] = "unmask stop read0 unmask stop status clear0 run",
    [INTEL_EARLY][SECOND_OF_TWO] = "unmask stop status clear2 read1 load1 run",
    [INTEL_EARLY][BOTH_OF_TWO] = "unmask stop status clear3 read0 load0 read1 load1 run",

    [INTEL_MID][ONE_OVERFLOW] = "stop read0 load0 clear1 unmask run",
    [INTEL_MID][GENERAL_PATH] = "stop status clear1 read0 load0 unmask run",
    [INTEL_MID][LONG_SKID] = "stop read0 stop status clear1 read0 load0 unmask run",
    [INTEL_MID][NO_OVERFLOW] = "stop read0 stop status clear0 unmask run",
    [INTEL_MID][SECOND_OF_TWO] = "stop status clear2 read1 load1 unmask run",
    [INTEL_MID][BOTH_OF_TWO] = "stop status clear3 read0 load0 read1 load1 unmask run",

    [INTEL_LATE][ONE_OVERFLOW] = "stop read0 load0 clear1 run unmask",
    [INTEL_LATE][GENERAL_PATH] = "stop status clear1 read0 load0 run unmask",
    [INTEL_LATE][LONG_SKID] = "stop read0 stop status clear1 read0 load0 run unmask",
    [INTEL_LATE][NO_OVERFLOW] = "stop read0 stop status clear0 run unmask",
    [INTEL_LATE][SECOND_OF_TWO] = "stop status clear2 read1 load1 run unmask",
    [INTEL_LATE][BOTH_OF_TWO] = "stop status clear3 read0 load0 read1 load1 run unmask",

    [INTEL_LATE_SHORT_PERIOD][ONE_OVERFLOW] = "stop read0 load0 clear1 unmask run",
    [INTEL_LATE_SHORT_PERIOD][GENERAL_PATH] = "stop status clear1 read0 load0 unmask run",
    [INTEL_LATE_SHORT_PERIOD][LONG_SKID] = "stop read0 stop status clear1 read0 load0 unmask run",
    [INTEL_LATE_SHORT_PERIOD][NO_OVERFLOW] = "stop read0 stop status clear0 unmask run",
    [INTEL_LATE_SHORT_PERIOD][SECOND_OF_TWO] = "stop status clear2 read1 load1 unmask run",
    [INTEL_LATE_SHORT_PERIOD][BOTH_OF_TWO] =
        "stop status clear3 read0 load0 read1 load1 unmask run",

    [INTEL_LATE_GUEST][ONE_OVERFLOW] = "stop read0 load0 clear1 unmask run",
    [INTEL_LATE_GUEST][GENERAL_PATH] = "stop status clear1 read0 load0 unmask run",
    [INTEL_LATE_GUEST][LONG_SKID] = "stop read0 stop status clear1 read0 load0 unmask run",
    [INTEL_LATE_GUEST][NO_OVERFLOW] = "stop read0 stop status clear0 unmask run",
    [INTEL_LATE_GUEST][SECOND_OF_TWO] = "stop status clear2 read1 load1 unmask run",
    [INTEL_LATE_GUEST][BOTH_OF_TWO] = "stop status clear3 read0 load0 read1 load1 unmask run",

    [ZHAOXIN_ZXC][ONE_OVERFLOW] = "unmask status clear1 stop read0 load0 run",
    [ZHAOXIN_ZXC][GENERAL_PATH] = "unmask status clear1 stop read0 load0 run",
    [ZHAOXIN_ZXC][LONG_SKID] = "unmask status clear1 stop read0 load0 run",
    [ZHAOXIN_ZXC][NO_OVERFLOW] = "unmask status clear0 stop read0 run",
    [ZHAOXIN_ZXC][SECOND_OF_TWO] = "unmask status clear2 stop read0 read1 load1 run",
    [ZHAOXIN_ZXC][BOTH_OF_TWO] = "unmask status clear3 stop read0 load0 read1 load1 run",

    [AMD_LEGACY][ONE_OVERFLOW] = "unmask read0 load0",
    [AMD_LEGACY][GENERAL_PATH] = "unmask read0 load0",
    [AMD_LEGACY][LONG_SKID] = "unmask read0 unmask read0 load0",
    [AMD_LEGACY][NO_OVERFLOW] = "unmask read0 unmask read0",
    [AMD_LEGACY][SECOND_OF_TWO] = "off0 off1 unmask read0 read1 load1 on0 on1",
    [AMD_LEGACY][BOTH_OF_TWO] = "off0 off1 unmask read0 load0 read1 load1 on0 on1",

    [AMD_V2][ONE_OVERFLOW] = "stop read0 load0 clear1 unmask run",
    [AMD_V2][GENERAL_PATH] = "stop status read0 load0 clear1 unmask run",
    [AMD_V2][LONG_SKID] = "stop read0 stop status read0 load0 clear1 unmask run",
    [AMD_V2][NO_OVERFLOW] = "stop read0 stop status clear0 unmask run",
    [AMD_V2][SECOND_OF_TWO] = "stop status read1 load1 clear2 unmask run",
    [AMD_V2][BOTH_OF_TWO] = "stop status read0 load0 read1 load1 clear3 unmask run",
};

static char accesses[200];

static void note(const char *name, int number)
{
    size_t length = strlen(accesses);

    snprintf(accesses + length, sizeof accesses - length, number < 0 ? "%s%s" : "%s%s%d",
             length ? " " : "", name, number);
}

/* The manuals' addresses: Intel's old, full-width and version 6 ones, then AMD's two sets. */
static int counter_at(uint32_t msr)
{
    static const uint32_t addresses[][2] = {{0xc1, 0xc2},
                                            {0x4c1, 0x4c2},
                                            {0x1900, 0x1904},
                                            {0xc0010004, 0xc0010005},
                                            {0xc0010201, 0xc0010203}};

    for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++)
        if (msr == addresses[i][0] || msr == addresses[i][1])
            return msr == addresses[i][1];
    fail_msg("the handler touched MSR %#x", msr);
    return -1;
}

static bool logged_read(void *context, uint32_t msr, uint64_t *value)
{
    if (msr == 0x38e || msr == 0xc0000300)
        note("status", -1);
    else
        note("read", counter_at(msr));
    assert_true(((struct mock *)context)->ops.read_msr(context, msr, value));
    return true;
}

static bool logged_write(void *context, uint32_t msr, uint64_t value)
{
    if (msr == 0x38f || msr == 0xc0000301)
        note(value ? "run" : "stop", -1);
    else if (msr == 0x390 || msr == 0xc0000302)
        note("clear", (int)value);
    else if (msr >> 1 == 0x186 >> 1 || msr >> 1 == 0xc0010000 >> 1)
        note(value >> 22 & 1 ? "on" : "off", (int)(msr & 1));
    else
        note("load", counter_at(msr));
    assert_true(((struct mock *)context)->ops.write_msr(context, msr, value));
    return true;
}

static void logged_unmask(void *context)
{
    note("unmask", -1);
    ((struct mock *)context)->ops.unmask_pmi(context);
}

static uint64_t raw_read(void *context, uint32_t msr)
{
    uint64_t value;
    logged_read(context, msr, &value);
    return value;
}

static void raw_write(void *context, uint32_t msr, uint64_t value)
{
    logged_write(context, msr, value);
}

static const struct pmu_raw_access raw = {raw_read, raw_write, logged_unmask};

static struct mock *make_cpu(enum cpu cpu)
{
    struct mock *mock;

    switch (cpu) {
    case INTEL_V1:
        return mock_intel(YONAH, 1, 2, 0);
    case INTEL_EARLY:
        return mock_intel(SANDY_BRIDGE, 3, 4, 3);
    case INTEL_MID:
        return mock_lunar_lake(false);
    case INTEL_LATE_GUEST:
        mock = mock_skylake();
        mock_hypervisor(mock);
        return mock;
    case ZHAOXIN_ZXC:
        mock = mock_intel(0x10690, 2, 4, 3);
        mock_vendor(mock, "CentaurHauls");
        mock->wide_legacy_writes = true;
        return mock;
    case AMD_LEGACY:
        return mock_amd(K8, 4, false);
    case AMD_V2:
        return mock_amd(ZEN4, 6, true);
    default:
        return mock_skylake();
    }
}

/* Returns a sampler whose interrupt is due, and logs every access from there on. */
static struct session *interrupted(enum cpu cpu, enum situation situation)
{
    struct session *session = session_on(make_cpu(cpu));
    struct pmu_ops *ops = &session->mock->pmu.ops;
    uint64_t period = cpu == INTEL_LATE_SHORT_PERIOD ? 100 : 10000;

    session_add_raw(session, 0xc4);
    if (situation >= SECOND_OF_TWO)
        session_add_raw(session, 0xc5);
    session_sample(session,
                   (const uint64_t[]){situation == SECOND_OF_TWO ? 2 * period : period, period});
    if (situation != NO_OVERFLOW)
        mock_run(session->mock, situation == LONG_SKID ? 3 * period : period + 7);
    ops->read_msr = logged_read;
    ops->write_msr = logged_write;
    ops->unmask_pmi = logged_unmask;
    accesses[0] = '\0';
    return session;
}

static void handle(struct session *session, bool try_fast_path, bool inlined)
{
    if (try_fast_path && pmu_overflow_fast_path(&session->sampler, &raw, session->mock))
        return;
    if (inlined)
        pmu_overflow_inline(&session->sampler, &raw, session->mock);
    else
        pmu_overflow(&session->sampler);
}

static void both_forms_keep_each_cpus_order(void **state)
{
    for (unsigned cpu = 0; cpu < CPUS; cpu++) {
        for (unsigned situation = 0; situation < SITUATIONS; situation++) {
            for (unsigned inlined = 0; inlined < 2; inlined++) {
                struct session *session = interrupted(cpu, situation);

                handle(session, situation != GENERAL_PATH, inlined);
                assert_string_equal(accesses, expected[cpu][situation]);
                assert_int_equal(mock_running(session->mock), session->sampler.armed);
                assert_false(session->mock->masked);
            }
        }
    }
}

static void after_the_stop_the_handler_touches_nothing(void **state)
{
    for (unsigned cpu = 0; cpu < CPUS; cpu++) {
        struct session *session = interrupted(cpu, NO_OVERFLOW);

        session->mock->pmu.ops = session->mock->ops;
        pmu_sampler_stop(&session->sampler);
        handle(session, true, true);
        assert_string_equal(accesses, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_forms_keep_each_cpus_order),
        cmocka_unit_test(after_the_stop_the_handler_touches_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
