/* A 16550 in memory with 32-bit registers, which QEMU's PC does not have. */
#include "tests/unit/unit.h"

#include "arch/tsc.h"
#include "arch/uart.h"

enum {
    DATA,
    LINE_CONTROL = 3,
    LINE_STATUS = 5
};

static unsigned waits;

struct deadline deadline_after_us(uint64_t microseconds)
{
    (void)microseconds;
    waits++;
    return (struct deadline){rdtsc()};
}

TEST(firmwares_divisor_is_kept_unless_a_speed_is_given)
{
    uint32_t registers[8] = {[DATA] = 54, [LINE_STATUS] = 0x60};
    struct uart uart = {.memory = (uint8_t *)registers, .register_width = 4};

    assert_true(uart_open(&uart, 0));
    assert_true(registers[DATA] == 54 && registers[LINE_CONTROL] == 3);
    assert_true(uart_open(&uart, 9600));
    assert_int_equal(registers[DATA], 12);
    registers[DATA] = 0;
    assert_true(uart_open(&uart, 0));
    assert_int_equal(registers[DATA], 1);
}

TEST(a_port_that_stops_taking_bytes_is_waited_for_once)
{
    uint32_t registers[8] = {[LINE_STATUS] = 0x60};
    struct uart uart = {.memory = (uint8_t *)registers, .register_width = 4};

    uart_write(&uart, "a", 1);
    registers[LINE_STATUS] = waits = 0;
    uart_write(&uart, "bc", 2);
    uart_write(&uart, "d", 1);
    uart_drain(&uart);
    assert_true(registers[DATA] == 'a' && waits == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(firmwares_divisor_is_kept_unless_a_speed_is_given),
        cmocka_unit_test(a_port_that_stops_taking_bytes_is_waited_for_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
