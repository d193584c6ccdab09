/* What the probes read of a workload: the markers' notes, and the instruction under a breakpoint.
 */
#include "kernel/probe/displace.h"
#include "kernel/probe/marker_note.h"
#include "lib/crc32.h"
#include "lib/libc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct instruction instruction;
    uint8_t code[DISPLACED_SIZE];
    struct marker_note note;

    for (size_t offset = 0; offset < size && marker_note_read(data, size, &offset, &note);)
        if (note.name)
            crc32_update(0, note.name, strlen(note.name));
    if (instruction_decode(&instruction, data, size))
        displace(code, &instruction, size, 0);
    return 0;
}
