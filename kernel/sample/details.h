/* The details of a profile's samples, as the text of its `details` records: see docs/log.md. */
#ifndef KERNEL_SAMPLE_DETAILS_H
#define KERNEL_SAMPLE_DETAILS_H

#include "kernel/sample/profile.h"

/* From the latest run's samples, in which the first address has become a rank and the branches are
 * resolved. It takes scratch memory. False: there is too little. */
bool details_pack(struct profile *profile, const struct sampling *sampling);

#endif
