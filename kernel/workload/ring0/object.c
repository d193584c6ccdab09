/* Object files as workloads: linked here, and run in ring 0. */
#include "include/bareperf.h"
#include "kernel/log/log.h"
#include "kernel/workload/capture.h"
#include "kernel/workload/loading.h"
#include "kernel/workload/ring0/interface.h"
#include "kernel/workload/ring0/runtime.h"
#include "kernel/workload/ring0/stand_ins.h"
#include "kernel/workload/sites.h"
#include "lib/libc.h"

struct loaded_object {
    struct elf elf;
    struct link link;
    struct restorable data, zeroed;
    uint64_t setup, check; /* 0 if it has none */
    int argc;
    char **argv;
};

/* A copy for each run, since the workload may change it. */
static char **copy_arguments(const struct loaded_object *object)
{
    char **copy = bareperf_alloc((object->argc + 1) * sizeof(*copy), 0);

    for (int i = 0; copy && i < object->argc; i++) {
        size_t size = strlen(object->argv[i]) + 1;

        if (!(copy[i] = bareperf_alloc(size, 0)))
            return NULL;
        memcpy(copy[i], object->argv[i], size);
    }
    return copy;
}

struct start_up {
    struct workload *workload;
    struct thread *thread;
    int argc;
    char **argv;
    enum status status;
};

static bool call_at_start_up(void *context, uint64_t function)
{
    struct start_up *start = context;

    start->status = workload_call(start->workload, start->thread, function, start->argc,
                                  (uint64_t)start->argv, NULL);
    return start->status == STATUS_OK;
}

static void report_run(void)
{
    capture_report();
    runtime_report();
}

static enum status prepare(struct workload *workload, struct thread *thread)
{
    const struct loaded_object *object = workload->state;

    restorable_restore(&object->data);
    restorable_restore(&object->zeroed);
    capture_clear();
    runtime_reset(thread->teammate);

    struct start_up start = {workload, thread, object->argc, copy_arguments(object), STATUS_OK};

    if (!start.argv)
        return log_out_of_memory("the workload's arguments");
    link_constructors(&object->link, call_at_start_up, &start);
    if (start.status == STATUS_OK && object->setup)
        call_at_start_up(&start, object->setup);
    if (start.status != STATUS_OK)
        report_run();
    else if (!workload->runs)
        stand_ins_watch(&object->link);
    return start.status;
}

static void join(struct workload *workload, struct thread *thread)
{
    (void)workload;
    (void)thread;
    runtime_join();
}

static enum status conclude(struct workload *workload, struct call *call, bool first, bool finished)
{
    const struct loaded_object *object = workload->state;
    enum status status = STATUS_OK;
    uint64_t result = 0;

    if (first && finished)
        stand_ins_report(&object->link, workload->name);
    if (finished && object->check)
        status = workload_call(workload, call->thread, object->check, 0, 0, &result);
    if (status == STATUS_OK && (int)result)
        status = STATUS_FAILED;
    bool newly_failed = status != STATUS_OK && workload->verdict == STATUS_OK;

    if (first || newly_failed)
        report_run();
    if (newly_failed && (int)result)
        log_error(status, "%s failed its own check: workload_check returned %d", workload->name,
                  (int)result);
    return status;
}

static bool allocate_parts(struct link *link, unsigned size_flag)
{
    struct link_extent *code = &link->parts[PART_CODE], *constants = &link->parts[PART_CONSTANTS];

    code->bytes = paging_map_new(code->start, code->size, MAP_EXECUTE | size_flag);
    constants->bytes = paging_map_new(constants->start, constants->size, size_flag);
    link->parts[PART_DATA].bytes = memory_scratch(link->parts[PART_DATA].size, PAGE_SIZE);
    return code->bytes && constants->bytes && link->parts[PART_DATA].bytes;
}

static bool map_variables(struct restorable *memory, const struct link_extent *part,
                          unsigned size_flag)
{
    *memory = (struct restorable){part->start, part->size, part->bytes};
    return restorable_map(memory, size_flag);
}

static enum status link_object(struct loaded_object *object, const struct file *file,
                               enum page_size pages)
{
    unsigned size_flag = page_size_flag(pages, PAGES_SMALL);
    struct link *link = &object->link;
    struct problem problem;

    if (!elf_open(&object->elf, file->data, file->size, &problem) ||
        !interface_check(&object->elf, &problem))
        return loading_refuse(file->name, &problem);
    *link = (struct link){
        .elf = &object->elf,
        .find_import = runtime_find,
        .section_addresses = SCRATCH_ARRAY(uint64_t, object->elf.section_count),
        .symbol_addresses = SCRATCH_ARRAY(uint64_t, object->elf.symbol_count),
    };
    if (!link->section_addresses || !link->symbol_addresses)
        return log_out_of_memory("the workload's symbols");
    if (!link_layout(link, &problem))
        return loading_refuse(file->name, &problem);
    if (!allocate_parts(link, size_flag))
        return log_out_of_memory("the workload's code and data");
    if (!link_write(link, &problem))
        return loading_refuse(file->name, &problem);
    if (!map_variables(&object->data, &link->parts[PART_DATA], size_flag) ||
        !map_variables(&object->zeroed, &link->parts[PART_ZEROED], size_flag) ||
        !stand_ins_watch(link))
        return log_out_of_memory("the workload's variables");
    return STATUS_OK;
}

static uint64_t address_of(const struct loaded_object *object, const char *name)
{
    const struct elf_symbol *symbol = elf_find_symbol(&object->elf, name);

    return symbol ? object->link.symbol_addresses[symbol - object->elf.symbols] : 0;
}

static void find_sites(struct workload *workload, const struct loaded_object *object)
{
    const uint64_t *addresses = object->link.section_addresses;
    const struct elf_section *markers = sites_marker_section(&object->elf);
    uint64_t address = markers ? addresses[markers - object->elf.sections] : 0;

    if (address)
        regions_add_markers(workload->regions, &workload->sites, (const uint8_t *)address,
                            markers->size, address);
    else if (markers)
        workload->regions->problem = "its section of markers must be an allocated one";
    if (workload->regions->function_count)
        sites_find_functions(workload->regions, &workload->sites, &object->elf, addresses,
                             names_of_given_files());
}

static enum status load(struct workload *workload, const struct file *file, int argc, char **argv)
{
    struct loaded_object *object = SCRATCH_ARRAY(struct loaded_object, 1);
    enum status status = object ? link_object(object, file, workload->options->page_size)
                                : log_out_of_memory("the workload");

    if (!object || status != STATUS_OK)
        return status;
    const struct link *link = &object->link;
    struct object code = {.name = workload->name,
                          .start = LINK_BASE,
                          .end = LINK_BASE + link->parts[PART_CODE].size,
                          .file = file->data,
                          .file_size = file->size,
                          .code = (const uint8_t *)LINK_BASE,
                          .code_size = link->parts[PART_CODE].size};
    struct symbol stubs = {link->code_end, 0, ".plt"};

    workload->object = loading_describe(&object->elf, code, link->section_addresses, &stubs);
    if (!workload->object || !capture_create(workload->options->hidden_streams) ||
        !runtime_create(workload, memory_scratch_available() / 2))
        return log_out_of_memory("the workload's heap");
    find_sites(workload, object);
    object->setup = address_of(object, "workload_setup");
    object->check = address_of(object, "workload_check");
    object->argc = argc;
    object->argv = argv;
    workload->entry = address_of(object, "workload_run");
    workload->privileged_code = (struct memory_range){LINK_BASE, link->code_end};
    workload->state = object;
    workload->shares_memory = true;
    workload->prepare = prepare;
    workload->join = join;
    workload->conclude = conclude;
    return STATUS_OK;
}

static bool recognises(const struct workload *workload, const char *name, const struct file *file)
{
    (void)workload;
    (void)name;
    return file && elf_is_relocatable(file->data, file->size);
}

WORKLOAD_FORM(object, recognises, load);
