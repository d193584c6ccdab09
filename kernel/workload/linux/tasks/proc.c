#include "kernel/workload/linux/tasks/proc.h"

#include "arch/x86.h"
#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/folder.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/tasks/process.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

#define LINE_SIZE (4 * KIB + 128)

#define BRAND_LEAF   0x80000002
#define BRAND_LEAVES 3

void proc_print(struct node *file, const char *pattern, ...)
{
    char line[LINE_SIZE];
    va_list arguments;

    va_start(arguments, pattern);
    format_list(line, sizeof(line), pattern, arguments);
    va_end(arguments);
    content_write(file, file->size, line, strlen(line));
}

struct node *proc_node(struct node *folder, const char *name, uint32_t mode)
{
    struct entry *entry = pool_take(sizeof(*entry) + strlen(name) + 1);

    entry->folder = folder;
    entry->node = node_create(mode);
    entry->node->entry = entry;
    memcpy(entry->name, name, strlen(name));
    return entry->node;
}

static void print_flags(struct node *file)
{
    static const struct {
        const char *name;
        uint32_t leaf;
        uint8_t word, bit; /* the word is 1 for EBX, 2 for ECX and 3 for EDX */
    } flags[] = {
        {"fpu", 1, 3, 0},     {"tsc", 1, 3, 4},   {"cmov", 1, 3, 15},    {"mmx", 1, 3, 23},
        {"sse", 1, 3, 25},    {"sse2", 1, 3, 26}, {"pni", 1, 2, 0},      {"pclmulqdq", 1, 2, 1},
        {"ssse3", 1, 2, 9},   {"fma", 1, 2, 12},  {"sse4_1", 1, 2, 19},  {"sse4_2", 1, 2, 20},
        {"popcnt", 1, 2, 23}, {"aes", 1, 2, 25},  {"avx", 1, 2, 28},     {"bmi1", 7, 1, 3},
        {"avx2", 7, 1, 5},    {"bmi2", 7, 1, 8},  {"avx512f", 7, 1, 16}, {"sha_ni", 7, 1, 29},
    };

    proc_print(file, "flags\t\t: lm");
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        struct cpuid leaf = cpuid_checked(flags[i].leaf, 0);
        const uint32_t words[] = {leaf.eax, leaf.ebx, leaf.ecx, leaf.edx};

        if (words[flags[i].word] >> flags[i].bit & 1)
            proc_print(file, " %s", flags[i].name);
    }
}

/* The frequency is that of the simulated TSC. */
static void print_cpuinfo(struct node *file)
{
    struct cpuid brand[BRAND_LEAVES + 1] = {0}, first = cpuid(0, 0);
    const uint32_t vendor[] = {first.ebx, first.edx, first.ecx, 0};

    for (unsigned i = 0; i < BRAND_LEAVES; i++)
        brand[i] = cpuid_checked(BRAND_LEAF + i, 0);
    for (unsigned cpu = 0; cpu < cpus_count(); cpu++) {
        proc_print(file,
                   "processor\t: %u\nvendor_id\t: %s\nmodel name\t: %s\ncpu MHz\t\t: 1000.000\n"
                   "physical id\t: 0\nsiblings\t: %u\ncore id\t\t: %u\ncpu cores\t: %u\n",
                   cpu, (const char *)vendor, skip_blanks((const char *)brand), cpus_count(), cpu,
                   cpus_count());
        print_flags(file);
        proc_print(file, "\n\n");
    }
}

static void print_cpu_list(struct node *file)
{
    proc_print(file, cpus_count() > 1 ? "0-%u\n" : "%u\n", cpus_count() - 1);
}

static void print_meminfo(struct node *file)
{
    static const char *const whole[] = {"MemTotal:", "MemFree:", "MemAvailable:"};
    static const char *const none[] = {"Buffers:", "Cached:", "SwapTotal:", "SwapFree:"};

    for (size_t i = 0; i < COUNT_OF(whole); i++)
        proc_print(file, "%-16s%8lu kB\n", whole[i], SIMULATED_MEMORY / KIB);
    for (size_t i = 0; i < COUNT_OF(none); i++)
        proc_print(file, "%-16s%8d kB\n", none[i], 0);
    proc_print(file, "%-16s%8lu kB\n", "Hugepagesize:", LARGE_PAGE_SIZE / KIB);
}

static void print_uptime(struct node *file)
{
    proc_print(file, "%s 0.00\n", format_ratio(clock_now(), NS_PER_SECOND, 2).text);
}

/* Folders are those that these paths imply. */
static const struct {
    const char *path, *text;
    void (*print)(struct node *file);
} files[] = {
    {"/proc/cpuinfo", .print = print_cpuinfo},
    {"/proc/meminfo", .print = print_meminfo},
    {"/proc/uptime", .print = print_uptime},
    {"/proc/filesystems", .text = "nodev\tproc\nnodev\ttmpfs\n"},
    {"/proc/loadavg", .text = "0.00 0.00 0.00 1/1 1000\n"},
    {"/proc/mounts", .text = "bareperf / tmpfs rw 0 0\n"},
    {"/proc/stat",
     .text = "cpu  0 0 0 0 0 0 0 0 0 0\ncpu0 0 0 0 0 0 0 0 0 0 0\nbtime 1577836800\n"},
    {"/proc/version", .text = "Linux version " KERNEL_RELEASE " (bareperf)\n"},
    {"/proc/sys/kernel/hostname", .text = "bareperf\n"},
    {"/proc/sys/kernel/ngroups_max", .text = "65536\n"},
    {"/proc/sys/kernel/osrelease", .text = KERNEL_RELEASE "\n"},
    {"/proc/sys/kernel/pid_max", .text = "4194304\n"},
    {"/proc/sys/vm/overcommit_memory", .text = "0\n"},
    {"/sys/devices/system/cpu/online", .print = print_cpu_list},
    {"/sys/devices/system/cpu/possible", .print = print_cpu_list},
    {"/sys/devices/system/cpu/present", .print = print_cpu_list},
    {"/sys/devices/system/cpu/cpu0/topology/core_id", .text = "0\n"},
    {"/sys/devices/system/cpu/cpu0/topology/thread_siblings", .text = "1\n"},
    {"/sys/devices/system/cpu/cpu0/topology/thread_siblings_list", .text = "0\n"},
    {"/sys/kernel/mm/transparent_hugepage/enabled", .text = "always [madvise] never\n"},
    {"/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", .text = "2097152\n"},
};

static bool is_own_folder(const char *path)
{
    char own[32];

    return strcmp(path, "/proc/self") == 0 || strcmp(path, "/proc/thread-self") == 0 ||
           strcmp(path, format(own, sizeof(own), "/proc/%d", current->process->id)) == 0;
}

static struct node *make_up(struct node *folder, const char *name)
{
    char path[128];

    if (!node_path(folder, path, sizeof(path)))
        return NULL;
    size_t length = strlen(format_append(path, sizeof(path), "/%s", name)), i = 0;
    bool is_own = is_own_folder(path);

    while (!is_own && i < COUNT_OF(files) &&
           !(strlen(files[i].path) >= length && memcmp(files[i].path, path, length) == 0 &&
             strchr("/", files[i].path[length])))
        i++;
    if (i == COUNT_OF(files))
        return NULL;
    bool is_folder = is_own || files[i].path[length];
    struct node *node = proc_node(folder, name, is_folder ? NODE_FOLDER | 0555 : NODE_FILE | 0444);

    if (is_folder)
        node->make_up = is_own ? proc_self_make_up : make_up;
    else if (files[i].print)
        files[i].print(node);
    else
        proc_print(node, "%s", files[i].text);
    return node;
}

void proc_create(void)
{
    folder_add(folder_root(), "proc", node_create(NODE_FOLDER | 0555))->make_up = make_up;
    folder_add(folder_root(), "sys", node_create(NODE_FOLDER | 0555))->make_up = make_up;
}
