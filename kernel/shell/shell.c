#include "kernel/shell/shell.h"

#include "arch/apic_timer.h"
#include "arch/cpu.h"
#include "arch/tsc.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"
#include "kernel/machine/settings.h"
#include "kernel/request/request.h"
#include "kernel/shell/editor.h"
#include "kernel/shell/upload.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

#define PROMPT "bareperf> "

/*
 * Echo waits for a pause in the input, because drawing a pasted line would take long enough for the
 * receiver's FIFO to overflow. A poll takes about a microsecond, and a byte at 9600 baud 1,000.
 */
#define POLLS_BEFORE_ECHO 4000

/* A virtual UART holds its input back, so nothing is lost in a nap. A real one would overflow. */
#define POLLS_BEFORE_NAPS 200000

/* A virtual machine that powers off hangs up its pseudo-terminal, and what is unread is lost. */
#define PAUSE_AFTER_EXIT_US 2000000

struct shell {
    struct uart *serial;
    struct editor editor;
    struct frame_reader frames;
    struct upload upload;
    bool may_nap, log_is_open, leaving;
};

static struct shell *running;

static void open_log(struct shell *shell)
{
    if (!shell->log_is_open)
        machine_begin_log();
    shell->log_is_open = true;
}

static void close_log(struct shell *shell)
{
    log_abandon_line();
    if (shell->log_is_open) {
        log_command_done("shell", STATUS_OK);
        log_end(STATUS_OK);
    }
    shell->log_is_open = false;
}

static void prompt(struct shell *shell)
{
    editor_clear(&shell->editor);
    if (!shell->leaving)
        log_echo(PROMPT);
}

static void run_line(struct shell *shell)
{
    const struct editor_line *line = &shell->editor.line;
    struct request request = {.text = line->text, .is_typed = true};

    upload_drop(&shell->upload);
    open_log(shell);
    if (line->too_long)
        log_error(STATUS_BAD_REQUEST, "a line may have at most %'d characters", EDITOR_MAX_LINE);
    else
        request_run(&request);
}

static void take_keystroke(struct shell *shell, uint8_t byte)
{
    enum editor_event event = editor_take(&shell->editor, byte);

    if (event == EDITOR_EDITING)
        return;
    log_echo(editor_draw_whole(&shell->editor));
    log_text("%s\n", event == EDITOR_CANCELLED ? "^C" : "");
    shell->leaving = event == EDITOR_CLOSED;
    if (event == EDITOR_ENTERED && *skip_blanks(shell->editor.line.text))
        run_line(shell);
    prompt(shell);
}

static enum status run_archive(const struct upload *upload)
{
    struct problem problem;
    struct request request;

    if (!files_add_archive(upload->data, upload->size, &problem))
        return log_bad_request(&problem);
    const struct file *file = files_require("bareperf.conf", &problem);

    if (!file || !request_from_file(file, &request, &problem))
        return log_bad_request(&problem);
    return request_run(&request);
}

static void run_upload(struct shell *shell)
{
    size_t earlier_files = files_count();

    machine_begin_log();
    log_end(run_archive(&shell->upload));
    files_truncate(earlier_files);
    upload_drop(&shell->upload);
    prompt(shell);
    for (struct deadline end = deadline_after_us(PAUSE_AFTER_EXIT_US);
         shell->leaving && shell->may_nap && !deadline_passed(end);)
        nap();
}

/* Answers lie outside every log, and go to no other console. */
static void answer(const struct shell *shell, const char *word, uint32_t crc, const char *reason)
{
    char text[sizeof(struct problem) + 64];

    format(text, sizeof(text), "@bareperf %s %08x %s\r\n", word, crc, reason);
    uart_write(shell->serial, text, strlen(text));
}

static void take_frame(struct shell *shell, const struct frame *frame)
{
    struct problem problem = {""};
    enum upload_result result = upload_take(&shell->upload, frame, &problem);

    answer(shell, result == UPLOAD_REFUSED ? "refused" : "ok", frame->crc, problem.text);
    if (result == UPLOAD_COMPLETE)
        run_upload(shell);
}

static void take_byte(struct shell *shell, uint8_t byte)
{
    struct frame frame;
    enum frame_result result = frame_take(&shell->frames, byte, &frame);

    if (result == FRAME_OUTSIDE)
        take_keystroke(shell, byte);
    if (result == FRAME_OUTSIDE || result == FRAME_PENDING)
        return;
    close_log(shell);
    editor_clear(&shell->editor);
    if (result == FRAME_WHOLE)
        take_frame(shell, &frame);
    else
        answer(shell, "again", 0, "");
}

static uint8_t next_byte(struct shell *shell)
{
    for (uint64_t polls = 0;; polls++) {
        int byte = uart_read(shell->serial);

        if (byte >= 0)
            return byte;
        if (polls == POLLS_BEFORE_ECHO && !shell->frames.inside)
            log_echo(editor_draw(&shell->editor));
        if (polls > POLLS_BEFORE_NAPS && shell->may_nap)
            nap();
    }
}

enum status shell_run(struct uart *serial)
{
    struct shell *shell = SCRATCH_ARRAY(struct shell, 1);

    if (!shell)
        return log_out_of_memory("the shell");
    shell->serial = serial;
    shell->may_nap = *cpu_hypervisor() && !settings.cautious;
    shell->log_is_open = true;
    running = shell;
    log_note("the shell is on the serial line: `help` lists the commands, and `exit` leaves");
    prompt(shell);
    while (!shell->leaving)
        take_byte(shell, next_byte(shell));
    running = NULL;
    open_log(shell);
    return STATUS_OK;
}

bool shell_is_running(void)
{
    return running;
}

void shell_leave(void)
{
    running->leaving = true;
}
