/* An NMI at a chosen time: the HPET's first comparator, through the I/O APIC. */
#ifndef ARCH_ALARM_H
#define ARCH_ALARM_H

#include "lib/base.h"

/* Whether the calling CPU can have one. The first call tries it out, which takes a moment. */
bool alarm_available(void);

/* Sends the calling CPU an NMI after `microseconds`, and none before unless that is over a minute:
 * a 32-bit comparator is then set again by each alarm_due(). An NMI can merge with a sample's and
 * go unseen, so where the timer can repeat, more follow until alarm_cancel(). */
void alarm_set(uint64_t microseconds);
void alarm_cancel(void);

/* Gives the HPET and the I/O APIC back as they were found, until the next alarm_available(). */
void alarm_release(void);

/* For NMI handlers: whether an alarm is set and its time has come. */
bool alarm_due(void);

#endif
