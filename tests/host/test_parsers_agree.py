"""The host and the image read a command's words alike, and print the same help."""

import random
import subprocess

from bareperf_host.cli import help
from bareperf_host.errors import BadRequest
from bareperf_host.options import grammar, sweep, usage
from support import ROOT, bareperf

IMAGE_COMMANDS = [table for table in map(usage.find, usage.commands()) if not table.on_host]
LIBRARY = ["lib/format.c", "lib/number.c", "lib/problem.c", "lib/string.c"]


def build_filter(program, *sources):
    subprocess.run(["gcc", "-I.", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                    "-o", program, *sources, *LIBRARY], cwd=ROOT, check=True)


def random_word(chance, table):
    row = chance.choice(table.rows)
    letters = [each.letter[1] for each in table.rows if each.letter] + ["z"]
    word = chance.choice([
        row.name, row.name, row.name.upper(), row.name[:chance.randint(1, len(row.name))],
        row.letter or row.name, row.name[1:], f"-{row.name}", "7", "--", "-", "--é",
        "-" + "".join(chance.choices(letters, k=chance.randint(1, 3)))])
    return word + chance.choice(["", "", "", "", "=", "=a=b", "3"])


def on_the_host(table, words):
    try:
        options, operands = grammar.parse(table, words)
    except BadRequest:
        return "refused", []
    found = "".join(f"{option.row.name}({option.value or ''}) " for option in options)
    return f"{found}{len(operands)} operands", [word for each in options for word in each.words]


def test_random_words_mean_the_same_to_both(tmp_path):
    build_filter(tmp_path / "parse", "tests/host/parse_options.c", "kernel/request/options.c")

    def in_the_image(lines):
        text = "".join(f"{table.name} {' '.join(words)}\n" for table, words in lines)
        answers = subprocess.check_output(tmp_path / "parse", input=text, text=True).splitlines()
        assert len(answers) == len(lines), "parse_options.c lacks a table"
        return ["refused" if answer.endswith("refused") else answer for answer in answers]

    chance = random.Random(1)
    tables = chance.choices([table for table in IMAGE_COMMANDS if table.rows], k=20_000)
    lines = [(table, [random_word(chance, table) for _ in range(chance.randint(1, 4))])
             for table in tables]
    expected, passed_on = zip(*(on_the_host(*line) for line in lines))
    assert 5000 < expected.count("refused") < 15_000
    for line, host, image in zip(lines, expected, in_the_image(lines)):
        assert host == image, line[1]
    for line, host, image in zip(lines, expected, in_the_image(list(zip(tables, passed_on)))):
        assert host == "refused" or host.split()[:-2] == image.split()[:-2], line[1]


SWEEPS = {("a=x, ../y ,7",): ["x", "../y", "7"], ("a=1..3",): ["1", "2", "3"],
          ("a=0..20+8",): ["0", "8", "16"], ("a=4K..17k*2",): ["4096", "8192", "16384"],
          ("a=0,1..4*2",): ["0", "1", "2", "4"], ("a=1,2", "b=p,{a}"): ["1p", "1{a}", "2p", "2{a}"]}


def random_sweep(chance, name):
    def number():
        return chance.choice([str(chance.randrange(12))] * 8 + [
            "1K", "2kib", "0x1b", "1_000", "1_0", "7b", "-1", "1.5", "", " 3", "16777215T",
            "1" * 20])

    def item():
        return chance.choice([number(), "x", " {b} ", f"{number()}..{number()}",
                              f"{number()}..{number()}{chance.choice('+*')}{number()}"])
    return chance.choice([name] * 20 + ["", "a", "1", "c-d"]) + "=" + ",".join(
        item() for _ in range(chance.randint(1, 2)))


def test_sweeps_have_the_same_points_for_both(tmp_path):
    build_filter(tmp_path / "expand", "tests/host/expand_sweep.c", "kernel/request/sweep.c")
    chance = random.Random(1)
    cases = [("{a}{b}" if len(options) > 1 else "{a}", *options) for options in SWEEPS] + [
        ("{{a}}{b}{c-d}{A}{", *(random_sweep(chance, name) for name in "ab"[:chance.randint(1, 2)]))
        for _ in range(3000)]
    lines = subprocess.check_output(tmp_path / "expand", text=True,
                                    input="".join("\t".join(case) + "\n" for case in cases))
    in_the_image = [line.split("\t")[:-1] for line in lines.splitlines()]
    assert in_the_image[:len(SWEEPS)] == list(SWEEPS.values())
    assert 500 < in_the_image.count([]) < 2500
    for (word, *options), expanded in zip(cases, in_the_image, strict=True):
        points = sweep.points(options)
        assert [sweep.substitute(word, point) for point in points] == expanded, options


def test_each_commands_help_is_the_same_from_both(tmp_path):
    conf = tmp_path / "bareperf.conf"
    conf.write_text("".join(f"help {table.name}\n" for table in IMAGE_COMMANDS))
    run = bareperf("origin=emulator", file=conf)
    assert run.stdout == "".join(map(help.of_command, IMAGE_COMMANDS))
