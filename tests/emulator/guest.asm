; SPDX-License-Identifier: GPL-2.0-or-later
;
; A 32-bit multiboot program for testing the model without bareperf's driver. A test supplies
; body.asm, which runs in ring 0 with interrupts off. Results leave by port 0xE9 as 9-byte
; records: a fault's vector or 0xFF, then a 64-bit value.

bits 32
org 0x100000

MULTIBOOT_MAGIC     equ 0x1badb002
MULTIBOOT_ADDRESSES equ 1 << 16
RESULT_PORT         equ 0xe9
EXIT_PORT           equ 0xf4
NO_FAULT            equ 0xff

KERNEL_CODE equ 0x08
KERNEL_DATA equ 0x10
USER_CODE   equ 0x18 | 3
USER_DATA   equ 0x20 | 3
TASK        equ 0x28
STACK       equ 0x200000
TRAP_STACK  equ 0x1f0000
USER_STACK  equ 0x1e0000
BUFFER      equ 0x1000000
IOPL_3      equ 3 << 12

APIC        equ 0xfee00000
APIC_EOI    equ APIC + 0x0b0
APIC_SVR    equ APIC + 0x0f0
APIC_ICR    equ APIC + 0x300
LVT_PMI     equ APIC + 0x340
AS_NMI      equ 0x400
PMI_VECTOR  equ 0x20
LEAVE_USER  equ 0x21
TRAMPOLINE  equ 0x8000

; Reports EDX:EAX, or the fault that was taken since the last report.
%macro show 0
    call report
%endmacro

%macro show 1
    mov eax, %1
    xor edx, edx
    call report
%endmacro

; Four instructions.
%macro write 2
    mov ecx, %1
    mov eax, (%2) & 0xffffffff
    mov edx, ((%2) >> 32) & 0xffffffff
    wrmsr
%endmacro

%macro try_write 2
    write %1, %2
    show 0
%endmacro

%macro read 1
    mov ecx, %1
    rdmsr
    show
%endmacro

%macro read_pmc 1
    mov ecx, %1
    rdpmc
    show
%endmacro

; Reports EAX, EBX, ECX and EDX.
%macro identify 2
    mov eax, %1
    mov ecx, %2
    cpuid
    mov esi, edx
    show eax
    show ebx
    show ecx
    show esi
%endmacro

; 2 * N + 1 instructions and N branches.
%macro spin 1
    mov ebp, %1
%%again:
    dec ebp
    jnz %%again
%endmacro

; Runs an instruction on [esi] for each 64-byte line of a buffer of this size.
%macro sweep 2+
    mov esi, BUFFER
%%again:
    %2
    add esi, 64
    cmp esi, BUFFER + %1
    jb %%again
%endmacro

; Six instructions in ring 0, the last a branch.
%macro enter_user 0
    push USER_DATA
    push USER_STACK
    push IOPL_3
    push USER_CODE
    push %%user
    iret
%%user:
%endmacro

; One branch in ring 3, then a return in ring 0.
%macro leave_user 0
    int LEAVE_USER
%endmacro

%macro route_pmi 1
    mov dword [APIC_SVR], 0x1ff
    mov dword [LVT_PMI], %1
%endmacro

; Starts the other CPUs, which spin for this many iterations, and waits until one has finished.
%macro run_other_cpu 1
    mov dword [other_iterations], %1
    call start_other_cpus
%endmacro

%macro gate 2
    dw (%1 - $$) & 0xffff, KERNEL_CODE, 0x8e00 | %2 << 13, (%1 - $$ + 0x100000) >> 16
%endmacro

header:
    dd MULTIBOOT_MAGIC, MULTIBOOT_ADDRESSES, -(MULTIBOOT_MAGIC + MULTIBOOT_ADDRESSES)
    dd header, header, 0, 0, start

align 8
gdt:
    dq 0, 0x00cf9a000000ffff, 0x00cf92000000ffff, 0x00cffa000000ffff, 0x00cff2000000ffff
    dw 103, (task_state - $$) & 0xffff, 0x8910, 0
gdt_pointer:
    dw $ - gdt - 1
    dd gdt

idt:
    times 2 dq 0
    gate on_nmi, 0
    times 3 dq 0
    gate on_invalid_opcode, 0
    times 6 dq 0
    gate on_protection_fault, 0
    times PMI_VECTOR - 14 dq 0
    gate on_vector, 0
    gate on_leave_user, 3
idt_pointer:
    dw $ - idt - 1
    dd idt

task_state:
    dd 0, TRAP_STACK, KERNEL_DATA
    times 23 dd 0

; Far from the code, because QEMU is slow to store into a page that it has translated.
fault            equ 0x180000
pmi_count        equ fault + 4
ebp_at_pmi       equ fault + 8
other_iterations equ fault + 12
other_done       equ fault + 16

; They step over a two-byte instruction: the first in three instructions, the second in four.
on_invalid_opcode:
    mov byte [fault], 6
    add dword [esp], 2
    iret
on_protection_fault:
    add esp, 4
    mov byte [fault], 13
    add dword [esp], 2
    iret

on_vector:
    mov dword [APIC_EOI], 0
on_nmi:
    inc dword [pmi_count]
    mov [ebp_at_pmi], ebp
    iret

on_leave_user:
    ret

report:
    push edx
    push eax
    mov al, NO_FAULT
    xchg al, [fault]
    out RESULT_PORT, al
%rep 8
    mov al, [esp]
    inc esp
    out RESULT_PORT, al
%endrep
    ret

bits 16
trampoline:
    o32 lgdt [cs:.gdt_pointer - trampoline]
    mov eax, 1
    mov cr0, eax
    jmp dword KERNEL_CODE:other_cpu
.gdt_pointer:
    dw gdt_pointer - gdt - 1
    dd gdt
trampoline_end:
bits 32

other_cpu:
    mov ax, KERNEL_DATA
    mov ds, ax
    spin [other_iterations]
    lock inc dword [other_done]
    hlt

start_other_cpus:
    mov esi, trampoline
    mov edi, TRAMPOLINE
    mov ecx, trampoline_end - trampoline
    rep movsb
    mov dword [APIC_SVR], 0x1ff
    mov dword [APIC_ICR], 0xc4500
    mov dword [APIC_ICR], 0xc4600 | TRAMPOLINE >> 12
.wait:
    pause
    cmp dword [other_done], 0
    je .wait
    ret

start:
    lgdt [gdt_pointer]
    lidt [idt_pointer]
    jmp KERNEL_CODE:.reloaded
.reloaded:
    mov ax, KERNEL_DATA
    mov ss, ax
    mov esp, STACK
    mov ax, USER_DATA
    mov ds, ax
    mov es, ax
    mov ax, TASK
    ltr ax
    mov al, 0xff                        ; silence both PICs
    out 0x21, al
    out 0xa1, al
    mov byte [fault], NO_FAULT
body:
%include "body.asm"
    mov al, 0x10
    out EXIT_PORT, al
