%include "arch/function.inc"

; known_work(iterations): 2 instructions, then 3 instructions and 1 branch an iteration. It has the
; two kinds that machines miscount: one that every hypervisor intercepts, and a locked one.
function known_work
    xor eax, eax
    cpuid
.again:
    lock add dword [rsp - 8], 1
    dec rdi
    jnz .again
    ret
end_function
