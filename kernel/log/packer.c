#include "kernel/log/packer.h"

#include "kernel/log/output.h"

/* A number's digits have five bits each, lowest first, and a sixth that says that more follow. */
#define DIGIT_BITS  5
#define MORE_DIGITS BIT(DIGIT_BITS)

#define PLACES_BETWEEN_FIELDS 4099

char *pack_number(char *text, uint64_t number)
{
    for (; number >= MORE_DIGITS; number >>= DIGIT_BITS)
        *text++ = base64_digits[MORE_DIGITS | number % MORE_DIGITS];
    *text++ = base64_digits[number];
    return text;
}

static void append(struct packer *packer, uint64_t number)
{
    char unused[LONGEST_PACKED_NUMBER];
    char *start = packer->text ? packer->text + packer->size : unused;

    packer->size += pack_number(start, number) - start;
}

void packer_put(struct packer *packer, unsigned field, uint64_t key, uint64_t value)
{
    uint64_t place = key % PACKER_PLACES + (uint64_t)field * PLACES_BETWEEN_FIELDS;
    uint64_t *expected = &packer->expected[place % PACKER_PLACES];

    if (value == *expected) {
        packer->run++;
        return;
    }
    append(packer, packer->run);
    append(packer, (int64_t)value < 0 ? ~(value << 1) : value << 1);
    packer->run = 0;
    *expected = value;
}

size_t packer_finish(struct packer *packer)
{
    append(packer, packer->run);
    return packer->size;
}
