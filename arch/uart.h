/* A polled 16550, at an I/O port or in memory. */
#ifndef ARCH_UART_H
#define ARCH_UART_H

#include "lib/base.h"

#define UART_LEGACY_PORTS 4
#define UART_SLOWEST_BAUD 50
#define UART_FASTEST_BAUD 115200 /* at divisor 1, with the PC's clock */
#define UART_SPAN         32     /* bytes of registers, at most */

struct uart_place {
    uint64_t address; /* 0 if there is none */
    bool in_memory;
    unsigned register_width; /* in bytes */
    unsigned baud;           /* 0: as firmware left it */
};

/* COM1 to COM4. */
static inline struct uart_place uart_legacy_place(unsigned index)
{
    static const uint16_t ports[UART_LEGACY_PORTS] = {0x3f8, 0x2f8, 0x3e8, 0x2e8};

    return (struct uart_place){ports[index], false, 1, UART_FASTEST_BAUD};
}

struct uart {
    uint16_t port;            /* used when `memory` is NULL */
    volatile uint8_t *memory; /* already mapped */
    unsigned register_width;  /* in memory: 1 or 4 bytes */
    bool has_fifo;            /* as uart_open() found */
    bool dead;                /* it stopped taking bytes, and is no longer waited for */
};

/* False if nothing answers. A `baud` of 0 keeps firmware's divisor, for an unknown clock. */
bool uart_open(struct uart *uart, unsigned baud);

void uart_write(struct uart *uart, const char *bytes, size_t size);

/* Waits until the last byte has left. */
void uart_drain(struct uart *uart);

/* A received byte, or -1 if none is waiting. */
int uart_read(struct uart *uart);

#endif
