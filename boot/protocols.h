/* Turns a loader's description of the machine into a boot_info, which starts out zeroed. */
#ifndef BOOT_PROTOCOLS_H
#define BOOT_PROTOCOLS_H

#include "kernel/machine/boot_info.h"

void multiboot1_parse(physical_reader *read, uint64_t address, struct boot_info *boot);
void multiboot2_parse(physical_reader *read, uint64_t address, struct boot_info *boot);
void pvh_parse(physical_reader *read, uint64_t address, struct boot_info *boot);

/* For the parsers. */
#define boot_refuse(boot, ...) problem_set(&(boot)->problem, __VA_ARGS__)

/* `text` and `name` end at a NUL or after `limit` bytes. */
void boot_set_command_line(struct boot_info *boot, const char *text, size_t limit);
void boot_add_module(struct boot_info *boot, uint64_t address, uint64_t size, const char *name,
                     size_t limit);
void boot_set_rsdp(struct boot_info *boot, const void *rsdp, size_t size);

#endif
