; Into ring 3 and back. One CPU runs a program at a time, and every interrupt has a stack of its
; own, so plain variables serve for the stack pointers and RSP may be the program's at any moment.

%include "arch/function.inc"

extern enter_user_mode, system_call_dispatch

RFLAGS_FIXED equ 1 << 1
RFLAGS_IF    equ 1 << 9

; process_enter(entry, stack). The caller trusts no register afterwards: see kernel/workload/thread.h.
function process_enter
    mov [kernel_rsp], rsp
    pushfq
    pop rdx
    and edx, RFLAGS_IF | RFLAGS_FIXED
    jmp enter_user_mode
end_function

function process_leave
    mov rsp, [kernel_rsp]
    ret
end_function

; The image leaves the vector registers alone, and C keeps the rest that Linux would.
function system_call_entry
    mov [user_rsp], rsp
    mov rsp, [kernel_rsp]
    push rax                            ; aligns the stack
    push r11
    push rcx
    push r9
    push r8
    push r10
    push rdx
    push rsi
    push rdi
    mov rdi, rax
    mov rsi, rsp
    call system_call_dispatch
    pop rdi
    pop rsi
    pop rdx
    pop r10
    pop r8
    pop r9
    pop rcx                             ; canonical, since the last page is never mapped
    pop r11
    mov rsp, [user_rsp]
    o64 sysret
end_function

section .bss
alignb 8
kernel_rsp: resq 1
user_rsp:   resq 1
