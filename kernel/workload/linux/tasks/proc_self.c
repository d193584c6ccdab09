/* /proc/self, in the formats of proc(5). What is not accounted for reads as 0. */
#include <linux/limits.h>

#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/folder.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/tasks/proc.h"
#include "kernel/workload/linux/tasks/process.h"
#include "kernel/workload/linux/tasks/user.h"
#include "lib/format.h"
#include "lib/libc.h"

#define STAT_FIELDS_AFTER_STACK 24

static void print_memory(struct node *file, struct memory_range range)
{
    content_write(file, 0, (const void *)range.start,
                  user_usable_size(range.start, range.end - range.start, PROT_READ));
}

static void print_cmdline(struct node *file)
{
    print_memory(file, current->process->arguments);
}

static void print_environ(struct node *file)
{
    print_memory(file, current->process->environment);
}

static void print_auxv(struct node *file)
{
    print_memory(file, current->process->auxiliary);
}

static void print_comm(struct node *file)
{
    proc_print(file, "%s\n", current->name);
}

static void print_maps(struct node *file)
{
    const struct mappings *mappings = &current->process->space->mappings;
    char path[PATH_MAX];

    for (const struct mapping *each = mappings->list; each < mappings->list + mappings->count;
         each++) {
        bool is_named = each->node && node_path(each->node, path, sizeof(path));

        proc_print(file, "%08lx-%08lx %c%c%c%c %08lx 00:0%d %lu %s\n", each->start, each->end,
                   each->protection & PROT_READ ? 'r' : '-',
                   each->protection & PROT_WRITE ? 'w' : '-',
                   each->protection & PROT_EXEC ? 'x' : '-', each->is_shared ? 's' : 'p',
                   each->node ? each->offset : 0, is_named, is_named ? each->node->inode : 0,
                   is_named                      ? path
                   : each->end == USER_STACK_TOP ? "[stack]"
                                                 : "");
    }
}

static uint64_t mapped_size(void)
{
    const struct mappings *mappings = &current->process->space->mappings;
    uint64_t size = 0;

    for (uint64_t i = 0; i < mappings->count; i++)
        size += mappings->list[i].end - mappings->list[i].start;
    return size;
}

static unsigned thread_count(void)
{
    unsigned count = 0;

    for (const struct task *task = current->process->tasks; task; task = task->next)
        count++;
    return count;
}

static int parent_id(void)
{
    return current->process->parent ? current->process->parent->id : CALLER_PROCESS_ID;
}

static void print_stat(struct node *file)
{
    const struct process *process = current->process;

    proc_print(file, "%d (%s) R %d %d %d 0 -1 0 0 0 0 0 0 0 0 0 20 0 %u 0 0 %lu 0 %lu 0 0 %lu",
               process->id, current->name, parent_id(), process->group, process->session,
               thread_count(), mapped_size(), UINT64_MAX, process->auxiliary.start);
    for (unsigned i = 0; i < STAT_FIELDS_AFTER_STACK; i++)
        proc_print(file, " 0");
    proc_print(file, "\n");
}

static void print_statm(struct node *file)
{
    proc_print(file, "%lu 0 0 0 0 0 0\n", mapped_size() / PAGE_SIZE);
}

static void print_status(struct node *file)
{
    const struct caller *caller = view_caller();

    proc_print(file,
               "Name:\t%s\nState:\tR (running)\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\nTracerPid:\t0\n",
               current->name, current->process->id, current->id, parent_id());
    proc_print(file, "Uid:\t%u\t%u\t%u\t%u\n", caller->user, caller->user, caller->user,
               caller->user);
    proc_print(file, "VmSize:\t%8lu kB\nVmHWM:\t       0 kB\nVmRSS:\t       0 kB\nThreads:\t%u\n",
               mapped_size() / KIB, thread_count());
    proc_print(file, "Cpus_allowed:\t1\nCpus_allowed_list:\t0\n");
}

static void print_mounts(struct node *file)
{
    proc_print(file, "bareperf / tmpfs rw 0 0\n");
}

static void print_mountinfo(struct node *file)
{
    proc_print(file, "1 1 0:1 / / rw - tmpfs bareperf rw\n");
}

/* A file that only the image has is under every folder, and is said to be in the root. */
static struct node *link_to(struct node *link, struct node *node)
{
    char path[PATH_MAX];

    if (!node_path(node, path, sizeof(path)))
        format(path, sizeof(path), "pipe:[%lu]", node->inode);
    link->target = pool_copy_text(path);
    link->leads_to = node;
    return link;
}

static void list_descriptors(struct node *folder)
{
    const struct descriptors *descriptors = &current->process->descriptors;
    char name[24];

    for (uint32_t number = 0; number < descriptors->capacity; number++)
        if (descriptor_at(descriptors, number))
            folder_add(
                folder, format(name, sizeof(name), "%u", number),
                link_to(node_create(NODE_LINK | 0700), descriptors->table[number].file->node));
}

static void list_tasks(struct node *folder)
{
    char name[24];

    for (const struct task *task = current->process->tasks; task; task = task->next)
        folder_add(folder, format(name, sizeof(name), "%d", task->id),
                   node_create(NODE_FOLDER | 0555))
            ->make_up = proc_self_make_up;
}

static void link_to_executable(struct node *link)
{
    link_to(link, current->process->executable);
}

static void link_to_folder(struct node *link)
{
    link_to(link, current->process->folder);
}

struct node *proc_self_make_up(struct node *folder, const char *name)
{
    static const struct {
        const char *name;
        enum node_type type;
        void (*fill)(struct node *node);
    } rows[] = {
        {"auxv", NODE_FILE, print_auxv},           {"cmdline", NODE_FILE, print_cmdline},
        {"comm", NODE_FILE, print_comm},           {"cwd", NODE_LINK, link_to_folder},
        {"environ", NODE_FILE, print_environ},     {"exe", NODE_LINK, link_to_executable},
        {"fd", NODE_FOLDER, list_descriptors},     {"maps", NODE_FILE, print_maps},
        {"mountinfo", NODE_FILE, print_mountinfo}, {"mounts", NODE_FILE, print_mounts},
        {"stat", NODE_FILE, print_stat},           {"statm", NODE_FILE, print_statm},
        {"status", NODE_FILE, print_status},       {"task", NODE_FOLDER, list_tasks},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strcmp(rows[i].name, name) != 0)
            continue;
        struct node *node =
            proc_node(folder, name, rows[i].type | (rows[i].type == NODE_FILE ? 0444 : 0555));

        rows[i].fill(node);
        return node;
    }
    return NULL;
}
