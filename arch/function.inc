; Functions with a type and a size, so that profiles and fault reports can name them.

%macro function 1
    global %1:function (%1.end - %1)
    align 16
%1:
%endmacro

%macro end_function 0
.end:
%endmacro

; Both take the registers in the order of pushing.
%macro push_all 1-*
%rep %0
    push %1
%rotate 1
%endrep
%endmacro

%macro pop_all 1-*
%rep %0
%rotate -1
    pop %1
%endrep
%endmacro

%define CALLEE_SAVED rbx, rbp, r12, r13, r14, r15

; The registers of struct trap_frame, from its last to its first.
%define TRAP_FRAME r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax

; Selectors of the GDT in arch/cpu.c.
KERNEL_CODE equ 0x08
KERNEL_DATA equ 0x10
USER_DATA   equ 0x1b
USER_CODE   equ 0x23

MSR_EFER equ 0xc0000080
EFER_LME equ 1 << 8
CR0_PE   equ 1 << 0
CR0_PG   equ 1 << 31
CR4_PAE  equ 1 << 5
CR4_LA57 equ 1 << 12

section .note.GNU-stack noalloc noexec nowrite progbits
section .text
default rel
