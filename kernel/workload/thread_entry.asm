%include "arch/function.inc"
%include "kernel/workload/thread.inc"

global call_sites
extern thread_of_cpu

; call_workload(first, second, entry, stack_top, thread, call_site). It trusts no register on the
; way back, not GS and not GDTR. So each CPU has a call site of its own, which knows its index.
function call_workload
    push_all CALLEE_SAVED
    pushfq
    mov [r8 + thread.caller_rsp], rsp
    mov rsp, rcx
    xor ebp, ebp
    jmp r9
.return:
    mov rcx, [thread_of_cpu + 8 * rcx]
    mov rsp, [rcx + thread.caller_rsp]
    popfq
    pop_all CALLEE_SAVED
    ret
    align CALL_SITE_SIZE
.sites:
%assign cpu 0
%rep MAX_CPUS
    call rdx
    mov ecx, cpu
    jmp near .return
    align CALL_SITE_SIZE
%assign cpu cpu + 1
%endrep
end_function

call_sites equ call_workload.sites
