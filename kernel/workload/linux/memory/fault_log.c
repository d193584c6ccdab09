#include "kernel/workload/linux/memory/fault_log.h"

#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"

#define FAULTS_PER_BLOCK 4095

struct block {
    struct block *next;
    uint64_t count;
    struct {
        uint64_t stretch;
        uint64_t page_and_access;
    } faults[FAULTS_PER_BLOCK];
};

static struct block *first, *last;

static struct {
    uint64_t stretch;
    const struct block *block;
    uint64_t index;
} place;

void fault_log_clear(void)
{
    first = last = NULL;
}

void fault_log_rewind(void)
{
    place = (typeof(place)){.block = first};
}

void fault_log_add(uint64_t address, unsigned access)
{
    if (!run.is_rehearsal)
        return;
    if (!last || last->count == FAULTS_PER_BLOCK) {
        struct block *block = pool_keep(sizeof(*block));

        block->next = NULL;
        block->count = 0;
        *(last ? &last->next : &first) = block;
        last = block;
    }
    last->faults[last->count].stretch = place.stretch;
    last->faults[last->count++].page_and_access = align_down(address, PAGE_SIZE) | access;
}

void fault_log_begin_stretch(struct space *space)
{
    place.stretch++;
    while (place.block && place.block->faults[place.index].stretch <= place.stretch) {
        uint64_t fault = place.block->faults[place.index].page_and_access;

        space_touch(space, fault, fault % PAGE_SIZE);
        if (++place.index == place.block->count) {
            place.block = place.block->next;
            place.index = 0;
        }
    }
}
