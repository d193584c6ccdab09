/* Tables hold arrays, not pointers, so that position-independent builds need no relocated data. */
#include "event.h"
#include "internal/support.h"

const char *pmu_result_text(enum pmu_result result)
{
    static const char texts[][44] = {
        [PMU_OK] = "no error",
        [PMU_ERROR_ARGUMENT] = "a bad argument, or a call out of order",
        [PMU_ERROR_UNUSABLE] = "there is no usable PMU",
        [PMU_ERROR_UNSUPPORTED] = "not supported here",
        [PMU_ERROR_BUSY] = "no suitable counter is free",
        [PMU_ERROR_REJECTED] = "the CPU rejected a register access",
        [PMU_ERROR_WRONG_CPU] = "the counters are running on another CPU",
    };
    return (size_t)result < PMU_LENGTH(texts) ? texts[result] : "an unknown error";
}

const char *pmu_slot_name(unsigned slot)
{
    static const char names[PMU_SLOTS][11] = {
        "general 0",  "general 1",  "general 2",  "general 3",  "general 4",  "general 5",
        "general 6",  "general 7",  "general 8",  "general 9",  "general 10", "general 11",
        "general 12", "general 13", "general 14", "general 15", "fixed 0",    "fixed 1",
        "fixed 2",    "fixed 3",    "fixed 4",    "fixed 5",    "fixed 6",    "fixed 7",
        "TSC",        "MPERF",
    };
    return slot < PMU_SLOTS ? names[slot] : "no counter";
}

const char *pmu_generic_name(enum pmu_generic generic)
{
    static const char names[PMU_GENERIC_EVENTS][24] = {
        [PMU_INSTRUCTIONS] = "instructions",
        [PMU_CYCLES] = "cycles",
        [PMU_REF_CYCLES] = "ref-cycles",
        [PMU_CACHE_REFERENCES] = "cache-references",
        [PMU_CACHE_MISSES] = "cache-misses",
        [PMU_BRANCHES] = "branches",
        [PMU_BRANCH_MISSES] = "branch-misses",
        [PMU_BUS_CYCLES] = "bus-cycles",
        [PMU_STALLED_FRONTEND] = "stalled-cycles-frontend",
        [PMU_STALLED_BACKEND] = "stalled-cycles-backend",
    };
    return (size_t)generic < PMU_LENGTH(names) ? names[generic] : "raw";
}

const char *pmu_status_name(enum pmu_status status)
{
    static const char names[][14] = {
        [PMU_COUNTED] = "counted",
        [PMU_SUBSTITUTE] = "substitute",
        [PMU_NOT_SUPPORTED] = "not-supported",
        [PMU_NOT_COUNTED] = "not-counted",
    };
    return names[status];
}
