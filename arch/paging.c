#include "arch/paging.h"

#include "arch/page_entry.h"
#include "arch/x86.h"
#include "lib/libc.h"

/* The reset value, but for entry 1 (write-through alone), which becomes write-combining. */
#define PAT_VALUE UINT64_C(0x0007040600070106)

#define CPUID_NO_EXECUTE BIT(20)
#define DEVICE_BASE      UINT64_C(0xffffc00000000000)
#define STACKS_BASE      UINT64_C(0xffffff8000000000)
#define IMAGE_BASE       UINT64_C(0xffffffff80000000)
#define LARGEST_DEVICE   (4 * GIB)

static uint64_t *pml4;
static bool has_five_levels;
static uint64_t root_physical, no_execute;
static uint64_t next_device = DEVICE_BASE, next_stack = STACKS_BASE, next_code = GENERATED_BASE;

/* The lower half is that of the calling CPU's address space. */
static uint64_t *find_entry(uint64_t address, enum level *level)
{
    uint64_t *table = address < LOWER_HALF_END ? table_at(read_cr3()) : pml4;

    if (address < LOWER_HALF_END && has_five_levels)
        table = table_at(table[0]);
    return walk_tables(table, address, level);
}

static uint64_t *make_entry(uint64_t address, enum level wanted)
{
    bool scratch = address < LOWER_HALF_END || (address >= STACKS_BASE && address < IMAGE_BASE) ||
                   address >= GENERATED_BASE;
    uint64_t *entry = entry_in(pml4, address, LEVEL_PML4);

    for (enum level level = LEVEL_PML4; level > wanted;) {
        if ((*entry & (ENTRY_PRESENT | ENTRY_LARGE)) != ENTRY_PRESENT) {
            void *table =
                scratch ? memory_scratch(PAGE_SIZE, PAGE_SIZE) : memory_permanent(PAGE_SIZE);

            if (!table)
                return NULL;
            *entry = direct_map_physical(table) | ENTRY_TABLE;
        }
        entry = entry_in(table_at(*entry), address, --level);
    }
    return entry;
}

uint64_t entry_bits(unsigned flags)
{
    return ENTRY_PRESENT | (flags & MAP_UNTOUCHED ? 0 : ENTRY_ACCESSED) |
           (flags & MAP_WRITE ? ENTRY_WRITABLE : 0) | (flags & MAP_EXECUTE ? 0 : no_execute) |
           (flags & MAP_USER ? ENTRY_USER : 0) |
           (flags & MAP_UNCACHED ? ENTRY_CACHE_DISABLE | ENTRY_WRITE_THROUGH : 0) |
           (flags & MAP_WRITE_COMBINING ? ENTRY_WRITE_THROUGH : 0) |
           (flags & MAP_UNWRITTEN ? 0 : ENTRY_DIRTY);
}

bool paging_map(uint64_t address, uint64_t physical, uint64_t size, unsigned flags)
{
    uint64_t bits = entry_bits(flags);

    for (uint64_t done = 0; done < size;) {
        bool large = flags & MAP_LARGE && size - done >= LARGE_PAGE_SIZE &&
                     ((address + done) | (physical + done)) % LARGE_PAGE_SIZE == 0;
        uint64_t *entry = make_entry(address + done, large ? LEVEL_PD : LEVEL_PT);

        if (!entry)
            return false;
        replace_entry(entry, (physical + done) | bits | (large ? ENTRY_LARGE : 0), address + done);
        done += large ? LARGE_PAGE_SIZE : PAGE_SIZE;
    }
    return true;
}

void *paging_map_new(uint64_t address, uint64_t size, unsigned flags)
{
    uint64_t alignment = flags & MAP_LARGE && size >= LARGE_PAGE_SIZE ? LARGE_PAGE_SIZE : PAGE_SIZE;
    uint64_t offset = address % alignment; /* which the physical address must share */
    char *block = size < DIRECT_MAP_SIZE
                      ? memory_scratch_raw(offset + align_up(size, PAGE_SIZE), alignment)
                      : NULL;

    if (!block || !paging_map(address, direct_map_physical(block + offset), size, flags))
        return NULL;
    return memset(block + offset, 0, align_up(size, PAGE_SIZE));
}

static uint64_t map_next(uint64_t *next, uint64_t gap, uint64_t size, unsigned flags)
{
    uint64_t address = *next + gap;

    *next = address + align_up(size, PAGE_SIZE);
    return paging_map_new(address, size, flags) ? address : 0;
}

uint64_t paging_map_stack(uint64_t size, unsigned flags)
{
    return map_next(&next_stack, STACK_GAP, size, flags | MAP_WRITE);
}

uint64_t paging_map_generated(uint64_t size, unsigned flags)
{
    return map_next(&next_code, 0, size, flags);
}

void *paging_map_physical(uint64_t physical, uint64_t size, unsigned flags)
{
    uint64_t offset = physical % PAGE_SIZE, address = next_device;

    if (size > LARGEST_DEVICE || physical > ENTRY_ADDRESS - size)
        return NULL;
    next_device += align_up(offset + size, PAGE_SIZE) + PAGE_SIZE;
    if (!paging_map(address, physical - offset, offset + size, flags))
        return NULL;
    return (void *)(address + offset);
}

void paging_clear_scratch(void)
{
    uint64_t *top_pdpt = table_at(*entry_in(pml4, GENERATED_BASE, LEVEL_PML4));

    memset(pml4, 0, PAGE_SIZE / 2);
    memset(top_pdpt, 0, (IMAGE_BASE - STACKS_BASE) / GIB * sizeof(*top_pdpt));
    *entry_in(top_pdpt, GENERATED_BASE, LEVEL_PDPT) = 0;
    next_stack = STACKS_BASE;
    next_code = GENERATED_BASE;
    write_cr3(root_physical);
}

bool paging_query(uint64_t address, uint64_t *physical, unsigned *flags)
{
    enum level level;
    uint64_t entry = *find_entry(address, &level);

    if ((address >= LOWER_HALF_END && address < DIRECT_MAP_BASE) || !(entry & ENTRY_PRESENT))
        return false;
    if (physical)
        *physical = (entry & ENTRY_ADDRESS) + address % span_of(level);
    if (flags)
        *flags = (entry & ENTRY_WRITABLE ? MAP_WRITE : 0) | (entry & ENTRY_USER ? MAP_USER : 0) |
                 (entry & ENTRY_NO_EXECUTE ? 0 : MAP_EXECUTE) |
                 (entry & ENTRY_DIRTY ? 0 : MAP_UNWRITTEN) |
                 (entry & ENTRY_ACCESSED ? 0 : MAP_UNTOUCHED);
    return true;
}

void page_root_create(struct page_root *root)
{
    memcpy(root->pml4 + TABLE_ENTRIES / 2, pml4 + TABLE_ENTRIES / 2, PAGE_SIZE / 2);
    root->pml5[0] = root->pml5[TABLE_ENTRIES - 1] = direct_map_physical(root->pml4) | ENTRY_TABLE;
}

void page_root_load(const struct page_root *root)
{
    write_cr3(root ? direct_map_physical(has_five_levels ? root->pml5 : root->pml4)
                   : root_physical);
}

void paging_enter(void)
{
    if (no_execute)
        wrmsr(MSR_EFER, rdmsr(MSR_EFER) | EFER_NXE);
    wrmsr(MSR_PAT, PAT_VALUE);
    /* Global pages of the loader's would outlive the change of tables. */
    write_cr4(read_cr4() & ~CR4_PGE);
    write_cr3(root_physical);
}

static bool map_image_part(const char *start, const char *end, uint64_t kernel_physical,
                           unsigned flags)
{
    return paging_map((uint64_t)start, kernel_physical + (start - kernel_start), end - start,
                      flags);
}

/* With five levels, the first and last entry share the PML4, so addresses mean the same. */
static bool make_root(void)
{
    uint64_t *root = pml4 = memory_permanent(PAGE_SIZE);

    has_five_levels = read_cr4() & CR4_LA57;
    if (pml4 && has_five_levels && (root = memory_permanent(PAGE_SIZE)))
        root[0] = root[511] = direct_map_physical(pml4) | ENTRY_TABLE;
    root_physical = direct_map_physical(root);
    return root;
}

bool paging_init(const struct memory_map *ram, uint64_t kernel_physical)
{
    no_execute = cpuid(0x80000001, 0).edx & CPUID_NO_EXECUTE ? ENTRY_NO_EXECUTE : 0;
    if (!make_root())
        return false;
    for (unsigned i = 0; i < ram->count; i++) {
        uint64_t start = align_up(ram->ranges[i].start, PAGE_SIZE);
        uint64_t end = align_down(min_u64(ram->ranges[i].end, DIRECT_MAP_SIZE), PAGE_SIZE);

        if (start < end &&
            !paging_map(DIRECT_MAP_BASE + start, start, end - start, MAP_WRITE | MAP_LARGE))
            return false;
    }
    if (!map_image_part(kernel_start, kernel_text_end, kernel_physical, MAP_EXECUTE) ||
        !map_image_part(kernel_text_end, kernel_rodata_end, kernel_physical, 0) ||
        !map_image_part(kernel_rodata_end, kernel_end, kernel_physical, MAP_WRITE))
        return false;
    paging_enter();
    return true;
}
