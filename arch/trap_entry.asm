; Entries for all 256 vectors, and the quick way in for performance interrupts and breakpoints.

%include "arch/function.inc"

extern trap_dispatch

VECTOR_NMI equ 2
VECTOR_BP  equ 3
VECTOR_PMI equ 0xf0
STUB_SIZE  equ 16

%define CALLER_SAVED rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11

; Exceptions for which the CPU pushes an error code.
%define has_error_code(v) \
    (v == 8 || (v >= 10 && v <= 14) || v == 17 || v == 21 || v == 29 || v == 30)

function trap_stubs
%assign vector 0
%rep 256
    align STUB_SIZE
%if !has_error_code(vector)
    push 0
%endif
    push vector
    jmp near trap_common
%assign vector vector + 1
%endrep
end_function

function trap_common
    push_all TRAP_FRAME
    cld
    mov rdi, rsp
    call trap_dispatch
    pop_all TRAP_FRAME
    add rsp, 16
    iretq
end_function

; From the CPU's frame to the handlers and their context, which lie just above it: see struct cpu.
HANDLER equ 5 * 8
CONTEXT equ HANDLER + 8
LEAN    equ CONTEXT + 8

LEAN_FRAME equ 2 * 8
FRAME      equ 9 * 8

function lean_nmi_entry
    push_all rax, rdi
    mov rdi, [rsp + LEAN_FRAME + CONTEXT]
    call [rsp + LEAN_FRAME + LEAN]
    test al, al
    pop_all rax, rdi
    jz fast_nmi_entry
    iretq
end_function

%macro fast_entry 2
function %1
    push_all CALLER_SAVED
    cld
    mov rdi, [rsp + FRAME + CONTEXT]
    lea rsi, [rsp + FRAME]
    mov rdx, rbp
    call [rsp + FRAME + HANDLER]
    test al, al
    pop_all CALLER_SAVED
    jz trap_stubs + %2 * STUB_SIZE
    iretq
end_function
%endmacro

fast_entry fast_nmi_entry, VECTOR_NMI
fast_entry fast_pmi_entry, VECTOR_PMI
fast_entry fast_breakpoint_entry, VECTOR_BP

function load_segments
    mov eax, KERNEL_DATA
    mov ds, eax
    mov es, eax
    mov ss, eax
    pop rax
    push KERNEL_CODE
    push rax
    retfq
end_function
