"""nanoBench's markers. Expected values are the instructions and branches outside the pauses."""

import pytest

from support import bareperf
from support.workloads import error

PAUSE, RESUME = ".quad 0xF0B513B1C2813F04", ".quad 0xE0B513B1C2813F04"
EVENTS = "-e instructions,branches -unroll_count 20"
CASES = {
    f"-no_mem -asm 'nop; {PAUSE}; nop; {RESUME}'": (1, 0),
    f"-asm 'nop; {PAUSE}; nop; {RESUME}'": (1, 0),
    f"-loop_count 3 -asm '{PAUSE}; nop; {RESUME}; nop; nop'": (2, 0),
    f"-asm '{PAUSE}; {PAUSE}; nop; {RESUME}; {RESUME}; nop'": (1, 0),
    f"-asm '{RESUME}; nop; {PAUSE}; nop'": (1, 0),
    f"-asm_late_init '{PAUSE}' -asm nop": (0, 0),
    f"-asm 'jmp 1f; {PAUSE}; 1: nop'": (2, 1),
    f"-asm 'mov ebx, 3; 1: {PAUSE}; nop; {RESUME}; dec ebx; jnz 1b'": (7, 3),
    f"-asm 'mov eax, 1; mov ecx, 2; mov edx, 3; stc; {PAUSE}; {RESUME}; adc eax, ecx; "
    "add eax, edx; cmp eax, 7; je 1f; ud2; 1:'": (8, 1),
}


@pytest.mark.parametrize("model", ["skylake", "core2", "k8", "zen2", "zen4"])
def test_only_what_runs_outside_a_pause_is_counted(model):
    run = bareperf(" ; ".join(f"bench {EVENTS} {case}" for case in CASES), model=model)
    assert {case: tuple(record["value"] for record in run.of("bench", command=command))
            for command, case in enumerate(CASES)} == CASES


def test_a_marker_before_counting_starts_is_refused_and_a_clock_says_that_it_runs_on():
    run = bareperf(f"bench -asm_init '{PAUSE}' -asm nop ; bench -e tsc -asm '{PAUSE}; {RESUME}'",
                   status=2)
    assert run.statuses() == [2, 0] and "before counting starts" in error(run)
    assert "runs on through the pauses" in run.stderr
