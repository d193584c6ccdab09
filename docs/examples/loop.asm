; Exactly 2,000,001 instructions, of which 1,000,000 are branches. The RET is not counted.

global workload_run

section .text
workload_run:
    mov ecx, 1000000
.again:
    dec ecx
    jnz .again
    ret
