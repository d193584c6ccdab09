/*
 * Random allocations, switches, migrations, pauses and late interrupts on two CPUs, against a plain
 * account of what each counter should have seen: no count is lost or invented without being
 * flagged.
 *
 * Tasks run only between calls. In the noisy half of the seeds, events also happen inside the
 * library's calls, between any two register accesses, so that overflows meet half-done switches.
 * Each slot can have one interrupt on its way, for any time; a second that it raises joins that.
 */
#include "tests/unit/pmu/two_cpus.h"

#include <string.h>

enum {
    SEEDS = 288,
    STEPS = 500,
    TASKS = 3,
    COUNTERS = 16,
    NO_TASK = TASKS,
};

struct account {
    struct pmu_counter counter;
    bool allocated, started, multiplexed;
    bool had_excuse; /* for a pinned counter to be inexact: a pause, or the other kind of core */
    bool failed;     /* it was started between a failed switch in and the next */
    bool is_bound;   /* to the kind of core of `cpu` */
    unsigned task, cpu;
    uint64_t rate, period, samples;
    uint64_t ticks; /* for which it should have counted */
    uint64_t noise; /* ticks inside calls, which it may or may not have counted */
};

static struct world {
    uint64_t random;
    bool noisy, hybrid, in_handler;
    bool switch_failed[TASKS + 1];
    struct pmu_task tasks[TASKS];
    unsigned current[2];
    bool switched_in[2];
    struct account accounts[COUNTERS];
} world;

/* That each thing did happen, over all the seeds. */
static struct {
    unsigned status[PMU_VALUE_INVALID + 1];
    unsigned moved, late, paused_inside_a_call, refused_elsewhere, waited, used_after_failure;
} seen;

static unsigned below(unsigned limit)
{
    world.random = world.random * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(world.random >> 33) % limit;
}

static struct account *account_of(struct pmu_counter *counter)
{
    assert_non_null(counter);
    return (struct account *)counter;
}

static void interrupt(unsigned cpu, bool inside_a_call)
{
    if (world.in_handler || !cpus[cpu].raised_by)
        return;
    world.in_handler = true;
    cpus[cpu].raised_by &= cpus[cpu].raised_by - 1;
    uint32_t slots = pmu_bank_interrupt(&banks[cpu]);
    assert_int_not_equal(slots, PMU_PMI_NOT_OURS);
    seen.late += slots == PMU_PMI_LATE;
    PMU_FOR_EACH_SLOT (slot, slots & PMU_COUNTER_SLOTS) {
        struct account *account = account_of(banks[cpu].loaded[slot]);
        account->samples++;
        if (below(12))
            continue;
        assert_int_equal(pmu_counter_pause(&banks[cpu], &account->counter), PMU_OK);
        account->had_excuse = true;
        seen.paused_inside_a_call += inside_a_call;
    }
    world.in_handler = false;
}

static void between_accesses(struct mock *mock)
{
    unsigned cpu = mock == &cpus[1];

    if (world.noisy) {
        run_on(cpu, 3);
        for (unsigned i = 0; i < COUNTERS; i++)
            world.accounts[i].noise += 3;
    }
    if (!below(3))
        interrupt(cpu, true);
}

static int cpu_of_task(unsigned task)
{
    return world.current[0] == task ? 0 : world.current[1] == task ? 1 : -1;
}

/* The CPU that must make the calls for a counter, or -1 if either may. */
static int cpu_of(const struct account *account)
{
    return account->task == NO_TASK ? (int)account->cpu : cpu_of_task(account->task);
}

static bool must_wait(const struct account *account, int cpu)
{
    return account->is_bound && cpu >= 0 && cpu != (int)account->cpu;
}

/* Both CPUs run for the same ticks of one clock. */
static void run(void)
{
    uint64_t ticks = 1 + below(below(4) ? 400 : 5000);

    mock_tsc += ticks;
    for (unsigned cpu = 0; cpu < 2; cpu++)
        mock_run(&cpus[cpu], ticks);
    for (struct account *each = world.accounts; each < world.accounts + COUNTERS; each++)
        if (each->started && cpu_of(each) >= 0)
            each->ticks += ticks;
}

static void switch_out(unsigned cpu)
{
    if (world.switched_in[cpu] || below(2))
        pmu_task_switch_out(&banks[cpu]);
    world.current[cpu] = NO_TASK;
    world.switched_in[cpu] = false;
}

/* Hall's theorem: they fit unless some set of them has fewer slots than members. */
static bool pinned_counters_fit(unsigned cpu, unsigned task)
{
    uint32_t free = cpus[cpu].pmu.caps.usable & PMU_COUNTER_SLOTS, choices[COUNTERS];
    unsigned count = 0;

    for (struct account *each = world.accounts; each < world.accounts + COUNTERS; each++) {
        const struct pmu_counter *counter = &each->counter;
        if (each->allocated && each->task == NO_TASK && each->cpu == cpu)
            free &= ~PMU_SLOT_BIT(counter->slot);
        if (each->started && each->task == task && !each->multiplexed && !counter->paused &&
            counter->slot < PMU_MAX_COUNTERS && !must_wait(each, (int)cpu))
            choices[count++] =
                world.tasks[task].user_rdpmc ? PMU_SLOT_BIT(counter->slot) : counter->event.slots;
    }
    for (unsigned set = 1; set < 1u << count; set++) {
        uint32_t slots = 0;
        for (unsigned i = 0; i < count; i++)
            slots |= set >> i & 1 ? choices[i] & free : 0;
        if (__builtin_popcount(slots) < __builtin_popcount(set))
            return false;
    }
    return true;
}

/* A task whose switch in fails runs all the same. */
static void switch_to(unsigned cpu, unsigned task)
{
    unsigned slots[COUNTERS];

    switch_out(cpu);
    if (cpu_of_task(task) >= 0)
        return;
    for (unsigned i = 0; i < COUNTERS; i++)
        slots[i] = world.accounts[i].counter.slot;
    bool fits = pinned_counters_fit(cpu, task);
    assert_int_equal(pmu_task_switch_in(&banks[cpu], &world.tasks[task]),
                     fits ? PMU_OK : PMU_ERROR_BUSY);
    world.current[cpu] = task;
    world.switched_in[cpu] = fits;
    world.switch_failed[task] = !fits;
    for (unsigned i = 0; i < COUNTERS; i++) {
        struct account *account = &world.accounts[i];
        account->failed |= !fits && account->started && account->task == task;
        if (account->allocated && account->task == task && must_wait(account, (int)cpu)) {
            account->had_excuse = true;
            seen.waited += account->started && !account->multiplexed;
        }
        seen.moved += !account->multiplexed && slots[i] != account->counter.slot;
    }
}

static void allocate(struct account *account, unsigned cpu)
{
    struct pmu_event *event = &(struct pmu_event){0};

    *account = (struct account){.cpu = cpu, .task = below(TASKS + 1)};
    struct pmu_task *task = account->task == NO_TASK ? NULL : &world.tasks[account->task];
    account->is_bound = world.hybrid && !below(3);
    pmu_event_generic(&cpus[cpu].pmu.caps, below(PMU_DEFAULT_EVENTS), PMU_RING_ALL, event);
    if (account->is_bound)
        pmu_event_raw(&cpus[cpu].pmu.caps, 0x11c4, PMU_RING_ALL, event);
    bool is_clock = event->slots & PMU_CLOCK_SLOTS;
    account->had_excuse = must_wait(account, cpu_of(account));
    account->rate = is_clock ? 1 : mock_rate(event->select);
    account->multiplexed = task && below(2);
    account->period = account->multiplexed || is_clock || below(2) ? 0 : 300 + below(3000);
    if (!below(4))
        pmu_event_restrict(event, 1u << below(2) | 1u << below(4));
    enum pmu_result result =
        account->multiplexed
            ? pmu_counter_allocate_multiplexed(&banks[cpu], &account->counter, task, event)
            : pmu_counter_allocate(&banks[cpu], &account->counter, task, event, account->period);
    assert_true(result == PMU_OK || (result == PMU_ERROR_BUSY && !account->multiplexed));
    account->allocated = result == PMU_OK;
}

static void check_samples(const struct account *account, unsigned cpu, uint64_t count)
{
    const struct pmu_counter *counter = &account->counter;
    uint64_t left = pmu_counter_read(&banks[cpu], (struct pmu_counter *)counter);

    assert_int_equal(counter->overflows, account->samples);
    assert_int_equal(counter->overflows + counter->skipped, count / account->period);
    assert_int_equal(left, account->period - count % account->period);
}

static void check(struct account *account, unsigned cpu)
{
    struct pmu_counter_value value;

    assert_int_equal(pmu_counter_read_value(&banks[cpu], &account->counter, &value), PMU_OK);
    uint64_t least = account->ticks * account->rate;
    uint64_t most = (account->ticks + account->noise) * account->rate;

    seen.status[value.status]++;
    assert_int_equal(value.status == PMU_VALUE_INVALID, account->failed);
    assert_true(value.count <= most);
    if (value.status == PMU_VALUE_EXACT)
        assert_true(value.count >= least && value.estimate == value.count);
    else if (!account->failed)
        assert_true(account->multiplexed || account->had_excuse);
    /* Events come at a steady rate, so without noise even an estimate has one right value. */
    if (!world.noisy && !account->failed) {
        assert_int_equal(value.time_enabled, account->ticks);
        assert_int_equal(value.count, value.time_running * account->rate);
        assert_int_equal(value.estimate, value.status == PMU_VALUE_NOT_COUNTED ? 0 : least);
    }
    if (account->period && !account->started)
        check_samples(account, cpu, value.count);
}

static void call_from_the_wrong_cpu(struct account *account, unsigned cpu)
{
    struct pmu_counter_value value;

    assert_int_equal(pmu_counter_read_value(&banks[cpu], &account->counter, &value),
                     PMU_ERROR_WRONG_CPU);
    assert_int_equal(pmu_counter_start(&banks[cpu], &account->counter), PMU_ERROR_WRONG_CPU);
    assert_int_equal(pmu_counter_stop_checked(&banks[cpu], &account->counter), PMU_ERROR_WRONG_CPU);
    assert_int_equal(pmu_counter_release_checked(&banks[cpu], &account->counter),
                     PMU_ERROR_WRONG_CPU);
    seen.refused_elsewhere++;
}

static void operate(struct account *account, unsigned cpu)
{
    struct pmu_bank *bank = &banks[cpu];
    unsigned choice = below(10);

    if (choice < 5) {
        enum pmu_result result = pmu_counter_start(bank, &account->counter);
        assert_true(result == PMU_OK || (result == PMU_ERROR_BUSY && !account->multiplexed));
        account->started |= result == PMU_OK;
    } else if (choice < 7) {
        (choice == 5 ? pmu_counter_stop : pmu_counter_release)(bank, &account->counter);
        account->started = false;
        account->allocated = choice == 5;
    } else if (choice == 7 && !account->period && account->counter.slot < PMU_MAX_COUNTERS) {
        account->ticks = account->noise = account->failed = 0;
        assert_int_equal(pmu_counter_write(bank, &account->counter, 0), PMU_OK);
    }
    if (account->started && world.switch_failed[account->task]) {
        seen.used_after_failure += !account->failed;
        account->failed = true;
    }
    check(account, cpu);
}

static void use_a_counter(unsigned cpu)
{
    struct account *account = &world.accounts[below(COUNTERS)];
    int home = cpu_of(account);

    if (!account->allocated)
        allocate(account, cpu);
    else if (home >= 0 && home != (int)cpu && account->started &&
             (account->task == NO_TASK || world.switched_in[home]) && !below(4))
        call_from_the_wrong_cpu(account, cpu);
    else
        operate(account, home < 0 ? cpu : (unsigned)home);
}

static void exit_task(unsigned cpu, unsigned task)
{
    if (cpu_of_task(task) >= 0)
        cpu = (unsigned)cpu_of_task(task);
    assert_int_equal(pmu_task_exit(&banks[cpu], &world.tasks[task]), PMU_OK);
    world.switch_failed[task] = false;
    if (world.current[cpu] == task)
        switch_out(cpu);
    for (struct account *each = world.accounts; each < world.accounts + COUNTERS; each++) {
        if (each->allocated && each->task == task) {
            each->allocated = each->started = false;
            check(each, cpu);
        }
    }
}

static void step(void)
{
    unsigned cpu = below(2), choice = below(100);

    if (choice < 25)
        run();
    else if (choice < 40)
        switch_to(cpu, below(TASKS));
    else if (choice < 50)
        interrupt(cpu, false);
    else if (choice < 58)
        assert_int_equal(pmu_task_rotate(&banks[cpu]), PMU_OK);
    else if (choice < 59)
        exit_task(cpu, below(TASKS));
    else
        use_a_counter(cpu);
}

static const struct mock *model(unsigned number)
{
    switch (number) {
    case 0:
        return mock_amd(K8, 4, false);
    case 1:
        return mock_intel(YONAH, 1, 2, 0);
    case 2:
        return mock_skylake();
    case 3:
        return mock_intel(NEHALEM, 3, 4, 3);
    default:
        return mock_amd(ZEN4, 6, true);
    }
}

static void run_seed(unsigned seed)
{
    world = (struct world){.random = seed, .noisy = seed % 2, .current = {NO_TASK, NO_TASK}};
    world.tasks[0].user_rdpmc = !below(3);
    world.hybrid = seed / 2 % 6 == 5;
    for (unsigned cpu = 0; cpu < 2; cpu++)
        open_cpu(cpu, world.hybrid ? mock_lunar_lake(cpu == 0) : model(seed / 2 % 6));
    for (unsigned cpu = 0; cpu < 2; cpu++) {
        cpus[cpu].distinct_rates = true;
        cpus[cpu].between_accesses = between_accesses;
    }
    for (unsigned i = 0; i < STEPS; i++)
        step();
    for (unsigned task = 0; task < TASKS; task++)
        exit_task(0, task);
    for (unsigned cpu = 0; cpu < 2; cpu++) {
        pmu_bank_close(&banks[cpu]);
        while (cpus[cpu].raised_by)
            interrupt(cpu, false);
        assert_int_equal(mock_running(&cpus[cpu]) | cpus[cpu].faults, 0);
    }
}

static void no_count_is_lost_or_invented_without_being_flagged(void **state)
{
    for (unsigned seed = 0; seed < SEEDS; seed++)
        run_seed(seed);
    for (unsigned status = 0; status <= PMU_VALUE_INVALID; status++)
        assert_true(seen.status[status] > 100);
    assert_true(seen.moved > 100 && seen.late > 100);
    assert_true(seen.paused_inside_a_call > 100 && seen.refused_elsewhere > 100);
    assert_true(seen.waited > 100 && seen.used_after_failure > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_count_is_lost_or_invented_without_being_flagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
