#include "arch/uart.h"

#include "arch/tsc.h"

enum uart_register {
    DATA = 0,
    DIVISOR_LOW = 0,
    INTERRUPT_ENABLE = 1,
    DIVISOR_HIGH = 1,
    FIFO_CONTROL = 2,
    INTERRUPT_IDENTITY = 2,
    LINE_CONTROL = 3,
    MODEM_CONTROL = 4,
    LINE_STATUS = 5,
};

#define LINE_8N1            0x03
#define LINE_DIVISOR_ACCESS 0x80
#define FIFO_ENABLE         0x01
#define FIFO_TRIGGER_14     0xc0
#define FIFO_SIZE           16
#define IDENTITY_FIFO_WORKS 0xc0
#define MODEM_DTR_RTS       0x03
#define STATUS_DATA_READY   0x01
#define STATUS_CAN_SEND     0x20
#define STATUS_ALL_SENT     0x40

/* Long, because serial-over-LAN and a hypervisor's pipe both stall when their reader does. */
#define PATIENCE_US 10000000

static uint8_t get(const struct uart *uart, enum uart_register index)
{
    if (!uart->memory)
        return in8(uart->port + index);
    if (uart->register_width == 4)
        return ((volatile uint32_t *)uart->memory)[index];
    return uart->memory[index];
}

static void set(const struct uart *uart, enum uart_register index, uint8_t value)
{
    if (!uart->memory)
        out8(uart->port + index, value);
    else if (uart->register_width == 4)
        ((volatile uint32_t *)uart->memory)[index] = value;
    else
        uart->memory[index] = value;
}

static bool await(struct uart *uart, uint8_t status, uint64_t microseconds)
{
    if (uart->dead)
        return false;
    if (get(uart, LINE_STATUS) & status)
        return true;
    for (struct deadline deadline = deadline_after_us(microseconds); !deadline_passed(deadline);)
        if (get(uart, LINE_STATUS) & status)
            return true;
    return false;
}

bool uart_open(struct uart *uart, unsigned baud)
{
    /* Firmware's last words would be garbled by a change of speed. */
    await(uart, STATUS_ALL_SENT, 20000);
    set(uart, LINE_CONTROL, LINE_8N1);
    if (get(uart, LINE_CONTROL) != LINE_8N1)
        return false;
    set(uart, LINE_CONTROL, LINE_8N1 | LINE_DIVISOR_ACCESS);
    /* Where firmware never used the port, the divisor is 0 and nothing would be sent. */
    if (baud || !(get(uart, DIVISOR_LOW) | get(uart, DIVISOR_HIGH))) {
        unsigned divisor = baud ? UART_FASTEST_BAUD / baud : 1;

        set(uart, DIVISOR_LOW, divisor);
        set(uart, DIVISOR_HIGH, divisor >> 8);
    }
    set(uart, LINE_CONTROL, LINE_8N1);
    set(uart, INTERRUPT_ENABLE, 0);
    /* Polling ignores the trigger level, but QEMU passes on only that many bytes at a time. */
    set(uart, FIFO_CONTROL, FIFO_ENABLE | FIFO_TRIGGER_14);
    uart->has_fifo = (get(uart, INTERRUPT_IDENTITY) & IDENTITY_FIFO_WORKS) == IDENTITY_FIFO_WORKS;
    set(uart, MODEM_CONTROL, MODEM_DTR_RTS);
    return true;
}

void uart_write(struct uart *uart, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        /* "Can send" means that the whole FIFO is empty, and under a hypervisor each poll traps. */
        if (!uart->has_fifo || i % FIFO_SIZE == 0)
            uart->dead = !await(uart, STATUS_CAN_SEND, PATIENCE_US);
        if (uart->dead)
            return;
        set(uart, DATA, bytes[i]);
    }
}

void uart_drain(struct uart *uart)
{
    await(uart, STATUS_ALL_SENT, PATIENCE_US);
}

int uart_read(struct uart *uart)
{
    return get(uart, LINE_STATUS) & STATUS_DATA_READY ? get(uart, DATA) : -1;
}
