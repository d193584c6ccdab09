/* A small physical memory, in which tests lay out what firmware and loaders leave there. */
#ifndef TESTS_UNIT_PHYSICAL_H
#define TESTS_UNIT_PHYSICAL_H

#include "tests/unit/unit.h"

#include <string.h>

#include "arch/memory.h"

static uint8_t physical[MIB];

static inline const void *read_physical(uint64_t address, uint64_t size)
{
    return address <= sizeof(physical) && size <= sizeof(physical) - address ? physical + address
                                                                             : NULL;
}

static inline void poke(uint64_t address, unsigned size, uint64_t value)
{
    memcpy(physical + address, &value, size);
}

static inline void poke_text(uint64_t address, const char *text)
{
    while (*text)
        physical[address++] = *text++;
}

static inline int clear_physical(void **state)
{
    (void)state;
    memset(physical, 0, sizeof(physical));
    return 0;
}

#define WITH_CLEAR_MEMORY(test) cmocka_unit_test_setup(test, clear_physical)

static inline bool map_has(const struct memory_map *map, uint64_t start, uint64_t end)
{
    for (unsigned i = 0; i < map->count; i++)
        if (map->ranges[i].start == start && map->ranges[i].end == end)
            return true;
    return false;
}

#endif
