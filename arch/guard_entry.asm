; The two ends of a guard_call(), and the way into ring 3.

%include "arch/function.inc"

global guard_landing

; bool guard_enter(function, argument, uint64_t *saved_rsp)
function guard_enter
    push_all CALLEE_SAVED
    pushfq
    push rdx
    push rdx                            ; aligns the stack
    mov [rdx], rsp
    mov rax, rdi
    mov rdi, rsi
    call rax
    mov eax, 1
.leave:
    pop rdx
    mov qword [rdx], 0                  ; from here on there is nothing to abandon
    pop rdx
    popfq
    pop_all CALLEE_SAVED
    ret
end_function

guard_landing:
    xor eax, eax
    jmp guard_enter.leave

; enter_user_mode(rip, rsp, rflags)
function enter_user_mode
    push USER_DATA
    push rsi
    push rdx
    push USER_CODE
    push rdi
    xor eax, eax
    xor ebx, ebx
    xor ecx, ecx
    xor edx, edx
    xor esi, esi
    xor edi, edi
    xor ebp, ebp
%assign n 8
%rep 8
    xor r%[n]d, r%[n]d
%assign n n + 1
%endrep
    iretq
end_function
