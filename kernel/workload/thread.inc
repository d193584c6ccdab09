%define MAX_CPUS 1024
CALL_SITE_SIZE equ 16

; The start of struct thread.
struc thread
    .caller_rsp: resq 1
    .kernel_rsp: resq 1
    .user_rsp:   resq 1
    .user_rip:   resq 1
endstruc
