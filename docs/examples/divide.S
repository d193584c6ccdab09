/* A chain of 1,000 divisions, each of which waits for the one before. */

    .intel_syntax noprefix
    .text
    .globl workload_run
    .type workload_run, @function
workload_run:
    mov eax, 1000000007
    mov ecx, 1
    xor edx, edx
    .rept 1000
    div ecx
    .endr
    ret
    .size workload_run, . - workload_run
