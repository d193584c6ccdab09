/* The ELF reader, the linker for objects, and the layout of executables. */
#include "tests/unit/workload/loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_loading(data, size);
    return 0;
}
