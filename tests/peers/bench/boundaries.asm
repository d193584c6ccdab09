; What was taken off the count of an outer region is the cost of all boundaries inside it.
%include "bareperf.inc"

global workload_run
workload_run:
    mov esi, 10000
.again:
    BAREPERF_BEGIN "around markers"
    BAREPERF_BEGIN "inner"
    BAREPERF_END "inner"
    BAREPERF_END "around markers"
    BAREPERF_BEGIN "around a call"
    call function
    nop
    BAREPERF_END "around a call"
    dec esi
    jnz .again
    ret

function:
    ret
