/* Ring 3 for the task tests. Each task function runs until its `int $0x80`. */
        .data
gdt:    .quad 0, 0x00cf9a000000ffff, 0x00cf92000000ffff
        .quad 0x00cffa000000ffff, 0x00cff2000000ffff
tss_descriptor:
        .quad 0x0000890000000067
gdtr:   .word gdtr - gdt - 1
        .long gdt
tss:    .long 0, 0, 0x10
        .fill 23, 4, 0

        .text
        .globl user_init, user_run, user_return, user_loop, user_rdpmc
user_init:
        mov $tss, %eax
        mov %ax, tss_descriptor + 2
        shr $16, %eax
        mov %al, tss_descriptor + 4
        lgdt gdtr
        mov $0x28, %eax
        ltr %ax
        mov $0x23, %eax
        mov %eax, %ds
        mov %eax, %es
        ret

/* uint32_t user_run(task, uint32_t ecx): returns the task's EAX, which starts as all ones. */
user_run:
        mov 4(%esp), %edx
        mov 8(%esp), %ecx
        mov %esp, tss + 4
        mov $-1, %eax
        push $0x23
        push $0
        push $2
        push $0x1b
        push %edx
        iret

user_return:
        add $20, %esp
        ret

/* 2 * ECX + 1 instructions. */
user_loop:
        dec %ecx
        jnz user_loop
        int $0x80

/* The #GP handler steps over the RDPMC, which leaves EAX as it was. */
user_rdpmc:
        rdpmc
        int $0x80
