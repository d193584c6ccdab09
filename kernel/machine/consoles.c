#include "kernel/machine/consoles.h"

#include "arch/acpi.h"
#include "arch/paging.h"
#include "kernel/log/log.h"
#include "kernel/machine/settings.h"

static struct uart serial;
static bool has_serial, has_screen, named_port_is_missing;

static void write_screen(struct log_sink *sink, const char *bytes, size_t size)
{
    (void)sink;
    screen_write(bytes, size);
}

void consoles_open_screen(const struct framebuffer *framebuffer)
{
    static struct log_sink sink = {.write = write_screen};

    has_screen = screen_open(framebuffer);
    if (has_screen)
        log_add_sink(&sink);
}

static void write_serial(struct log_sink *sink, const char *bytes, size_t size)
{
    (void)sink;
    uart_write(&serial, bytes, size);
}

/* RAM would pass the probe, and then swallow the log. */
static bool is_ram(uint64_t address)
{
    return address < DIRECT_MAP_SIZE && paging_query((uint64_t)direct_map(address), NULL, NULL);
}

static bool open_at(struct uart_place place)
{
    static struct log_sink sink = {.write = write_serial, .wants_records = true};

    serial = (struct uart){.port = place.address, .register_width = place.register_width};
    if (place.in_memory && !is_ram(place.address))
        serial.memory = paging_map_physical(place.address, UART_SPAN, MAP_WRITE | MAP_UNCACHED);
    has_serial =
        place.address && (serial.memory || !place.in_memory) && uart_open(&serial, place.baud);
    if (has_serial)
        log_add_sink(&sink);
    return has_serial;
}

void consoles_open_fallback(void)
{
    for (unsigned i = 0; i < UART_LEGACY_PORTS && !has_serial; i++)
        open_at(uart_legacy_place(i));
}

void consoles_open_serial(void)
{
    const struct console_option *wanted = &settings.console;

    if (wanted->choice == CONSOLE_NONE ||
        (wanted->choice == CONSOLE_GIVEN && open_at(wanted->place)))
        return;
    named_port_is_missing = wanted->choice == CONSOLE_GIVEN;
    if (!open_at(acpi.serial))
        consoles_open_fallback();
}

enum status consoles_check(void)
{
    const struct uart_place *place = &settings.console.place;

    if (!named_port_is_missing)
        return STATUS_OK;
    return log_error(STATUS_BAD_REQUEST, "console=: no 16550 serial port answers at %s %#lx",
                     place->in_memory ? "address" : "I/O port", place->address);
}

void consoles_drain(void)
{
    if (has_screen)
        screen_settle();
    if (has_serial)
        uart_drain(&serial);
}

struct uart *consoles_serial(void)
{
    return has_serial ? &serial : NULL;
}

bool consoles_screen_only(void)
{
    return has_screen && (!has_serial || serial.dead);
}
