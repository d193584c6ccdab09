; The relocations that only NASM's users write. The check returns the number of the first wrong one.

%include "bareperf.inc"

default rel
global workload_run, workload_check, datum:data 8
extern _GLOBAL_OFFSET_TABLE_, strlen
common shared 16:16

%macro expect 2
    inc ebx
    cmp %1, %2
    jne .done
%endmacro

section .data
datum:    dq 1234
pointer:  dq datum
narrow:   dd datum
from_got: dq datum wrt ..gotoff
slot:     dq datum wrt ..got
text:     db "nasm", 10, 0

section .text
workload_run:
    inc qword [shared]
    ret

workload_check:
    push rbx
    xor ebx, ebx
    lea rdx, [datum]
    expect rdx, [pointer]
    expect edx, [narrow]
    expect qword [abs datum], 1234
    expect rdx, [datum wrt ..got]
    lea rcx, [_GLOBAL_OFFSET_TABLE_]
    mov rax, [from_got]
    add rax, rcx
    expect rax, rdx
    mov rax, [slot]
    expect rdx, [rcx + rax]
    expect qword [shared], 1
    lea rdi, [text]
    call strlen wrt ..plt
    expect eax, 5
    mov edi, 1
    lea rsi, [text]
    mov edx, eax
    call bareperf_write
    xor ebx, ebx
.done:
    mov eax, ebx
    pop rbx
    ret
