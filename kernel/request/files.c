#include "kernel/request/files.h"

#include "arch/paging.h"
#include "kernel/request/limits.h"
#include "lib/cpio.h"
#include "lib/libc.h"
#include "lib/string.h"
#include "lib/unicode.h"

/* bareperf.conf does not count as one, nor do the tables and the host's list of event codes. */
static struct file files[MAX_FILES + 3];
static size_t file_count;

bool files_add(struct file file, struct problem *problem)
{
    file.name = file.from_archive ? after_last(file.name, "/") : base_name(file.name);
    if (strlen(file.name) > MAX_FILE_NAME)
        return problem_set(problem, "the name '%.40s...' is longer than %d bytes", file.name,
                           MAX_FILE_NAME);
    if (file_count == COUNT_OF(files))
        return problem_set(problem, "there are more than %'d files", MAX_FILES);
    files[file_count++] = file;
    return true;
}

bool files_add_archive(const void *archive, size_t size, struct problem *problem)
{
    struct cpio_member member;
    enum cpio_result result;

    for (size_t offset = 0; (result = cpio_next(archive, size, &offset, &member)) == CPIO_MEMBER;)
        if (!files_add((struct file){member.name, member.data, member.size, true}, problem))
            return false;
    return result == CPIO_END || problem_set(problem, "the archive of files is cut or damaged");
}

static bool add_module(const struct boot_module *module, struct problem *problem)
{
    const uint8_t *data = paging_map_physical(module->address, module->size, 0);

    if (!data)
        return problem_set(problem, "the boot module '%s' cannot be mapped", module->name);
    if (*module->name)
        return files_add((struct file){module->name, data, module->size, false}, problem);
    if (cpio_is_archive(data, module->size))
        return files_add_archive(data, module->size, problem);
    /* QEMU's -initrd gives its one module no name. */
    return files_add((struct file){"bareperf.conf", data, module->size, false}, problem);
}

bool files_add_modules(const struct boot_info *boot, struct problem *problem)
{
    for (unsigned i = 0; i < boot->module_count; i++)
        if (!add_module(&boot->modules[i], problem))
            return false;
    return true;
}

static const struct file *find(const char *name)
{
    const struct file *other_case = NULL;

    for (size_t i = file_count; i-- > 0;) {
        if (strcmp(files[i].name, name) == 0)
            return &files[i];
        if (!other_case && same_name(files[i].name, name))
            other_case = &files[i];
    }
    return other_case;
}

/* A backslash is part of a name on Linux, and a separator to Windows and UEFI. */
const struct file *files_find(const char *path)
{
    const struct file *file = find(after_last(path, "/"));

    return file || !strchr(path, '\\') ? file : find(base_name(path));
}

const struct file *files_require(const char *path, struct problem *problem)
{
    const struct file *file = files_find(path);
    struct suggestion suggestion = {.word = base_name(path)};

    if (file)
        return file;
    for (size_t i = 0; i < file_count; i++)
        suggestion_offer(&suggestion, files[i].name);
    problem_unknown(problem, "file", &suggestion, "put it beside bareperf.conf, or give --file");
    return NULL;
}

const char *files_decode_text(const struct file *file, size_t limit, struct problem *problem)
{
    char *text = file->size <= limit ? memory_scratch(TEXT_DECODED_SIZE(file->size), 1) : NULL;

    if (file->size > limit)
        problem_set(problem, "%s has %'zu bytes, and may have %'zu", file->name, file->size, limit);
    else if (!text)
        problem_set(problem, "not enough memory to read %s", file->name);
    else if (!text_decode(file->data, file->size, text))
        problem_set(problem, "%s is not a text file: save it as UTF-8", file->name);
    else
        return text;
    return NULL;
}

const struct file *files_at(size_t index)
{
    return index < file_count ? &files[index] : NULL;
}

size_t files_count(void)
{
    return file_count;
}

void files_truncate(size_t count)
{
    file_count = min_u64(file_count, count);
}
