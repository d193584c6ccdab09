/* Ring 0 against ring 3. */
#include "kernel/check/catalogue.h"
#include "kernel/check/user.h"

#define ITERATIONS   UINT64_C(20000)
#define INSTRUCTIONS (2 * ITERATIONS)
#define INTERCEPTS   25

static void judge(struct trial *trial, uint64_t rings, work_function *work, struct range wanted,
                  const char *what)
{
    uint64_t select = (trial_select(trial) & ~PERFEVTSEL_BOTH_RINGS) | rings;

    trial_count(trial, trial_window(trial, (struct stimulus){select, work, ITERATIONS}, wanted),
                wanted, what);
}

static void os_counts_kernel(struct trial *trial)
{
    judge(trial, PERFEVTSEL_OS, work_loop, about(INSTRUCTIONS), "instructions");
}

static void usr_counts_user(struct trial *trial)
{
    judge(trial, PERFEVTSEL_USR, user_work_loop, about(INSTRUCTIONS), "instructions");
}

static void usr_omits_kernel(struct trial *trial)
{
    judge(trial, PERFEVTSEL_USR, work_random, exactly(0), "events");
}

static void usr_omits_intercepted(struct trial *trial)
{
    struct stimulus cpuids = {trial_select(trial) & ~PERFEVTSEL_OS, work_cpuid, INTERCEPTS};

    trial_count(trial, trial_window(trial, cpuids, exactly(0)), exactly(0), "instructions");
}

static void os_omits_user(struct trial *trial)
{
    judge(trial, PERFEVTSEL_OS, user_work_loop, at_most(INSTRUCTIONS / 20),
          "instructions on the way to 40,000 in ring 3 and back");
}

static void loop_in_both_rings(uint64_t amount)
{
    work_loop(amount);
    user_work_loop(amount);
}

static void both(struct trial *trial)
{
    judge(trial, PERFEVTSEL_BOTH_RINGS, loop_in_both_rings, about(2 * INSTRUCTIONS),
          "instructions");
}

static void neither(struct trial *trial)
{
    judge(trial, 0, loop_in_both_rings, exactly(0), "events");
}

static const char *outcome(unsigned vector)
{
    return vector == NO_EXCEPTION ? "no exception" : trap_name(vector);
}

static void rdpmc_denied(struct trial *trial)
{
    uint64_t value;
    unsigned vector = user_work_rdpmc(pmc_rdpmc_index(trial->pmc), &value);

    trial_expect(trial, "%s", outcome(VECTOR_GENERAL_PROTECTION));
    trial_observe(trial, vector == VECTOR_GENERAL_PROTECTION, "%s", outcome(vector));
}

static void rdpmc_allowed(struct trial *trial)
{
    uint64_t value;

    pmc_load(trial->pmc, SURVEY_PATTERN);
    write_cr4(read_cr4() | CR4_PCE);
    unsigned vector = user_work_rdpmc(pmc_rdpmc_index(trial->pmc), &value);

    if (vector == NO_EXCEPTION) {
        trial_register(trial, value, SURVEY_PATTERN);
    } else {
        trial_expect(trial, "%#lx", SURVEY_PATTERN);
        trial_observe(trial, false, "%s", outcome(vector));
    }
}

/* clang-format off */
const struct check ring_checks[] = {
    {"ring.counts-kernel", "With only the OS bit, ring 0 is counted.",
     os_counts_kernel, CAUSE_RINGS, .event = EVENT_INSTRUCTIONS},
    {"ring.counts-user", "With only the USR bit, ring 3 is counted.",
     usr_counts_user, CAUSE_RINGS, .event = EVENT_INSTRUCTIONS},
    {"ring.omits-kernel", "With only the USR bit, ring 0 is not counted.",
     usr_omits_kernel, CAUSE_RINGS, .scope = ON_EACH},
    {"ring.omits-intercepted", "With only the USR bit, CPUID in ring 0 is not counted.",
     usr_omits_intercepted, CAUSE_RINGS, .scope = ON_FIRST, .event = EVENT_INSTRUCTIONS},
    {"ring.omits-user", "With only the OS bit, ring 3 is not counted.",
     os_omits_user, CAUSE_RINGS, .event = EVENT_INSTRUCTIONS},
    {"ring.both", "With both bits, both rings are counted.",
     both, CAUSE_RINGS, .event = EVENT_INSTRUCTIONS},
    {"ring.neither", "With neither bit, an enabled counter counts nothing.",
     neither, CAUSE_RINGS, .scope = ON_GENERAL},
    {"rdpmc.denied", "RDPMC in ring 3 raises #GP while CR4.PCE is clear.",
     rdpmc_denied, CAUSE_PCE, .scope = ON_EACH},
    {"rdpmc.allowed", "RDPMC in ring 3 returns the counter while CR4.PCE is set.",
     rdpmc_allowed, CAUSE_PCE, .scope = ON_EACH},
    {0},
};
/* clang-format on */
