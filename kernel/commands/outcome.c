#include "kernel/commands/outcome.h"

#include "kernel/log/log.h"
#include "lib/format.h"

void outcome_add(struct outcome *outcome, const char *name, bool has_value, bool is_refused,
                 const char *cause)
{
    struct shortfall *shortfall = is_refused ? &outcome->refused : &outcome->absent;

    if (has_value)
        outcome->counted++;
    else if (shortfall->count++ == 0)
        *shortfall = (struct shortfall){1, name, cause};
}

enum status outcome_status(const struct outcome *outcome)
{
    const struct shortfall *refused = &outcome->refused, *absent = &outcome->absent;
    char others[48] = "";

    if (refused->count > 1)
        format(others, sizeof(others), " (and so are %'zu more)", refused->count - 1);
    if (refused->count)
        return log_error(STATUS_FAILED, "the reading of %s is refused%s: %s", refused->first_name,
                         others, refused->first_cause);
    if (!outcome->counted)
        return log_error(STATUS_UNAVAILABLE, "%s; %s: %s",
                         outcome->is_of_metrics ? "no metric has a value" : "no event was counted",
                         absent->first_name, absent->first_cause);
    return STATUS_OK;
}
