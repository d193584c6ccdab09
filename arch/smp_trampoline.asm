; Copied to a page below 1 MiB, where a CPU starts in real mode. It goes straight to long mode and
; calls entry(argument). The page is mapped at its own address meanwhile.

%include "arch/function.inc"

global smp_trampoline, smp_trampoline_data, smp_trampoline_end

%define here(label) (label - smp_trampoline)

section .rodata
align 16
bits 16

smp_trampoline:
    cli
    cld
    mov ax, cs
    mov ds, ax
    movzx ebx, ax
    shl ebx, 4
    lea eax, [ebx + here(gdt)]
    mov [here(gdt_pointer) + 2], eax
    lea eax, [ebx + here(long_mode)]
    mov [here(far_target)], eax
    o32 lgdt [here(gdt_pointer)]

    mov eax, [here(smp_trampoline_data.cr4)]
    or eax, CR4_PAE
    mov cr4, eax
    mov eax, [here(smp_trampoline_data.cr3)]
    mov cr3, eax
    mov ecx, MSR_EFER
    mov eax, [here(smp_trampoline_data.efer)]
    xor edx, edx
    wrmsr
    mov eax, CR0_PG | CR0_PE
    mov cr0, eax
    jmp dword far [here(far_target)]

bits 64
long_mode:
    mov eax, KERNEL_DATA
    mov ss, eax
    mov rsp, [smp_trampoline_data.stack]
    mov rdi, [smp_trampoline_data.argument]
    xor ebp, ebp
    call [smp_trampoline_data.entry]

align 8
gdt:
    dq 0
    dq 0x00af9b000000ffff
    dq 0x00cf93000000ffff
gdt_pointer:
    dw $ - gdt - 1
    dd 0
far_target:
    dd 0
    dw KERNEL_CODE

; struct trampoline_data in arch/smp.c.
align 8
smp_trampoline_data:
.cr3:      dq 0
.cr4:      dq 0
.efer:     dq 0
.stack:    dq 0
.entry:    dq 0
.argument: dq 0
smp_trampoline_end:
