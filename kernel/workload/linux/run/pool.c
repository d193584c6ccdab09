#include "kernel/workload/linux/run/pool.h"

#include "kernel/machine/nodes.h"
#include "kernel/workload/linux/run/run.h"
#include "lib/libc.h"

#define SMALLEST_ORDER 4
#define PAGE_ORDER     12
#define ORDERS         48

/* For samples, symbols and results. */
#define MOST_LEFT_OVER (256 * MIB)

/* Large frames leave this much for tables and lists. */
#define KEPT_FOR_SMALL (2 * MIB)

static struct {
    uint8_t *start, *end;
    uint8_t *unused, *kept; /* the room lies between these */
    struct frame_use {
        uint32_t users : 31;
        uint32_t is_in_large : 1; /* and so is not free before all the others are */
    } * frames;
    /* For each power of two, blocks that are linked through their first word. */
    void *free[ORDERS];
    void *free_large; /* likewise */
    bool has_large;   /* whether any frame may be in a large one */
} pool;

bool pool_create(void)
{
    uint64_t available = memory_scratch_available();
    uint64_t size = align_down(available - min_u64(available / 2, MOST_LEFT_OVER), PAGE_SIZE);

    pool.start = memory_scratch_raw(size, PAGE_SIZE);
    pool.end = pool.kept = pool.start + size;
    pool.frames = memory_scratch_raw(size / PAGE_SIZE * sizeof(*pool.frames), sizeof(*pool.frames));
    pool_reset();
    return pool.start && pool.frames;
}

void pool_reset(void)
{
    pool.unused = pool.start;
    memset(pool.free, 0, sizeof(pool.free));
    pool.free_large = NULL;
    pool.has_large = false;
}

uint64_t pool_capacity(void)
{
    return pool.end - pool.start;
}

uint64_t pool_room(void)
{
    return align_down(pool.kept - pool.unused, PAGE_SIZE);
}

static void require_room(uint64_t size)
{
    if (size > pool_room())
        run_end(STATUS_BAD_REQUEST,
                "needs more than its %'lu MiB of memory, which also holds the files that it reads "
                "and writes: %s gives it more",
                pool_capacity() / MIB, nodes_count() > 1 ? "a larger --memory-node" : "--memory");
}

static unsigned order_of(uint64_t size)
{
    return size <= BIT(SMALLEST_ORDER) ? SMALLEST_ORDER : 64 - __builtin_clzl(size - 1);
}

static void add_free(void *block, unsigned order)
{
    *(void **)block = pool.free[order];
    pool.free[order] = block;
}

static void *take_free_large(void)
{
    void *block = pool.free_large;

    pool.free_large = *(void **)block;
    return block;
}

static void *take_unused(uint64_t size)
{
    require_room(size);
    memset(&pool.frames[(pool.unused - pool.start) / PAGE_SIZE], 0,
           size / PAGE_SIZE * sizeof(*pool.frames));
    pool.unused += size;
    return pool.unused - size;
}

/* Makes the unused parts of large frames free by themselves. */
static void dissolve_large_frames(void)
{
    for (uint8_t *page = pool.start; page < pool.unused; page += PAGE_SIZE) {
        struct frame_use *use = &pool.frames[(page - pool.start) / PAGE_SIZE];

        if (use->is_in_large && !use->users)
            add_free(page, PAGE_ORDER);
        use->is_in_large = false;
    }
    pool.has_large = false;
}

static void *take_block(unsigned order)
{
    if (pool.has_large && !pool.free[order] && pool_room() < KEPT_FOR_SMALL)
        dissolve_large_frames();
    uint8_t *block = pool.free[order];

    if (block) {
        pool.free[order] = *(void **)block;
        return block;
    }
    uint64_t size = max_u64(BIT(order), PAGE_SIZE);

    if (size > pool_room() && size <= LARGE_PAGE_SIZE && pool.free_large) {
        block = take_free_large();
        size = LARGE_PAGE_SIZE;
    } else {
        block = take_unused(size);
    }
    for (uint64_t offset = size - BIT(order); offset; offset -= BIT(order))
        add_free(block + offset, order);
    return block;
}

void *pool_take(uint64_t size)
{
    if (size > PAGE_SIZE && size > pool_capacity())
        require_room(size);
    return memset(take_block(order_of(size)), 0, size);
}

void pool_give_back(void *block, uint64_t size)
{
    if (block)
        add_free(block, order_of(size));
}

void *pool_grow(void *array, uint64_t *capacity, uint64_t wanted, size_t item_size)
{
    if (wanted <= *capacity)
        return array;
    uint64_t new_capacity = BIT(order_of(wanted));
    void *larger = pool_take(new_capacity * item_size);

    if (array)
        memcpy(larger, array, *capacity * item_size);
    pool_give_back(array, *capacity * item_size);
    *capacity = new_capacity;
    return larger;
}

char *pool_copy_text(const char *text)
{
    return memcpy(pool_take(strlen(text) + 1), text, strlen(text) + 1);
}

void *pool_keep(uint64_t size)
{
    uint64_t alignment = size >= PAGE_SIZE ? PAGE_SIZE : sizeof(uint64_t);

    require_room(align_up(size, alignment) + alignment);
    pool.kept = (uint8_t *)align_down((uint64_t)pool.kept, alignment) - align_up(size, alignment);
    return pool.kept;
}

/* NULL for a frame that is not a run's. */
static struct frame_use *use_of(uint64_t frame)
{
    const uint8_t *page = direct_map(frame);

    return page >= pool.start && page < pool.unused ? &pool.frames[(page - pool.start) / PAGE_SIZE]
                                                    : NULL;
}

uint64_t frame_create(const void *content, uint64_t size)
{
    uint8_t *page = take_block(PAGE_ORDER);

    if (size)
        memcpy(page, content, size);
    memset(page + size, 0, PAGE_SIZE - size);
    pool.frames[(page - pool.start) / PAGE_SIZE] = (struct frame_use){.users = 1};
    return direct_map_physical(page);
}

uint64_t frame_create_large(void)
{
    if (!pool.free_large && pool_room() < 2 * LARGE_PAGE_SIZE + KEPT_FOR_SMALL) {
        remark("found no free huge page, and got small pages: with more memory it would not");
        return 0;
    }
    while (!pool.free_large && (uint64_t)pool.unused % LARGE_PAGE_SIZE)
        add_free(take_unused(PAGE_SIZE), PAGE_ORDER);
    uint8_t *page = pool.free_large ? take_free_large() : take_unused(LARGE_PAGE_SIZE);

    for (uint64_t i = 0; i < LARGE_PAGE_SIZE / PAGE_SIZE; i++)
        pool.frames[(page - pool.start) / PAGE_SIZE + i] = (struct frame_use){1, true};
    pool.has_large = true;
    return direct_map_physical(memset(page, 0, LARGE_PAGE_SIZE));
}

void frame_share(uint64_t frame)
{
    struct frame_use *use = use_of(frame);

    if (use)
        use->users++;
}

/* Frames mostly go in rising order, so the last is asked first. */
static void free_large_if_unused(uint64_t large)
{
    for (uint64_t i = LARGE_PAGE_SIZE / PAGE_SIZE; i-- > 0;)
        if (use_of(large)[i].users)
            return;
    memset(use_of(large), 0, LARGE_PAGE_SIZE / PAGE_SIZE * sizeof(*pool.frames));
    *(void **)direct_map(large) = pool.free_large;
    pool.free_large = direct_map(large);
}

void frame_release(uint64_t frame)
{
    struct frame_use *use = use_of(frame);

    if (!use || --use->users)
        return;
    if (use->is_in_large)
        free_large_if_unused(align_down(frame, LARGE_PAGE_SIZE));
    else
        add_free(direct_map(frame), PAGE_ORDER);
}

bool frame_has_one_user(uint64_t frame)
{
    const struct frame_use *use = use_of(frame);

    return use && use->users == 1;
}

bool frame_is_a_runs(uint64_t frame)
{
    return use_of(frame);
}

bool frame_is_in_pool(uint64_t frame)
{
    const uint8_t *page = direct_map(frame);

    return page >= pool.start && page < pool.end;
}
