; The work of kernel/check/work.h, which states what each routine must count.

%include "arch/function.inc"

global work_wait_end, work_user_start, work_user_loop, work_user_rdpmc, work_user_end

STRING_SIZE equ 8192

%macro repeat_from 1
    dec rdi
    jnz %1
%endmacro

function work_loop
    repeat_from work_loop
    ret
end_function

function work_calls
    call .leaf
    repeat_from work_calls
.leaf:
    ret
end_function

function work_untaken
    test rdi, rdi
    jz .done
    repeat_from work_untaken
.done:
    ret
end_function

function work_cpuid
    push rbx
.next:
    xor eax, eax
    cpuid
    repeat_from .next
    pop rbx
    ret
end_function

function work_multiplies
    mov eax, 3
.next:
    times 4 imul rax, rax
    repeat_from .next
    ret
end_function

; Seeded from the TSC, since a large predictor can learn a sequence that is repeated.
function work_random
    rdtsc
    mov rdx, 6364136223846793005        ; the multiplier of Knuth's MMIX generator
.next:
    imul rax, rdx
    inc rax
    test rax, rax
    js .skip
    nop
.skip:
    repeat_from .next
    ret
end_function

%macro fenced_load 0
    mfence
    lfence
    mov eax, [lone_line]
    lfence
%endmacro

function work_flushed
    clflush [lone_line]
    fenced_load
    repeat_from work_flushed
    ret
end_function

function work_cached
    fenced_load
    repeat_from work_cached
    ret
end_function

function work_string
    mov rcx, rdi
    lea rdi, [string]
    xor eax, eax
    rep stosb
    ret
end_function

; No PAUSE: a hypervisor may intercept it, which would disturb the count.
function work_wait
    cmp [rdi], rsi
    jne .done
    dec rdx
    jnz work_wait
.done:
    mov rax, rdx
    ret
end_function
work_wait_end:

function work_between_writes
    xchg rdi, rcx
    mov r8d, edx
    shr rdx, 32
    mov r9d, edx
    mov eax, esi
    shr rsi, 32
    mov edx, esi
    wrmsr
.next:
    repeat_from .next
    mov eax, r8d
    mov edx, r9d
    wrmsr
    ret
end_function

section .rodata

work_user_start:
work_user_loop:
    pop rcx
.next:
    dec rcx
    jnz .next
    int3
work_user_rdpmc:
    pop rcx
    rdpmc
    int3
work_user_end:

section .bss align=128

; With its neighbour, which the adjacent-line prefetcher would fetch too.
lone_line: resb 128
string:    resb STRING_SIZE
