#include "kernel/workload/ring0/stand_ins.h"

#include "arch/paging.h"
#include "kernel/log/log.h"
#include "kernel/workload/ring0/runtime.h"
#include "lib/libc.h"
#include "lib/string.h"

/* The same in every build of a workload: the interface, and libgcc's arithmetic. */
static bool is_the_real_thing(const char *name)
{
    return after_prefix(name, "bareperf_") ||
           (after_prefix(name, "__") && is_digit(name[strlen(name) - 1]));
}

static uint64_t page_of_target(const struct link *link, size_t symbol)
{
    return align_down(link_stub_target_address(link, symbol), PAGE_SIZE);
}

bool stand_ins_watch(const struct link *link)
{
    for (size_t i = 1; i < link->elf->symbol_count; i++) {
        if (!link_has_stub(link, i))
            continue;
        uint8_t *page = link_bytes_at(link, align_down(link->symbol_addresses[i], PAGE_SIZE));

        if (!paging_map(page_of_target(link, i), direct_map_physical(page), PAGE_SIZE,
                        MAP_UNTOUCHED))
            return false;
    }
    return true;
}

/* Empty if it has not been called. */
static const char *name_if_called(const struct link *link, size_t symbol)
{
    const char *name = elf_symbol_name(link->elf, &link->elf->symbols[symbol]);
    unsigned flags;

    return link_has_stub(link, symbol) &&
                   paging_query(page_of_target(link, symbol), NULL, &flags) &&
                   !(flags & MAP_UNTOUCHED) && !is_the_real_thing(name)
               ? cxx_plain_name(name)
               : "";
}

void stand_ins_report(const struct link *link, const char *workload)
{
    struct name_list called = {0};

    for (size_t i = 1; i < link->elf->symbol_count; i++) {
        const char *name = name_if_called(link, i);
        size_t first = 1;

        while (*name && strcmp(name_if_called(link, first), name) != 0)
            first++;
        if (*name && first == i)
            name_list_add(&called, "", name);
    }
    if (called.count)
        log_note("%s calls bareperf's own plain %s, and that work is in the results: to measure a "
                 "real C library, build a static executable",
                 workload, name_list_text(&called));
}
