/* The battery-backed clock of a PC. */
#ifndef ARCH_RTC_H
#define ARCH_RTC_H

#include "lib/base.h"

/* Since 1970, taking the clock for UTC and the year for 20xx. 0 if it gives no valid date. */
uint64_t rtc_seconds(void);

#endif
