/* A polled 16550, at an I/O port or in memory. */
#ifndef ARCH_UART_H
#define ARCH_UART_H

#include "lib/base.h"

#define UART_COM1 0x3f8

struct uart {
    uint16_t port;            /* used when `memory` is NULL */
    volatile uint8_t *memory; /* already mapped */
    unsigned register_width;  /* in memory: 1 or 4 bytes */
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
