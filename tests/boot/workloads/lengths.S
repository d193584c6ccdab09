/*
 * Functions whose lengths follow from reading them, each called CALLS times by workload_run(), with
 * markers among them. Each kind of instruction stands where a breakpoint must displace it.
 */
#include <bareperf.h>

/* clang-format off */
#define FUNCTION(name) .globl name; .type name, @function; name:

    .intel_syntax noprefix
    .text

FUNCTION(only_returns)          /* 1 instruction, 1 branch */
    ret

FUNCTION(ten)                   /* 10, 1 */
    .rept 9
    inc r8
    .endr
    ret

FUNCTION(loops_to_its_start)    /* with RDI = 3: 7, 4 */
.Lstart:
    dec rdi
    jnz .Lstart
    ret

FUNCTION(recurses)              /* with RDI = 3: 11, 8 */
    dec rdi
    jz 1f
    call recurses
1:  ret

FUNCTION(tail_calls)            /* 11, 2 */
    jmp ten

FUNCTION(calls_first)           /* 12, 3 */
    call ten
    ret

FUNCTION(calls_through_memory)  /* 12, 3 */
    call [rip + pointer]
    ret

FUNCTION(jumps_through_memory)  /* 11, 2 */
    jmp [rip + pointer]

FUNCTION(calls_through_stack)   /* with `ten` pushed: 12, 3 */
    call [rsp + 8]
    ret

FUNCTION(branches_first)        /* with ZF set: 2, 2; else 3, 2 */
    jz 1f
    nop
1:  ret

FUNCTION(adds_to_memory)        /* 2, 1 */
    add [rip + sum], rsi
    ret

FUNCTION(has_markers)           /* 3, 1 */
    BAREPERF_BEGIN("two")
    nop
    nop
    BAREPERF_END("two")
    ret

FUNCTION(marks_recursively)     /* with RDI = 3: 11, 8; its region lacks the last RET */
    BAREPERF_BEGIN("recursive")
    dec rdi
    jz 1f
    call marks_recursively
1:  BAREPERF_END("recursive")
    ret

FUNCTION(never_called)
    ret

FUNCTION(workload_run)
    push rbx
    mov ebx, CALLS
1:  BAREPERF_BEGIN("outer")     /* 13, 4 */
    BAREPERF_BEGIN("empty")
    BAREPERF_END("empty")
    call ten
    call only_returns
    BAREPERF_END("outer")
    mov edi, 3
    call loops_to_its_start
    mov edi, 3
    call recurses
    mov edi, 3
    call marks_recursively
    call tail_calls
    call calls_first
    call calls_through_memory
    call jumps_through_memory
    push [rip + pointer]
    call calls_through_stack
    pop rax
    xor eax, eax
    call branches_first
    test ebx, ebx
    call branches_first
    mov esi, 5
    call adds_to_memory
    add [rip + sum], rsi
    call has_markers
    dec ebx
    BAREPERF_BEGIN("keeps the flags")
    BAREPERF_END("keeps the flags")
    jnz 1b
    pop rbx
    ret

FUNCTION(workload_check)
    mov rax, [rip + sum]
    sub rax, 10 * CALLS
    ret

#ifdef AS_PROGRAM
FUNCTION(main)
    call workload_run
    jmp workload_check
#endif

    .data
pointer: .quad ten
sum:     .quad 0

    .section .note.GNU-stack, "", @progbits
