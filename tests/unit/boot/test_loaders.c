/* Layouts are those of the Multiboot2 specification, 3.6, and of Xen's start_info.h. */
#include "tests/unit/physical.h"

#include "boot/protocols.h"

#define INFO 0x1000

static struct boot_info boot;
static uint64_t next_tag;

static void begin_tags(void)
{
    memset(&boot, 0, sizeof(boot));
    next_tag = INFO + 8;
}

/* Returns the address of its body. */
static uint64_t add_tag(uint32_t type, uint32_t body_size)
{
    uint64_t at = next_tag;

    poke(at, 4, type);
    poke(at + 4, 4, 8 + body_size);
    next_tag += align_up(8 + body_size, 8);
    return at + 8;
}

static void add_module(uint32_t start, uint32_t end, const char *name)
{
    uint64_t body = add_tag(3, 8 + strlen(name) + 1);

    poke(body, 4, start);
    poke(body + 4, 4, end);
    poke_text(body + 8, name);
}

static void poke_range(uint64_t at, uint64_t start, uint64_t size, uint32_t type)
{
    poke(at, 8, start);
    poke(at + 8, 8, size);
    poke(at + 16, 4, type);
}

static void parse_tags(void)
{
    add_tag(0, 0);
    poke(INFO, 4, next_tag - INFO);
    multiboot2_parse(read_physical, INFO, &boot);
}

TEST(module_names_lose_the_quoting_that_grub_adds)
{
    begin_tags();
    poke_text(add_tag(1, 10), "stat loop");
    add_module(0x5000, 0x5003, "\"/it\\'s a \\\\ \\\"file\\\"\"");
    add_module(0x6000, 0x6000, "");
    parse_tags();
    assert_string_equal(boot.problem.text, "");
    assert_string_equal(boot.path, "grub-bios");
    assert_string_equal(boot.command_line, "stat loop");
    assert_string_equal(boot.modules[0].name, "/it's a \\ \"file\"");
    assert_int_equal(boot.modules[0].size, 3);
    assert_int_equal(boot.module_count, 2);
}

TEST(a_reserved_entry_wins_whatever_the_order_and_the_stride)
{
    begin_tags();
    uint64_t body = add_tag(6, 8 + 2 * 32);

    poke(body, 4, 32);
    poke_range(body + 8, 8 * MIB, MIB, 4);
    poke_range(body + 40, MIB, 8 * GIB, 1);
    parse_tags();
    assert_int_equal(boot.memory.count, 2);
    assert_true(map_has(&boot.memory, MIB, 8 * MIB));
    assert_true(map_has(&boot.memory, 9 * MIB, 8 * GIB + MIB));
}

TEST(a_framebuffer_keeps_its_high_base_its_stride_and_its_masks)
{
    begin_tags();
    uint64_t body = add_tag(8, 30);

    poke(body, 8, 256 * GIB);
    poke(body + 8, 4, 2752);
    poke(body + 12, 4, 1366);
    poke(body + 16, 4, 768);
    poke(body + 20, 2, 0x0110);
    memcpy(physical + body + 24, (uint8_t[]){11, 5, 5, 6, 0, 5}, 6);
    add_tag(12, 8);
    poke_text(add_tag(15, 36), "new");
    poke_text(add_tag(14, 20), "old");
    parse_tags();

    struct framebuffer expected = {FRAMEBUFFER_RGB, 256 * GIB, 1366, 768, 2752, 16,
                                   0xf800,          0x7e0,     0x1f};

    assert_int_equal(boot.framebuffer.kind, expected.kind);
    assert_memory_equal(&boot.framebuffer.address, &expected.address, 8 + 7 * 4);
    assert_string_equal(boot.path, "grub-uefi");
    assert_memory_equal(boot.rsdp, "new", 3);
}

TEST(what_does_not_fit_is_a_problem_and_not_cut_short)
{
    begin_tags();
    memset(physical + add_tag(1, 4097), 'x', 4096);
    parse_tags();
    assert_non_null(strstr(boot.problem.text, "command line"));

    begin_tags();
    for (int i = 0; i <= BOOT_MAX_MODULES; i++)
        add_module(0, 1, "a");
    parse_tags();
    assert_non_null(strstr(boot.problem.text, "256 files"));

    begin_tags();
    poke(add_tag(1, 0) - 4, 4, 0);
    parse_tags();
    assert_non_null(strstr(boot.problem.text, "damaged"));
}

/* Multiboot 0.6.96, section 3.3. */
TEST(multiboot_1_drops_the_kernels_name_and_steps_by_each_entrys_size)
{
    memset(&boot, 0, sizeof(boot));
    multiboot1_parse(read_physical, INFO, &boot);
    assert_non_null(strstr(boot.problem.text, "damaged"));

    memset(&boot, 0, sizeof(boot));
    poke(INFO, 4, 0x4c);
    poke(INFO + 16, 4, 0x2000);
    poke_text(0x2000, "tftp://server/bareperf.mb exit=halt");
    poke(INFO + 20, 8, UINT64_C(0x3000) << 32 | 1);
    poke(0x3000, 8, UINT64_C(0x9100) << 32 | 0x9000);
    poke(INFO + 44, 8, UINT64_C(0x4000) << 32 | 52);
    poke(0x4000, 4, 24);
    poke_range(0x4004, 0, GIB, 1);
    poke(0x401c, 4, 20);
    poke_range(0x4020, 0, MIB, 2);
    poke(0x449, 1, 3);
    multiboot1_parse(read_physical, INFO, &boot);
    assert_string_equal(boot.command_line, " exit=halt");
    assert_true(boot.module_count == 1 && boot.modules[0].size == 0x100);
    assert_true(boot.memory.count == 1 && map_has(&boot.memory, MIB, GIB));
    assert_int_equal(boot.framebuffer.kind, FRAMEBUFFER_VGA_TEXT);
}

TEST(pvh_gives_the_same_things_through_pointers)
{
    memset(&boot, 0, sizeof(boot));
    pvh_parse(read_physical, INFO, &boot);
    assert_non_null(strstr(boot.problem.text, "damaged"));

    memset(&boot, 0, sizeof(boot));
    poke(INFO, 8, UINT64_C(1) << 32 | 0x336ec578);
    poke(INFO + 12, 4, 1);
    for (unsigned i = 0; i < 4; i++)
        poke(INFO + 16 + 8 * i, 8, 0x2000 + 0x1000 * i);
    poke(INFO + 48, 4, 2);
    poke_range(0x2000, 64 * MIB, 123, 0);
    poke_text(0x3000, "info");
    poke_text(0x4000, "RSD PTR ");
    poke_range(0x5000, 0, 16 * MIB, 1);
    poke_range(0x5018, 0, MIB, 2);
    pvh_parse(read_physical, INFO, &boot);
    assert_string_equal(boot.problem.text, "");
    assert_string_equal(boot.command_line, "info");
    assert_true(boot.modules[0].address == 64 * MIB && boot.modules[0].size == 123);
    assert_true(boot.has_rsdp && boot.memory.count == 1 && map_has(&boot.memory, MIB, 16 * MIB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CLEAR_MEMORY(module_names_lose_the_quoting_that_grub_adds),
        WITH_CLEAR_MEMORY(a_reserved_entry_wins_whatever_the_order_and_the_stride),
        WITH_CLEAR_MEMORY(a_framebuffer_keeps_its_high_base_its_stride_and_its_masks),
        WITH_CLEAR_MEMORY(what_does_not_fit_is_a_problem_and_not_cut_short),
        WITH_CLEAR_MEMORY(multiboot_1_drops_the_kernels_name_and_steps_by_each_entrys_size),
        WITH_CLEAR_MEMORY(pvh_gives_the_same_things_through_pointers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
