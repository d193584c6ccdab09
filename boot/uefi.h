/* What the EFI program in boot/efi/ decides without calling the firmware. */
#ifndef BOOT_UEFI_H
#define BOOT_UEFI_H

#include "kernel/machine/boot_info.h"
#include "kernel/machine/settings.h"
#include "kernel/request/words.h"

/*
 * Adds the RAM of a UEFI memory map, whose descriptors lie `stride` bytes apart. What boot services
 * use counts only once they have `exited`. What the EFI program allocated never does.
 */
void uefi_read_memory_map(const void *map, size_t size, size_t stride, bool exited,
                          struct memory_map *ram);

/* Load options are UTF-16 text, or else ignored. The UEFI shell's start with the program's name. */
void uefi_read_load_options(const void *options, size_t size, bool from_shell,
                            struct boot_info *boot);

/* Whether a file beside bareperf.conf is none of the image's business. boot/grub.cfg has the same
 * list. */
bool uefi_is_litter(const char *name);

/* Whether a file that starts with these bytes was written by `save`. */
bool uefi_is_saved_log(const void *start, size_t size);

struct request_survey {
    bool has_commands, saves;
};

/* `words->storage` is as long as `text`. Valid settings are applied to `given`. */
struct request_survey uefi_survey_request(const char *text, struct words *words,
                                          struct settings *given);

#endif
