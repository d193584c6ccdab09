; bareperf.h for NASM, which has the contracts. The functions follow the System V ABI.

%ifndef BAREPERF_INTERFACE_VERSION
%define BAREPERF_INTERFACE_VERSION 1

extern bareperf_alloc, bareperf_file, bareperf_write, bareperf_printf
extern bareperf_cpu_index, bareperf_cpu_count

[section .bareperf.version noalloc progbits align=1]
    dd BAREPERF_INTERFACE_VERSION
__SECT__

%endif
