#include "boot/efi/program.h"

#include "boot/uefi.h"
#include "lib/libc.h"

#define MAP_SLACK     (64 * KIB)
#define EXIT_ATTEMPTS 10

/* What a resident firmware keeps for its drivers, below 4 GiB where their DMA needs it. */
#define FIRMWARE_RESERVE (32 * MIB)
#define BORROWING_STEP   (256 * MIB)

struct firmware_map {
    EFI_MEMORY_DESCRIPTOR *descriptors;
    UINTN capacity, size, key, stride;
};

/* Firmware need not take a request for no pages. */
static UINTN pages_for(uint64_t size)
{
    return max_u64(EFI_SIZE_TO_PAGES(size), 1);
}

void *try_allocate(uint64_t size, uint64_t highest)
{
    EFI_PHYSICAL_ADDRESS address = highest;

    if (services->AllocatePages(highest == UINT64_MAX ? AllocateAnyPages : AllocateMaxAddress,
                                EfiLoaderData, pages_for(size), &address) != EFI_SUCCESS)
        return NULL;
    return memset((void *)address, 0, size);
}

void *allocate(uint64_t size)
{
    void *memory = try_allocate(size, UINT64_MAX);

    if (!memory)
        give_up("the firmware has too little free memory");
    return memory;
}

void release(void *memory, uint64_t size)
{
    services->FreePages((EFI_PHYSICAL_ADDRESS)memory, pages_for(size));
}

static bool fetch_map(struct firmware_map *map)
{
    UINT32 version;

    map->size = map->capacity;
    return services->GetMemoryMap(&map->size, map->descriptors, &map->key, &map->stride,
                                  &version) == EFI_SUCCESS;
}

static struct firmware_map read_map(void)
{
    struct firmware_map map = {0};

    fetch_map(&map);
    map.capacity = map.size + MAP_SLACK;
    map.descriptors = allocate(map.capacity);
    if (!fetch_map(&map))
        give_up("the firmware gives no memory map");
    return map;
}

/* A timer event may change the map at any moment. After a first try, only these two calls work. */
void exit_boot_services(EFI_HANDLE image, struct memory_map *ram)
{
    struct firmware_map map = read_map();

    for (unsigned attempt = 1; services->ExitBootServices(image, map.key) != EFI_SUCCESS; attempt++)
        if (attempt == EXIT_ATTEMPTS || !fetch_map(&map))
            give_up("the firmware refuses to end its boot services");
    uefi_read_memory_map(map.descriptors, map.size, map.stride, true, ram);
}

/* In steps, so that a page which the firmware has taken meanwhile costs no whole range. */
static void borrow_range(struct memory_range range, struct memory_map *ram)
{
    for (uint64_t at = max_u64(range.start, PAGE_SIZE), size; at < range.end; at += size) {
        EFI_PHYSICAL_ADDRESS address = at;

        size = min_u64(range.end - at, BORROWING_STEP);
        if (services->AllocatePages(AllocateAddress, EfiLoaderData, pages_for(size), &address) ==
            EFI_SUCCESS)
            memory_map_add(ram, at, size);
    }
}

void borrow_memory(struct memory_map *ram)
{
    struct memory_map *unused = allocate(sizeof(*unused));
    void *reserve = try_allocate(FIRMWARE_RESERVE, UINT32_MAX);

    if (!reserve)
        give_up("`save` needs 32 MiB more of free memory");
    struct firmware_map map = read_map();

    uefi_read_memory_map(map.descriptors, map.size, map.stride, false, unused);
    release(reserve, FIRMWARE_RESERVE);
    for (unsigned i = 0; i < unused->count; i++)
        borrow_range(unused->ranges[i], ram);
}
