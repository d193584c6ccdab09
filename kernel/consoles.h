/* Finds the machine's consoles and makes them sinks of the log. */
#ifndef KERNEL_CONSOLES_H
#define KERNEL_CONSOLES_H

#include "arch/uart.h"

/* Follows the settings. */
void consoles_open(void);

/* For a crash before that: whatever works without memory or ACPI. */
void consoles_open_fallback(void);

/* Waits until all output has left the machine. */
void consoles_drain(void);

/* The serial console, or NULL. */
struct uart *consoles_serial(void);

#endif
