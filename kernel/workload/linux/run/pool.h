/*
 * All of a program's memory: what a run takes from the bottom, and what lasts for the command from
 * the top. When the two meet the run ends, so nothing here fails. The same calls get the same
 * memory in every run.
 */
#ifndef KERNEL_WORKLOAD_LINUX_RUN_POOL_H
#define KERNEL_WORKLOAD_LINUX_RUN_POOL_H

#include "arch/paging.h"

/* Takes most of the scratch memory that is left. False if there is too little. */
bool pool_create(void);

/* Takes back all but what lasts. */
void pool_reset(void);

uint64_t pool_capacity(void);
uint64_t pool_room(void);

/* Zeroed, and aligned to its size up to a page. */
void *pool_take(uint64_t size);
void pool_give_back(void *block, uint64_t size);

#define POOL_NEW(type) ((type *)pool_take(sizeof(type)))

/* Makes room in an array for `wanted` items, and returns its new place. */
void *pool_grow(void *array, uint64_t *capacity, uint64_t wanted, size_t item_size);

char *pool_copy_text(const char *text);

/* For the rest of the command, and not zeroed. From a page's size on, it is whole pages. */
void *pool_keep(uint64_t size);

/* A frame is a page's physical address. Those of a run count their users; any other is a file's,
 * and is passed over. */
uint64_t frame_create(const void *content, uint64_t size); /* zeros follow the content */
uint64_t frame_create_large(void); /* the first of 2 MiB of them, aligned and zeroed; or 0 */
void frame_share(uint64_t frame);
void frame_release(uint64_t frame);
bool frame_has_one_user(uint64_t frame);
bool frame_is_a_runs(uint64_t frame);
bool frame_is_in_pool(uint64_t frame);

#endif
