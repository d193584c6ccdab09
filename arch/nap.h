/* Halting for a moment, so that a virtual CPU with nothing to do gives its host's core back. */
#ifndef ARCH_NAP_H
#define ARCH_NAP_H

/* Lasts 1 to 50 ms, by the APIC timer's rate, and leaves the timer off. Without an APIC it returns
 * at once. */
void nap(void);

#endif
