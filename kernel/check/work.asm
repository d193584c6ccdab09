; The work of kernel/check/work.h, which states what each routine must count.

%include "arch/function.inc"

global work_wait_end, work_user_start, work_user_loop, work_user_rdpmc, work_user_end
global work_load_load, work_load_branch, work_line, work_branches_end, work_taken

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
    mov eax, [work_line]
    lfence
%endmacro

function work_flushed
    clflush [work_line]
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

; Takes the MSR in EDI, its first value in RSI and its second in RDX. RCX moves to RDI.
%macro first_write 0
    xchg rdi, rcx
    mov r8d, edx
    shr rdx, 32
    mov r9d, edx
    mov eax, esi
    shr rsi, 32
    mov edx, esi
    wrmsr
%endmacro

%macro second_write 0
    mov eax, r8d
    mov edx, r9d
    wrmsr
%endmacro

function work_between_writes
    first_write
.next:
    repeat_from .next
    second_write
    ret
end_function

function work_load
    mov r8, 0x0123456789abcdef
.next:
    dec rdi
.load:
    mov eax, [work_line]
.branch:
    jnz .next
    ret
end_function
work_load_load   equ work_load.load
work_load_branch equ work_load.branch

; The NOPs keep each branch from fusing, and each target apart from the next instruction.
function work_branches
    first_write
    xor eax, eax
    nop
    jnz .call
.jz:
    jz .call
    nop
.call:
    call .leaf
.last_call:
    call .last
    ret
.leaf:
    nop
.ret:
    ret
.last:
    second_write
    ret
end_function
work_branches_end:

section .rodata

align 8
work_taken:
    dq work_branches.jz, work_branches.call
    dq work_branches.call, work_branches.leaf
    dq work_branches.ret, work_branches.last_call
    dq work_branches.last_call, work_branches.last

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
work_line: resb 128
string:    resb STRING_SIZE
