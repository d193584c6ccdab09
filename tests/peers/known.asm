; A static Linux program whose counts follow from its text. Its functions run 7, 2 and 1 million
; instructions, of which half are branches.

SYS_EXIT equ 60

%macro function 2
global %1:function (%1.end - %1)
%1:
    mov ecx, %2 / 2 - 1
.again:
    dec ecx
    jnz .again
    ret
.end:
%endmacro

section .text

function hot_70, 7000000
function hot_20, 2000000
function hot_10, 1000000

; Six more instructions, of which the calls and SYSCALL are branches.
global _start
_start:
    call hot_70
    call hot_20
    call hot_10
    mov eax, SYS_EXIT
    xor edi, edi
    syscall
