"""Metrics, top-down, and the events beside the core's."""

import json
import math
import re
import shutil

import pytest

from event_tables import binary, linux
from support import bareperf, tables
from support.workloads import EXAMPLES, build, write

LEVEL_1 = {"chase 8M": "backend_bound", "branchy 100000": "bad_speculation",
           "sprawl": "frontend_bound"}


def values(run, command=0, **fields):
    return {each["name"]: float(each["value"])
            for each in run.of("metric", command=command, **fields) if "value" in each}


@pytest.fixture
def offline(tmp_path):
    """An environment with the emulator at hand, but no tables and no mirror."""
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/emulator").symlink_to(tables.tables.paths.cache("emulator"))
    return {"BAREPERF_CACHE": str(tmp_path / "cache"), "DEBIAN_MIRROR": f"file:{tmp_path}/none"}


def test_a_metric_of_ones_own_reaches_every_output(offline):
    stat = ("stat --metric 'half=instructions / 4 - 0.5' "
            r"--metric 'both=-half * branch\-instructions'")
    run = bareperf(f"{stat} --expect 'half == 499.5' --expect 'both < -499000' loop 1000 ; "
                   f"{stat} -x, loop 1000 ; {stat} -j loop 1000 ; "
                   f"{stat} --expect 'half>500' loop 1000 ; "
                   f"{stat} --sweep n=2,4 loop {{n}}", env=offline, status=1)
    assert values(run) == {"half": 499.5, "both": -499500} and run.statuses() == [0, 0, 0, 1, 0]
    assert not run.one("metric", command=0, name="half")["modelled"] and "fetch" not in run.stderr
    lines = run.stdout.splitlines()
    assert ",,,,,499.500,half" in lines
    in_json = [json.loads(each)["metric-value"] for each in lines if '"metric":' in each]
    assert in_json == [499.5, -499500]
    assert [each["value"] for each in run.of("metric", command=4, name="half")] == [0.5, 1.5]


@pytest.mark.parametrize("options, status, cause", [
    ("--metric a=cycels", 2, "in the metric a, unknown event 'cycels'"),
    ("--metric a=b --metric b=a", 2, "by way of itself"),
    ("--metric a=1+", 2, "is missing at the end"),
    ("--metric a=#smt", 2, "unknown constant"),
    ("--metric 1", 2, "NAME=EXPRESSION"),
    ("--metric a=1 --metric A=2", 2, "twice"),
    ("--metric a=instructions/0", 77, "divides by 0"),
    ("--metric a=r0879", 77, "r0879: the emulator does not model it"),
    ("-d --expect insn_per_cycle>1", 2, "add it to -M"),
    ("--expect instructions>1.5", 2, "whole number")])
def test_what_is_wrong_with_a_metric_is_named(options, status, cause):
    assert cause in bareperf("stat", *options.split(), "loop", "10", status=status).stderr


def test_offline_the_built_in_names_work_and_the_way_to_the_rest_is_told(offline):
    run = bareperf("stat -d -M insn_per_cycle -e br_inst_retired.near_call loop 10 ; "
                   "stat --topdown ; stat -M tma_retiring", env=offline, status=None)
    assert run.statuses() == [0, 77, 2] and "insn_per_cycle" in values(run)
    assert all("`bareperf tables`" in each["message"] for each in run.of("error"))
    assert "lately" in bareperf("list metrics", env=offline).stderr
    assert "fetch" not in bareperf("stat loop 10 ; list cache", env=offline).stderr


def test_a_damaged_file_is_refused(tmp_path):
    (tmp_path / "bareperf.tables").write_bytes(tables.file().read_bytes()[:-9])
    assert "damaged" in bareperf("stat", file=tmp_path / "bareperf.tables", status=2).stderr


@pytest.mark.parametrize("model", ["skylake", "icelake", "zen4"])
def test_level_1_adds_up_and_blames_the_right_part(model):
    tables.file()
    run = bareperf(" ; ".join(f"stat --topdown {each}" for each in LEVEL_1), model=model)
    for command, (workload, blamed) in enumerate(LEVEL_1.items()):
        shares = values(run, command)
        bottleneck = run.one("metric", command=command, bottleneck=True)
        assert sum(shares.values()) == pytest.approx(100, abs=0.1)
        assert bottleneck["name"] == max(shares, key=shares.get) and blamed in bottleneck["name"]
        assert f"bareperf record -e {bottleneck['sample']} {workload}\n" in run.stdout
        assert run.one("time", command=command)["passes"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("model", ["skylake", "icelake", "zen4", "alderlake", "lunarlake"])
def test_level_2_divides_level_1_and_tells_memory_from_the_core(model):
    tables.file()
    run = bareperf("stat --td-level 2 chase 1M ; stat --td-level 2 branchy 10000", model=model)
    for command, blamed in enumerate(["memory", "mispredicts"]):
        shares = values(run, command)
        for name in (each["name"] for each in run.of("metric", command=command, level=1)):
            parts = values(run, command, parent=name).values()
            assert name == "smt_contention" or sum(parts) == pytest.approx(shares[name], abs=0.5)
        assert blamed in run.one("metric", command=command, level=2, bottleneck=True)["name"]


def test_each_kind_of_core_has_its_own_formulas():
    tables.file()
    run = bareperf("stat -a -e instructions --topdown branchy 10000", model="alderlake", smp=2)
    blamed = [each["name"] for each in run.of("metric", bottleneck=True)]
    assert blamed == ["tma_bad_speculation"] * 2
    assert [each["event"] for each in run.of("total")] == ["instructions"]
    assert "topdown-" in str(run.counts(cpu=0)) and "topdown-" not in str(run.counts(cpu=1))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["alderlake", "lunarlake"])
def test_a_core_whose_list_has_no_formulas_gets_nearly_the_same_tree(model, tmp_path):
    listed = tables.file().with_name("lists")
    shutil.copytree(listed / model, tmp_path / model, ignore=shutil.ignore_patterns("*metric*"))
    head, *lines = (listed / "mapfile.csv").read_text().splitlines(keepends=True)
    (tmp_path / "mapfile.csv").write_text(head + "".join(
        line for line in lines if f",{model}," in line))
    plain = tmp_path / "bareperf.tables"
    plain.write_bytes(binary.file(*linux.read(tmp_path), ""))
    vendors, ours = (bareperf("stat -a --td-level 2 branchy 10000", model=model, smp=2, file=file,
                              status=None) for file in (None, plain))
    for cpu, rows in enumerate([12, 4]):
        shares, wanted = values(ours, cpu=cpu), values(vendors, cpu=cpu)
        assert len(shares) == rows
        assert shares == pytest.approx({name: wanted[name] for name in shares}, abs=2)


@pytest.mark.parametrize("model", ["icelake", "kvm-intel"])
def test_a_region_has_a_tree_without_the_register(model):
    tables.file()
    run = bareperf("stat --topdown --function branchy "
                   "--expect 'tma_bad_speculation@branchy > 40' branchy 5000", model=model)
    assert {each["status"] for each in run.of("metric")} == {"substitute"}
    assert sum(values(run, region="branchy").values()) == pytest.approx(100, abs=0.1)


def by_formula(name, listed, counts):
    """NaN if it needs what is not among the counts."""
    known = {"#smt_on": 0, "#core_wide": 1, "#num_cpus_online": 1,
             "inst_retired.any": counts.get("instructions", math.nan),
             "cpu_clk_unhalted.thread": counts.get("cycles", math.nan),
             **{event.lower(): value for event, value in counts.items()},
             "duration_time": counts.get("duration_time", math.nan) / 1e9}

    def value_of(word):
        if word in listed:
            return tables.evaluate(listed[word]["MetricExpr"], value_of)
        return known.get(word.lower(), math.nan)

    scale = re.match(r"[\d.]+(e-?\d+)?", listed[name].get("ScaleUnit", "1"))[0]
    return value_of(name) * float(scale)


@pytest.mark.slow
@pytest.mark.parametrize("model, folder", [("skylake",) * 2, ("icelake",) * 2, ("zen4", "amdzen4")])
def test_every_metric_of_a_cpu_is_its_formula_or_says_why_not(model, folder):
    listed = {row["MetricName"]: row for row in tables.rows(folder) if "MetricName" in row}
    run = bareperf(" ; ".join(f"stat -M {name} branchy 2000" for name in listed), model=model,
                   status=None)
    compared = 0
    for command, name in enumerate(listed):
        metric, counts = run.one("metric", command=command), run.counts(command)
        assert "value" in metric or metric["reason"]
        if "has_event" in listed[name]["MetricExpr"] or "energy" in str(counts):
            continue
        if "value" in metric and not math.isnan(wanted := by_formula(name, listed, counts)):
            assert float(metric["value"]) == pytest.approx(wanted, abs=1e-8), name
            compared += 1
    print(model, compared, "of", len(listed))
    assert compared > 30


def test_the_gate_and_the_page_take_metrics(tmp_path):
    for name, weight in (("a", 1), ("b", 2)):
        bareperf(f"stat --metric work={weight}*instructions loop 50", log=tmp_path / f"{name}.log")
    gate = bareperf("diff --fail-above work=50 a.log b.log", cwd=tmp_path, status=1)
    assert "+100.00%" in gate.stdout
    bareperf("diff -t 10 a.log b.log", cwd=tmp_path, status=1)
    bareperf("report a.log --html a.html", cwd=tmp_path)
    assert ">work<" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize("model", ["skylake", "zen4"])
def test_energy_is_in_joules_across_a_wrap_of_the_meter(model):
    """The model's package takes 15 W and half a nanojoule an instruction, and soon wraps."""
    run = bareperf("stat -x, -r 8 -e power/energy-pkg/,duration_time,power/energy-psys/ "
                   "--expect 'power/energy-pkg/ == 0.018+-2%' loop 3000000", model=model)
    energy = run.one("count", event="power/energy-pkg/")
    assert energy["readings"] == pytest.approx([15 * 1000 + 3000] * 8, rel=0.02)
    assert energy["unit"] == "uJ" and "whole package" in energy["note"] and ",Joules," in run.stdout
    assert run.one("count", event="power/energy-psys/")["status"] == "not-supported"


def test_the_l3_counts_every_line_that_comes_from_memory():
    tables.file()
    run = bareperf("stat -e l3_lookup_state.l3_miss,amd_l3/event=4,umask=0xfe/,amd_l3/event=0x77/ "
                   f"{EXAMPLES}/matrix.c rows", model="zen4")
    misses, hits, unmodelled = run.of("count")
    assert misses["value"] == pytest.approx((16 << 20) // 64, abs=200) and hits["value"] < 200
    assert "share this L3" in misses["note"] and unmodelled["status"] == "not-supported"


@pytest.mark.slow
def test_a_stick_holds_the_tables(tmp_path):
    tables.file()
    bareperf("image -o tree.efi --run 'stat --topdown'", cwd=tmp_path)
    assert tables.file().read_bytes() in (tmp_path / "tree.efi").read_bytes()


def test_a_metric_keeps_the_label_of_a_substitute_that_is_counted_anyway():
    run = bareperf("stat -d chase 2M", model="kvm-intel")
    assert run.one("metric", name="llc_miss_rate")["status"] == "substitute"


@pytest.mark.parametrize("options", ["--metric x=ex_ret_ucode_ops/instructions",
                                     "--metric x=retiring*2", "-e ex_ret_ucode_ops/cmask=1/"])
def test_the_tables_come_wherever_their_name_stands(options):
    tables.file()
    bareperf(f"stat {options} loop 10", model="zen4")


def test_a_team_reads_a_shared_meter_once():
    run = bareperf("stat -a --together -e power/energy-pkg/,power_core/energy-core/ "
                   r"--metric 'watts=power@energy\-pkg@ / duration_time' "
                   "--expect 'watts == 18+-2%' --expect 'power/energy-pkg/ < 1' loop 1000000",
                   model="zen4", smp=2)
    assert ["power/energy-pkg/" in run.counts(cpu=cpu) for cpu in (0, 1)] == [True, False]
    assert "power_core/energy-core/" in run.counts(cpu=1) and len(run.of("expect")) == 2
    assert float(run.one("metric_total")["value"]) == pytest.approx(18, rel=0.02)
    assert re.search(r"^total .*energy-pkg/ +# +1[78]\.\d+ +W", run.stdout, re.MULTILINE)


def test_a_pause_is_left_out_of_the_energy(tmp_path):
    source = write(tmp_path, "pause.c", """#include <sys/prctl.h>
        int main(void) {
            prctl(PR_TASK_PERF_EVENTS_DISABLE);
            for (volatile int i = 0; i < 1000000; i++) {}
            return prctl(PR_TASK_PERF_EVENTS_ENABLE);
        }""")
    program = build(tmp_path, "pause", "gcc -static", source)
    run = bareperf("stat -e power/energy-pkg/,duration_time", program, model="zen4")
    microjoules, nanoseconds = run.counts().values()
    assert 14 * nanoseconds / 1000 - 50 < microjoules < 25 * nanoseconds / 1000 + 50


def test_they_may_be_in_a_group_and_have_a_name():
    run = bareperf("stat -e '{slots,cpu/topdown-retiring,name=r/,power/energy-pkg,name=e/,cycles}' "
                   "loop 100000 ; stat -e '{cycles,power/energy-psys/},branches' loop 9 ; "
                   "stat -e power/energy-pkg/ --expect 'power/energy-ram/ < 1'",
                   model="icelake", status=2)
    assert list(run.counts(0)) == ["slots", "r", "e", "cycles"] and all(run.counts(0).values())
    assert run.one("time", command=0)["passes"] == 1 and run.counts(1) == {"branches": 9}


def test_list_shows_the_events_beside_the_cores():
    run = bareperf("list energy-pkg ; list topdown-retiring", model="icelake")
    assert "power/energy-pkg/" in run.stdout and "topdown-retiring" in run.stdout
