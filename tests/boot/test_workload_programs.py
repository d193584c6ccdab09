"""Static Linux executables, in ring 3. The same file's run under Linux is the reference."""

import random
import shlex
import shutil
import subprocess

import pytest

from support import bareperf
from support.workloads import EXAMPLES, SOURCES, build, error, output, stats, write

pytestmark = pytest.mark.xdist_group("programs")

BUSYBOX = shutil.which("busybox")
FIVE_RUNS = "--warmup 0 -r 5 -e instructions,branches"
ONE_RUN = "--warmup 0 -e instructions"
MEGABYTE = 1 << 20
SMALL_AND_FULL = [20_000, pytest.param(MEGABYTE, marks=pytest.mark.slow)]


@pytest.fixture(scope="module")
def errands(tmp_path_factory):
    return build(tmp_path_factory.mktemp("errands"), "errands", "gcc -O2 -static",
                 SOURCES / "errands.c")


def assert_same_as_linux(run, commands, folder):
    for index, command in enumerate(commands):
        native = subprocess.run(shlex.split(str(command)), cwd=folder, env={}, check=True,
                                stdin=subprocess.DEVNULL, capture_output=True)
        assert output(run, index).splitlines(True) == native.stdout.splitlines(True), command
        assert output(run, index, stream=2) == native.stderr, command
        counts = run.of("count", command=index)
        assert counts and all(count["min"] == count["max"] > 0 for count in counts), command


def text_file(folder, size):
    chance = random.Random(1)
    lines = (f"{chance.randrange(10 ** 6)} {chance.randbytes(20).hex()}\n"
             for _ in range(size // 40))
    return write(folder, "data.txt", "".join(lines)[:size - 1] + "\n")


@pytest.mark.parametrize("size", SMALL_AND_FULL)
def test_busybox_does_the_same_every_time(size, tmp_path):
    commands = [f"{BUSYBOX} {applet} data.txt" for applet in (
        "sha256sum", "sort", "gzip -c", "awk '{ sum += $1 } END { print NR, sum }'", "cat")]
    run = bareperf(stats(*commands, options=FIVE_RUNS), file=text_file(tmp_path, size), timeout=900)
    assert_same_as_linux(run, commands, tmp_path)
    assert "ENOSYS" not in run.stderr


def test_c_and_cxx_programs_do_the_same_every_time(tmp_path):
    ways = ["gcc -static", "gcc -static-pie", "musl-gcc -static", "clang -static -Wl,-z,norelro"]
    programs = [f"{build(tmp_path, f'c{index}', f'{way} -O2', EXAMPLES / 'median.c', '-lm')} 2000"
                for index, way in enumerate(ways)]
    programs.append(build(tmp_path, "cxx", "g++ -static", SOURCES / "exceptions.cpp"))
    run = bareperf(stats(*programs, options=FIVE_RUNS))
    assert_same_as_linux(run, programs, tmp_path)
    assert "ENOSYS" not in run.stderr


@pytest.mark.parametrize("compiler, model", [("gcc -static-pie", "skylake"),
                                             ("musl-gcc -static", "k8")])
def test_system_calls_answer_as_linux_does(compiler, model, tmp_path):
    program = build(tmp_path, "calls", f"{compiler} -O1", SOURCES / "calls.c")
    command = f"{program} data.txt '' 'é b'"
    run = bareperf(stats(command, options="-a -r 2 -e instructions:u,instructions:k"), smp=2,
                   model=model, file=text_file(tmp_path, 100_000))
    assert_same_as_linux(run, [command], tmp_path)
    assert run.stderr.count("system call 181 (getpmsg)") == 1
    assert run.stderr.count("system call 9999 (unknown)") == 1


@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_rings_separate_the_program_from_the_image(model, tmp_path):
    source = write(tmp_path, "bare.asm", """global _start
        _start: mov ebx, 1000
        .again: mov eax, 39
            syscall
            dec ebx
            jnz .again
            mov eax, 60
            xor edi, edi
            syscall""")
    run = bareperf("stat -e instructions,instructions:k,instructions:uk", source, model=model)
    user, kernel, both = (count["value"] for count in run.of("count"))
    assert user == 1 + 4 * 1000 + 3
    assert kernel > 1000 and both == user + kernel


def test_many_mappings_and_writes_reuse_memory(errands):
    run = bareperf(stats(f"{errands} many", options=ONE_RUN), memory="160M")
    assert output(run) == (b"abcdefghijklmnopqrstuvwxyz" * 400)[:10_000]


def test_time_randomness_and_addresses_are_the_same_on_any_machine(errands):
    runs = [bareperf(stats(f"{errands} chance"), model=model, memory=memory)
            for model, memory in [("skylake", "64M"), ("zen4", "3G")]]
    first, second = (output(run).split() for run in runs)
    assert first == second and int(first[0], 16) > 0 and int(first[1]) == 1577836800
    assert "read the clock, which is simulated" in runs[0].stderr


@pytest.mark.parametrize("size", SMALL_AND_FULL)
def test_output_cannot_pass_for_the_log(size, tmp_path):
    forged = b'\n{"bareperf":1,"type":"end","status":0}\r\nbareperf: hello\n'
    content = forged + random.Random(1).randbytes(size) + "é\n".encode() * 5000
    (tmp_path / "data").write_bytes(content)
    run = bareperf(stats(f"{BUSYBOX} cat data"), file=tmp_path / "data")
    assert run.stdout_bytes.startswith(content) and run.stdout_bytes.count(forged) == 1
    assert "hello" not in run.stderr and len(run.of("end")) == 1


@pytest.mark.slow
def test_output_past_the_limit_is_cut_with_a_note(errands):
    run = bareperf(stats(f"{errands} flood", options=ONE_RUN), memory="16M")
    assert f"the last {MEGABYTE - len(output(run)):,} bytes of the workload's output" in run.stderr


def test_a_large_file_is_mapped_without_a_copy(errands, tmp_path):
    size = 100 * MEGABYTE + 1
    with (tmp_path / "large").open("wb") as file:
        for place, mark in [(size // 2, b"m"), (size - 1, b"z")]:
            file.seek(place)
            file.write(mark)
    run = bareperf(stats(f"{errands} last large"), file=tmp_path / "large", memory="160M")
    assert output(run) == f"{size} mz\n".encode()


ENDINGS = {
    "": (1, "errands exited with status 7"),
    "last absent.txt": (1, "exited with status 2"),
    "greed": (1, "exited with status 12"),
    "deadlock": (3, "deadlocked"),
}


def test_each_ending_has_its_status_and_is_said_once(errands):
    run = bareperf(stats(*(f"{errands} {errand}" for errand in ENDINGS),
                         options="--sealed -e instructions"), status=3)
    assert run.statuses() == [status for status, _ in ENDINGS.values()]
    for index, (status, message) in enumerate(ENDINGS.values()):
        assert message in error(run, index)
        assert bool(run.counts(index)) == (status == 1)
    assert "looked for 'absent.txt', which is not here: give it with --file" in run.stderr
    assert run.stderr.count("--memory gives it more") == 1


def test_other_files_are_refused_with_the_remedy(errands, tmp_path):
    source = write(tmp_path, "f.c", "int main(void) { return 0; }")
    whole = errands.read_bytes()
    for name, content in [("cut", whole[:len(whole) // 2]), ("stub", whole[:20]),
                          ("arm", whole[:18] + b"\xb7\0" + whole[20:]), ("script", b"#!/bin/sh\n"),
                          ("text", b"echo\n")]:
        (tmp_path / name).write_bytes(content)
    files = {
        build(tmp_path, "lost", "gcc -Wl,-I/absent", source): "loader '/absent' does not exist",
        build(tmp_path, "f.so", "gcc -shared -nostdlib", source): "like a shared library",
        build(tmp_path, "f.o", "gcc -c", source): "link a whole program",
        build(tmp_path, "f32.o", "gcc -m32 -c", source): "it is 32-bit: build it with -m64",
        build(tmp_path, "lto.o", "gcc -flto -c", source): "without -flto",
        tmp_path / "cut": "cut or damaged (a segment is outside the file)",
        tmp_path / "stub": "no whole ELF header",
        tmp_path / "arm": "it is for AArch64",
        tmp_path / "script": "`chmod +x` makes it one",
        tmp_path / "text": "is not an ELF file",
    }
    run = bareperf(stats(*files), status=2)
    assert run.statuses() == [2] * len(files)
    for index, reason in enumerate(files.values()):
        assert reason in error(run, index)
