"""The host's half of `bench`: nanoBench's syntax, the assembler's errors and the files."""

import subprocess

import pytest

from bareperf_host.errors import BadRequest
from bareperf_host.prepare.snippets import assemble

NOP, NOP2, NOP3, INC_EAX = "90", "6690", "0f1f00", "ffc0"


@pytest.mark.parametrize("text, expected", [
    ("ADD RAX, RBX; add rbx, rax", "4801d8" "4801c3"),
    ("", ""),
    ("|3", NOP3),
    ("|2|3 |1; inc eax", NOP2 + NOP3 + NOP + INC_EAX),
    ("3*|inc eax|", 3 * INC_EAX),
    ("2 * |nop; |3|; inc eax", 2 * (NOP + NOP3) + INC_EAX),
    ("2*||2|", 2 * NOP2),
    ("2*|nop; 3*|inc eax||", 2 * (NOP + 3 * INC_EAX)),
    ("2*|nop|3*|inc eax|", 2 * NOP + 3 * INC_EAX),
    ("2*|nop;|3*|inc eax|", 2 * NOP + 3 * INC_EAX),
    ("0*|nop|", ""),
    ("010*|nop|", 10 * NOP),
    ("mov al, 1|2", "b003"),
    ("2*|mov al, (1|2)|", 2 * "b003"),
    ("again: |2; jmp again # |3\r\nnop", NOP2 + "ebfc" + NOP),
    ("2*|1: jmp 1b|", 2 * "ebfe"),
    ('.ascii ";|3"', "3b7c33"),
    ("lea rax, [rip + here]; here:", "488d0500000000"),
])
def test_machine_code(text, expected, tmp_path):
    assert assemble("-asm", text, tmp_path).hex() == expected


def test_objdump_sees_one_nop_of_each_length(tmp_path):
    (tmp_path / "nops").write_bytes(assemble("-asm", "".join(f"|{n}" for n in range(1, 16)),
                                             tmp_path))
    listing = subprocess.run(["objdump", "-D", "-bbinary", "-mi386:x86-64", "--insn-width=16",
                              tmp_path / "nops"], check=True, capture_output=True, text=True).stdout
    rows = [line.split("\t") for line in listing.splitlines() if line.count("\t") == 2]
    assert [len(code.split()) for _, code, _ in rows] == list(range(1, 16))
    assert all("nop" in text or text.split() == ["xchg", "%ax,%ax"] for _, _, text in rows)


@pytest.mark.parametrize("text, message", [
    ("|16", "1 to 15 bytes"),
    ("|0", "1 to 15 bytes"),
    ("3*|nop", "no closing"),
    ("nop; |", "neither a NOP"),
    ("1000*|1001*|nop||", "more than 1,000,000 statements"),
    ("999999999999*||", "more than 1,000,000 statements"),
    (".fill 300000000", "too large"),
    ("add rax, rbz", "'rbz' is neither a register nor a label"),
    ("here: mov rax, [here]", "absolute address"),
    (".data; nop", "outside .text"),
])
def test_refusals(text, message, tmp_path):
    with pytest.raises(BadRequest, match=message):
        assemble("-asm", text, tmp_path)


def test_the_assemblers_errors_pass_through_and_no_machine_starts(fake_qemu):
    run = fake_qemu.run("bench -asm nop -asm_init", "|3; 2*|nop|\nfrobnicate rax", status=2)
    assert "-asm_init:2: Error: no such instruction: `frobnicate rax'" in run.stderr
    assert not fake_qemu.started


def test_the_image_gets_code_files_and_the_config(fake_qemu, tmp_path):
    (tmp_path / "my dir").mkdir()
    (tmp_path / "my dir" / "it's.cfg").write_text("C0.00 X\n")
    fake_qemu.run("bench -un 5 -asm_l=ret -asm nop -conf", "my dir/it's.cfg")
    (name, *words), = fake_qemu.commands()
    options = dict(zip(words[::2], words[1::2]))
    assert (name, options["-un"]) == ("bench", "5")
    assert [fake_qemu.member(options[option]) for option in ("-code", "-code_late_init", "-config")
            ] == [b"\x90", b"\xc3", b"C0.00 X\n"]


@pytest.mark.parametrize("options, message", [
    ("-asm nop -code x.bin", "give -asm or -code, not both"),
    ("-asm nop -config missing.cfg", "cannot read 'missing.cfg'"),
    ("-code .", "not a regular file"),
    ("-asm add rax, rbx", "put the whole snippet in quotes"),
])
def test_bad_options_are_refused_before_a_boot(options, message, fake_qemu):
    assert message in fake_qemu.run(f"bench {options}", status=2).stderr
    assert not fake_qemu.started
