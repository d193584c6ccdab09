/* One link serves every boot path: the virtual address is fixed, and a loader may put the image at
 * any physical multiple of 2 MiB. */
OUTPUT_FORMAT(elf64-x86-64)
ENTRY(multiboot2_entry)

KERNEL_VIRTUAL = 0xffffffff80000000;
KERNEL_PHYSICAL = 0x200000;

PHDRS {
    text PT_LOAD FLAGS(5);
    rodata PT_LOAD FLAGS(4);
    data PT_LOAD FLAGS(6);
    notes PT_NOTE FLAGS(4);
}

SECTIONS {
    . = KERNEL_VIRTUAL;
    kernel_start = .;
    .text : AT(KERNEL_PHYSICAL) {
        KEEP(*(.text.header))
        *(.text .text.*)
    } :text

    . = ALIGN(4096);
    kernel_text_end = .;
    .note.Xen : { KEEP(*(.note.Xen)) } :rodata :notes
    .note.gnu.build-id : {
        kernel_build_id_note = .;
        KEEP(*(.note.gnu.build-id))
    } :rodata :notes
    .rodata : {
        *(.rodata .rodata.*)
        . = ALIGN(8);
        commands_start = .;
        KEEP(*(SORT(.commands.*)))
        commands_end = .;
        workload_forms_start = .;
        KEEP(*(SORT(.workload_forms.*)))
        workload_forms_end = .;
    } :rodata

    . = ALIGN(4096);
    kernel_rodata_end = .;
    .data : { *(.data .data.*) *(.got .got.plt) } :data
    .bss : ALIGN(4096) {
        kernel_bss_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(4096);
    } :data
    kernel_end = .;

    /DISCARD/ : { *(.eh_frame .comment .note.gnu.property .note.GNU-stack) }
}

pvh_entry_physical = pvh_entry - KERNEL_VIRTUAL + KERNEL_PHYSICAL;
ASSERT(kernel_end - kernel_start <= 8M, "the boot page tables map only 8 MiB of kernel")
