#include "kernel/workload/linux/memory/fault_log.h"

#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"

#define FAULTS_PER_BLOCK 30

struct fault_block {
    struct fault_block *next;
    struct fault_block *next_task; /* in a task's first */
    uint64_t count;
    struct {
        uint64_t stretch;
        uint64_t page_and_access;
    } faults[FAULTS_PER_BLOCK];
};

static struct fault_block *first_task, **next_task;

void fault_log_clear(void)
{
    first_task = NULL;
}

void fault_log_rewind(void)
{
    next_task = &first_task;
}

static struct fault_block *new_block(void)
{
    struct fault_block *block = pool_keep(sizeof(*block));

    block->next = block->next_task = NULL;
    block->count = 0;
    return block;
}

struct fault_cursor fault_log_next_task(void)
{
    if (run.is_rehearsal)
        *next_task = new_block();
    struct fault_block *block = *next_task;

    if (block)
        next_task = &block->next_task;
    return (struct fault_cursor){.block = block};
}

void fault_log_add(struct fault_cursor *cursor, uint64_t address, unsigned access)
{
    if (!run.is_rehearsal)
        return;
    if (cursor->block->count == FAULTS_PER_BLOCK)
        cursor->block = cursor->block->next = new_block();
    struct fault_block *block = cursor->block;

    block->faults[block->count].stretch = cursor->stretch;
    block->faults[block->count++].page_and_access = align_down(address, PAGE_SIZE) | access;
}

void fault_log_begin_stretch(struct fault_cursor *cursor, struct space *space)
{
    cursor->stretch++;
    while (!run.is_rehearsal && cursor->block && cursor->index < cursor->block->count &&
           cursor->block->faults[cursor->index].stretch <= cursor->stretch) {
        uint64_t fault = cursor->block->faults[cursor->index].page_and_access;

        space_touch(space, fault, fault % PAGE_SIZE);
        if (++cursor->index == FAULTS_PER_BLOCK) {
            cursor->block = cursor->block->next;
            cursor->index = 0;
        }
    }
}
