"""Source and object files, in ring 0."""

import codecs
import subprocess

import pytest

from support import MODELS, bareperf
from support.workloads import EXAMPLES, SOURCES, build, error, output, stats, write

LOOP = EXAMPLES / "loop.asm"
QUICK_MODELS = ("skylake", "zen2")


@pytest.mark.parametrize("model", [pytest.param(
    model, marks=[] if model in QUICK_MODELS else [pytest.mark.slow]) for model in MODELS])
def test_assembly_is_counted_exactly(model):
    run = bareperf(stats(LOOP, EXAMPLES / "divide.S", options="-e instructions,branches"),
                   model=model)
    assert run.counts(0) == {"instructions": 2_000_001, "branches": 1_000_000}
    assert run.counts(1) == {"instructions": 1_003, "branches": 0}


def test_objects_link_however_they_were_compiled(tmp_path):
    ways = [f"{compiler} -c {flags}" for compiler in ("gcc", "clang") for flags in (
        "-O0 -fno-pic -fcommon", "-O2 -fPIE -g", "-O2 -fPIC -fno-plt -ffunction-sections",
        "-O2 -fPIC -mcmodel=large", "-O2 -fno-pic -mcmodel=large",
        "-O2 -fstack-protector-all -D_FORTIFY_SOURCE=2 -fcf-protection")]
    ways.append("gcc -c -O2 -fPIC -mcmodel=medium -mlarge-data-threshold=1 -fcommon")
    objects = [build(tmp_path, f"{index}.o", way, SOURCES / "linking.c")
               for index, way in enumerate(ways)]
    run = bareperf(stats(*objects, SOURCES / "relocations.asm", options="-r 2 -e instructions"))
    total = 11 + 30 + 3 + 15 + 40 - 10
    for index, way in enumerate(ways):
        assert output(run, index).decode() == f"abc 42 1 {total} 3 -1 {2 ** 40} 16 0 11.12\n", way
    assert output(run, len(ways)) == b"nasm\n"


def test_the_c_library_agrees_with_linux(tmp_path):
    source = SOURCES / "library.c"
    native = build(tmp_path, "native", "gcc -w -O2 -DWHOLE_PROGRAM", source)
    expected = subprocess.run([native], capture_output=True, check=True)
    run = bareperf(stats(source), env={"CFLAGS": "-w -fno-builtin"})
    assert (output(run), output(run, stream=2)) == (expected.stdout, expected.stderr)
    assert run.stdout_bytes.startswith(expected.stdout)


def test_every_run_gets_the_same_arguments_heap_and_data(tmp_path):
    source = write(tmp_path, "fresh.c", """#include <bareperf.h>
        #include <stdlib.h>
        static int *heap, steps;
        void workload_setup(int argc, char **argv) {
            for (int i = 0; i < argc; i++) bareperf_printf("[%s]", argv[i]);
            heap = bareperf_alloc(100 << 20, 0);
            steps += argv[1][0]++ + (*heap)++ + rand() % 100;
        }
        void workload_run(void) { for (int i = 0; i < steps; i++) BAREPERF_KEEP(i); }""")
    run = bareperf("stat -a -r 3 -e instructions", source, "it's", "", "-r", smp=2)
    assert output(run) == b"[fresh.c][it's][][-r]"
    assert len({count[bound] for count in run.of("count") for bound in ("min", "max")}) == 1


def test_data_files_are_read_by_name(tmp_path):
    data = write(tmp_path, "two words.txt", "abc\n" * 1000)
    lines = EXAMPLES / "lines.c"
    other = write(tmp_path, "lines.c", "int main(void) { return 0; }\n")
    run = bareperf(stats(f"{lines} 'two words.txt'", f"{lines} other.txt", f"{lines} lines.c"),
                   file=[data, other], status=1)
    assert output(run) == b"1000 lines of 4.0 bytes\n"
    assert output(run, 1, stream=2).startswith(b"usage: ")
    assert error(run, 1) == "lines.c-2 called exit(1) in workload_setup"
    assert output(run, 2) == b"1 lines of 29.0 bytes\n"


@pytest.mark.slow
def test_columns_miss_the_cache_where_rows_do_not():
    matrix = EXAMPLES / "matrix.c"
    run = bareperf(stats(f"{matrix} rows", f"{matrix} columns",
                         options="--warmup 0 -e instructions,cache-misses"))
    rows, columns = run.counts(0), run.counts(1)
    assert rows["instructions"] == columns["instructions"]
    assert columns["cache-misses"] > 10 * rows["cache-misses"] > 0


def test_vector_registers_work_and_start_out_clean(tmp_path):
    source = write(tmp_path, "vector.asm", """global workload_run
        workload_run: vptest ymm9, ymm9
            jnz .dirty
            vpcmpeqb ymm9, ymm9, ymm9
            ret
        .dirty: ud2""")
    assert bareperf("stat -r 3 -e instructions", source).counts() == {"instructions": 3}
    assert "not an instruction of this CPU" in error(bareperf("stat", source, model="k8", status=3))


REFUSED = {
    "undefined.c": ("void fopen(void); void workload_run(void) { fopen(); }",
                    "ring 0 does not provide 'fopen'"),
    "tls.c": ("__thread int mine; void workload_run(void) { mine++; }",
              "'mine' is a thread-local variable"),
    "ifunc.c": ('__attribute__((target_clones("avx2", "default"))) int f(void) { return 1; }'
                "void workload_run(void) { f(); }", "'f' is an indirect function"),
    "nothing.c": ("void run(void) {}", "it defines no workload_run"),
    "mangled.cpp": ("void workload_run() {}", 'declare it extern "C"'),
    "huge.c": ("char big[1 << 30]; void workload_run(void) {}", "come to more than 1,020 MiB"),
    "data.asm": ("section .data\nworkload_run: ret", "not in an executable section"),
    "both.asm": ("section .text write\nworkload_run: ret", "both writable and executable"),
    "narrow.asm": ("workload_run: dw workload_run", "does not fit in R_X86_64_16"),
    "future.asm": ("workload_run: ret\nsection .bareperf.version noalloc\ndd 1, 2",
                   "built for version 2 of the workload interface"),
    "unversioned.asm": ("extern bareperf_alloc\nworkload_run: jmp bareperf_alloc",
                        "uses 'bareperf_alloc' but carries no interface version"),
}


def test_what_ring_0_cannot_run_is_refused_with_the_reason(tmp_path):
    sources = [write(tmp_path, name, text) for name, (text, _) in REFUSED.items()]
    run = bareperf(stats(*sources, LOOP), status=2)
    assert run.statuses() == [2] * len(REFUSED) + [0]
    for index, (name, (_, reason)) in enumerate(REFUSED.items()):
        assert error(run, index).startswith(f"cannot run '{name}': ")
        assert reason in error(run, index)


@pytest.mark.parametrize("name, text, message", [
    ("bad.c", "void workload_run(void) { oops; }", "bad.c:1:27: error: "),
    ("bad.asm", "\nmov eax", "bad.asm:2: error: "),
    ("bad.S", "\n\noops", "bad.S:3: Error: no such instruction"),
])
def test_compiler_errors_reach_the_user(name, text, message, tmp_path):
    write(tmp_path, name, text)
    run = bareperf("stat", name, cwd=tmp_path, status=2)
    assert message in run.stderr and run.stdout == ""


def test_the_users_compiler_and_flags_are_used(tmp_path):
    source = write(tmp_path, "-o, $'s.c", """#include <stdio.h>
        void workload_run(void) { printf("%d %s", __clang__, WORDS); }""")
    run = bareperf("stat -e instructions --", source.name, cwd=tmp_path,
                   env={"CC": "clang -std=c11", "CFLAGS": """-flto -DWORDS='"a b"'"""})
    assert output(run) == b"1 a b"
    assert "cannot run 'no-cc'" in bareperf("stat", source, env={"CC": "no-cc"}, status=2).stderr


def test_sources_read_the_same_however_they_were_saved(tmp_path):
    text = LOOP.read_text().replace("\n", "\r\n")
    saved = {"BOM.ASM": codecs.BOM_UTF8 + text.encode(), "wide.asm": text.encode("utf-16"),
             "wide.c": '#include "near.h"\r\n'.encode("utf-16")}
    write(tmp_path, "near.h", 'void workload_run(void) { __asm__("nop"); }')
    for name, content in saved.items():
        (tmp_path / name).write_bytes(content)
    run = bareperf(stats(*(tmp_path / name for name in saved)))
    assert [run.counts(index)["instructions"] for index in range(3)] == [2_000_001, 2_000_001, 1]


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_cxx_containers_work_and_an_exception_ends_the_run(flags):
    source = SOURCES / "containers.cpp"
    run = bareperf(stats(f"{source} 7", f"{source} 1000", options="-r 2 -e instructions"),
                   env={"CXXFLAGS": flags}, status=3)
    assert output(run).split() == [b"7", *[b"%d" % sum(range(1000))] * 5, b"4"]
    assert run.one("count")["min"] == run.one("count")["max"]
    assert "threw a C++ exception" in error(run, 1)
    assert run.stderr.count(" new,") == 1


@pytest.mark.slow
def test_a_destructor_is_not_taken_for_new(tmp_path):
    source = write(tmp_path, "d.cpp", """#include <exception>
        struct E : std::exception { ~E(); const char *what() const noexcept { return ""; } };
        E::~E() {}
        extern "C" void workload_run() { E e; asm volatile("" : : "r"(&e)); }""")
    assert " new," not in bareperf(stats(source)).stderr
