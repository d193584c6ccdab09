; A loader for `qemu -kernel` that enters the image with x2APIC mode and 5-level paging on.
; kernel.bin is the image with its bss, and ENTRY its PVH entry.

%include "stage.inc"

bits 32

section .note.Xen note alloc align=4
    dd 4, 4, 18
    db "Xen", 0
    dd _start

section .text
global _start
_start:
    enter_x2apic_mode
    choose_five_levels
    mov eax, ENTRY
    jmp eax

section .kernel progbits alloc write
    incbin "kernel.bin"
