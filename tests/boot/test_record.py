"""`record` in the image. The host's files have their own tests."""

import pytest

from support import bareperf

HOTSPOTS = "-e instructions -c 10007 hotspots"
SAMPLING_MODELS = ("skylake", "core2", "kvm-intel", "k8", "zen2", "zen4")


def assert_shares(run, command=0, event="instructions"):
    """From the samples themselves, by the log's symbols; the image's table must agree."""
    stacks = [stack for row in run.of("samples", command=command, event=event)
              for stack in row["stacks"]]
    symbols = {name: range(int(start, 16), int(start, 16) + size)
               for row in run.of("symbols", command=command)
               for start, size, name in row["symbols"]}
    profile = run.one("profile", command=command, event=event)
    assert sum(stack[0] for stack in stacks) == profile["samples"]
    assert len({tuple(stack[1:]) for stack in stacks}) == len(stacks)
    for percent in (70, 20, 10):
        name = f"hot_{percent}"
        samples = sum(stack[0] for stack in stacks if int(stack[1], 16) in symbols[name])
        assert abs(100 * samples / profile["samples"] - percent) <= 1
        assert run.one("function", command=command, event=event, name=name)["samples"] == samples
    return profile


@pytest.mark.parametrize("model, apic", [
    *((model, "auto") for model in SAMPLING_MODELS), ("skylake", "x2apic"), ("zen2", "x2apic"),
    *(pytest.param(model, "auto", marks=pytest.mark.slow)
      for model in ("icelake", "lunarlake", "bulldozer"))])
def test_shares_and_cost_of_a_sample(model, apic, tmp_path):
    costs = tmp_path / "costs"
    run = bareperf(f"apic={apic} record {HOTSPOTS} ; record --pmi vector {HOTSPOTS}", model=model,
                   env={"BAREPERF_NMI_LOG": str(costs)})
    assert run.machine["apic"] == ("xapic" if apic == "auto" else apic)
    for command in (0, 1):
        profile = assert_shares(run, command)
        assert profile["samples"] == pytest.approx(10_000_000 / 10_007, rel=0.02)
        assert (profile["period"], profile["lost"], profile["stray"]) == (10_007, 0, 0)
    assert "hot_70" in run.stdout

    samples = run.one("profile", command=0)["samples"]
    taken = costs.read_text().splitlines()[-samples:]
    assert len(taken) == samples
    for line in taken:
        instructions, accesses = map(int, line.split())
        assert instructions <= 70 and accesses <= 8


@pytest.mark.parametrize("model", ["skylake", "k8"])
def test_several_events_at_once_with_their_own_periods(model):
    run = bareperf("record -c 10007 -e instructions,cpu/branches,period=4999,name=jumps/ hotspots",
                   model=model)
    assert assert_shares(run)["period"] == 10_007
    assert assert_shares(run, event="jumps")["samples"] == pytest.approx(5e6 / 4999, rel=0.02)


def test_call_chains_name_the_caller():
    run = bareperf(f"record --call-graph fp {HOTSPOTS}")
    assert_shares(run)
    start, size = next((int(start, 16), size) for row in run.of("symbols")
                       for start, size, name in row["symbols"] if name == "hotspots")
    heaviest = run.of("samples")[0]["stacks"][0]
    assert start < int(heaviest[2], 16) < start + size


@pytest.mark.slow
def test_periods_are_chosen_for_a_rate_or_a_number():
    run = bareperf("stat hotspots 100M ; record -F 100000 hotspots 100M ; "
                   "record -e instructions hotspots 100M")
    seconds = run.one("time")["nanoseconds"] / 1e9
    assert assert_shares(run, 1, "cycles")["samples"] == pytest.approx(1e5 * seconds, rel=0.03)
    assert assert_shares(run, 2)["samples"] == pytest.approx(5000, rel=0.03)


def test_lost_samples_are_counted_exactly():
    """Samples of 16 bytes fill 4K after 256, and the workload is the same either way."""
    run = bareperf(f"record {HOTSPOTS} ; record -m 4K {HOTSPOTS}")
    whole, cut = run.of("profile")
    assert cut["samples"] == 256 and cut["samples"] + cut["lost"] == cut["events"] // 10_007
    assert cut["lost"] == pytest.approx(whole["samples"] - 256, rel=0.02)
    assert f"{cut['lost']} samples were lost" in run.stderr


@pytest.mark.slow
def test_a_million_samples_lose_none():
    profile = assert_shares(bareperf("record -e instructions -c 397 hotspots 400M"))
    assert profile["samples"] == pytest.approx(400_000_000 / 397, abs=1)
    assert (profile["lost"], profile["stray"], profile["skipped"]) == (0, 0, 0)


@pytest.mark.parametrize("model", ["skylake", "k8"])
def test_a_storm_is_throttled(model):
    run = bareperf("record -e instructions -c 1 loop 50000 ; record --pmi vector -c 1 loop 50000",
                   model=model)
    assert [profile["throttled"] for profile in run.of("profile")] == [True, True]
    assert "interrupt storm" in run.stderr


@pytest.mark.parametrize("model", ["skylake", "k8"])
def test_a_storm_with_call_chains_is_throttled(model):
    run = bareperf("record -g -m 64K -e instructions -c 1 hotspots 100000", model=model)
    profile = run.one("profile")
    assert profile["throttled"] and profile["samples"] and not profile["lost"]


@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_a_missing_interrupt_is_named_and_a_late_one_borne(model):
    run = bareperf(f"record {HOTSPOTS}", model=model, fault="no-pmi", status=77)
    assert "overflowed and no interrupt came" in run.stderr and not run.of("profile")
    run = bareperf(f"record {HOTSPOTS} ; record --pmi vector {HOTSPOTS} ; stat loop 9", model=model,
                   fault="late-pmi")
    for profile in run.of("profile"):
        assert profile["samples"] + profile["skipped"] == pytest.approx(1e7 / 10_007, rel=0.02)
    assert run.counts()["instructions"] == 18


FRAMELESS = """
global workload_run, caller, leaf, wrecker
workload_run:
    push rbp
    mov rbp, rsp
    call caller
    mov rbp, 0x10
    call wrecker
    mov rbp, rsp
    push qword [rsp]
    mov [rbp], rbp
    call wrecker
    pop rbp
    pop rax
    ret
caller:
    push rbp
    mov rbp, rsp
    mov ecx, 100000
.again:
    call leaf
    dec ecx
    jnz .again
    pop rbp
    ret
leaf:
    ret
wrecker:
    mov ecx, 100000
.again:
    dec ecx
    jnz .again
    ret
"""


def test_chains_survive_frameless_functions_and_wrecked_frames(tmp_path):
    """`wrecker` runs once with RBP at an unmapped page, and once with a frame that is its own."""
    (tmp_path / "frames.asm").write_text(FRAMELESS)
    bareperf("record -g -e instructions -c 1009 --folded out frames.asm", cwd=tmp_path)
    stacks = {line.split()[0] for line in (tmp_path / "out").read_text().splitlines()}
    assert {stack for stack in stacks if stack.endswith("leaf")} == \
        {"call_workload;workload_run;caller;leaf"}
    assert {"wrecker", "call_workload;wrecker"} <= stacks
