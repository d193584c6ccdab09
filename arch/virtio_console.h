/* A stream of bytes to the host of a virtual machine. It is polled, and is idle between uses. */
#ifndef ARCH_VIRTIO_CONSOLE_H
#define ARCH_VIRTIO_CONSOLE_H

#include "lib/base.h"

#define VIRTIO_CONSOLE_LARGEST_SEND 8192

/* Finds the device and sets it up, the first time. False if there is none. */
bool virtio_console_open(void);

/* Both wait for all of the bytes. False: the host did not answer, and the stream is now useless. */
bool virtio_console_send(const void *bytes, size_t size);
bool virtio_console_receive(void *bytes, size_t size);

#endif
