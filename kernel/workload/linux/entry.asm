; Into ring 3 and back. GS holds the thread while the image runs for the program. Interrupts use no
; GS and have stacks of their own, so GS and RSP may be the program's at any moment.

%include "arch/function.inc"
%include "kernel/workload/thread.inc"

global system_call_saved
extern on_system_call, on_trap

; In struct interrupt_frame.
FRAME_RIP    equ 0
FRAME_RFLAGS equ 16
FRAME_RSP    equ 24

RFLAGS_TF equ 1 << 8

; run_enter(function, argument)
function run_enter
    push_all CALLEE_SAVED
    push rax                            ; aligns the stack
    mov [gs:thread.kernel_rsp], rsp
    mov rax, rdi
    mov rdi, rsi
    call rax
    jmp run_leave
end_function

function run_leave
    mov rsp, [gs:thread.kernel_rsp]
    pop rax
    pop_all CALLEE_SAVED
    ret
end_function

; resume_user(frame). SYSRET is the quicker way, where it gives the same registers.
function resume_user
    mov rsp, rdi
    pop_all TRAP_FRAME
    add rsp, 16
    swapgs
    cmp rcx, [rsp + FRAME_RIP]
    jne .any
    cmp r11, [rsp + FRAME_RFLAGS]
    jne .any
    test r11d, RFLAGS_TF
    jnz .any
    mov rsp, [rsp + FRAME_RSP]
    o64 sysret
.any:
    iretq
end_function

; The image leaves the vector registers alone.
function system_call_entry
    swapgs
    mov [gs:thread.user_rsp], rsp
    mov [gs:thread.user_rip], rcx
.saved:
    mov rsp, [gs:thread.kernel_rsp]
    push USER_DATA
    push qword [gs:thread.user_rsp]
    push r11
    push USER_CODE
    push rcx
    push 0
    push 0
    push_all TRAP_FRAME
    mov rdi, rsp
    call on_system_call
end_function

system_call_saved equ system_call_entry.saved

; An exception's handler returns here, in ring 0 and on the thread's stack.
function trap_entry
    swapgs
    call on_trap
end_function
