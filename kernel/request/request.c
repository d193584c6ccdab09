#include "kernel/request/request.h"

#include "kernel/log/log.h"
#include "kernel/request/command.h"
#include "kernel/request/settings.h"
#include "kernel/request/words.h"
#include "lib/libc.h"

enum stage {
    APPLY_SETTINGS,
    CHECK_SETTINGS,
    RUN_COMMANDS,
};

struct reading {
    enum stage stage;
    bool past_settings;
    enum status status;
};

bool request_from_file(const struct file *file, struct request *request, struct problem *problem)
{
    const char *text = files_decode_text(file, MAX_REQUEST_SIZE, problem);

    if (!text)
        return false;
    /* The host command packs what was typed into an archive, and that has no lines to name. */
    *request = (struct request){text, file->from_archive ? NULL : file->name};
    return true;
}

static void read_setting(struct reading *reading, const char *word)
{
    struct settings unused = {0};
    struct problem problem;

    if (reading->stage == APPLY_SETTINGS)
        settings_apply(&settings, word, &problem);
    else if (reading->stage == CHECK_SETTINGS && !settings_apply(&unused, word, &problem))
        reading->status = log_bad_request(&problem);
}

static void read_command(struct reading *reading, int count, char **word)
{
    for (; count && !reading->past_settings && is_setting(*word); count--)
        read_setting(reading, *word++);
    reading->past_settings |= count > 0;
    if (count && reading->stage == RUN_COMMANDS)
        reading->status = status_worse(reading->status, command_run(count, word));
}

static void read_unreadable(struct reading *reading, const struct problem *problem)
{
    reading->past_settings = true;
    if (reading->stage == RUN_COMMANDS) {
        reading->status = status_worse(reading->status, log_bad_request(problem));
        log_command_done("", STATUS_BAD_REQUEST);
    }
}

static struct reading read_request(const struct request *request, enum stage stage)
{
    struct reading reading = {.stage = stage};
    struct word_reader reader = {.next = request->text, .line = 1};
    struct memory_mark mark = memory_mark();
    struct words *words = memory_scratch_raw(sizeof(*words) + strlen(request->text) + 1, 8);
    struct problem problem;

    if (!words)
        return (struct reading){.status = log_out_of_memory("the request")};
    words->storage = (char *)(words + 1);
    while (stage == RUN_COMMANDS || !reading.past_settings) {
        enum words_result result = words_next(&reader, words, &problem);

        if (result == WORDS_END)
            break;
        log_set_source(request->source, words->line);
        if (result == WORDS_COMMAND)
            read_command(&reading, words->count, words->word);
        else
            read_unreadable(&reading, &problem);
    }
    log_set_source(NULL, 0);
    memory_release(mark);
    return reading;
}

bool request_apply_settings(const struct request *request)
{
    return read_request(request, APPLY_SETTINGS).past_settings;
}

enum status request_check_settings(const struct request *request)
{
    return read_request(request, CHECK_SETTINGS).status;
}

enum status request_run(const struct request *request)
{
    return read_request(request, RUN_COMMANDS).status;
}
