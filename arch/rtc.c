/* Registers as in Motorola's MC146818 data sheet. */
#include "arch/rtc.h"

#include "arch/tsc.h"

#define INDEX_PORT 0x70
#define DATA_PORT  0x71

enum rtc_register {
    SECOND = 0,
    MINUTE = 2,
    HOUR = 4,
    DAY = 7,
    MONTH = 8,
    YEAR = 9,
    STATUS_A = 10,
    STATUS_B = 11,
};

#define UPDATE_IN_PROGRESS BIT(7)
#define BINARY_MODE        BIT(2)
#define LONGEST_UPDATE_US  10000
#define DAYS_BEFORE_2000   10957

static uint8_t read_register(enum rtc_register index)
{
    out8(INDEX_PORT, index);
    return in8(DATA_PORT);
}

static unsigned read_number(enum rtc_register index)
{
    unsigned value = read_register(index);

    return read_register(STATUS_B) & BINARY_MODE ? value : value / 16 * 10 + value % 16;
}

uint64_t rtc_seconds(void)
{
    static const uint16_t days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    struct deadline deadline = deadline_after_us(LONGEST_UPDATE_US);

    while (read_register(STATUS_A) & UPDATE_IN_PROGRESS && !deadline_passed(deadline))
        spin_pause();
    unsigned year = read_number(YEAR), month = read_number(MONTH);

    if (month < 1 || month > COUNT_OF(days_before))
        return 0;
    unsigned leap_days = (year + 3) / 4 + (year % 4 == 0 && month > 2);
    uint64_t days =
        DAYS_BEFORE_2000 + 365 * year + leap_days + days_before[month - 1] + read_number(DAY) - 1;

    return ((days * 24 + read_number(HOUR)) * 60 + read_number(MINUTE)) * 60 + read_number(SECOND);
}
