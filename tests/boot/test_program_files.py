"""What a Linux program sees of the host's files and input, and what it leaves behind."""

import os
import shlex
import subprocess

import pytest

from support import BAREPERF, bareperf
from support.made_logs import done, make_log
from support.programs import STAT, SYSTEM_PATH, assert_native, run_program, snapshot
from support.running import environment, shell
from support.workloads import SOURCES, build, error, output, write

ESCAPES = ("echo a >new; echo b >>old; echo c >../above; echo d >way/inner; echo e >{top}/absolute;"
           " ln -s {top} out; echo f >out/linked; mkdir -p deep/er; rm ../victim; chmod 700 new")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work" / "sub").mkdir(parents=True)
    write(tmp_path, "victim", "victim\n")
    write(tmp_path / "work", "old", "old\n")
    write(tmp_path / "work", "sub/inner", "inner\n")
    (tmp_path / "work" / "way").symlink_to("sub")
    return tmp_path / "work"


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc -static"])
def test_files_folders_links_and_locks_behave_as_under_linux(compiler, folder):
    assert_native(str(build(folder.parent, "files", compiler, SOURCES / "files.c")), folder)


def test_nothing_that_a_program_writes_reaches_the_host(folder):
    before = snapshot(folder.parent)
    script = ESCAPES.format(top=folder.parent)
    run = run_program(f"sh -ec '{script}; cat old sub/inner ../linked'", folder, "-r 3")
    assert output(run) == b"old\nb\nd\nf\n"
    assert snapshot(folder.parent) == before


def test_keep_copies_out_what_was_written_and_changes_nothing_else(folder, tmp_path_factory):
    before, kept = snapshot(folder.parent), tmp_path_factory.mktemp("kept") / "made"
    log = kept.with_name("run.log")
    run_program(f"sh -ec '{ESCAPES.format(top=folder.parent)}'", folder, f"--keep {kept}", log=log)
    bareperf(f"report --keep {kept}-again {log}")
    assert snapshot(folder.parent) == before
    top = folder.parent.relative_to("/")
    for each in (kept, kept.with_name("made-again")):
        assert {str(path.relative_to(each)): path.read_text() for path in each.rglob("*")
                if not path.is_dir()} == {
            "new": "a\n", "old": "old\nb\n", "sub/inner": "d\n", f"{top}/above": "c\n",
            f"{top}/absolute": "e\n", f"{top}/linked": "f\n"}
        assert (each / "new").stat().st_mode & 0o777 == 0o700 and (each / "deep/er").is_dir()


def test_keep_follows_no_link_and_spares_the_inputs(folder):
    kept = folder / "kept"
    kept.mkdir()
    (kept / "sub").symlink_to(folder / "sub")
    (kept / "old").symlink_to(folder / "old")
    os.link(folder.parent / "victim", kept / "twin")
    given = write(kept, "given", "given\n")
    run = run_program("sh -c 'for f in sub/inner old twin given fine; do echo x >$f; done'", folder,
                      "--keep kept", file=given, status=2)
    assert run.stderr.count("is a link") == 2 and "uses it for something else" in run.stderr
    assert [path.read_text() for path in (folder / "sub/inner", folder / "old", given,
                                          folder.parent / "victim", kept / "fine")] == [
        "inner\n", "old\n", "given\n", "victim\n", "x\n"]


@pytest.mark.parametrize("path", ["../escaped", "a/../../escaped", "", "a\0b"])
def test_a_log_cannot_lead_out_of_the_kept_folder(path, tmp_path):
    record = {"type": "kept", "command": 0, "path": path, "kind": "file", "mode": 0o644, "size": 0}
    (tmp_path / "log").write_bytes(make_log(record, done("stat")))
    run = bareperf("report --keep kept log", cwd=tmp_path, status=3)
    assert "which no program can write" in run.stderr and not (tmp_path / "escaped").exists()


def test_a_given_file_wins_with_a_note_if_it_differs(folder):
    other = write(folder.parent, "old", "given\n")
    run = run_program("cat old sub/inner", folder, file=[other, folder / "sub/inner"])
    assert output(run) == b"given\ninner\n"
    assert run.stderr.count("in place of") == 1 and f"'{folder}/old', which differs" in run.stderr


def test_a_given_file_is_in_nobodys_way(folder):
    run = run_program("sh -ec 'cp given sub; mkdir ../given; echo new >/tmp/given; ls sub; "
                      "cat given'", folder, file=write(folder, "given", "1\n"))
    assert output(run) == b"given\ninner\n1\n"


def test_the_hosts_hard_links_are_one_file(folder):
    os.link(folder / "old", folder / "sub/twin")
    run = run_program("sh -c 'echo more >>old; test old -ef sub/twin && cat sub/twin'", folder)
    assert output(run) == b"old\nmore\n"


def test_a_sealed_program_sees_only_the_given_files(folder):
    run = run_program("cat inner old", folder, "--sealed", file=folder / "sub/inner", status=1)
    assert output(run) == b"inner\n" and "looked for 'old'" in run.stderr


def test_proc_and_sys_describe_the_image(folder):
    run = run_program("sh -c 'grep name /proc/cpuinfo; cat /sys/devices/system/cpu/online; nproc; "
                      f"test ! -e /proc/{os.getpid()}/maps -a ! -e /sys/block'", folder,
                      model="zen2")
    name, *cpus = output(run).decode().splitlines()
    assert "AMD" in name and "emulated" in name and cpus == ["0", "1"]


def test_the_environment_is_only_what_is_asked_for(folder):
    run = bareperf(f"--env A=1 {STAT} env ; {STAT} --env A=2=3 --env PATH --env ABSENT env",
                   cwd=folder, env=SYSTEM_PATH)
    assert output(run, 0) == b"A=1\n" and output(run, 1) == b"A=2=3\nPATH=/usr/bin:/bin\n"
    assert "--env ABSENT: you have no such variable" in run.stderr


@pytest.mark.parametrize("feed", ["{} <numbers", "cat numbers | {}",
                                  "{{ read -r first; {}; }} <more"])
def test_every_run_of_every_command_gets_the_input(feed, tmp_path):
    numbers = "".join(f"{number}\n" for number in range(30_000))
    write(tmp_path, "numbers", numbers)
    write(tmp_path, "more", f"first\n{numbers}")
    line = f"b {STAT} -r 2 -o counts cmp - numbers ';' {STAT} -o counts wc -c"
    assert shell(feed.format(line), tmp_path).stdout == f"{len(numbers)}\n"


@pytest.mark.slow
@pytest.mark.parametrize("program, printed", [
    ("echo unread", "unread\n"), ("head -1", "first\n"),
    ("bash -c 'read one; read -t 0.1 two; echo $one $?'", "first 142\n")])
def test_input_is_awaited_only_as_far_as_it_is_read(program, printed, tmp_path):
    reading, writing = os.pipe()
    with open(reading) as never_ends, open(writing, "w") as pipe:
        print("first", file=pipe, flush=True)
        words = shlex.split(f"--on emulator --timeout 100 {STAT} -o counts {program}")
        assert subprocess.check_output([BAREPERF, *words], stdin=never_ends, cwd=tmp_path,
                                       env=environment(), text=True) == printed


def test_input_that_is_not_read_stays_for_the_next_command(tmp_path):
    source = "#include <poll.h>\nint main(void) { return poll(&(struct pollfd){0}, 1, 0) < 0; }"
    write(tmp_path, "polls.c", source)
    done = shell(f"echo unread | {{ b {STAT} -o counts polls.c; cat; }}", tmp_path)
    assert done.stdout == "unread\n"


@pytest.mark.slow
@pytest.mark.parametrize("reader", [
    "cat", "timeout 100 cat",
    "bash -c 'exec 3<&0; cat <&3 & while kill -0 $! 2>/dev/null; do :; done'"])
def test_slow_input_is_waited_for(reader, tmp_path):
    done = shell(f"(sleep 6; echo late) | b --timeout 100 {STAT} -r 2 -o counts {reader}", tmp_path)
    assert done.stdout == "late\n"


def test_input_for_a_ring_0_workload_gets_a_note(folder):
    assert "only a Linux program reads" in shell("b stat loop 10 <old", folder).stderr


def test_a_file_that_does_not_fit_is_refused_with_the_remedy(folder):
    with (folder / "large").open("wb") as file:
        file.truncate(100 << 20)
    run = run_program("cat large", folder, memory="64M", status=2)
    assert "100 MiB do not fit its memory: --memory gives it more" in error(run)


def test_a_damaged_view_is_refused(folder):
    view = write(folder, "bareperf.view", "cut short")
    assert "bareperf.view is damaged" in error(run_program("cat old", folder, file=view, status=2))
