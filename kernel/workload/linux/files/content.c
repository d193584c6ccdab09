#include "kernel/workload/linux/files/content.h"

#include "kernel/machine/nodes.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/run/clock.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"
#include "lib/libc.h"

static uint64_t frames_in_files;

void contents_reset(void)
{
    frames_in_files = 0;
}

int64_t content_load(struct node *node)
{
    if (!node->content.is_on_host)
        return 0;
    const struct answer *answer = view_ask(ASK_CONTENT, node->host_path);

    if (answer && answer->error == EFBIG)
        run_end(STATUS_BAD_REQUEST,
                "reads '%.120s', whose %'lu MiB do not fit its memory: --memory gives it more",
                node->host_path, node->size / MIB);
    if (!answer || answer->error)
        return answer ? -(int64_t)answer->error : -EIO;
    node->content = (struct content){answer->data, .original_size = answer->size};
    node->size = answer->size;
    return 0;
}

static uint64_t frame_at(const struct content *content, uint64_t page)
{
    return page < content->frame_capacity ? content->frames[page] : 0;
}

/* How many of `size` bytes at `offset` the original has. */
static uint64_t original_part(const struct content *content, uint64_t offset, uint64_t size)
{
    return min_u64(size, content->original_size - min_u64(offset, content->original_size));
}

static uint64_t copy_of_original(const struct content *content, uint64_t offset)
{
    uint64_t size = original_part(content, offset, PAGE_SIZE);

    return frame_create(size ? content->original + offset : NULL, size);
}

static void make_room_for_frames(struct content *content, uint64_t page, uint64_t count)
{
    frames_in_files += count;
    if (frames_in_files > MAX_BYTES_WRITTEN / PAGE_SIZE)
        run_end(STATUS_BAD_REQUEST,
                "wrote more than %'lu MiB to files, the most that a run may hold",
                MAX_BYTES_WRITTEN / MIB);
    content->frames = pool_grow(content->frames, &content->frame_capacity, page + count,
                                sizeof(*content->frames));
}

static uint64_t own_frame(struct content *content, uint64_t page)
{
    if (frame_at(content, page))
        return content->frames[page];
    make_room_for_frames(content, page, 1);
    return content->frames[page] = copy_of_original(content, page * PAGE_SIZE);
}

static uint64_t part_in_page(uint64_t offset, uint64_t size)
{
    return min_u64(size, PAGE_SIZE - offset % PAGE_SIZE);
}

uint64_t content_read(const struct node *node, uint64_t offset, void *bytes, uint64_t size)
{
    const struct content *content = &node->content;

    size = min_u64(size, node->size - min_u64(offset, node->size));
    for (uint64_t done = 0, part; done < size; done += part) {
        uint64_t at = offset + done, frame = frame_at(content, at / PAGE_SIZE);

        part = part_in_page(at, size - done);
        uint64_t filled = frame ? part : original_part(content, at, part);

        if (filled)
            memcpy((char *)bytes + done,
                   frame ? direct_map(frame + at % PAGE_SIZE) : content->original + at, filled);
        memset((char *)bytes + done + filled, 0, part - filled);
    }
    return size;
}

static void mark_written(struct node *node)
{
    node->was_written = true;
    node->modified = clock_date_of_change();
}

void content_write(struct node *node, uint64_t offset, const void *bytes, uint64_t size)
{
    for (uint64_t done = 0, part; done < size; done += part) {
        uint64_t at = offset + done;

        part = part_in_page(at, size - done);
        memcpy(direct_map(own_frame(&node->content, at / PAGE_SIZE) + at % PAGE_SIZE),
               (const char *)bytes + done, part);
    }
    node->size = max_u64(node->size, offset + size);
    mark_written(node);
}

void content_resize(struct node *node, uint64_t size)
{
    struct content *content = &node->content;
    uint64_t last = frame_at(content, size / PAGE_SIZE), in_last = size % PAGE_SIZE;

    if (last && in_last && size < node->size)
        memset(direct_map(last + in_last), 0, PAGE_SIZE - in_last);
    for (uint64_t page = (size + PAGE_SIZE - 1) / PAGE_SIZE; page < content->frame_capacity;
         page++) {
        if (content->frames[page]) {
            frame_release(content->frames[page]);
            content->frames[page] = 0;
            frames_in_files--;
        }
    }
    content->original_size = min_u64(content->original_size, size);
    if (!size) {
        pool_give_back(content->frames, content->frame_capacity * sizeof(*content->frames));
        *content = (struct content){0};
    }
    node->size = size;
    mark_written(node);
}

void content_prefer_large_frame(struct node *node, uint64_t offset)
{
    struct content *content = &node->content;
    uint64_t first = offset / PAGE_SIZE, count = LARGE_PAGE_SIZE / PAGE_SIZE;

    for (uint64_t i = 0; i < count; i++)
        if (frame_at(content, first + i))
            return;
    uint64_t large = frame_create_large();

    if (!large)
        return;
    make_room_for_frames(content, first, count);
    for (uint64_t i = 0; i < count; i++)
        content->frames[first + i] = large + i * PAGE_SIZE;
}

/* What came with the boot lies wherever the loader put it, which may be on another node. */
static bool can_map_in_place(uint64_t frame)
{
    return !frame_is_a_runs(frame) && (nodes_count() <= 1 || frame_is_in_pool(frame));
}

uint64_t content_frame(struct node *node, uint64_t offset, bool shared)
{
    struct content *content = &node->content;
    uint64_t frame = shared && offset < MAX_FILE_SIZE ? own_frame(content, offset / PAGE_SIZE)
                                                      : frame_at(content, offset / PAGE_SIZE);

    if (frame) {
        frame_share(frame);
        return frame;
    }
    uint64_t original = (uint64_t)content->original + offset;

    if (original % PAGE_SIZE == 0 && original_part(content, offset, PAGE_SIZE) == PAGE_SIZE &&
        paging_query(original, &frame, NULL) && can_map_in_place(frame))
        return frame;
    return copy_of_original(content, offset);
}
