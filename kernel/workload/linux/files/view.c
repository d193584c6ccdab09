#include "kernel/workload/linux/files/view.h"

#include <linux/limits.h>

#include "arch/alarm.h"
#include "arch/virtio_console.h"
#include "kernel/machine/settings.h"
#include "kernel/request/files.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"
#include "lib/crc32.h"
#include "lib/libc.h"

#define BUCKETS 16384

/* Who runs a program that has no host. */
#define NOBODY_SPECIAL 1000

struct known {
    enum question question;
    const char *path;
    struct answer answer;
    struct known *next;
};

static struct {
    bool has_host, is_sealed;
    const struct caller *caller;
    struct known **buckets;
} view;

static struct known **bucket_of(const char *path)
{
    return &view.buckets[crc32_update(0, path, strlen(path)) % BUCKETS];
}

static const struct answer *absorb(const uint8_t *data, uint64_t size, uint64_t *offset)
{
    struct known *known = pool_keep(sizeof(*known));

    if (!view_parse(data, size, offset, &known->question, &known->path, &known->answer))
        run_end(STATUS_BAD_REQUEST, "cannot have its files, because " VIEW_FILE " is damaged");
    known->next = *bucket_of(known->path);
    *bucket_of(known->path) = known;
    return &known->answer;
}

static void require_host(bool answered)
{
    if (!answered)
        run_end(STATUS_FAULT, "cannot have its files, because the host does not answer");
}

/* Content of a page or more starts on a page and is followed by zeros, so that it can be mapped. */
static const struct answer *receive(struct message reply)
{
    uint64_t head = sizeof(reply) + reply.path_size, offset = 0;
    uint64_t lead = reply.size >= PAGE_SIZE ? align_up(head, PAGE_SIZE) - head : 0;
    uint8_t *message = (uint8_t *)pool_keep(lead + head + reply.size) + lead;

    memcpy(message, &reply, sizeof(reply));
    require_host(virtio_console_receive(message + sizeof(reply), reply.path_size + reply.size));
    return absorb(message, head + reply.size, &offset);
}

/* While the host waits for input it says EAGAIN now and then, with no path. */
static const struct answer *fetch(enum question question, const char *path)
{
    struct PACKED {
        struct message head;
        char path[PATH_MAX];
    } request = {.head = {question, .path_size = strlen(path) + 1}};
    uint64_t margin = 4 * PAGE_SIZE + sizeof(request);
    struct message reply;

    if (pool_room() < margin)
        pool_keep(margin);
    request.head.size = pool_room() - margin;
    memcpy(request.path, path, request.head.path_size);
    alarm_pause();
    do {
        require_host(virtio_console_send(&request, sizeof(request.head) + request.head.path_size) &&
                     virtio_console_receive(&reply, sizeof(reply)));
    } while (!reply.path_size);
    const struct answer *answer = receive(reply);

    alarm_resume();
    return answer;
}

const struct answer *view_ask(enum question question, const char *path)
{
    bool is_input = question == ASK_INPUT || strcmp(path, INPUT_PATH) == 0;

    if ((view.is_sealed && !is_input) || strlen(path) >= PATH_MAX)
        return NULL;
    for (const struct known *known = *bucket_of(path); known; known = known->next)
        if (known->question == question && strcmp(known->path, path) == 0)
            return &known->answer;
    if (view.has_host && run.is_rehearsal)
        return fetch(question, path);
    if (view.has_host || question != ASK_ATTRIBUTES)
        remark("needed '%.150s', which its rehearsal did not, and so did without",
               is_input ? "more input" : path);
    return NULL;
}

static const struct caller *sealed_caller(const struct caller *real)
{
    static const char root[] = "/";
    struct caller *caller = pool_keep(sizeof(*caller) + sizeof(root));

    *caller = (struct caller){NOBODY_SPECIAL, NOBODY_SPECIAL, 022, real ? real->input : INPUT_NONE};
    memcpy(caller->folder, root, sizeof(root));
    return caller;
}

void view_open(bool sealed)
{
    const struct file *packed = files_find(VIEW_FILE);

    view = (typeof(view)){.has_host = !packed && settings.has_host};
    view.buckets = memset(pool_keep(BUCKETS * sizeof(void *)), 0, BUCKETS * sizeof(void *));
    require_host(!view.has_host || virtio_console_open());
    for (uint64_t offset = 0; packed && offset < packed->size;)
        absorb(packed->data, packed->size, &offset);
    const struct answer *answer = view.has_host || packed ? view_ask(ASK_CALLER, "") : NULL;

    view.caller = answer && !answer->error ? answer->data : NULL;
    view.is_sealed = sealed || !view.caller;
    if (view.is_sealed)
        view.caller = sealed_caller(view.caller);
}

bool view_is_sealed(void)
{
    return view.is_sealed;
}

bool view_has_host(void)
{
    return view.has_host && !view.is_sealed;
}

const struct caller *view_caller(void)
{
    return view.caller;
}
