#include "kernel/measure/conditions.h"

#include "arch/guard.h"
#include "arch/smp.h"
#include "arch/tsc.h"
#include "kernel/log/log.h"
#include "kernel/machine/nodes.h"
#include "kernel/machine/settings.h"
#include "kernel/measure/counters.h"

/* Zen takes up to a millisecond to notice a request, and less than that to follow it. */
#define CLOCK_SETTLES_US 2000

static struct {
    struct condition_options options;
    enum speed speed;
    bool has_changed_speed;
    struct tuned_cpu {
        struct tuning speed, prefetchers;
    } * cpus; /* NULL while nothing is changed */
} in_force;

const char *speed_name(enum speed speed)
{
    static const char *const names[] = {
        [SPEED_BASE] = "base", [SPEED_TURBO] = "turbo", [SPEED_UNTOUCHED] = "untouched"};

    return names[speed];
}

static void survey(void *state)
{
    struct tuned_cpu *cpu = state;
    struct pmu_caps caps;

    pmu_identify(&counters_ops, &caps);
    if (in_force.speed != SPEED_UNTOUCHED)
        tuning_for_speed(&cpu->speed, &counters_ops, &caps, in_force.speed);
    if (in_force.options.prefetchers == PREFETCHERS_OFF)
        tuning_for_no_prefetching(&cpu->prefetchers, &counters_ops, &caps);
}

/* Returns whether the bits have that value afterwards. */
static bool set_bits(const struct msr_change *change, uint64_t bits)
{
    uint64_t now;

    if (msr_try_read(change->msr, &now) && (now ^ bits) & change->mask)
        msr_try_write(change->msr, (now & ~change->mask) | (bits & change->mask));
    return msr_try_read(change->msr, &now) && !((now ^ bits) & change->mask);
}

static void undo(const struct tuning *tuning)
{
    for (unsigned i = tuning->count; i-- > 0;)
        set_bits(&tuning->changes[i], tuning->changes[i].before);
}

static void apply(struct tuning *tuning)
{
    for (unsigned i = 0; i < tuning->count; i++) {
        if (!set_bits(&tuning->changes[i], tuning->changes[i].bits)) {
            undo(tuning);
            *tuning = (struct tuning){.obstacle = "the register does not keep what is written"};
        }
    }
}

static void apply_on_cpu(void *state)
{
    struct tuned_cpu *cpu = state;

    apply(&cpu->speed);
    apply(&cpu->prefetchers);
    for (const struct msr_change *change = cpu->speed.changes;
         change < cpu->speed.changes + cpu->speed.count; change++)
        in_force.has_changed_speed |= (change->before & change->mask) != change->bits;
}

static void undo_on_cpu(void *state)
{
    const struct tuned_cpu *cpu = state;

    undo(&cpu->prefetchers);
    undo(&cpu->speed);
}

static void on_cpus_with_changes(void (*function)(void *cpu))
{
    for (unsigned index = 0; in_force.cpus && index < smp_cpu_count(); index++)
        if (in_force.cpus[index].speed.count || in_force.cpus[index].prefetchers.count)
            smp_call(index, function, &in_force.cpus[index]);
}

static enum status check_cpu(unsigned index)
{
    const struct tuned_cpu *cpu = &in_force.cpus[index];

    if (in_force.options.speed && cpu->speed.obstacle)
        return log_error(STATUS_UNAVAILABLE, "--speed %s is not possible on CPU %u: %s",
                         speed_name(in_force.speed), index, cpu->speed.obstacle);
    if (cpu->prefetchers.obstacle)
        return log_error(STATUS_UNAVAILABLE, "--prefetchers off is not possible on CPU %u: %s",
                         index, cpu->prefetchers.obstacle);
    return STATUS_OK;
}

enum status conditions_begin(const struct condition_options *options,
                             const struct cpu_set *measuring)
{
    enum speed usual = settings.cautious ? SPEED_UNTOUCHED : SPEED_BASE;
    enum status status = STATUS_OK;

    in_force.options = *options;
    in_force.speed = options->speed ? options->speed : usual;
    in_force.has_changed_speed = false;
    if (in_force.speed == SPEED_UNTOUCHED && options->prefetchers != PREFETCHERS_OFF)
        return STATUS_OK;
    if (settings.cautious)
        return log_error(STATUS_BAD_REQUEST,
                         "%s writes an MSR outside the PMU, which cautious mode forbids",
                         options->prefetchers == PREFETCHERS_OFF ? "--prefetchers" : "--speed");
    if (!(in_force.cpus = SCRATCH_ARRAY(struct tuned_cpu, smp_cpu_count())))
        return log_out_of_memory("the CPUs");
    /* All are read before any is written, since two CPUs may have one register. */
    for (unsigned index = 0; index < smp_cpu_count(); index++)
        if (smp_is_online(index))
            smp_call(index, survey, &in_force.cpus[index]);
    on_cpus_with_changes(apply_on_cpu);
    FOR_EACH_CPU (index, measuring)
        if (status == STATUS_OK)
            status = check_cpu(index);
    if (status == STATUS_OK && in_force.has_changed_speed)
        delay_us(CLOCK_SETTLES_US);
    return status;
}

void conditions_end(void)
{
    on_cpus_with_changes(undo_on_cpu);
    in_force.cpus = NULL;
}

struct conditions conditions_now(void)
{
    static const struct tuned_cpu untouched;
    unsigned index = cpu_current()->index;
    const struct tuned_cpu *cpu = in_force.cpus ? &in_force.cpus[index] : &untouched;

    return (struct conditions){.speed = cpu->speed.count ? in_force.speed : SPEED_UNTOUCHED,
                               .speed_control = cpu->speed.control,
                               .speed_obstacle = cpu->speed.obstacle,
                               .prefetchers_are_off = cpu->prefetchers.count,
                               .page_size = in_force.options.page_size,
                               .node = node_of_cpu(index),
                               .memory_node = memory_node()};
}
