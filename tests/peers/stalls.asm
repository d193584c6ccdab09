; A static Linux program that loses slots in every way, evenly from start to end: each round takes
; a random branch, and reads a random line of a table that outgrows the level 1 cache.

SYS_EXIT   equ 60
TABLE_BITS equ 17

section .bss
table: resb 1 << TABLE_BITS

section .text
global _start
_start:
    mov edi, table
    mov ecx, 1 << TABLE_BITS
    rep stosb
    mov rdx, 6364136223846793005
    mov eax, 1
    mov edi, 10000000
.again:
    imul rax, rdx
    add rax, 1
    js .read
    add rbx, rax
.read:
    mov rsi, rax
    shr rsi, 64 - TABLE_BITS
    movzx esi, byte [table + rsi]
    add rax, rsi
    dec edi
    jnz .again
    mov eax, SYS_EXIT
    syscall
