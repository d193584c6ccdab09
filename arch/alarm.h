/* An NMI at a chosen time: the HPET's first comparator, through the I/O APIC. */
#ifndef ARCH_ALARM_H
#define ARCH_ALARM_H

#include "lib/base.h"

/* Whether the calling CPU can have one. The first call tries it out, which takes a moment. */
bool alarm_available(void);

/*
 * Sends the calling CPU an NMI after `microseconds`. An NMI can merge with a sample's and go
 * unseen, so where the timer can repeat, more follow until alarm_cancel().
 *
 * A repeating comparator has 32 bits, and reaches 20 to 150 seconds. Beyond that, a 64-bit one
 * rings once. If there is none, or the alarm `must_repeat`, NMIs come early, and alarm_due() sets
 * the next.
 */
void alarm_set(uint64_t microseconds, bool must_repeat);
void alarm_cancel(void);

/* If it is set. Its NMI still comes at the old time, but is not yet due. */
void alarm_postpone(uint64_t microseconds);

/* The time between these two does not count. They do nothing unless it is set. */
void alarm_pause(void);
void alarm_resume(void);

/* Gives the HPET and the I/O APIC back as they were found, until the next alarm_available(). */
void alarm_release(void);

/* For NMI handlers: whether an alarm is set and its time has come. */
bool alarm_due(void);

#endif
