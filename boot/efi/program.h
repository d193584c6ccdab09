/* The EFI program: a loader that carries the kernel, and if asked to its files, inside it. */
#ifndef BOOT_EFI_PROGRAM_H
#define BOOT_EFI_PROGRAM_H

#include <efi.h>

#include "boot/handoff.h"

/* main.c */
extern EFI_BOOT_SERVICES *services;

/* Says so on the firmware's console, and returns to the firmware. */
_Noreturn void give_up(const char *reason);

/* NULL if `handle` does not have it. */
void *protocol_of(EFI_HANDLE handle, EFI_GUID guid);

/* memory.c. Allocations are zeroed whole pages that end at or below `highest`. */
void *try_allocate(uint64_t size, uint64_t highest);
void *allocate(uint64_t size);
void release(void *memory, uint64_t size);

/* The two ways to find RAM for the kernel: all of it, or what a resident firmware can spare. */
void exit_boot_services(EFI_HANDLE image, struct memory_map *ram);
void borrow_memory(struct memory_map *ram);

/* display.c. Leaves `framebuffer` alone if there is none. */
void find_framebuffer(struct framebuffer *framebuffer);

/* volume.c, for the root of the volume that holds the program. */
bool volume_open(EFI_HANDLE device);
bool volume_is_our_stick(void);
void volume_load_files(struct boot_info *boot);
enum volume_result volume_write(const struct volume_write *write);

/* kernel.c */
void kernel_load(struct handoff *handoff);
_Noreturn void kernel_enter(const struct handoff *handoff);

/* resident.c. Holds the firmware still, and returns the way back into it. */
volume_writer *firmware_suspend(void);

#endif
