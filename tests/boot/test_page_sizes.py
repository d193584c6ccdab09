"""Huge pages for programs that ask, and --page-size for any workload."""

import pytest

from support import bareperf
from support.programs import assert_native
from support.workloads import SOURCES, build, output, stats, write

pytestmark = pytest.mark.xdist_group("pages")

MISSES = "-e dTLB-load-misses"
SMALL_PAGES = (64 << 20) // 4096
WALK = """#include <stdlib.h>
static char variable[64 << 20], *start;
void workload_setup(int argc, char **argv) { start = argc > 1 ? malloc(64 << 20) : variable; }
void workload_run(void) {
    for (int at = 0; at < 64 << 20; at += 4096) *(volatile char *)(start + at);
}
"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return build(tmp_path_factory.mktemp("pages"), "pages", "gcc -O2 -static", SOURCES / "pages.c")


def misses(run):
    return [count["value"] for count in run.of("count")]


def test_a_walk_of_64_mib_misses_the_tlb_20_times_less_with_huge_pages(pages):
    run = bareperf(stats(*(f"{pages} {way}" for way in ("plain", "hugetlb", "advise", "shared")),
                         f"--page-size 2M {pages} plain", f"{pages} forked",
                         f"--page-size 4k {pages} hugetlb",
                         options=f"--warmup 0 {MISSES}"))
    plain, *huge, overruled = misses(run)
    assert min(plain, overruled) >= 3 * SMALL_PAGES
    assert 20 * max(huge) <= plain
    assert output(run, 0) == output(run, 1) == output(run, 2) == output(run, 4)
    child, parent = output(run, 3).splitlines()[-2:]
    assert child.split()[1] == parent.split()[1], "the child's writes are shared"
    assert "no effect" not in run.stderr


@pytest.mark.parametrize("way, memory", [("change", "128M"), ("fragment", "256M")])
def test_huge_pages_change_nothing_that_a_program_sees(pages, tmp_path, way, memory):
    assert_native(f"{pages} {way}", tmp_path, memory=memory)


def test_the_option_reaches_objects_and_built_in_workloads(tmp_path):
    walk = write(tmp_path, "walk.c", WALK)
    run = bareperf(stats(*(f"--page-size {size} {workload}" for size in ("4K", "2M")
                           for workload in (walk, f"{walk} heap", "stream 64M")), options=MISSES))
    assert min(misses(run)[:3]) >= SMALL_PAGES and 20 * max(misses(run)[3:]) <= SMALL_PAGES
    assert [each["page_size"] for each in run.of("noise")] == [4096] * 3 + [2 << 20] * 3


def test_a_snippets_areas_can_be_large_pages():
    """1,280 pages of the five areas outnumber the TLB's 1,024."""
    loads = "; ".join(f"mov rax, [{area} + rcx - 0x80000]" for area in
                      ("r14", "rsi", "rdi", "rbp", "rsp"))
    run = bareperf(f"bench {MISSES} -unroll_count 512 --sweep size=4K,2M --page-size {{size}} "
                   f"-asm '{loads}; add ecx, 4096; and ecx, 0xfffff'")
    assert [round(float(each["value"])) for each in run.of("bench")] == [5, 0]
