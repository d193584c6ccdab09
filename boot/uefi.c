#include "boot/uefi.h"

#include "boot/protocols.h"
#include "kernel/request/settings.h"
#include "lib/libc.h"
#include "lib/string.h"

/* EFI_MEMORY_DESCRIPTOR, of the UEFI specification's section 7.2. */
struct PACKED descriptor {
    uint32_t type, padding;
    uint64_t start, virtual_start, pages, attributes;
};

#define TYPE_BOOT_SERVICES_CODE 3
#define TYPE_BOOT_SERVICES_DATA 4
#define TYPE_CONVENTIONAL       7

/* Specific-purpose memory is slower or faster than the rest, such as CXL or HBM. */
#define ATTRIBUTE_WRITE_BACK       BIT(3)
#define ATTRIBUTE_SPECIFIC_PURPOSE BIT(18)
#define ATTRIBUTE_RUNTIME          BIT(63)

static bool is_usable(const struct descriptor *entry, bool exited)
{
    bool released =
        entry->type == TYPE_BOOT_SERVICES_CODE || entry->type == TYPE_BOOT_SERVICES_DATA;
    uint64_t telling = ATTRIBUTE_WRITE_BACK | ATTRIBUTE_SPECIFIC_PURPOSE | ATTRIBUTE_RUNTIME;

    return (entry->type == TYPE_CONVENTIONAL || (exited && released)) &&
           (entry->attributes & telling) == ATTRIBUTE_WRITE_BACK;
}

void uefi_read_memory_map(const void *map, size_t size, size_t stride, bool exited,
                          struct memory_map *ram)
{
    size_t count = stride >= sizeof(struct descriptor) ? size / stride : 0;

    for (enum memory_pass pass = MEMORY_ADD_USABLE; pass < MEMORY_PASSES; pass++) {
        for (size_t i = 0; i < count; i++) {
            const struct descriptor *entry = (const void *)((const char *)map + i * stride);

            memory_map_enter(ram, pass, is_usable(entry, exited), entry->start,
                             min_u64(entry->pages, UINT64_MAX / PAGE_SIZE) * PAGE_SIZE);
        }
    }
}

static bool is_plain_text(uint64_t unit)
{
    return (unit >= ' ' && unit <= '~') || unit == '\t' || unit == '\r' || unit == '\n';
}

/* A boot entry made for Linux's EFI stub has the program's name in front, as the shell has. */
static void drop_program_name(char *text, bool from_shell)
{
    char *end = (char *)skip_blanks(text);
    bool quoted = false;

    for (; *end && (quoted || !is_blank(*end)); end++)
        quoted ^= *end == '"';
    if (from_shell || (end - text >= 4 && after_prefix(end - 4, ".efi")))
        memmove(text, end, strlen(end) + 1);
}

void uefi_read_load_options(const void *options, size_t size, bool from_shell,
                            struct boot_info *boot)
{
    char text[BOOT_MAX_COMMAND_LINE + 1];
    size_t length = 0;

    for (uint64_t unit; length < min_u64(size / 2, BOOT_MAX_COMMAND_LINE) &&
                        (unit = load_le((const char *)options + 2 * length, 2));) {
        if (!is_plain_text(unit))
            return;
        text[length++] = unit;
    }
    text[length] = '\0';
    if (length < BOOT_MAX_COMMAND_LINE)
        drop_program_name(text, from_shell);
    boot_set_command_line(boot, text, sizeof(text));
}

bool uefi_is_litter(const char *name)
{
    static const char *const patterns[] = {".*", "*.log", "*.efi", "*.bak", "*~"};

    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (name_matches(name, patterns[i]))
            return true;
    return false;
}

bool uefi_is_saved_log(const void *start, size_t size)
{
    static const char mark[] = "\r\n{\"bareperf\":";

    return size >= sizeof(mark) - 1 && memcmp(start, mark, sizeof(mark) - 1) == 0;
}

struct request_survey uefi_survey_request(const char *text, struct words *words,
                                          struct settings *given)
{
    struct request_survey survey = {0};
    struct word_reader reader = {.next = text, .line = 1};
    struct problem unused;
    bool past_settings = false;

    for (enum words_result result; (result = words_next(&reader, words, &unused)) != WORDS_END;) {
        char **word = words->word;

        for (; result == WORDS_COMMAND && *word && is_setting(*word); word++)
            if (!past_settings)
                settings_apply(given, *word, &unused);
        bool saves = result == WORDS_COMMAND && *word && is_save(*word);

        survey.has_commands |= result == WORDS_BAD || *word;
        survey.saves |= saves;
        past_settings |= result == WORDS_BAD || (*word && !saves);
    }
    return survey;
}
