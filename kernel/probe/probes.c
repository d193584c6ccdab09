#include "kernel/probe/probes.h"

#include "arch/paging.h"
#include "arch/spinlock.h"
#include "kernel/probe/displace.h"
#include "kernel/probe/emit.h"
#include "kernel/probe/marker_code.h"
#include "kernel/probe/marker_note.h"

#define BUCKETS 4096

/* Processes may have a file at several addresses, and a function has many callers. */
#define COPIES_OF_A_SITE 4
#define MOST_LANDINGS    8192
#define SPARE_MARKERS    256

#define CALIBRATION_MARKERS 6
#define CALIBRATION_SIZE    128

static struct {
    const struct regions *regions;
    const struct code_access *access;
    bool is_for_ring_3;
    uint32_t slots;
    bool may_read_tsc;
    const char *problem;

    struct spinlock lock; /* on adding one; finding one needs none */
    struct probe *_Atomic *buckets;
    struct probe *newest;
    uint8_t *reader, *calibration;
    struct zone {
        struct probe *probes;
        uint8_t *code;
        size_t count, capacity, code_size;
    } breakpoints, markers;
} table;

static uint64_t identify_nothing(uint64_t address)
{
    (void)address;
    return 0;
}

static bool begin_directly(void)
{
    return true;
}

static void end_directly(void)
{
}

static size_t read_directly(uint64_t address, void *bytes, size_t size)
{
    size_t done = 0;

    for (; done < size && paging_query(address + done, NULL, NULL); done++)
        ((uint8_t *)bytes)[done] = *(const uint8_t *)(address + done);
    return done;
}

static bool write_directly(uint64_t address, const void *bytes, size_t size)
{
    uint64_t control = read_cr0();

    write_cr0(control & ~CR0_WP);
    memcpy((void *)address, bytes, size);
    write_cr0(control);
    return true;
}

const struct code_access direct_access = {identify_nothing, begin_directly, end_directly,
                                          read_directly, write_directly};

static const struct code_access *access_to(uint64_t address)
{
    return address < LOWER_HALF_END ? table.access : &direct_access;
}

static uint8_t *map_code(size_t size)
{
    return (uint8_t *)paging_map_generated(size, MAP_WRITE | MAP_EXECUTE |
                                                     (table.is_for_ring_3 ? MAP_USER : 0));
}

static bool create_zone(struct zone *zone, size_t capacity, size_t code_size)
{
    *zone =
        (struct zone){memory_scratch_raw(capacity * sizeof(struct probe), sizeof(uint64_t)),
                      map_code(capacity * code_size), .capacity = capacity, .code_size = code_size};
    return zone->probes && zone->code;
}

bool probes_create(const struct regions *regions, const struct code_access *access,
                   bool is_for_ring_3)
{
    size_t copies = is_for_ring_3 ? COPIES_OF_A_SITE : 1;

    table = (typeof(table)){regions, access, .is_for_ring_3 = is_for_ring_3};
    table.buckets = memory_scratch(BUCKETS * sizeof(void *), sizeof(void *));
    table.reader = map_code(PMU_READER_CODE_SIZE + CALIBRATION_SIZE);
    table.calibration = table.reader + PMU_READER_CODE_SIZE;
    return table.buckets && table.reader &&
           create_zone(&table.breakpoints,
                       copies * regions->function_sites +
                           (regions->function_sites ? MOST_LANDINGS : 1),
                       DISPLACED_SIZE) &&
           create_zone(&table.markers,
                       copies * regions->marker_sites + CALIBRATION_MARKERS +
                           (is_for_ring_3 && regions->marker_sites ? SPARE_MARKERS : 0),
                       align_up(sizeof(uint64_t) + marker_code_size(UINT32_MAX), 64));
}

pmu_reader *probes_begin_pass(const struct pmu_caps *caps, uint32_t slots, bool may_read_tsc)
{
    memset(table.buckets, 0, BUCKETS * sizeof(void *));
    table.breakpoints.count = table.markers.count = 0;
    table.newest = NULL;
    table.slots = slots;
    table.may_read_tsc = may_read_tsc;
    pmu_emit_reader(caps, slots & PMU_COUNTER_SLOTS, PMU_READER_FENCED, table.reader,
                    PMU_READER_CODE_SIZE);
    return (pmu_reader *)table.reader;
}

static struct probe *find(uint64_t address, bool is_marker)
{
    struct probe *probe = table.buckets[address % BUCKETS];
    uint64_t identity = probe ? access_to(address)->identify(address) : 0;

    while (probe && (probe->address != address || probe->identity != identity ||
                     probe->is_marker != is_marker))
        probe = probe->next_in_bucket;
    return probe;
}

static struct probe *find_or_add(uint64_t address, bool is_marker)
{
    struct zone *zone = is_marker ? &table.markers : &table.breakpoints;
    struct probe *probe = find(address, is_marker);

    if (probe)
        return probe;
    if (zone->count == zone->capacity) {
        table.problem = is_marker
                            ? "its markers are loaded at too many addresses"
                            : "the code has more places that return from it than can be watched";
        return NULL;
    }
    probe = &zone->probes[zone->count];
    *probe = (struct probe){address,
                            access_to(address)->identify(address),
                            is_marker,
                            zone->code + zone->count++ * zone->code_size,
                            .next_in_bucket = table.buckets[address % BUCKETS],
                            .older = table.newest};
    table.newest = probe;
    table.buckets[address % BUCKETS] = probe;
    return probe;
}

static struct probe *patch(struct probe *probe, const void *old, const void *new, size_t size)
{
    memcpy(&probe->replaced, old, size);
    probe->is_placed = access_to(probe->address)->write(probe->address, new, size);
    if (!probe->is_placed)
        table.problem = "some of its code cannot be given a breakpoint";
    return probe->is_placed ? probe : NULL;
}

/* JMP [table], whose address is a sign-extended 32-bit one. */
static void place_marker(uint64_t address, bool is_end, unsigned region)
{
    uint8_t old[MARKER_SIZE], jump[MARKER_SIZE] = {0};
    struct probe *probe;

    if (access_to(address)->read(address, old, sizeof(old)) < sizeof(old) ||
        (memcmp(old, MARKER_BYTES, sizeof(old)) != 0 && !find(address, true)))
        table.problem = "a marker's note does not point at the eight bytes of a marker";
    if (table.problem || memcmp(old, MARKER_BYTES, sizeof(old)) != 0 ||
        !(probe = find_or_add(address, true)))
        return;
    uint8_t *code = probe->code + sizeof(uint64_t);

    emit_number(probe->code, (uint64_t)code, sizeof(uint64_t));
    marker_code_write(code,
                      &(struct marker){is_end, region, table.regions->count + SPARE_DUMMY,
                                       address + MARKER_SIZE, table.slots, !table.may_read_tsc});
    emit_number(EMIT(jump, "\xff\x24\x25"), (uint64_t)probe->code, sizeof(uint32_t));
    patch(probe, old, jump, sizeof(jump));
}

/* NULL, too, where the workload has an INT3 of its own. */
static struct probe *place_breakpoint(uint64_t address)
{
    uint8_t old[LONGEST_INSTRUCTION];
    size_t size = access_to(address)->read(address, old, sizeof(old));
    struct instruction instruction;
    struct probe *probe;

    if (!size || *old == OPCODE_INT3)
        return size ? find(address, false) : NULL;
    if (!instruction_decode(&instruction, old, size)) {
        table.problem = "it starts at, or returns to, an instruction that cannot be run elsewhere";
        return NULL;
    }
    if (!(probe = find_or_add(address, false)))
        return NULL;
    /* Another CPU may be in the code already, for another process. */
    uint8_t code[DISPLACED_SIZE] = {0};

    displace(code, &instruction, address, offsetof(struct tally_page, scratch));
    if (memcmp(probe->code, code, sizeof(code)) != 0)
        memcpy(probe->code, code, sizeof(code));
    probe->borrows_register = instruction.flow == FLOW_ONWARD && instruction.is_rip_relative;
    probe->length = instruction.length;
    memcpy(probe->original, old, instruction.length);
    return patch(probe, old, &(uint8_t){OPCODE_INT3}, 1);
}

static void place_function(uint64_t address, const struct site *site)
{
    struct probe *probe = place_breakpoint(address);

    if (!probe)
        return;
    probe->functions |= site->kind == SITE_FUNCTION ? BIT(site->region) : 0;
    probe->resolves |= site->kind == SITE_RESOLVER ? BIT(site->region) : 0;
    probe->is_setjmp |= site->kind == SITE_SETJMP;
    probe->is_set_ip |= site->kind == SITE_SET_IP;
    probe->is_exit |= site->kind == SITE_EXIT;
    probe->is_switch |= site->kind == SITE_SWITCH;
}

void probes_place(const struct sites *sites, struct memory_range places, uint64_t address)
{
    for (const struct site *site = sites->markers; site; site = site->next)
        if (site->place >= places.start && site->place < places.end)
            place_marker(address + (site->place - places.start), site->kind == SITE_END,
                         site->region);
    for (const struct site *site = sites->functions; site; site = site->next)
        if (site->place >= places.start && site->place < places.end)
            place_function(address + (site->place - places.start), site);
}

void probes_remove(void)
{
    for (struct probe *probe = table.newest; probe; probe = probe->older) {
        if (probe->is_placed && access_to(probe->address) == &direct_access)
            write_directly(probe->address, &probe->replaced, probe->is_marker ? MARKER_SIZE : 1);
        probe->is_placed = false;
    }
    spinlock_release(&table.lock);
}

const char *probes_problem(void)
{
    return table.problem;
}

struct probe *probes_find_breakpoint(uint64_t address)
{
    return find(address, false);
}

struct probe *probes_need_breakpoint(uint64_t address)
{
    const struct code_access *access = access_to(address);
    struct probe *probe = NULL;

    if (paging_query(address, NULL, NULL) && *(const uint8_t *)address == OPCODE_INT3)
        return find(address, false);
    if (access->begin()) {
        spinlock_take(&table.lock);
        probe = place_breakpoint(address);
        spinlock_release(&table.lock);
        access->end();
    }
    return probe;
}

void probes_verify(const struct probe *probe)
{
    uint8_t now[LONGEST_INSTRUCTION];

    if (!probe->identity && table.is_for_ring_3 &&
        read_directly(probe->address, now, probe->length) == probe->length &&
        memcmp(now + 1, probe->original + 1, probe->length - 1) != 0)
        table.problem = "it changes the code to which a watched function returns";
}

static uint64_t index_in(const struct zone *zone, uint64_t address)
{
    return (address - (uint64_t)zone->code) / zone->code_size;
}

bool probes_is_in_marker(uint64_t address)
{
    return index_in(&table.markers, address) < table.markers.count;
}

uint64_t probes_locate(uint64_t address)
{
    uint64_t index = index_in(&table.breakpoints, address);

    return index < table.breakpoints.count ? table.breakpoints.probes[index].address : address;
}

uint64_t probes_locate_any(uint64_t address)
{
    return probes_is_in_marker(address)
               ? table.markers.probes[index_in(&table.markers, address)].address
               : probes_locate(address);
}

uint64_t probes_locate_fault(uint64_t address)
{
    uint64_t index = index_in(&table.breakpoints, address);

    return index < table.breakpoints.count && table.breakpoints.probes[index].borrows_register
               ? address
               : probes_locate(address);
}

static uint8_t *emit_marker(uint8_t *code, bool is_end, enum spare_region region)
{
    uint8_t *next = emit_bytes(code, MARKER_BYTES, MARKER_SIZE);

    place_marker((uint64_t)code, is_end, table.regions->count + region);
    return next;
}

uint64_t probes_calibration_code(void)
{
    return (uint64_t)table.calibration;
}

void probes_write_calibration(void)
{
    uint8_t *round =
        emit_number(EMIT(table.calibration, "\xbe"), CALIBRATION_ROUNDS, 4); /* to ESI */
    uint8_t *code = emit_marker(emit_marker(round, false, SPARE_EMPTY), true, SPARE_EMPTY);

    code = emit_marker(EMIT(emit_marker(code, false, SPARE_PLAIN), "\x90"), true, SPARE_PLAIN);

    uint8_t *trapped = emit_marker(code, false, SPARE_TRAPPED);

    code = EMIT(emit_marker(EMIT(trapped, "\x90"), true, SPARE_TRAPPED),
                "\xff\xce\x75"); /* DEC, JNZ */
    code = emit_number(code, round - (code + 1), 1);
    emit_number(code, table.is_for_ring_3 ? 0x0b0f : 0xc3, 2); /* UD2 or RET */
    place_breakpoint((uint64_t)trapped);
}
