/* Virtio 1.2, sections 2.7 (split queues), 4.1.4.10 (the legacy PCI registers) and 5.3. */
#include "arch/virtio_console.h"

#include "arch/paging.h"
#include "arch/tsc.h"
#include "lib/libc.h"

#define PCI_ADDRESS_PORT 0xcf8
#define PCI_DATA_PORT    0xcfc
#define PCI_ENABLE       BIT(31)
#define PCI_DEVICES      32
#define CONSOLE_ID       0x10031af4

enum pci_register {
    PCI_ID = 0x00,
    PCI_COMMAND = 0x04,
    PCI_BAR0 = 0x10,
};

#define COMMAND_IO           BIT(0)
#define COMMAND_BUS_MASTER   BIT(2)
#define COMMAND_NO_INTERRUPT BIT(10)
#define BAR_IO_FLAGS         3

enum legacy_register {
    GUEST_FEATURES = 4,
    QUEUE_ADDRESS = 8,
    QUEUE_SIZE = 12,
    QUEUE_SELECT = 14,
    QUEUE_NOTIFY = 16,
    DEVICE_STATUS = 18,
};

#define STATUS_DRIVER_FOUND    3
#define STATUS_DRIVER_OK       4
#define DESCRIPTOR_WRITE       2
#define AVAILABLE_NO_INTERRUPT 1

#define RECEIVE_BUFFERS 32
#define PATIENCE_US     60000000

enum queue_number {
    RECEIVING,
    SENDING,
    QUEUES,
};

static struct queue {
    uint16_t size, taken; /* `taken` counts the used buffers that we have dealt with */
    struct descriptor {
        uint64_t address;
        uint32_t size;
        uint16_t flags, next;
    } * descriptors;
    volatile struct available {
        uint16_t flags, count, ring[];
    } * available;
    volatile struct used {
        uint16_t flags, count;
        struct {
            uint32_t index, size;
        } ring[];
    } * used;
} queues[QUEUES];

static uint16_t port;
static bool was_tried, works;
static uint32_t bytes_taken; /* of the oldest received buffer */

static void select_pci_register(unsigned device, enum pci_register offset)
{
    out32(PCI_ADDRESS_PORT, PCI_ENABLE | device << 11 | offset);
}

static bool find_device(void)
{
    for (unsigned device = 0; device < PCI_DEVICES; device++) {
        select_pci_register(device, PCI_ID);
        if (in32(PCI_DATA_PORT) != CONSOLE_ID)
            continue;
        select_pci_register(device, PCI_COMMAND);
        out16(PCI_DATA_PORT, COMMAND_IO | COMMAND_BUS_MASTER | COMMAND_NO_INTERRUPT);
        select_pci_register(device, PCI_BAR0);
        port = in32(PCI_DATA_PORT) & ~BAR_IO_FLAGS;
        return port;
    }
    return false;
}

static bool create_queue(enum queue_number number, unsigned buffers, uint32_t buffer_size)
{
    struct queue *queue = &queues[number];

    out16(port + QUEUE_SELECT, number);
    queue->size = in16(port + QUEUE_SIZE);
    uint64_t available_at = queue->size * sizeof(struct descriptor);
    uint64_t used_at = align_up(available_at + (queue->size + 3) * sizeof(uint16_t), PAGE_SIZE);
    uint64_t buffers_at = align_up(used_at + (queue->size + 1) * sizeof(uint64_t), PAGE_SIZE);
    uint8_t *memory = memory_permanent(buffers_at + (uint64_t)buffers * buffer_size);

    if (!memory || queue->size < buffers)
        return false;
    queue->descriptors = (void *)memory;
    queue->available = (void *)(memory + available_at);
    queue->used = (void *)(memory + used_at);
    queue->available->flags = AVAILABLE_NO_INTERRUPT;
    for (uint64_t i = 0; i < buffers; i++)
        queue->descriptors[i] = (struct descriptor){
            .address = direct_map_physical(memory + buffers_at + i * buffer_size),
            .size = buffer_size,
            .flags = number == RECEIVING ? DESCRIPTOR_WRITE : 0,
        };
    out32(port + QUEUE_ADDRESS, direct_map_physical(memory) / PAGE_SIZE);
    return true;
}

static void offer(struct queue *queue, uint16_t index)
{
    queue->available->ring[queue->available->count % queue->size] = index;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    queue->available->count++;
}

static bool wait_for_used(enum queue_number number)
{
    const struct queue *queue = &queues[number];

    if (queue->used->count == queue->taken) {
        struct deadline deadline = deadline_after_us(PATIENCE_US);

        out16(port + QUEUE_NOTIFY, number);
        while (works && queue->used->count == queue->taken) {
            works = !deadline_passed(deadline);
            spin_pause();
        }
    }
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return works;
}

bool virtio_console_open(void)
{
    if (was_tried)
        return works;
    was_tried = true;
    if (!find_device())
        return false;
    out8(port + DEVICE_STATUS, 0);
    out8(port + DEVICE_STATUS, STATUS_DRIVER_FOUND);
    out32(port + GUEST_FEATURES, 0);
    if (!create_queue(RECEIVING, RECEIVE_BUFFERS, PAGE_SIZE) ||
        !create_queue(SENDING, 1, VIRTIO_CONSOLE_LARGEST_SEND))
        return false;
    out8(port + DEVICE_STATUS, STATUS_DRIVER_FOUND | STATUS_DRIVER_OK);
    for (unsigned i = 0; i < RECEIVE_BUFFERS; i++)
        offer(&queues[RECEIVING], i);
    return works = true;
}

bool virtio_console_send(const void *bytes, size_t size)
{
    struct queue *queue = &queues[SENDING];

    memcpy(direct_map(queue->descriptors->address), bytes, size);
    queue->descriptors->size = size;
    offer(queue, 0);
    if (!wait_for_used(SENDING))
        return false;
    queue->taken++;
    return true;
}

bool virtio_console_receive(void *bytes, size_t size)
{
    struct queue *queue = &queues[RECEIVING];

    for (size_t done = 0; done < size && wait_for_used(RECEIVING);) {
        uint32_t index = queue->used->ring[queue->taken % queue->size].index % RECEIVE_BUFFERS;
        uint32_t filled = queue->used->ring[queue->taken % queue->size].size;
        uint32_t part = min_u64(filled - bytes_taken, size - done);

        memcpy((char *)bytes + done, direct_map(queue->descriptors[index].address + bytes_taken),
               part);
        done += part;
        bytes_taken += part;
        if (bytes_taken == filled) {
            bytes_taken = 0;
            queue->taken++;
            offer(queue, index);
        }
    }
    return works;
}
