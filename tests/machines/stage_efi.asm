; An EFI program that leaves the firmware running with x2APIC mode and 5-level paging on.

%include "stage.inc"

BOOT_SERVICES  equ 0x60                 ; in the system table
ALLOCATE_PAGES equ 0x28
CODE_32        equ 0x08
CODE_64        equ 0x10

bits 64
default rel

section .text
global efi_main
efi_main:
    push rbx
    push rsi
    sub rsp, 56
    mov rax, [rdx + BOOT_SERVICES]
    xor ecx, ecx                        ; anywhere,
    xor edx, edx                        ; reserved,
    mov r8d, 1                          ; one page
    lea r9, [rsp + 32]
    call [rax + ALLOCATE_PAGES]
    mov rbx, [rsp + 32]

    mov ecx, 512
.clear:
    mov qword [rbx + rcx * 8 - 8], 0
    loop .clear
    mov rax, cr3
    or rax, 3
    mov [rbx], rax

    cli
    sgdt [rsp + 32]
    mov esi, cs
    lea rax, [gdt]
    mov [rsp + 2], rax
    mov word [rsp], 3 * 8 - 1
    lgdt [rsp]
    lea rdx, [.long_mode]
    lea rax, [.compatibility_mode]
    push CODE_32
    push rax
    retfq

bits 32
.compatibility_mode:
    mov ecx, cr0
    btr ecx, CR0_PG_BIT
    mov cr0, ecx
    choose_five_levels
    mov cr3, ebx
    bts ecx, CR0_PG_BIT
    mov cr0, ecx
    push CODE_64
    push edx
    retf

bits 64
.long_mode:
    lgdt [rsp + 32]
    lea rax, [.firmware_segment]
    push rsi
    push rax
    retfq
.firmware_segment:
    enter_x2apic_mode
    sti
    add rsp, 56
    pop rsi
    pop rbx
    xor eax, eax
    ret

align 8
gdt:
    dq 0, 0x00cf9b000000ffff, 0x00af9b000000ffff
