#include "kernel/workload/linux/run/pool.h"

#include "kernel/workload/linux/run/run.h"
#include "lib/libc.h"

#define SMALLEST_ORDER 4
#define PAGE_ORDER     12
#define ORDERS         48

/* For samples, symbols and results. */
#define MOST_LEFT_OVER (256 * MIB)

static struct {
    uint8_t *start, *end;
    uint8_t *unused, *kept; /* the room lies between these */
    uint32_t *users;        /* of each frame */
    /* For each power of two, blocks that are linked through their first word. */
    void *free[ORDERS];
} pool;

bool pool_create(void)
{
    uint64_t available = memory_scratch_available();
    uint64_t size = align_down(available - min_u64(available / 2, MOST_LEFT_OVER), PAGE_SIZE);

    pool.start = memory_scratch_raw(size, PAGE_SIZE);
    pool.end = pool.kept = pool.start + size;
    pool.users = memory_scratch_raw(size / PAGE_SIZE * sizeof(*pool.users), sizeof(*pool.users));
    pool_reset();
    return pool.start && pool.users;
}

void pool_reset(void)
{
    pool.unused = pool.start;
    memset(pool.free, 0, sizeof(pool.free));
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
                "and writes: --memory gives it more",
                pool_capacity() / MIB);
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

static void *take_block(unsigned order)
{
    uint8_t *block = pool.free[order];

    if (block) {
        pool.free[order] = *(void **)block;
        return block;
    }
    uint64_t size = max_u64(BIT(order), PAGE_SIZE);

    require_room(size);
    block = pool.unused;
    pool.unused += size;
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
static uint32_t *users_of(uint64_t frame)
{
    const uint8_t *page = direct_map(frame);

    return page >= pool.start && page < pool.unused ? &pool.users[(page - pool.start) / PAGE_SIZE]
                                                    : NULL;
}

uint64_t frame_create(const void *content, uint64_t size)
{
    uint8_t *page = take_block(PAGE_ORDER);

    if (size)
        memcpy(page, content, size);
    memset(page + size, 0, PAGE_SIZE - size);
    pool.users[(page - pool.start) / PAGE_SIZE] = 1;
    return direct_map_physical(page);
}

void frame_share(uint64_t frame)
{
    uint32_t *users = users_of(frame);

    if (users)
        ++*users;
}

void frame_release(uint64_t frame)
{
    uint32_t *users = users_of(frame);

    if (users && --*users == 0)
        add_free(direct_map(frame), PAGE_ORDER);
}

bool frame_has_one_user(uint64_t frame)
{
    const uint32_t *users = users_of(frame);

    return users && *users == 1;
}

bool frame_is_a_runs(uint64_t frame)
{
    return users_of(frame);
}
