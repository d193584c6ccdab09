"""docs/examples/tasks: the library in a kernel with two CPUs, preemption and migration."""

import re

import pytest
from support import SEVEN_EVENTS
from support.library import boot

ROUNDS = [600_000, 900_000, 1_200_000]
PERIOD = 10_000
COUNT = re.compile(r"^ *([\d,]+|<not counted>)  (\S+)(?:  # (.*))?$", re.MULTILINE)


def run(model, fault=None):
    return boot("examples/tasks.elf", model, cpus=2, fault=fault)


def tasks_of(text):
    """For each, its count and its note by event."""
    return [{event: (value.replace(",", ""), note) for value, event, note in COUNT.findall(part)}
            for part in re.split(r"Task \d, after", text)[1:]]


def assert_exact_instructions(text):
    assert [task["instructions"] for task in tasks_of(text)] == [
        (str(11 * rounds + 1), "") for rounds in ROUNDS]
    assert sum(map(int, re.findall(r"after (\d+) migrations", text))) >= 3
    assert [int(cycles) > 0 for cycles in re.findall(r"CPU \d: (\d+) cycles", text)] == [True] * 2


def assert_a_sample_or_a_skip_for_each_period(text):
    samples, skipped, instructions = map(int, re.search(
        r"samples: (\d+), and (\d+) skipped, in (\d+) instructions", text).groups())
    assert samples > 8 and samples + skipped == instructions // PERIOD
    assert instructions < 11 * ROUNDS[-1]  # The full buffer paused the counter.


@pytest.mark.slow
@pytest.mark.parametrize("model", ["yonah", "skylake", "zen4"])
def test_each_tasks_instructions_are_exact_beside_a_counter_of_the_whole_cpu(model):
    assert_exact_instructions(run(model))


@pytest.mark.slow
def test_on_k7_the_rotated_events_are_within_three_percent_of_their_counts_alone():
    text = run("k7")
    assert_exact_instructions(text)
    assert_a_sample_or_a_skip_for_each_period(text)
    first = tasks_of(text)[0]
    alone = {event: int(value) for value, event in re.findall(r"^(\d+) (\S+)$", text, re.MULTILINE)}
    assert tuple(first) == tuple(alone) == SEVEN_EVENTS
    assert alone["branches"] == 3 * ROUNDS[0] + 1
    rotated = {event: int(value) for event, (value, note) in first.items() if "estimated" in note}
    assert set(rotated) == set(SEVEN_EVENTS) - {"instructions", "ref-cycles"}
    assert rotated == pytest.approx({event: alone[event] for event in rotated}, rel=0.03)
    # The TSC stands in for ref-cycles, and sees the kernel's ticks but no other task's turn.
    assert int(first["ref-cycles"][0]) == pytest.approx(alone["ref-cycles"], rel=0.25)


@pytest.mark.slow
def test_late_interrupts_are_never_taken_for_another_source():
    """The example panics on one that is."""
    text = run("zen4", "late-pmi")
    assert_exact_instructions(text)
    assert_a_sample_or_a_skip_for_each_period(text)


def test_the_example_says_that_it_needs_a_usable_pmu():
    assert "MSRs fault" in boot("examples/tasks.elf", "k7", status=3, cpus=2, fault="msr-gp")


@pytest.mark.slow
def test_the_example_prints_no_count_of_a_counter_that_is_narrower_than_it_claims():
    text = boot("examples/tasks.elf", "skylake", status=3, cpus=2, fault="narrow")
    assert "their count is not valid" in text
