/* Prints a hash of what REP MOVS and REP STOS leave behind, across pages and overlapping. */
#include <stdint.h>
#include <stdio.h>

static unsigned char bytes[5 * 4096];
static uint64_t hash;

#define TRY(instruction, size)                                                                     \
    do {                                                                                           \
        unsigned char *target = bytes + to, *source = bytes + from;                                \
        uint64_t count = length / (size);                                                          \
                                                                                                   \
        for (size_t i = 0; i < sizeof(bytes); i++)                                                 \
            bytes[i] = i % 251;                                                                    \
        __asm__ volatile("rep " instruction                                                        \
                         : "+D"(target), "+S"(source), "+c"(count)                                 \
                         : "a"(0x1122334455667788)                                                 \
                         : "memory");                                                              \
        hash = hash * 31 + (target - bytes) + 3 * (source - bytes) + count;                        \
        for (size_t i = 0; i < sizeof(bytes); i++)                                                 \
            hash = hash * 31 + bytes[i];                                                           \
    } while (0)

static void try_all(size_t to, size_t from, size_t length)
{
    TRY("movsb", 1);
    TRY("movsq", 8);
    TRY("stosb", 1);
    TRY("stosl", 4);
}

int main(void)
{
    static const size_t places[] = {0, 3, 100, 4093, 8200};

    for (size_t i = 0; i < 25; i++) {
        try_all(places[i % 5], places[i / 5], 140);
        try_all(places[i % 5], places[i / 5], 9000);
    }
    printf("%lx\n", hash);
    return 0;
}
