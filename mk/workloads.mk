# The interface for ring-0 workloads, which the host command compiles against.

RUNTIME_FILES += include/bareperf.h include/bareperf.inc
