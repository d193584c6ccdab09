"""The handler's own work is charged to no function, and cannot hold off the limit."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import bareperf
from support.workloads import assembly, error, write

MODELS = ["skylake", "k8", "zen2", "zen4"]
TURNS = 1_500_000
TWINS = f"""
global workload_run, shallow, deep, descend
%macro twin 1
%1: mov ecx, {TURNS}
%%again:
    dec ecx
    jnz %%again
    ret
%endmacro
    twin shallow
    twin deep
descend:
    push rbp
    mov rbp, rsp
    dec edi
    jz .bottom
    call descend
    jmp .back
.bottom:
    call deep
.back:
    pop rbp
    ret
workload_run:
    call shallow
    mov edi, 120
    jmp descend
"""


def deep_share(run, command, event="instructions"):
    deep, shallow = (run.one("function", command=command, event=event, name=name)["samples"]
                     for name in ("deep", "shallow"))
    return 100 * deep / (deep + shallow)


@pytest.mark.parametrize("model", MODELS)
def test_equal_work_has_equal_shares_at_any_depth(model, tmp_path):
    twins = write(tmp_path, "twins.asm", TWINS)
    options = ["-c 701", "-c 3001", "-c 20011", "", "-c 3001 --pmi vector"]
    run = bareperf(" ; ".join(f"record -g -e instructions {each} {twins}" for each in options),
                   model=model)
    for command, profile in enumerate(run.of("profile")):
        assert not profile["throttled"] and deep_share(run, command) == pytest.approx(50, abs=1)
        assert profile["events"] == pytest.approx(4 * TURNS, rel=0.002)
        assert profile["samples"] * profile["period"] == pytest.approx(4 * TURNS, rel=0.005)


@pytest.mark.parametrize("model", MODELS)
def test_the_handlers_instructions_are_taken_off_to_the_last_one(model):
    """One too many or too few would put a prime period in step with loops."""
    run = bareperf(" ; ".join(f"record {chains} -e instructions -c {period} loop 1000000"
                              for period in (701, 1009, 1499, 2003, 4001) for chains in ("", "-g")),
                   model=model)
    assert [profile["events"] for profile in run.of("profile")] == pytest.approx([2e6] * 10, abs=99)


@pytest.mark.parametrize("model", ["skylake", "k8"])
def test_a_flat_profile_of_several_events_has_only_the_workloads(model):
    run = bareperf("record -e instructions,branches -c 499 loop 1000000", model=model)
    for profile, events in zip(run.of("profile"), (2_000_000, 1_000_000), strict=True):
        assert profile["events"] == pytest.approx(events, rel=0.001)
        assert profile["samples"] == pytest.approx(events // 499, abs=1)


@pytest.mark.parametrize("model", MODELS)
def test_a_short_period_with_deep_chains_is_throttled_and_the_limit_holds(model, tmp_path):
    twins = write(tmp_path, "twins.asm", TWINS)
    endless = write(tmp_path, "endless.asm", TWINS.replace("call deep", "jmp $"))
    run = bareperf(f"record -g -e instructions -c 100 {twins} ; record -g -e instructions -c 100 "
                   f"--warmup 0 --limit 0.2 {endless}", model=model, status=124, timeout=60)
    assert run.statuses() == [0, 124] and run.one("profile")["throttled"]
    assert deep_share(run, 0) == pytest.approx(50, abs=1)


@pytest.mark.slow
def test_the_limit_ends_two_hundred_profiles_of_two_hundred(tmp_path):
    """Four machines at once load the host."""
    spin = write(tmp_path, "spin.c", 'void workload_run(void) { for (;;) __asm__ volatile(""); }')
    record = "record -e instructions --warmup 0 --limit 0.1"
    request = " ; ".join(f"{record} -c {period} {chains} {spin}"
                         for period in (101, 1009, 5003, 20011, 100003) for chains in ("", "-g"))
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda model: bareperf(request, model=model, status=124), MODELS * 5))
    assert [status for run in runs for status in run.statuses()] == [124] * 200


@pytest.mark.parametrize("model", ["k8", "skylake"])
def test_one_late_interrupt_starts_no_storm_at_any_short_period(model):
    """The limit's NMI takes thousands of instructions, and the counter overflows meanwhile."""
    periods = (2, 67, 83, 101, 113, 127, 151, 211)
    record = "record -e instructions --warmup 0 --limit 0.01"
    run = bareperf(" ; ".join(f"{record} -c {each} loop 100G" for each in periods), model=model,
                   status=124, timeout=30)
    assert run.statuses() == [124] * len(periods)


@pytest.mark.parametrize("block, event", [
    ("mov eax, 15\n mov cr8, rax", "instructions -c 10007"), ("cli", "instructions -c 10007"),
    ("mov eax, 15\n mov cr8, rax", "cache-misses -c 101")])
def test_a_workload_that_blocks_its_samples_gets_no_profile(block, event, tmp_path):
    workload = assembly(tmp_path, "blocks.asm", f"{block}\n mov ecx, 50000\n.again: clflush [rsp]\n"
                        "mov rax, [rsp]\n dec ecx\n jnz .again\n sti\n nop")
    run = bareperf(f"record --pmi vector -e {event}", workload, status=1)
    assert "does blocks.asm change" in error(run) and not run.of("profile")


@pytest.mark.parametrize("chains", ["", "-g"])
def test_an_event_that_only_some_code_has_is_not_charged_either(chains, tmp_path):
    workload = assembly(tmp_path, "untaken.asm", "mov ecx, 20000\n.again: jrcxz .again\n dec ecx\n"
                        "jnz .again")
    run = bareperf(f"record {chains} -e br_inst_retired.not_taken -c 53", workload)
    assert run.one("profile")["events"] == pytest.approx(20_001, rel=0.01)


def test_a_throttled_period_shares_no_factor_with_a_loop():
    profile = bareperf("record -e instructions -c 1 loop 50000").one("profile")
    assert profile["throttled"] and all(profile["period"] % length for length in range(2, 32))
