#include "kernel/request/request.h"

#include "kernel/log/log.h"
#include "kernel/request/command.h"
#include "kernel/request/settings.h"
#include "kernel/request/words.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

#define DEFAULT_COMMANDS "info; stat"

enum stage {
    APPLY_SETTINGS,
    CHECK_SETTINGS,
    RUN_COMMANDS,
};

/* Of one walk through a request, which does one stage's work. */
struct walk_state {
    enum stage stage;
    bool has_commands, past_settings;
    char log_name[LOG_NAME_SIZE]; /* of the first `save` */
    enum status status;
};

bool request_from_file(const struct file *file, struct request *request, struct problem *problem)
{
    const char *text = files_decode_text(file, MAX_REQUEST_SIZE, problem);

    if (!text)
        return false;
    /* The host command packs what was typed into an archive, and that has no lines to name. */
    *request = (struct request){text, .source = file->from_archive ? NULL : file->name};
    return true;
}

static void take_setting(struct walk_state *state, const char *word)
{
    struct settings unused = {0};
    struct problem problem;

    if (state->stage == APPLY_SETTINGS)
        settings_apply(&settings, word, &problem);
    else if (state->stage == CHECK_SETTINGS && !settings_apply(&unused, word, &problem))
        state->status = log_bad_request(&problem);
}

static void take_command(struct walk_state *state, int count, char **word)
{
    for (; count && !state->past_settings && is_setting(*word); count--)
        take_setting(state, *word++);
    state->has_commands |= count > 0;
    state->past_settings |= count && !is_save(*word);
    if (count == 2 && is_save(*word) && !*state->log_name && saved_log_can_be_called(word[1]))
        format(state->log_name, sizeof(state->log_name), "%s", word[1]);
    if (count && state->stage == RUN_COMMANDS)
        state->status = status_worse(state->status, command_run(count, word));
}

static void refuse_line(struct walk_state *state, const struct problem *problem)
{
    state->has_commands = state->past_settings = true;
    if (state->stage == RUN_COMMANDS) {
        state->status = status_worse(state->status, log_bad_request(problem));
        log_command_done("", STATUS_BAD_REQUEST);
    }
}

static struct walk_state walk(const struct request *request, enum stage stage)
{
    struct walk_state state = {.stage = stage, .past_settings = request->is_typed};
    struct word_reader reader = {.next = request->text, .line = 1};
    struct memory_mark mark = memory_mark();
    struct words *words = memory_scratch_raw(sizeof(*words) + strlen(request->text) + 1, 8);
    struct problem problem;

    if (!words)
        return (struct walk_state){.status = log_out_of_memory("the request")};
    words->storage = (char *)(words + 1);
    while (stage != CHECK_SETTINGS || !state.past_settings) {
        enum words_result result = words_next(&reader, words, &problem);

        if (result == WORDS_END)
            break;
        log_set_source(request->source, words->line);
        if (result == WORDS_COMMAND)
            take_command(&state, words->count, words->word);
        else
            refuse_line(&state, &problem);
    }
    log_set_source(NULL, 0);
    memory_release(mark);
    return state;
}

enum status request_run(const struct request *request)
{
    return walk(request, RUN_COMMANDS).status;
}

static bool read_files(struct boot_request *request, const struct boot_info *boot)
{
    if (*request->problem.text || !files_add_modules(boot, &request->problem))
        return false;
    const struct file *file = files_find("bareperf.conf");

    return !file || request_from_file(file, &request->conf, &request->problem);
}

/* Not beside a misnamed request: the default commands would pass where the user's might not. */
static bool allow_defaults(struct problem *problem)
{
    for (size_t i = 0; files_at(i); i++) {
        const char *name = files_at(i)->name;

        if (!same_name(name, "bareperf.conf") &&
            (name_matches(name, "*.conf") || name_matches(name, "*.conf.txt")))
            return problem_set(problem,
                               "there is no command, and '%.100s' is not run: the request must be "
                               "named bareperf.conf",
                               name);
    }
    return true;
}

void boot_request_read(struct boot_request *request, const struct boot_info *boot)
{
    *request = (struct boot_request){
        .conf.text = "", .command_line.text = boot->command_line, .problem = boot->problem};
    request->commands.text = read_files(request, boot) ? DEFAULT_COMMANDS : "";
    struct walk_state conf = walk(&request->conf, APPLY_SETTINGS);
    struct walk_state line = walk(&request->command_line, APPLY_SETTINGS);

    memcpy(request->log_name, *line.log_name ? line.log_name : conf.log_name, LOG_NAME_SIZE);
    if (line.has_commands) {
        request->commands = request->command_line;
        request->conf_is_passed_over = conf.has_commands;
    } else if (conf.has_commands) {
        request->commands = request->conf;
    } else if (*request->commands.text && !allow_defaults(&request->problem)) {
        request->commands.text = "";
    }
}

enum status boot_request_check(const struct boot_request *request)
{
    enum status status = *request->problem.text ? log_bad_request(&request->problem) : STATUS_OK;

    if (request->conf_is_passed_over)
        log_note("the command line has commands, so those of bareperf.conf are not run");
    status = status_worse(status, walk(&request->conf, CHECK_SETTINGS).status);
    return status_worse(status, walk(&request->command_line, CHECK_SETTINGS).status);
}
