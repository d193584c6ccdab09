; Into ring 3 and back. GS holds the thread while the image runs for the program. Interrupts use no
; GS and have stacks of their own, so GS and RSP may be the program's at any moment.

%include "arch/function.inc"
%include "kernel/workload/thread.inc"

extern enter_user_mode, system_call_dispatch

RFLAGS_FIXED equ 1 << 1
RFLAGS_IF    equ 1 << 9

; process_enter(entry, stack). The caller trusts no register afterwards: see kernel/workload/thread.h.
function process_enter
    mov [gs:thread.kernel_rsp], rsp
    pushfq
    pop rdx
    and edx, RFLAGS_IF | RFLAGS_FIXED
    swapgs
    jmp enter_user_mode
end_function

function process_leave
    mov rsp, [gs:thread.kernel_rsp]
    ret
end_function

; The image leaves the vector registers alone, and C keeps the rest that Linux would.
function system_call_entry
    swapgs
    mov [gs:thread.user_rsp], rsp
    mov rsp, [gs:thread.kernel_rsp]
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
    mov rsp, [gs:thread.user_rsp]
    swapgs
    o64 sysret
end_function
