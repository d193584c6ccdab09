# Turns `nm -n -S` into NASM source for the array of struct symbol in kernel/machine/symbols.c.

BEGIN {
    print "section .note.GNU-stack noalloc noexec nowrite progbits"
    print "section .rodata align=8"
    print "global kernel_symbols, kernel_symbols_end"
    print "kernel_symbols:"
}

NF == 4 && $3 ~ /^[tT]$/ {
    names[++count] = $4
    printf "dq 0x%s, 0x%s, name%d\n", $1, $2, count
}

END {
    print "kernel_symbols_end:"
    for (i = 1; i <= count; i++)
        printf "name%d: db \"%s\", 0\n", i, names[i]
}
