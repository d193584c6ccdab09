"""Debian's own programs, found as a shell finds them."""

import os
import subprocess

import pytest

from support import bareperf
from support.perf import perf
from support.programs import STAT, SYSTEM_PATH, assert_native, run_program
from support.workloads import build, error, output, write

GIT = "git -c user.name=A -c user.email=a@example.org"
SLOW = pytest.mark.slow

PROGRAMS = [
    "gzip -c numbers",
    "gzip numbers",
    "gzip -d numbers",
    "sqlite3 data.db 'insert into t values (5); select sum(a) from t'",
    "git log --stat",
    "sh -c 'seq 2000 | grep 7 | sort -r | head -3; exit 4'",
    "./script one 'two words'",
    pytest.param("python3 -c 'import json, zlib; print(json.dumps(zlib.crc32(b\"a\")))'",
                 marks=SLOW),
    pytest.param("make", marks=SLOW),
]

LIBRARY = """namespace shapes { __attribute__((noinline)) void spin(long turns) {
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns)); } }
extern "C" void enter(long turns) { shapes::spin(turns); }
"""
LOADER = """#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    int is_child = !fork();
    void *library = dlopen(is_child ? "./first.so" : "./second.so", RTLD_NOW);
    ((void (*)(long))dlsym(library, "enter"))(is_child ? 15000000 : 5000000);
    return !wait(0);
}
"""


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, "numbers", "".join(f"{number}\n" for number in range(3000)))
    write(tmp_path, "hello.c", '#include <stdio.h>\nint main(void) { return puts("hi") < 0; }\n')
    write(tmp_path, "Makefile", "run: hello\n\t./hello\n")
    write(tmp_path, "script", '#!/usr/bin/env perl\nprint "$0: @ARGV\\n";\n').chmod(0o755)
    subprocess.run(f"git init -q && git add . && {GIT} commit -qm First && "
                   "sqlite3 data.db 'create table t (a); insert into t values (1), (2)'",
                   shell=True, cwd=tmp_path, env=SYSTEM_PATH, check=True)
    return tmp_path


@pytest.mark.parametrize("line", PROGRAMS)
def test_a_program_does_what_it_does_under_linux_in_every_boot(line, folder):
    first = assert_native(line, folder, with_path=True)
    for _ in range(2):
        assert run_program(line, folder, "--env PATH", status=None).one("count")["value"] == first


def test_a_program_in_this_folder_wins_but_a_data_file_does_not(tmp_path):
    write(tmp_path, "echo", "data")
    build(tmp_path, "false", "gcc", write(tmp_path, "f.c", "int main(void) { return 0; }"))
    assert output(run_program(f"echo --smp ; {STAT} false", tmp_path)) == b"--smp\n"


@pytest.mark.parametrize("first_line, cause", [
    ("#!/bin/sh\r", "ends in a carriage return"), ("#!/absent", "'/absent' does not exist"),
    ("#!", "names no interpreter"), ("#!./script", "more than 4 deep")])
def test_a_script_that_cannot_start_says_why(first_line, cause, tmp_path):
    write(tmp_path, "script", f"{first_line}\n").chmod(0o755)
    assert cause in error(run_program("./script", tmp_path, status=2))


def test_record_tells_apart_libraries_that_two_processes_have_at_one_address(tmp_path):
    for name in ("first.so", "second.so"):
        build(tmp_path, name, "g++ -O2 -shared -fPIC", write(tmp_path, "l.cpp", LIBRARY))
    build(tmp_path, "loader", "gcc", write(tmp_path, "loader.c", LOADER))
    run = bareperf("record -e instructions -c 20011 -o perf.data --folded stacks ./loader",
                   cwd=tmp_path)
    shares = {each["object"]: each["percent"] for each in run.of("function")[:2]}
    assert shares == pytest.approx({"first.so": 75, "second.so": 25}, abs=1.5)
    assert "  shapes::spin (first.so)" in run.stdout
    assert "shapes::spin " in (tmp_path / "stacks").read_text()
    rows = [row.split() for row in perf("report --stdio -q -s dso,sym", tmp_path).splitlines()]
    assert [(row[1], row[3]) for row in rows[:2]] == [("first.so", "shapes::spin"),
                                                      ("second.so", "shapes::spin")]


def test_a_fault_is_placed_in_its_library(tmp_path):
    build(tmp_path, "libcrash.so", "gcc -shared -fPIC",
          write(tmp_path, "l.c", "int crash(int *nowhere) { return *nowhere; }"))
    build(tmp_path, "main", f"gcc -Wl,-rpath,{tmp_path}",
          write(tmp_path, "m.c", "int crash(int *); int main(void) { return crash(0); }"),
          os.fspath(tmp_path / "libcrash.so"))
    assert "(null pointer) in crash+" in error(run_program("./main", tmp_path, status=3))
