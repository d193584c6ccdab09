"""Linux's perf and the image count the same program on the same emulator."""

import re

import pytest

from peers import linux
from support import bareperf
from support.workloads import build, write

pytestmark = pytest.mark.slow

EVENTS = "instructions:u,branches:u"

# Calls the kernel often, and touches memory for which Linux takes page faults.
BUSY = """global _start
_start: mov ebx, 100
        lea rbp, [rel pages]
.again: mov [rbp], ebx
        add rbp, 4096
        mov eax, 39
        syscall
        dec ebx
        jnz .again
        mov eax, 60
        xor edi, edi
        syscall
section .bss
pages:  resb 100 * 4096
"""


@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_a_program_without_a_c_library_counts_as_under_linux(model, tmp_path):
    busy = build(tmp_path, "busy.o", "nasm -f elf64", write(tmp_path, "busy.asm", BUSY))
    programs = [linux.build_known(tmp_path), build(tmp_path, "busy", "gcc -static -nostdlib", busy)]
    script = "\n".join(f"perf stat -x, -e {EVENTS} /{each.name} 2>&1" for each in programs)
    printed = linux.run(linux.command(tmp_path, script, model, programs))
    reported = re.findall(r"^(\d+),,\w+:u", printed, re.MULTILINE)
    run = bareperf(" ; ".join(f"stat -e {EVENTS} {each}" for each in programs), model=model)
    assert [count["value"] for count in run.of("count")] == [int(value) for value in reported]
