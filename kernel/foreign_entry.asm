%include "arch/function.inc"

global foreign_return

; call_workload(first, second, entry, stack_top). It trusts no register on the way back, so the
; stack pointer waits in memory; one CPU runs workloads at a time.
function call_workload
    push rbx
    push rbp
    push r12
    push r13
    push r14
    push r15
    pushfq
    mov [saved_rsp], rsp
    mov rsp, rcx
    xor ebp, ebp
    call rdx
.return:
    mov rsp, [saved_rsp]
    popfq
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbp
    pop rbx
    ret
end_function

foreign_return equ call_workload.return

section .bss
alignb 8
saved_rsp: resq 1
