; What boot/efi/resident.c cannot say in C.

%include "arch/function.inc"

; call_on_stack(function, stack_top)
function call_on_stack
    push rbp
    mov rbp, rsp
    mov rsp, rsi
    call rdi
    leave
    ret
end_function

; load_selectors(code, data)
function load_selectors
    mov ds, esi
    mov es, esi
    mov ss, esi
    pop rax
    push rdi
    push rax
    retfq
end_function
