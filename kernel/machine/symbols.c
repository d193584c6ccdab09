#include "kernel/machine/symbols.h"

#include "arch/paging.h"
#include "lib/format.h"

#define BUILD_ID_SIZE 20

/* Made from a first link of the image: see mk/kernel.mk. */
extern const struct symbol kernel_symbols[], kernel_symbols_end[];

extern const struct {
    uint32_t name_size, id_size, type;
    char name[4];
    uint8_t id[BUILD_ID_SIZE];
} kernel_build_id_note;

const struct object *kernel_object(void)
{
    static struct object kernel;

    kernel = (struct object){
        .name = "bareperf",
        .start = (uint64_t)kernel_start,
        .end = (uint64_t)kernel_text_end,
        .code = (const uint8_t *)kernel_start,
        .code_size = kernel_text_end - kernel_start,
        .symbols = kernel_symbols,
        .symbol_count = kernel_symbols_end - kernel_symbols,
    };
    return &kernel;
}

const char *kernel_build_id(void)
{
    static char text[2 * BUILD_ID_SIZE + 1];

    for (size_t i = 0; i < BUILD_ID_SIZE; i++)
        format(text + 2 * i, 3, "%02x", kernel_build_id_note.id[i]);
    return text;
}

static bool holds(const struct object *object, uint64_t address)
{
    return address >= object->start && address < object->end;
}

const struct object *object_at(const struct object *workload, uint64_t address)
{
    for (; workload; workload = workload->next)
        if (holds(workload, address))
            return workload;
    return holds(kernel_object(), address) ? kernel_object() : NULL;
}

uint64_t symbol_end(const struct object *object, const struct symbol *symbol)
{
    if (symbol->size)
        return symbol->start + symbol->size;
    return symbol + 1 < object->symbols + object->symbol_count ? symbol[1].start : object->end;
}

const struct symbol *symbol_at(const struct object *object, uint64_t address)
{
    size_t low = 0, high = object ? object->symbol_count : 0;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (object->symbols[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct symbol *symbol = low ? &object->symbols[low - 1] : NULL;

    return symbol && address < symbol_end(object, symbol) ? symbol : NULL;
}
