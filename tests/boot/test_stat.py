"""`stat` on healthy machines. Expected counts come from kernel/workload/builtin/loops.asm."""

import csv
import functools
import json
import re

import pytest

from support import MODELS, SEVEN_EVENTS, bareperf

WITH_GLOBAL_CONTROL = {"skylake", "core2", "icelake", "kvm-intel", "zen4"}
AMD = {"k8", "bulldozer", "zen2", "zen4"}
EXACT = ("instructions", "branches")


@functools.cache
def survey(model):
    return bareperf("stat ; stat empty ; stat loop 1000000 ; stat loop 2000000 ; stat -r 10",
                    model=model)


@pytest.mark.parametrize("model", MODELS)
def test_the_seven_events_on_every_model(model):
    run = survey(model)
    default, empty, shorter, longer = (run.counts(command) for command in range(4))
    assert tuple(default) == SEVEN_EVENTS and all(default.values())
    assert [empty[event] for event in EXACT] == [0, 0]
    assert [shorter[event] for event in EXACT] == [2_000_000, 1_000_000]
    assert [longer[event] - shorter[event] for event in EXACT] == [2_000_000, 1_000_000]

    row = run.one("count", command=1, event="instructions")
    assert 2 <= row["raw"] == row["overhead"] <= (6 if model in WITH_GLOBAL_CONTROL else 32)

    for row in run.of("count", command=4):
        assert (row["runs"], row["spread"], row["min"]) == (10, 0, row["max"]), row

    passes = {row["pass"] for row in run.of("count", command=0)}
    if model in ("core2", "k8", "zen4"):
        assert passes == {0, 1}
    elif model not in AMD:
        assert passes == {0}

    substitutes = {row["event"]: row["note"] for row in run.of("count", status="substitute")}
    assert bool(substitutes) == (model in AMD)
    for event, note in substitutes.items():
        assert re.search(f"{event} .*substitute: {re.escape(note)}", run.stdout)


@pytest.mark.parametrize("model", [
    "skylake", *(pytest.param(model, marks=pytest.mark.slow) for model in MODELS[1:])])
def test_ten_boots_give_the_same_values(model):
    assert len({tuple(bareperf("stat", model=model).counts().items()) for _ in range(10)}) == 1


def test_misses_follow_the_workload():
    run = bareperf("stat chase 16K ; stat chase 64M ; stat loop 1M ; stat branchy 1M ; "
                   "stat stream 1M")
    small, large, loop, branchy, stream = (run.counts(command) for command in range(5))
    assert small["instructions"] == 3 * 1_000_000 and large["branches"] == 64 * 2**20 // 64
    assert small["cache-misses"] / small["branches"] < 0.001
    assert large["cache-misses"] / large["branches"] > 0.5
    assert branchy["instructions"] == 2 + 5 * 1_000_000
    assert loop["branch-misses"] < 100 and 400_000 < branchy["branch-misses"] < 600_000
    assert stream["instructions"] == 4 * 2**20 // 8


def test_rings_raw_codes_and_letter_case():
    run = bareperf("STAT -e Instructions:u,instructions:k,r00c4 -e stalled-cycles-backend "
                   "LOOP 500")
    assert run.counts() == {"Instructions:u": 0, "instructions:k": 1000, "r00c4": 500}
    missing = run.one("count", event="stalled-cycles-backend")
    assert missing["status"] == "not-supported" and missing["reason"] and "value" not in missing
    assert re.search(r"^ +<not supported> +stalled-cycles-backend", run.stdout, re.MULTILINE)


def test_a_thousand_events_take_exact_passes():
    run = bareperf("stat -e", ",".join(["branches"] * 1000), "loop", 77)
    rows = run.of("count")
    assert [row["value"] for row in rows] == [77] * 1000
    assert max(row["pass"] for row in rows) + 1 == 1000 // 4


def test_text_is_perfs_and_labels_what_is_modelled():
    run = bareperf("stat -r 2 loop 1000000")
    rows = {line[24:].split()[0]: line for line in run.stdout.splitlines() if " # " in line}
    assert rows["instructions"].startswith(f"{2_000_000:18,}      instructions ")
    ratio = 2_000_000 / run.counts()["cycles"]
    assert re.search(rf"# +{ratio:.2f}  insn per cycle +\( \+- +0\.00% \)", rows["instructions"])
    assert [event for event in SEVEN_EVENTS if "modelled" not in rows[event]] == list(EXACT)
    assert '{"bareperf"' not in run.stdout and run.machine["origin"] == "emulator"


AWKWARD = 'a,"b <c>'


def test_csv_has_perfs_columns():
    events = f"instructions,cache-misses,cpu/event=0xc2,name='{AWKWARD}'/"
    run = bareperf("stat -x , -r 2 -e", events, "loop", 50, model="zen2")
    rows = list(csv.reader(run.stdout.splitlines()))
    assert {len(row) for row in rows} == {8}
    assert [row[2] for row in rows] == ["instructions", "cache-misses", AWKWARD]
    assert rows[0][:4] == ["100", "", "instructions", "0.00%"] and rows[0][5] == "100.00"
    assert "L2" in rows[1][7] and rows[2][0] == "50"


def test_json_has_perfs_keys():
    run = bareperf("stat -j -C 0 -e", f"cpu/event=0xc4,name='{AWKWARD}'/", "loop", 50)
    row = json.loads(run.stdout)
    assert (row["cpu"], row["counter-value"], row["event"]) == ("0", "50.000000", AWKWARD)
    assert {"unit", "event-runtime", "pcnt-running", "metric-value", "metric-unit"} <= set(row)


def test_expectations_are_judged_in_the_log():
    run = bareperf("stat --expect 'instructions == 2000' --expect 'branch-instructions>=1,010+-1%'"
                   " loop 1000 ; stat --expect 'instructions < 2000' loop 1000 ; "
                   "stat -e stalled-cycles-backend --expect 'stalled-cycles-backend >= 0' empty",
                   status=1)
    assert run.statuses() == [0, 1, 1]
    assert [row["result"] for row in run.of("expect")] == ["pass", "pass", "fail", "fail"]
    assert "FAIL: expected instructions < 2000, observed 2,000" in run.log.text


@pytest.mark.parametrize("machine", [{"memory": "32M"}, {"boot": "grub-bios"}], ids=str)
def test_small_machines_and_grub_count_alike(machine):
    run = bareperf("stat", **machine)
    assert run.machine["boot"] == machine.get("boot", "direct")
    assert [run.counts()[event] for event in EXACT] == \
        [survey("skylake").counts(0)[event] for event in EXACT]


def test_the_limit_stops_a_run_and_adds_nothing_to_one_that_ends():
    run = bareperf("stat --limit 0.2 loop 0xffffffffffffffff ; stat --limit 100 loop 1000 ; "
                   "record --limit 0.2 -e instructions -c 100003 loop 0xffffffffffffffff ; "
                   "stat -C 1 --limit 0.2 loop 0xffffffffffffffff", smp=2, status=124)
    assert run.statuses() == [124, 0, 124, 124]
    assert "stopped in loop+" in run.stderr
    assert run.counts(1)["instructions"] == 2000


@pytest.mark.slow
def test_a_separator_in_the_implied_ring_is_quoted():
    assert ':"instructions:u":' in bareperf("stat -x: -e instructions /bin/true").stdout
