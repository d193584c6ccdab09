/* Finds the machine's consoles and makes them sinks of the log. */
#ifndef KERNEL_MACHINE_CONSOLES_H
#define KERNEL_MACHINE_CONSOLES_H

#include "arch/screen.h"
#include "arch/uart.h"
#include "kernel/log/status.h"

/* Needs only memory, so it comes before all that could crash. */
void consoles_open_screen(const struct framebuffer *framebuffer);

/* The port that the settings name, else the SPCR's, else the first legacy port that answers. */
void consoles_open_serial(void);

/* Once the log has begun: reports it if the settings named a port that is not there. */
enum status consoles_check(void);

/* For a crash before that: whatever works without memory or ACPI. */
void consoles_open_fallback(void);

/* Waits until all output has left the machine, and fills the screen with the last of it. */
void consoles_drain(void);

/* The serial console, or NULL. */
struct uart *consoles_serial(void);

/* Whether the log can be read nowhere but on the screen. */
bool consoles_screen_only(void);

#endif
