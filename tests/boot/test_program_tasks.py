"""A Linux program's threads, processes, signals and clocks."""

import os

import pytest

from support import bareperf
from support.programs import STAT, assert_native, run_program
from support.workloads import SOURCES, build, error, output, write

pytestmark = pytest.mark.xdist_group("tasks")


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    return build(tmp_path_factory.mktemp("crowd"), "crowd", "gcc -O2", SOURCES / "crowd.c")


@pytest.mark.parametrize("compiler, model", [("gcc", "skylake"), ("musl-gcc -static", "k8")])
def test_tasks_behave_as_under_linux(compiler, model, tmp_path):
    build(tmp_path, "tasks", f"{compiler} -O1", SOURCES / "tasks.c")
    assert_native("./tasks", tmp_path, model=model)


def test_a_childs_instructions_are_counted(crowd):
    run = bareperf(f"{STAT} {crowd} child 1000000 ; {STAT} {crowd} child 3000000")
    assert run.counts(1)["instructions"] - run.counts(0)["instructions"] == 2 * 2_000_000


def test_threads_count_the_same_in_every_boot_and_on_every_cpu(crowd, tmp_path):
    first = assert_native(f"{crowd} threads 256", tmp_path, smp=2)
    run = run_program(f"{crowd} threads 256", tmp_path, "-a", smp=2, memory="300M")
    assert [count["value"] for count in run.of("count")] == [first, first]


def test_a_spinning_thread_is_preempted_and_the_count_is_not_called_exact(crowd, tmp_path):
    run = run_program(f"{crowd} spin 0", tmp_path)
    assert output(run) == b"released\n"
    assert not run.one("count")["exact"] and "had to be preempted" in run.stderr


@pytest.mark.slow
def test_a_spin_that_longer_turns_avoid_leaves_the_count_exact(crowd, tmp_path):
    assert_native(f"{crowd} hold 100", tmp_path)
    assert "had to be preempted" in run_program(f"{crowd} hold 300", tmp_path).stderr


@pytest.mark.parametrize("errand", ["tsc 0", "ticking 500"])
def test_reading_a_clock_holds_up_no_other_work(errand, crowd, tmp_path):
    assert_native(f"{crowd} {errand}", tmp_path)


def test_the_date_starts_at_the_newest_file_and_does_not_jump(tmp_path):
    os.utime(write(tmp_path, "newest", ""), (2_000_000_000, 2_000_000_000))
    run = run_program("""perl -e 'print time; stat "newest"; print " ", time'""", tmp_path)
    assert output(run) == b"2000000000 2000000000"


@pytest.mark.parametrize("model", ["skylake", "k8"])
def test_each_clock_moves_as_it_says(model, crowd):
    run = bareperf(" ; ".join(f"{STAT} --clock {clock} {crowd} timed {turns}"
                              for clock in ("steps", "work", "real")
                              for turns in (1_000_000, 3_000_000)), model=model)
    steps, more_steps, work, more_work, real, more_real = (int(output(run, at)) for at in range(6))
    assert steps == more_steps == 1_000_000
    assert more_work - work == 2 * 2_000_000
    assert 2 * real < more_real


@pytest.mark.parametrize("errand, most, message", [
    pytest.param("threads", 4096, "more than 4,096 threads", marks=pytest.mark.slow),
    ("processes", 1024, "more than 1,024 processes"),
    pytest.param("megabytes", 1024, "more than 1,024 MiB", marks=pytest.mark.slow)])
def test_a_limit_can_be_reached_but_not_passed(errand, most, message, crowd):
    run = bareperf(f"{STAT} {crowd} {errand} {most + 1} ; {STAT} {crowd} {errand} {most}",
                   memory="2G", status=2)
    assert run.statuses() == [2, 0] and message in error(run)


def test_what_is_lacking_is_named(tmp_path):
    script = "socket(S, 2, 1, 0); fcntl(STDIN, 1026, 0); syscall(161, 0); syscall(56, 0x20000, 0)"
    notes = run_program(f"perl -e '{script}'", tmp_path).stderr
    for lacking in ("has no network", "fcntl the command 1026", "161 (chroot)",
                    "clone the flags 0x20000, which bareperf does not have: it got EINVAL"):
        assert lacking in notes
