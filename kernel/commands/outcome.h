/* What became of a command's events, and the status that follows from it. */
#ifndef KERNEL_COMMANDS_OUTCOME_H
#define KERNEL_COMMANDS_OUTCOME_H

#include "kernel/log/status.h"
#include "lib/base.h"

/* Starts out zeroed. */
struct outcome {
    size_t counted;
    bool is_of_metrics; /* no event was asked for by itself */
    struct shortfall {
        size_t count;
        const char *first_name, *first_cause;
    } absent, refused; /* never given a counter; or counted, and the reading is worthless */
};

/* `cause` is for an event that has no value. */
void outcome_add(struct outcome *outcome, const char *name, bool has_value, bool is_refused,
                 const char *cause);

/* Reports a refused reading, or else that no event was counted. */
enum status outcome_status(const struct outcome *outcome);

#endif
