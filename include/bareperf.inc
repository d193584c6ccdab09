; bareperf.h for NASM, which has the contracts. The functions follow the System V ABI.

%ifndef BAREPERF_INTERFACE_VERSION
%define BAREPERF_INTERFACE_VERSION 1

extern bareperf_alloc, bareperf_file, bareperf_write, bareperf_printf
extern bareperf_cpu_index, bareperf_cpu_count

[section .bareperf.version noalloc progbits align=1]
    dd BAREPERF_INTERFACE_VERSION
__SECT__

%define bareperf_unbracketed(name) name

%macro bareperf_marker 2
%%marker:
    db 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
[section .note.bareperf note alloc align=4]
    dd 9, %%end - %%start, %1
    db "bareperf", 0, 0, 0, 0
%%start:
    dd %%marker - $
%ifstr %2
    db %2, 0
%else
    db bareperf_unbracketed %2, 0
%endif
%%end:
    align 4, db 0
__SECT__
%endmacro

; With or without the brackets.
%define BAREPERF_BEGIN bareperf_marker 1,
%define BAREPERF_END   bareperf_marker 2,

%endif
