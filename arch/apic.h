/* The local APIC, in whichever of its two modes it is in. The image never leaves x2APIC mode. */
#ifndef ARCH_APIC_H
#define ARCH_APIC_H

#include "arch/x86.h"

/* Offsets in the xAPIC page. */
enum apic_register {
    APIC_ID = 0x20,
    APIC_TASK_PRIORITY = 0x80,
    APIC_EOI = 0xb0,
    APIC_SPURIOUS = 0xf0,
    APIC_IN_SERVICE = 0x100,
    APIC_COMMAND = 0x300,
    APIC_COMMAND_HIGH = 0x310,
    APIC_LVT_TIMER = 0x320,
    APIC_LVT_THERMAL = 0x330,
    APIC_LVT_PERFORMANCE = 0x340,
    APIC_LVT_LINT0 = 0x350,
    APIC_LVT_LINT1 = 0x360,
    APIC_LVT_ERROR = 0x370,
    APIC_TIMER_INITIAL = 0x380,
    APIC_TIMER_CURRENT = 0x390,
    APIC_TIMER_DIVIDE = 0x3e0,
    APIC_LVT_EXTENDED = 0x500, /* the first of AMD's four */
};

/* Fields of LVT entries and of the interrupt command. */
#define APIC_DELIVER_NMI     0x400
#define APIC_DELIVER_INIT    0x500
#define APIC_DELIVER_STARTUP 0x600
#define APIC_LEVEL_ASSERT    0x4000
#define APIC_MASKED          0x10000

#define X2APIC_MSR(offset) (0x800 + (offset) / 16)

/* The register page; NULL in x2APIC mode. Exposed so that a PMI handler can inline its access. */
extern volatile uint32_t *apic_page;

/*
 * Enables the boot CPU's APIC, with every source that firmware may have left running masked,
 * and vectors below VECTOR_WAKE held back.
 * `x2apic` asks for that mode, which is used anyway if it is on. False if there is no APIC.
 */
bool apic_init(bool x2apic);

/* The same for another CPU, which takes the boot CPU's mode. */
void apic_init_secondary(void);

/* Round a call into resident firmware, which needs its timer tick as it was before apic_init(). */
void apic_return_to_firmware(void);
void apic_take_from_firmware(void);

bool apic_present(void);

#define APIC_SAVED_REGISTERS 11

/* What other ring-0 code can change in the calling CPU's APIC. */
struct apic_state {
    uint64_t base;
    uint32_t registers[APIC_SAVED_REGISTERS]; /* if `base` has the image's mode and address */
};

void apic_save(struct apic_state *state);

/* Interrupts that were left in service are ended, and waiting ones are taken. */
void apic_restore(const struct apic_state *state);

/* Makes apic_read() and apic_write() work again after code that moved the APIC, turned it off or
 * changed its mode. */
void apic_restore_mode(void);

/* The rest need apic_present(), except the EOI. */
static inline uint32_t apic_read(enum apic_register offset)
{
    return apic_page ? apic_page[offset / 4] : (uint32_t)rdmsr(X2APIC_MSR(offset));
}

static inline void apic_write(enum apic_register offset, uint32_t value)
{
    if (apic_page)
        apic_page[offset / 4] = value;
    else
        wrmsr(X2APIC_MSR(offset), value);
}

uint32_t apic_id(void);
void apic_end_of_interrupt(void);

/* apic_restore_mode(), after a call that may have been stopped in a handler, short of its EOI. */
void apic_recover(void);

/* `command` is a vector or an APIC_DELIVER_ value. False if this mode cannot address `target`. */
bool apic_send(uint32_t target, uint32_t command);

#endif
