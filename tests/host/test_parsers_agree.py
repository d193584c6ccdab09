"""The host and the image read a command's words alike, and print the same help."""

import random
import subprocess

from bareperf_host.cli import help
from bareperf_host.errors import BadRequest
from bareperf_host.options import grammar, usage
from support import ROOT, bareperf

IMAGE_COMMANDS = [table for table in map(usage.find, usage.commands()) if not table.on_host]
SOURCES = ["tests/host/parse_options.c", "kernel/request/options.c", "lib/format.c", "lib/number.c",
           "lib/problem.c", "lib/string.c"]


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
    subprocess.run(["gcc", "-I.", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                    "-o", tmp_path / "parse", *SOURCES], cwd=ROOT, check=True)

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


def test_each_commands_help_is_the_same_from_both(tmp_path):
    conf = tmp_path / "bareperf.conf"
    conf.write_text("".join(f"help {table.name}\n" for table in IMAGE_COMMANDS))
    run = bareperf("origin=emulator", file=conf)
    assert run.stdout == "".join(map(help.of_command, IMAGE_COMMANDS))
