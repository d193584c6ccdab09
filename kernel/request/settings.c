#include "kernel/request/settings.h"

#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

#define MOST_CHOICES 4

static const struct choice_setting {
    const char *name;
    size_t member;
    const char *choices[MOST_CHOICES];
} choice_settings[] = {
    {"origin", offsetof(struct settings, emulated), {"auto", "emulator"}},
    {"exit", offsetof(struct settings, exit), {"auto", "halt", "poweroff", "qemu"}},
    {"apic", offsetof(struct settings, x2apic), {"auto", "x2apic"}},
    {"cautious", offsetof(struct settings, cautious), {"off", "on"}},
    {"autosave", offsetof(struct settings, no_autosave), {"on", "off"}},
    {"host", offsetof(struct settings, has_host), {"none", "virtio"}},
};

bool is_setting(const char *word)
{
    return *word != '-' && *word != '=' && strchr(word, '=');
}

bool is_save(const char *word)
{
    return same_name(word, "save");
}

static bool choose(struct settings *to, const struct choice_setting *setting, const char *value,
                   struct problem *problem)
{
    char known[64] = "";

    for (int i = 0; i < MOST_CHOICES && setting->choices[i]; i++) {
        if (same_name(value, setting->choices[i])) {
            *(int *)((char *)to + setting->member) = i;
            return true;
        }
        format_append(known, sizeof(known), "%s%s", i ? ", " : "", setting->choices[i]);
    }
    return problem_set(problem, "%s= takes one of %s, not '%.60s'", setting->name, known, value);
}

bool settings_apply(struct settings *to, const char *word, struct problem *problem)
{
    const char *value = strchr(word, '=') + 1;
    char name[32];
    struct suggestion suggestion = {
        .word = format(name, sizeof(name), "%.*s", (int)(value - 1 - word), word)};

    if (same_name(name, "console"))
        return console_option_parse(value, &to->console, problem);
    suggestion_offer(&suggestion, "console");
    for (size_t i = 0; i < COUNT_OF(choice_settings); i++) {
        if (same_name(name, choice_settings[i].name))
            return choose(to, &choice_settings[i], value, problem);
        suggestion_offer(&suggestion, choice_settings[i].name);
    }
    return problem_unknown(problem, "setting", &suggestion, "`help` lists the settings");
}
