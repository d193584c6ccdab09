/* A test on a count: EVENT[@REGION] OP NUMBER[+-PERCENT%]. */
#ifndef KERNEL_MEASURE_EXPECT_H
#define KERNEL_MEASURE_EXPECT_H

#include "kernel/measure/result.h"
#include "lib/problem.h"

struct expectation {
    const char *text;
    char event[512];
    const char *region; /* within `event`, after its end; empty for the whole run */
    enum {
        EXPECT_EQUAL,
        EXPECT_UNEQUAL,
        EXPECT_AT_MOST,
        EXPECT_AT_LEAST,
        EXPECT_BELOW,
        EXPECT_ABOVE,
    } relation;
    bool is_count; /* its number is whole and not negative */
    uint64_t number;
    __int128 billionths; /* the same, whatever it is */
    uint64_t tolerance;  /* in millionths of a percent */
};

/* `text` must outlive the expectation. */
bool expectation_parse(const char *text, struct expectation *expectation, struct problem *problem);

/* A tolerance makes NUMBER a range. `==` and `!=` ask whether the value is in it; the others hold
 * if they do for some number of the range. */
bool expectation_holds(const struct expectation *expectation, uint64_t value);

bool expectation_holds_for_real(const struct expectation *expectation, __int128 billionths);

/* Of the mean. But instructions and branches are equal to a number only if they always were. */
bool expectation_holds_for(const struct expectation *expectation, const struct count *count);

#endif
