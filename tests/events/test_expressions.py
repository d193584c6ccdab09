"""The image's parser and evaluator of perf's expressions, against Python's."""

import random
import subprocess
import zlib

import pytest

from support import ROOT, tables

SOURCES = ["tests/events/evaluate.c", "kernel/metric/expression.c", "kernel/metric/evaluate.c",
           "lib/problem.c", "lib/string.c", "lib/format.c", "lib/crc32.c"]


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    program = tmp_path_factory.mktemp("expressions") / "evaluate"
    subprocess.run(["gcc", "-I.", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                    *SOURCES, "-o", program], cwd=ROOT, check=True)

    def answers(expressions):
        lines = subprocess.check_output([program], input="\n".join(expressions) + "\n", text=True,
                                        env={"ASAN_OPTIONS": "detect_leaks=0"}).splitlines()
        return [each if each.startswith("error") else float.fromhex(each) for each in lines]

    return answers


def expected(expressions):
    return pytest.approx([tables.evaluate(each, lambda name: zlib.crc32(name.encode()) % 1000)
                          for each in expressions], rel=1e-9, nan_ok=True)


def test_every_metric_and_threshold_of_every_cpu(evaluate):
    """The hybrid parts' lists leave out one backslash, which perf's own converter puts in."""
    texts = [row[key].replace(",cpu=", r",cpu\=") for _, folder in tables.cpus()
             for row in tables.rows(folder) for key in ("MetricExpr", "MetricThreshold")
             if row.get(key)]
    distinct = sorted(set(texts))
    print(len(texts), "expressions, of which", len(distinct), "differ")
    assert len(distinct) > 1000 and evaluate(distinct) == expected(distinct)


def test_random_expressions(evaluate):
    seeded = random.Random(1)

    def made(depth):
        forms = ["{} + {}", "{} - {}", "{} * {}", "{} / {}", "({})", "min({}, {})", "max({}, {})",
                 "d_ratio({}, {})", "({} if {} > {} else {})"]
        if not depth or seeded.random() < 0.2:
            return seeded.choice(r"0 2 .5 1e3 2.5e-2 a.b x\-y cpu@e\,c\=1@k".split())
        return seeded.choice(forms).format(*(made(depth - 1) for _ in range(4)))

    expressions = [made(4) for _ in range(500)]
    assert evaluate(expressions) == expected(expressions)


def test_what_python_has_otherwise_and_what_is_refused(evaluate):
    answers = {"7 % 4 * 2": 6, "- -3 - -1": 4, "1 ^ 2 | 0": 0, "2 & 3 ^ 0": 1, "1 < 2 < 1": 0,
               "1 +": "error: a number, a name or ( is missing at the end",
               "(1": "error: ) is missing at the end",
               "1 2": "error: an operator is expected at '2",
               "1 if 2": "error: else is missing at the end",
               "min(1)": "error: a comma is expected at ')",
               "(" * 999: "error: it is more than 128 operations deep",
               "1+" * 999 + "1": "error: it is more than 128 operations deep"}
    assert dict(zip(answers, evaluate(answers))) == answers
