"""Two NUMA nodes of unequal size, whose memory is two files that the tests can look into."""

import pytest

from bareperf_host.prepare import cpio
from machines import board
from support.workloads import SOURCES, build, output, write

SMALL, LARGE = 96 << 20, 288 << 20
MARKS = """#include <cpuid.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    unsigned a, b, c, d;
    char stack[65536], *heap = malloc(1 << 20);
    __cpuid(1, a, b, c, d);
    sprintf(stack, "%s-of-%u.", "stack", b >> 24);
    sprintf(heap, "%s-of-%u.", "heap", b >> 24);
    if (b >> 24 == 3)
        return fputs("why it failed", stderr);
    return puts("once") < 0 || *(volatile char *)stack == *(volatile char *)heap;
}
"""


def boot(folder, request, *files, extra=(), cpus=4):
    """Even CPUs are on the small node 0, and odd ones on node 1."""
    archive = cpio.of_files(folder, {"bareperf.conf": request.encode(),
                                     **{path.name: path for path in files}}, align_large=True)
    nodes = [word for node, size in enumerate((SMALL, LARGE)) for word in (
        "-object", f"memory-backend-file,id=m{node},mem-path=node{node},size={size},share=on",
        "-numa", f"node,nodeid={node},memdev=m{node},cpus={node},cpus={node + 2}")]
    return board.boot(folder, *board.direct(""), "-initrd", archive, "-smp",
                      f"{cpus},sockets={cpus}", *nodes, *extra, memory=f"{SMALL + LARGE >> 20}M")


def places(log, command=0):
    return [(each["cpu"], each["node"], each["memory_node"])
            for each in log.of("noise", command=command)]


@pytest.fixture
def placement(tmp_path):
    return build(tmp_path, "placement.o", "gcc -O1 -c", SOURCES / "placement.c")


def test_each_cpu_measures_its_own_nodes_memory(tmp_path, placement):
    run = f"-e instructions placement.o {SMALL}"
    log = boot(tmp_path, f"stat -a {run}; stat -C 1,2 --page-size 4K {run}; record -a {run}; "
               f"compare -C 3 -r 1 'placement.o {SMALL}' empty; info", placement)
    assert log.statuses() == [0] * 5, log.text
    assert places(log) == places(log, 2) == [(0, 0, 0), (1, 1, 1), (2, 0, 0), (3, 1, 1)]
    assert places(log, 3) == [(3, 1, 1)] * 2
    assert "local memory (node 1)" in log.text and "MiB free, CPU 1,3" in log.text


def test_an_option_takes_the_other_node_on_purpose(tmp_path, placement):
    log = boot(tmp_path, f"stat --memory-node 1 placement.o {SMALL}; stat --memory-node 2; "
               "stat stream 128M; stat -e branches --memory-node 1 stream 128M; "
               "stat -C 0,1 --together pingpong 10", placement)
    assert log.statuses() == [1, 2, 2, 0, 0]
    assert {line.split()[0] for line in output(log).splitlines()} == {
        b"heap", b"data", b"stack", b"code"}
    assert places(log) == [(0, 0, 1)] and "remote memory (node 1)" in log.text
    assert "(0, 1), not '2'" in log.one("error", command=1)["message"]
    assert "--memory-node" in log.one("error", command=2)["message"]
    assert places(log, 4) == [(0, 0, 0), (1, 1, 0)]


def test_a_programs_pages_are_on_its_cpus_node(tmp_path):
    marks = build(tmp_path, "marks", "gcc -O1 -static", write(tmp_path, "marks.c", MARKS))
    log = boot(tmp_path, "stat -C 1,2 -e instructions marks", marks)
    assert output(log) == b"once\n" and log.counts(cpu=1) == log.counts(cpu=2)
    for node, own, other in ((0, 2, 1), (1, 1, 2)):
        memory = (tmp_path / f"node{node}").read_bytes()
        for part in (b"heap", b"stack"):
            assert b"%s-of-%d." % (part, own) in memory
            assert b"%s-of-%d." % (part, other) not in memory


def test_a_failure_on_a_later_node_shows_its_output(tmp_path):
    marks = build(tmp_path, "marks", "gcc -O1 -static", write(tmp_path, "marks.c", MARKS))
    log = boot(tmp_path, "stat -C 0,3 -e instructions marks", marks)
    assert output(log) == b"once\n" and output(log, stream=2) == b"why it failed"


def pages_of_samples(file):
    """A sample is two words, and the first is its time."""
    words = memoryview(file.read_bytes()).cast("Q")
    pages = (words[at:at + 512:2] for at in range(0, len(words), 512) if words[at])
    return sum(all(1000 < later - time < 4000 for time, later in zip(page, page[1:]))
               for page in pages)


@pytest.mark.slow
@pytest.mark.parametrize("cpus, nodes", [("2", [0]), ("1", [1]), ("0,1 --together", [0, 1])])
def test_samples_are_written_to_the_cpus_node(tmp_path, cpus, nodes):
    log = boot(tmp_path, f"record -C {cpus} -e branches -c 1009 loop 3000000")
    assert log.of("profile")[0]["samples"] == 3000000 // 1009
    assert [node for node in (0, 1) if pages_of_samples(tmp_path / f"node{node}") >= 10] == nodes


def test_a_cpu_without_memory_takes_the_nearest(tmp_path):
    distances = [word for pair in ("0,dst=1,val=20", "0,dst=2,val=30", "1,dst=2,val=15")
                 for word in ("-numa", f"dist,src={pair}")]
    log = boot(tmp_path, "stat -C 4 loop; stat --memory-node 2", cpus=5,
               extra=["-numa", "node,nodeid=2,cpus=4", *distances])
    assert places(log) == [(4, 2, 1)] and log.statuses() == [0, 2]


def test_a_machine_without_nodes_names_none(tmp_path):
    log = board.boot(tmp_path, *board.direct("stat loop; stat --memory-node 0"))
    assert not {"node", "memory_node"} & set(log.one("noise"))
    assert "describes none" in log.one("error")["message"]
