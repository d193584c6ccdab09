#include "kernel/probe/tally.h"

#include "arch/memory.h"
#include "arch/paging.h"
#include "lib/libc.h"

static size_t page_size(const struct tally *tally)
{
    return sizeof(*tally->page) + tally->count * sizeof(struct region_sums);
}

size_t tally_task_size(const struct tally *tally)
{
    return sizeof(struct task_regions) + tally->count * sizeof(struct open_region);
}

bool tally_create(struct tally *tally, const struct regions *regions, bool is_for_ring_3)
{
    *tally =
        (struct tally){regions->count + SPARE_REGIONS, .function_count = regions->function_count,
                       .has_hidden_unwinder = regions->has_hidden_unwinder};
    tally->page =
        (void *)paging_map_generated(page_size(tally), MAP_WRITE | (is_for_ring_3 ? MAP_USER : 0));
    tally->own_task = memory_scratch(tally_task_size(tally), sizeof(uint64_t));
    tally->accounts = SCRATCH_ARRAY(struct region_account, tally->count);
    return tally->page && tally->own_task && tally->accounts;
}

void tally_clear(struct tally *tally)
{
    memset(tally->page, 0, page_size(tally));
    memset(tally->own_task, 0, tally_task_size(tally));
    memset(tally->accounts, 0, tally->count * sizeof(*tally->accounts));
    tally->task = NULL;
}

/* The readings at a resumption come after all work, and so are booked at the next suspension. */
static void book_resumption(const struct tally *tally, struct region_sums *sums,
                            struct region_account *account, unsigned values)
{
    account->owes_resumed = false;
    for (unsigned i = 0; i < values; i++)
        sums->values[i] -= tally->resumed[i];
    for (unsigned i = 0; tally->was_trapped && i < values; i++)
        account->in_traps[i] += tally->resumed[i] - tally->suspended[i];
}

void tally_suspend(struct tally *tally)
{
    struct region_sums *sums = tally->page->regions, *end = sums + tally->count;
    unsigned values = tally_values(tally);

    for (struct region_account *account = tally->accounts; sums < end; sums++, account++) {
        if (account->owes_resumed)
            book_resumption(tally, sums, account, values);
        if (!sums->depth)
            continue;
        sums->markers += tally->page->markers;
        for (unsigned i = 0; i < values; i++)
            sums->values[i] += tally->taken_at[i];
    }
    for (unsigned i = 0; i < values; i++)
        tally->suspended[i] = tally->taken_at[i];
}

void tally_resume(struct tally *tally, bool after_trap)
{
    struct region_sums *sums = tally->page->regions, *end = sums + tally->count;
    bool is_any_open = false;

    tally->was_trapped = after_trap;
    for (struct region_account *account = tally->accounts; sums < end; sums++, account++) {
        if (!sums->depth)
            continue;
        sums->markers -= tally->page->markers;
        account->owes_resumed = is_any_open = true;
        account->traps += after_trap;
    }
    if (tally->switch_meter)
        tally->switch_meter(tally->meter, is_any_open);
}

void tally_switch(struct tally *tally, struct task_regions *task)
{
    tally_read(tally, tally->taken_at);
    tally_suspend(tally);
    for (size_t region = 0; region < tally->count; region++) {
        struct region_sums *sums = &tally->page->regions[region];

        tally->accounts[region].left_open += sums->depth != 0;
        if (tally->task)
            tally->task->regions[region].depth = sums->depth;
        sums->depth = task ? task->regions[region].depth : 0;
        tally->accounts[region].left_open -= sums->depth != 0;
    }
    tally->task = task;
    tally_resume(tally, false);
    tally_read(tally, tally->resumed);
}

void tally_forget_task(struct tally *tally)
{
    struct task_regions *task = tally->task;

    tally_switch(tally, NULL);
    tally_switch(tally, memset(task, 0, tally_task_size(tally)));
}

void tally_copy_task(const struct tally *tally, struct task_regions *child)
{
    memcpy(child, tally->task, tally_task_size(tally));
    for (size_t region = 0; region < tally->count; region++)
        child->regions[region].depth = tally->page->regions[region].depth;
}
