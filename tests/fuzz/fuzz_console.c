/* The value of console=. */
#include <stdlib.h>
#include <string.h>

#include "kernel/request/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct console_option option = {0};
    struct problem problem;

    if (text && console_option_parse(text, &option, &problem) && option.choice == CONSOLE_GIVEN &&
        (!option.place.address || option.place.baud > UART_FASTEST_BAUD ||
         (!option.place.in_memory && option.place.address > UINT16_MAX)))
        abort();
    free(text);
    return 0;
}
