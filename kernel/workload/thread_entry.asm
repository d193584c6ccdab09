%include "arch/function.inc"

global foreign_return

; call_workload(first, second, entry, stack_top). It trusts no register on the way back, so the
; stack pointer waits in memory; one CPU runs workloads at a time.
function call_workload
    push_all CALLEE_SAVED
    pushfq
    mov [saved_rsp], rsp
    mov rsp, rcx
    xor ebp, ebp
    call rdx
.return:
    mov rsp, [saved_rsp]
    popfq
    pop_all CALLEE_SAVED
    ret
end_function

foreign_return equ call_workload.return

section .bss
alignb 8
saved_rsp: resq 1
