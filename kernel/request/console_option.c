#include "kernel/request/settings.h"

#include "lib/number.h"
#include "lib/string.h"

#define LAST_PORT (UINT16_MAX - 7)

static const char *skip_prefix(const char *text, const char *prefix)
{
    const char *rest = after_prefix(text, prefix);

    return rest ? rest : text;
}

/* These two return what follows the port, or NULL if `text` has another form. */
static const char *scan_name(const char *text, struct uart_place *place)
{
    const char *tty = after_prefix(skip_prefix(text, "/dev/"), "ttyS");
    const char *number = tty ? tty : after_prefix(text, "com");
    unsigned index = number ? *number - (tty ? '0' : '1') : UART_LEGACY_PORTS;

    if (index >= UART_LEGACY_PORTS)
        return NULL;
    *place = uart_legacy_place(index);
    return number + 1;
}

static const char *scan_address(const char *text, struct uart_place *place)
{
    text = skip_prefix(skip_prefix(text, "uart8250,"), "uart,");
    const char *port = after_prefix(text, "io,"), *bytes = after_prefix(text, "mmio,");
    const char *words = after_prefix(text, "mmio32,");
    const char *number = port ? port : bytes ? bytes : words ? words : text;
    const char *end = after_prefix(number, "0x") ? scan_number(number, &place->address) : NULL;

    place->in_memory = bytes || words || place->address > LAST_PORT;
    place->register_width = words ? 4 : 1;
    if (!place->address || (port && place->in_memory) || place->address % place->register_width)
        return NULL;
    return end;
}

static bool read_baud(const char *text, unsigned *baud, struct problem *problem)
{
    uint64_t value = 0;
    const char *end = scan_number(text, &value);

    if (end && *end && !same_name(end, "n8") && !same_name(end, "n"))
        return problem_set(problem, "console= sends 8 bits with no parity and no flow control, so "
                                    "only `n8` may follow the speed");
    if (!end || value < UART_SLOWEST_BAUD || UART_FASTEST_BAUD % value)
        return problem_set(problem,
                           "console= takes a speed that divides 115200, not '%.40s'; "
                           "after an address, none keeps the firmware's",
                           text);
    *baud = value;
    return true;
}

bool console_option_parse(const char *text, struct console_option *option, struct problem *problem)
{
    struct uart_place place = {0};

    if (same_name(text, "auto") || same_name(text, "none")) {
        option->choice = same_name(text, "none") ? CONSOLE_NONE : CONSOLE_AUTO;
        return true;
    }
    const char *rest = scan_name(text, &place);

    if (!rest)
        rest = scan_address(text, &place);
    if (!rest || (*rest && *rest != ','))
        return problem_set(problem,
                           "console= takes ttyS0 to ttyS3, io,0xPORT, mmio,0xADDRESS, "
                           "mmio32,0xADDRESS or none, not '%.60s'",
                           text);
    if (*rest && !read_baud(rest + 1, &place.baud, problem))
        return false;
    *option = (struct console_option){CONSOLE_GIVEN, place};
    return true;
}
