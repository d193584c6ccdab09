ENTRY(start)
SECTIONS {
    . = 1M;
    .text : { KEEP(*(.multiboot)) *(.text*) *(.rodata*) }
    .data ALIGN(4K) : { *(.data*) *(.bss*) }
}
