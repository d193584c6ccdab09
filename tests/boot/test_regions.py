"""`--function` and the markers. The expected values are the lengths in the workloads' sources."""

import csv
import json
import subprocess

import pytest

from support import MODELS, SEVEN_EVENTS, bareperf
from support.workloads import SOURCES, assembly, build, error, write

EXACT = "stat -e instructions,branches"
CALLS = 100

# For each round of lengths.S: calls, instructions and branches.
FUNCTIONS = {
    "only_returns": (1, 1, 1), "ten": (6, 60, 6), "loops_to_its_start": (1, 7, 4),
    "recurses": (1, 11, 8), "tail_calls": (1, 11, 2), "calls_first": (1, 12, 3),
    "calls_through_memory": (1, 12, 3), "jumps_through_memory": (1, 11, 2),
    "calls_through_stack": (1, 12, 3), "branches_first": (2, 5, 4), "adds_to_memory": (1, 2, 1),
    "has_markers": (1, 3, 1), "marks_recursively": (1, 11, 8)}
MARKED = {"two": (1, 2, 0), "recursive": (1, 10, 7), "outer": (1, 13, 4), "empty": (1, 0, 0),
          "keeps the flags": (1, 0, 0)}


def lengths(folder, ring, calls=CALLS):
    flags = {0: "-c", 3: "-DAS_PROGRAM"}[ring]
    return build(folder, f"lengths{ring}", f"gcc -DCALLS={calls} {flags}", SOURCES / "lengths.S")


def regions(run, command=0):
    """{name: (calls, each event's value...)}"""
    found = {}
    for each in run.of("region", command=command):
        found[each["name"]] = (*found.get(each["name"], [each["calls"]]), each.get("value"))
    return found


def times(calls, table):
    return {name: tuple(calls * figure for figure in figures) for name, figures in table.items()}


@pytest.fixture(scope="module")
def leaving(tmp_path_factory):
    return build(tmp_path_factory.mktemp("leaving"), "leaving", "g++ -O2", SOURCES / "leaving.cpp")


@pytest.mark.parametrize("model", MODELS)
def test_functions_and_markers_give_calls_times_their_lengths(model, tmp_path):
    options = " ".join(f"--function {name}" for name in FUNCTIONS)
    run = bareperf(" ; ".join(f"{EXACT} {options} {lengths(tmp_path, ring)}" for ring in (0, 3)),
                   model=model)
    assert regions(run, 0) == regions(run, 1) == times(CALLS, {**FUNCTIONS, **MARKED})
    assert all(each["exact"] for each in run.of("region"))


@pytest.mark.slow
@pytest.mark.parametrize("ring", [0, 3])
def test_a_million_calls_are_as_exact(ring, tmp_path):
    run = bareperf(f"{EXACT} --warmup 0 --function has_markers {lengths(tmp_path, ring, 10 ** 6)}")
    assert regions(run) == times(10 ** 6, {"has_markers": FUNCTIONS["has_markers"], **MARKED})


@pytest.mark.parametrize("model", ["skylake", "k8", "zen4"])
def test_each_region_has_all_events_and_the_whole_run_has_no_probes(model, tmp_path):
    program = lengths(tmp_path, 3)
    subprocess.run([program], check=True)
    run = bareperf(f"stat --function ten {program} ; stat {program}", model=model)
    assert run.counts(0)["instructions"] == run.counts(1)["instructions"]
    ten = {each["event"]: each["value"] for each in run.of("region", command=0, name="ten")}
    assert tuple(ten) == SEVEN_EVENTS and ten["instructions"] == 60 * CALLS
    assert 0 < ten["cycles"] < run.counts(0)["cycles"]
    assert ten["ref-cycles"] < run.counts(0)["ref-cycles"]


@pytest.mark.slow
@pytest.mark.parametrize("way, calls", [("throws", 3), ("jumps", 3), ("yields", 9), ("exits", 1),
                                        ("forks", 3)])
def test_a_function_ends_where_it_is_left_and_has_nothing_of_others(way, calls, leaving):
    run = bareperf(" ; ".join(f"stat -e instructions --function ways::{way} {leaving} {way} {sizes}"
                              for sizes in ("1000 1000", "3000 1000", "1000 9000")))
    base, more_inside, more_between = (regions(run, at)[f"ways::{way}"] for at in range(3))
    assert base == more_between and more_inside == (calls, base[1] + calls * 2 * 2000)


def test_a_function_that_never_returns_is_counted_to_its_last_instruction(tmp_path):
    source = write(tmp_path, "exits.asm", "global _start\n_start: call exits\n"
                   "exits: mov eax, 60\n xor edi, edi\n syscall")
    assert regions(bareperf(f"{EXACT} --function exits {source}")) == {"exits": (1, 3, 1)}


def test_cxx_names_may_have_or_lack_their_arguments(leaving):
    names = {"ways::overloaded": 1000 + 5000, "ways::overloaded<int>": 1000,
             "void ways::overloaded<long>(long)": 5000, "ways::over*": 1000 + 5000,
             "_ZN4ways10overloadedIiEEvT_": 1000}
    options = " ".join(f"--function '{name}'" for name in names)
    found = regions(bareperf(f"stat -e instructions {options} {leaving} overloaded 1000 5000"))
    assert {name: found[name][1] // 6000 * 1000 for name in names} == names


def test_an_indirect_function_of_a_library_is_counted_and_not_its_resolver(tmp_path):
    source = write(tmp_path, "m.c", "#include <string.h>\nint main(int count, char **words) {"
                   "for (int i = 0; i < 7; i++) count += strspn(*words, *words); return !count; }")
    program = build(tmp_path, "m", "gcc -fno-builtin", source)
    assert regions(bareperf(f"{EXACT} --function strspn {program}"))["strspn"][0] == 7


@pytest.mark.parametrize("name, advice", [("ways::jump", "did you mean 'ways::jumps'"),
                                          ("jumps", "did you mean 'ways::jumps'"),
                                          ("leave_by_exception", "it may have been inlined")])
def test_an_unknown_function_is_an_error_with_advice(name, advice, leaving):
    run = bareperf(f"stat --function {name} {leaving} jumps 1 1", status=2)
    assert advice in error(run) and not run.counts()


def test_a_function_that_is_never_called_says_so_and_meets_no_expectation(tmp_path):
    line = f"{EXACT} --function never_called"
    workload = lengths(tmp_path, 0)
    run = bareperf(f"{line} {workload} ; {line} --expect 'branches@never_called < 5' {workload}",
                   status=1)
    assert run.statuses() == [0, 1] and regions(run)["never_called"] == (0, None, None)
    assert "'never_called' was never called" in run.stderr


@pytest.mark.parametrize("code, cause", [
    ('BAREPERF_BEGIN("a")', "a BEGIN had no END"), ('BAREPERF_END("a")', "an END came with no"),
    ('BAREPERF_END "a"\n BAREPERF_BEGIN "a"', "an END came with no"),
    ('mov ecx, 1 << 16\n.more: BAREPERF_BEGIN("a")\n loop .more', "a BEGIN had no END")])
def test_unbalanced_markers_are_refused(code, cause, tmp_path):
    source = assembly(tmp_path, "u.asm", f'%include "bareperf.inc"\n{code}')
    run = bareperf(f"{EXACT} {source}", status=1)
    assert "'a' is refused" in error(run) and cause in error(run)
    assert regions(run)["a"][1:] == (None, None) and run.counts()


def test_expect_and_diff_name_a_region(tmp_path):
    for calls in (10, 11):
        run = bareperf(f"{EXACT} --expect 'instructions@outer == 130' --function ten",
                       lengths(tmp_path, 0, calls), log=tmp_path / f"{calls}.log",
                       status=calls - 10)
        assert run.one("expect")["region"] == "outer"
    rows = bareperf("diff 10.log 11.log", cwd=tmp_path, status=1).stdout.splitlines()
    assert {"! instructions@outer 130 143 +13", "! calls@ten 60 66 +6",
            "instructions@empty 0 0"} <= {" ".join(row.split()) for row in rows}
    assert "did you mean 'outer'" in error(bareperf(
        f"{EXACT} --expect 'branches@outre < 1' {lengths(tmp_path, 0)}", status=2))


def test_a_name_stays_text_in_every_layout(tmp_path):
    name = '=a,"b" %d {c}\\'
    literal = json.dumps(name)
    source = write(tmp_path, "n.c", "#include <bareperf.h>\nvoid workload_run(void) {"
                   f'for (int i = 0; i < 4; i++) {{ BAREPERF_BEGIN({literal}); __asm__("nop");'
                   f"BAREPERF_END({literal}); }} }}")
    line = "stat -e instructions"
    unrolled = {"CFLAGS": "-funroll-loops"}
    text, comma, as_json = (bareperf(f"{line} {layout} {source}", env=unrolled).stdout
                            for layout in ("", "-x,", "-j"))
    assert f"Region '{name}', 4 calls" in text and "1.00 a call" in text
    assert list(csv.reader(comma.splitlines()))[1][-3:] == [f"'{name}", "4", "1.00"]
    row = json.loads(as_json.splitlines()[1])
    assert (row["region"], row["calls"], row["per-call"]) == (name, 4, 1)


@pytest.mark.parametrize("model", ["skylake", "zen2"])
def test_prctl_stops_the_counters_and_the_samples(model, leaving):
    run = bareperf(" ; ".join([*(f"stat {leaving} prctl {sizes}" for sizes in (
        "100000 100000", "300000 100000", "100000 400000")),
        f"record -e instructions -c 10007 {leaving} prctl 100000 9000000"]), model=model)
    base, more_inside, more_between = map(run.counts, range(3))
    assert more_between["instructions"] == base["instructions"]
    assert more_between["ref-cycles"] == pytest.approx(base["ref-cycles"], rel=0.01)
    assert more_inside["instructions"] - base["instructions"] == 3 * 2 * 200_000
    assert run.one("profile")["samples"] == pytest.approx(base["instructions"] / 10007, rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["skylake", "zen2", "zen4"])
def test_record_samples_only_inside_a_function(model, leaving):
    record = "record -e instructions -c 10007 --function"
    run = bareperf(f"{record} hot_20 hotspots ; {record} ways::yields {leaving} yields 1000000 "
                   "1000000", model=model)
    for command, (name, events) in enumerate([("hot_20", 2_000_000), ("work", 18_000_000)]):
        hottest, profile = run.of("function", command=command)[0], run.one("profile",
                                                                           command=command)
        assert name in hottest["name"] and hottest["percent"] > 99
        assert profile["events"] == pytest.approx(events, rel=0.001)
        assert profile["samples"] == pytest.approx(events / 10007, rel=0.02)


def test_a_call_that_cannot_be_followed_is_refused(tmp_path):
    program = build(tmp_path, "unseen", "g++ -O2 -s -rdynamic -static-libgcc -static-libstdc++ "
                    "-Wl,--exclude-libs,ALL", SOURCES / "unseen.cpp")
    line = f"{EXACT} --function watched {program}"
    run = bareperf(f"{line} returns ; {line} jumps ; {line} throws ; {line} coroutine ; "
                   f"{line} generated ; {EXACT} --function load {program} faults", status=2)
    assert run.statuses() == [0, 1, 1, 1, 2, 0] and regions(run)["watched"][0] == 3
    assert all("could not be followed" in error(run, command) for command in (1, 2, 3))
    assert "it changes the code" in run.stderr


def test_a_function_may_not_have_a_markers_name(tmp_path):
    source = assembly(tmp_path, "u.asm", '%include "bareperf.inc"\nBAREPERF_BEGIN("workload_run")\n'
                      'BAREPERF_END("workload_run")')
    assert "told apart" in error(bareperf(f"{EXACT} --function workload_run {source}", status=2))


SHORT_CALLS = """
__attribute__((noipa)) void leaf(long n) { asm volatile("nop; 1: dec %0; jnz 1b" : "+r"(n)); }
__attribute__((noipa)) void outer(void) { leaf(100); leaf(100); asm volatile(""); }
int MAIN(void) { for (int i = 0; i < 10000; i++) outer(); return 0; }
"""


def test_the_breakpoints_of_short_calls_are_in_no_profile(tmp_path):
    ring_0, ring_3 = (write(tmp_path, f"{name}.c", SHORT_CALLS.replace("MAIN", name))
                      for name in ("workload_run", "main"))
    run = bareperf(f"record -e instructions -c 997 --function leaf {ring_0} ; "
                   f"record -c 997 --function outer {ring_3}")
    assert run.one("profile", command=0)["samples"] == pytest.approx(20_000 * 202 / 997, rel=0.08)
    hottest = run.of("function", command=1)[0]
    assert hottest["name"] == "leaf" and hottest["percent"] > 75, "the rest is skid"


def test_regions_are_not_exact_where_the_work_clock_may_steer_the_program():
    run = bareperf(f"{EXACT} --clock work --function '*nanosleep' sleep 0.001")
    assert all("--clock work" in each["doubt"] for each in run.of("region"))
    assert run.of("region") and all(each["exact"] for each in run.of("count"))
