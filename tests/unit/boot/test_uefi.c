#include "tests/unit/physical.h"

#include <uchar.h>

#include "boot/uefi.h"

#define STRIDE 56
#define CACHED 0xf

static void describe(unsigned index, uint32_t type, uint64_t first_mib, uint64_t attributes)
{
    poke(index * STRIDE, 4, type);
    poke(index * STRIDE + 8, 8, first_mib * MIB);
    poke(index * STRIDE + 24, 8, MIB / 4096);
    poke(index * STRIDE + 32, 8, attributes);
}

/* Type N, of the specification's 0 to 15, lies at N MiB. */
TEST(boot_services_memory_is_free_only_after_the_exit)
{
    struct memory_map resident = {0}, exited = {0};

    for (unsigned type = 0; type < 16; type++)
        describe(type, type, type, CACHED);
    describe(16, 7, 20, 0x1);
    describe(17, 7, 22, CACHED | 0x40000);
    uefi_read_memory_map(physical, 18 * STRIDE, STRIDE, false, &resident);
    uefi_read_memory_map(physical, 18 * STRIDE, STRIDE, true, &exited);
    assert_true(resident.count == 1 && map_has(&resident, 7 * MIB, 8 * MIB));
    assert_true(exited.count == 2 && map_has(&exited, 3 * MIB, 5 * MIB));
}

static const char *command_line(const char16_t *options, size_t units, bool from_shell)
{
    static struct boot_info boot;

    memset(&boot, 0, sizeof(boot));
    uefi_read_load_options(options, 2 * units, from_shell, &boot);
    return *boot.problem.text ? boot.problem.text : boot.command_line;
}

#define OPTIONS(text) (text), COUNT_OF(text)

TEST(load_options_are_text_or_ignored)
{
    static char16_t endless[5000];

    assert_string_equal(command_line(OPTIONS(u"stat loop 5"), false), "stat loop 5");
    assert_string_equal(command_line(u"stat loop 5", 4, false), "stat");
    assert_string_equal(command_line(OPTIONS(u"\\EFI\\B.EFI info"), false), " info");
    assert_string_equal(command_line(OPTIONS(u"\"fs0:\\a b\\bareperf\" info"), true), " info");
    assert_string_equal(command_line(OPTIONS(u"bareperf"), true), "");
    assert_string_equal(command_line(OPTIONS(u"\x4957\x444e\x574f\x0053"), false), "");
    assert_string_equal(command_line(OPTIONS(u"a\x0001"), false), "");
    assert_string_equal(command_line(u"", 0, false), "");
    for (size_t i = 0; i < COUNT_OF(endless); i++)
        endless[i] = 'x';
    assert_non_null(strstr(command_line(OPTIONS(endless), true), "longer than"));
}

TEST(litter_is_told_from_workloads)
{
    assert_true(uefi_is_litter("._mine.o") && uefi_is_litter("RUN-2.LOG"));
    assert_true(uefi_is_litter("bareperf.conf~") && uefi_is_litter("Shell.efi"));
    assert_false(uefi_is_litter("log.o") || uefi_is_litter("catalog") || uefi_is_litter("a.log.o"));
    assert_true(uefi_is_saved_log("\r\n{\"bareperf\":1,", 16));
    assert_false(uefi_is_saved_log("\r\n{\"bareperf\":1,", 5));
}

static struct settings given;

static struct request_survey survey(const char *text)
{
    static char storage[100];
    static struct words words = {.storage = storage};

    return uefi_survey_request(text, &words, &given);
}

TEST(the_firmware_stays_only_for_a_save_command)
{
    assert_true(survey("exit=halt SAVE a").saves);
    assert_true(survey("stat 'open\r\ninfo;save a\r\n").saves);
    assert_false(survey("# save a\nstat save\nstat 'x; save a'").saves);
    assert_false(survey("cautious=on # only a setting").has_commands);
    assert_true(survey("cautious=on\ninfo").has_commands);
    survey("info\nautosave=off");
    assert_false(given.no_autosave);
    survey("save a\nautosave=off");
    assert_true(given.no_autosave);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boot_services_memory_is_free_only_after_the_exit),
        cmocka_unit_test(load_options_are_text_or_ignored),
        cmocka_unit_test(litter_is_told_from_workloads),
        cmocka_unit_test(the_firmware_stays_only_for_a_save_command),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
