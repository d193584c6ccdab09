/* The fuzzer's seeds are sound files; cut or altered, they must be refused or stay harmless. */
#include <stdio.h>

#include "tests/unit/unit.h"
#include "tests/unit/workload/loading.h"

#define ROUNDS 4000

static const char *const seeds[] = {"object", "nasm-object", "static", "static-pie"};

static uint8_t file[64 * KIB];

static size_t read_seed(const char *name)
{
    char path[64];

    snprintf(path, sizeof(path), "tests/fuzz/seeds/elf/%s", name);

    FILE *stream = fopen(path, "rb");

    assert_non_null(stream);

    size_t size = fread(file, 1, sizeof(file), stream);

    fclose(stream);
    return size;
}

TEST(whole_files_load_and_cut_ones_do_not)
{
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        size_t size = read_seed(seeds[i]);

        assert_true(try_loading(file, size));
        /* NASM pads the end of a file. */
        for (size_t cut = 0; cut < size - 16; cut++)
            assert_false(try_loading(file, cut));
    }
}

TEST(altered_files_are_harmless)
{
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        size_t size = read_seed(seeds[i]);
        unsigned accepted = 0;

        for (unsigned round = 0; round < ROUNDS; round++) {
            size_t width = BIT(random_below(4)), at = random_below(size / width) * width;
            uint64_t value = round % 2 ? random_magnitude() : -random_magnitude(), original;

            memcpy(&original, file + at, width);
            memcpy(file + at, &value, width);
            accepted += try_loading(file, size);
            memcpy(file + at, &original, width);
        }
        assert_in_range(accepted, 1, ROUNDS - 1);
    }
}

TEST(an_address_gets_its_plainest_name)
{
    static const char names[] = "\0.text\0__inner\0plain\0inside\0bare\0bare.loop";
    const struct elf_header header = {.shstrndx = 2};
    const struct elf_section sections[] = {
        {0},
        {.name = 1, .flags = SHF_ALLOC | SHF_EXECINSTR, .addr = 0x100, .size = 0x100},
        {.type = SHT_STRTAB, .size = sizeof(names)},
    };
    const struct elf_symbol symbols[] = {
        {.name = 33, .shndx = 1, .value = 0x188},
        {.name = 28, .shndx = 1, .value = 0x180},
        {.name = 21, .shndx = 1, .value = 0x114},
        {.name = 7, .type = STT_FUNC, .shndx = 1, .value = 0x110, .size = 8},
        {.name = 15, .type = STT_FUNC, .shndx = 1, .value = 0x110, .size = 8},
    };
    const struct elf elf = {
        .data = (const uint8_t *)names,
        .header = &header,
        .sections = sections,
        .section_count = COUNT_OF(sections),
        .symbols = symbols,
        .symbol_count = COUNT_OF(symbols),
        .symbol_names = 2,
    };
    struct symbol found[COUNT_OF(symbols) + COUNT_OF(sections)];

    assert_int_equal(functions_collect(&elf, NULL, 0x1000, found), 3);
    assert_string_equal(found[0].name, ".text");
    assert_string_equal(found[1].name, "plain");
    assert_string_equal(found[2].name, "bare");
    assert_int_equal(found[2].start, 0x1180);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_files_load_and_cut_ones_do_not),
        cmocka_unit_test(altered_files_are_harmless),
        cmocka_unit_test(an_address_gets_its_plainest_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
