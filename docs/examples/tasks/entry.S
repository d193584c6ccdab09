/* The second CPU's first steps, the way into ring 3 and back, and what the tasks run. */
        .set REGISTER_WORDS, 13

        .data
        .globl task_gdt, second_cpu_entry
task_gdt:
        .quad 0, 0x00cf9a000000ffff, 0x00cf92000000ffff /* ring 0 */
        .quad 0x00cffa000000ffff, 0x00cff2000000ffff    /* ring 3 */
        .quad 0, 0                                      /* each CPU's TSS */
        .set GDT_LIMIT, . - task_gdt - 1
second_cpu_entry:
        .long 0
arrivals:
        .long 0
        .lcomm second_stack, 16384

        .text
        .globl trampoline, trampoline_end, load_segments, enter_user, on_timer, on_exit, work
        .code16
trampoline:
        lgdtl %cs:gdtr - trampoline
        mov $0x11, %eax /* protected mode, with the caches on */
        mov %eax, %cr0
        ljmpl $8, $1f
gdtr:   .word GDT_LIMIT
        .long task_gdt
trampoline_end:
        .code32
1:      mov $16, %eax
        mov %eax, %ds
        mov %eax, %ss
        lock btsl $0, arrivals
        jc 2f /* Any further CPU halts. */
        mov $second_stack + 16384, %esp
        call *second_cpu_entry
2:      hlt
        jmp 2b

/* The kernel shares ring 3's flat data segment, so no entry has to load its own. */
load_segments:
        lgdt gdtr
        ltr 4(%esp)
        mov $0x23, %eax
        mov %eax, %ds
        mov %eax, %es
        ret

/* enum trap enter_user(registers, uint32_t *kernel_stack) */
enter_user:
        .irp register, ebx, esi, edi, ebp
        push %\register
        .endr
        mov 20(%esp), %esi
        mov 24(%esp), %eax
        mov %esp, (%eax)
        sub $4 * REGISTER_WORDS, %esp
        mov %esp, %edi
        mov $REGISTER_WORDS, %ecx
        rep movsl
        popal
        iret

on_timer:
        pushal
        mov $0, %eax
        jmp 1f
on_exit:
        pushal
        mov $1, %eax
1:      mov %esp, %esi
        mov 4 * REGISTER_WORDS + 20(%esp), %edi
        mov $REGISTER_WORDS, %ecx
        rep movsl
        mov %esi, %esp
        .irp register, ebp, edi, esi, ebx
        pop %\register
        .endr
        ret

/* ECX rounds, each with a load from anywhere in 32 MiB and a branch that goes either way. */
work:   imul $1664525, %eax
        add $1013904223, %eax
        mov %eax, %edx
        shr $7, %edx
        movzbl (%ebx, %edx), %esi
        test $0x100000, %eax
        jz 1f
        inc %edi
        jmp 2f
1:      dec %edi
        jmp 2f
2:      dec %ecx
        jnz work
        int $0x80
