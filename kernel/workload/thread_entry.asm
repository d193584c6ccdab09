%include "arch/function.inc"
%include "kernel/workload/thread.inc"

global thread_return
extern thread_of_cpu

; call_workload(first, second, entry, stack_top, thread). It trusts no register on the way back,
; GS included, and finds the thread again by the CPU's index.
function call_workload
    push_all CALLEE_SAVED
    pushfq
    mov [r8 + thread.caller_rsp], rsp
    mov rsp, rcx
    xor ebp, ebp
    call rdx
.return:
    mov ecx, CPU_INDEX
    lsl ecx, ecx
    mov rcx, [thread_of_cpu + 8 * rcx]
    mov rsp, [rcx + thread.caller_rsp]
    popfq
    pop_all CALLEE_SAVED
    ret
end_function

thread_return equ call_workload.return
