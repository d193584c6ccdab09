/* The multiboot entry: flat segments of our own, a stack, and main(). */
        .section .multiboot, "a"
        .long 0x1badb002, 0, -0x1badb002

        .data
gdt:    .quad 0, 0x00cf9a000000ffff, 0x00cf92000000ffff
gdtr:   .word gdtr - gdt - 1
        .long gdt
        .lcomm stack, 16384

        .text
        .globl start
start:  lgdt gdtr
        ljmp $8, $1f
1:      mov $16, %eax
        .irp segment, ds, es, ss
        mov %eax, %\segment
        .endr
        mov $stack + 16384, %esp
        call main
        out %al, $0xf4 /* QEMU's isa-debug-exit */
2:      hlt
        jmp 2b
