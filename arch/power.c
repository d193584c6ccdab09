#include "arch/power.h"

#include "arch/acpi.h"
#include "arch/x86.h"

#define SLEEP_TYPE_SHIFT   10
#define SLEEP_TYPE_MASK    0x1c00
#define SLEEP_ENABLE       0x2000
#define REDUCED_TYPE_SHIFT 2
#define REDUCED_ENABLE     0x20
#define DEBUG_EXIT_PORT    0xf4

void power_off(void)
{
    if (!acpi.can_power_off)
        return;
    for (unsigned i = 0; i < COUNT_OF(acpi.control_ports); i++) {
        uint16_t port = acpi.control_ports[i];

        if (port)
            out16(port, (in16(port) & ~SLEEP_TYPE_MASK) |
                            acpi.power_off_types[i] << SLEEP_TYPE_SHIFT | SLEEP_ENABLE);
    }
    if (acpi.sleep_port)
        out8(acpi.sleep_port, acpi.power_off_types[0] << REDUCED_TYPE_SHIFT | REDUCED_ENABLE);
}

void power_exit_qemu(uint8_t status)
{
    out8(DEBUG_EXIT_PORT, status);
}
