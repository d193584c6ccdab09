; The built-in workloads, in assembly so that their counts follow from reading them.

%include "arch/function.inc"

LINE_SIZE equ 64

%macro count_down 0
%%again:
    dec rdi
    jnz %%again
%endmacro

; Call chains are walked by frame pointer.
%macro enter_frame 0
    push rbp
    mov rbp, rsp
%endmacro

function empty
    ret
end_function

; 2 instructions and 1 branch an iteration. LOOP is a mnemonic, hence the `$`.
function $loop
    count_down
    ret
end_function

; The code that it calls changes only RAX.
function sprawl
.again:
    call rdi
    dec rsi
    jnz .again
    ret
end_function

; The sign of a linear congruential sequence picks the way. Both ways are equally long: 5
; instructions and 2 branches an iteration, after 2 instructions of set-up.
function branchy
    mov rdx, 6364136223846793005
    mov eax, 1
.again:
    imul rax, rdx
    add rax, 1
    js .negative
    dec rdi
    jnz .again
    ret
.negative:
    dec rdi
    jnz .again
    ret
end_function

; 3 instructions, 1 load and 1 branch an iteration.
function chase
.again:
    mov rdi, [rdi]
    dec rsi
    jnz .again
    ret
end_function

; 4 instructions, 1 load and 1 branch for each 8 bytes.
function stream
.again:
    add rax, [rdi]
    add rdi, 8
    sub rsi, 8
    jnz .again
    ret
end_function

%macro hot_function 1
function %1
    enter_frame
    count_down
    pop rbp
    ret
end_function
%endmacro

hot_function hot_70
hot_function hot_20
hot_function hot_10

function hotspots
    enter_frame
    mov rsi, rdi
    imul rdi, rsi, 7
    call hot_70
    lea rdi, [rsi * 2]
    call hot_20
    mov rdi, rsi
    call hot_10
    pop rbp
    ret
end_function

; A warm cache of any size would hold the buffer, so it is flushed to make the next reads miss.
function flush_lines
.again:
    clflush [rdi]
    add rdi, LINE_SIZE
    sub rsi, LINE_SIZE
    jnz .again
    mfence
    ret
end_function

function mix
    enter_frame
    mov r8, rdi
    mov r9, rsi
    call flush_lines
%rep 4
    mov rdi, r8
    mov rsi, r9
    call stream
%endrep
    mov edi, 100000
    call branchy
    mov edi, 500000
    call $loop
    pop rbp
    ret
end_function
