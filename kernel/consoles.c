#include "kernel/consoles.h"

#include "kernel/report/log.h"

#define DEFAULT_BAUD 115200

static struct uart serial;
static bool has_serial;

static void write_serial(struct log_sink *sink, const char *bytes, size_t size)
{
    (void)sink;
    uart_write(&serial, bytes, size);
}

void consoles_open_fallback(void)
{
    static struct log_sink sink = {.write = write_serial, .wants_records = true};

    if (has_serial)
        return;
    serial = (struct uart){.port = UART_COM1};
    has_serial = uart_open(&serial, DEFAULT_BAUD);
    if (has_serial)
        log_add_sink(&sink);
}

void consoles_open(void)
{
    consoles_open_fallback();
}

void consoles_drain(void)
{
    if (has_serial)
        uart_drain(&serial);
}

struct uart *consoles_serial(void)
{
    return has_serial ? &serial : NULL;
}
