"""The model's cycles against llvm-mca's, for snippets that hit L1 and have no branch."""

import re
import subprocess
from pathlib import Path

import pytest

from bareperf_host import packages
from support import bareperf

pytestmark = pytest.mark.slow

SNIPPETS = [line for line in Path(__file__).with_name("snippets.txt").read_text().splitlines()
            if not line.startswith("#")]
POINT_TO_THEMSELVES = "mov [r14], r14; mov [rsi], rsi"
COPIES = 500


def mca_cycles(cpu, snippet):
    """Like `bench`, it takes 2N copies less N."""
    def total(copies):
        report = subprocess.check_output(
            [packages.tool("llvm-mca", "peers"), "-mtriple=x86_64", f"-mcpu={cpu}",
             f"-iterations={copies}"],
            input=".intel_syntax noprefix\n" + snippet.replace(";", "\n"), text=True)
        return int(re.search(r"Total Cycles: +(\d+)", report)[1])

    return (total(2 * COPIES) - total(COPIES)) / COPIES


@pytest.mark.parametrize("model, cpu", [("skylake", "skylake"), ("zen4", "znver3")])
def test_nine_snippets_in_ten_are_within_15_percent(model, cpu):
    words = [word for snippet in SNIPPETS for word in (
        ";", "bench", "-e", "cycles", "-unroll_count", "200", "-asm_init", POINT_TO_THEMSELVES,
        "-asm", snippet)]
    ours = [record["value"] for record in bareperf(*words[1:], model=model).of("bench")]
    theirs = [mca_cycles(cpu, snippet) for snippet in SNIPPETS]
    apart = [row for row in zip(SNIPPETS, ours, theirs, strict=True)
             if row[1] != pytest.approx(row[2], rel=0.15)]
    print(f"{len(SNIPPETS) - len(apart)} of {len(SNIPPETS)} agree; these do not:", *apart, sep="\n")
    assert len(SNIPPETS) >= 60 and len(apart) <= len(SNIPPETS) // 10
