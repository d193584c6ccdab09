%include "arch/function.inc"

; trial_step(counter): adds 1 to it. It has the kinds of instruction that an interrupt's way has, so
; that whatever event the handler causes, the trial causes too, and brings samples of.
function trial_step
    push rbx
    cld
    rdtsc
    lea rbx, [rel .count]
    call rbx
    test rbx, rbx
    jz .returned                ; never taken
    jnz .return_from_interrupt  ; always taken
.count:
    inc qword [rdi]
    ret
.return_from_interrupt:
    mov rax, rsp
    lea rbx, [rel .returned]
    push KERNEL_DATA
    push rax
    pushfq
    push KERNEL_CODE
    push rbx
    iretq
.returned:
    pop rbx
    ret
end_function
