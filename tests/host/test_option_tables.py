"""The reader of .def files, the grammar of options, and what is made from a table."""

import re
import subprocess

import pytest

from bareperf_host.cli import help
from bareperf_host.errors import BadRequest
from bareperf_host.options import command, def_file, grammar, usage
from bareperf_host.options.table import CHOICE, FLAG, TEXT, Row, Usage
from support import ROOT

TABLE = Usage("try", "[OPTIONS]", "A summary.", "Details,\n  as they are.\n", (
    Row("-r", "--repeat", "N", TEXT, "x" * 30 + " " + "y" * 30 + " z"),
    Row("-a", "--all", "", FLAG, "w" * 55 + " well-known"),
    Row("", "--all-cpus", "", FLAG, "more"),
    Row("", "-asm", "TEXT", TEXT, "one dash"),
    Row("", "-no_mem", "", FLAG, "likewise"),
    Row("-k", "--kept-out-of-the-help", "", FLAG, "")), on_host=False)


def test_a_def_file_is_read_without_its_comments(tmp_path):
    (tmp_path / "t.def").write_text('/* One,\n * it\'s long. */\nA(b, "c\\n"\n  /* Two. */\n'
                                    '  "/* d */",\n'
                                    "  E(f.g[H], 4 * MIB, 7));\nA()\n")
    assert def_file.read(tmp_path / "t.def") == [
        ["A", "b", "c\n/* d */", ["E", "f.g[H]", "4 * MIB", 7]], ["A"]]


@pytest.mark.parametrize("name", [name for name in usage.commands()
                                  if not usage.find(name).on_host])
def test_the_c_preprocessor_finds_the_same_options(name):
    expanded = subprocess.check_output(
        ["cpp", "-P", "-DUSAGE(...)=__VA_ARGS__", "-DOPTION(letter,name,...)=@ letter name",
         ROOT / "kernel" / "commands" / f"{name}.def"], text=True)
    assert re.findall(r'@ "(.*?)" "(.*?)"', expanded) == [
        (row.letter, row.name) for row in usage.find(name).rows]


@pytest.mark.parametrize("line, options, rest", [
    ("--repeat 3 x -a", ["--repeat 3"], ["x", "-a"]),
    ("--REPEAT=a=b --Re=", ["--repeat a=b", "--repeat "], []),
    ("--all --all- --k", ["--all None", "--all-cpus None", "--kept-out-of-the-help None"], []),
    ("-kar5 -ar -a", ["--kept-out-of-the-help None", "--all None", "--repeat 5", "--all None",
                      "--repeat -a"], []),
    ("-r=5 -rep", ["--repeat =5", "--repeat ep"], []),
    ("-ASM=nop -n", ["-asm nop", "-no_mem None"], []),
    ("-a -- -a", ["--all None"], ["-a"]),
    ("- -a", [], ["-", "-a"]),
])
def test_words_are_read_by_the_grammar(line, options, rest):
    found, left = grammar.parse(TABLE, line.split())
    assert ([f"{option.row.name} {option.value}" for option in found], left) == (options, rest)


@pytest.mark.parametrize("word, message", [
    ("-repeat", "did you mean '--repeat'"), ("-rEPEAT=3", "unknown"), ("-R", "unknown"),
    ("-az", "unknown"), ("-as", "unknown"), ("-a=1", "unknown"), ("--\N{KELVIN SIGN}", "unknown"),
    ("--al", "ambiguous: it starts --all, --all-cpus"), ("--all=", "takes no value"),
    ("-ar", "needs a value"), ("--rep", "needs a value"),
])
def test_a_bad_word_is_refused(word, message):
    with pytest.raises(BadRequest, match=message):
        grammar.parse(TABLE, [word])


@pytest.mark.parametrize("words, left", [
    ("-go x", ["-g"]), ("-gaox", ["-g", "-a"]), ("-o=x -gc5", ["-g", "-c", "5"]),
    ("--OUT x", []), ("-ox -gevent", ["-g", "-e", "vent"])])
def test_taking_an_option_out_leaves_the_other_letters(words, left):
    parsed = command.parse(["record", *words.split()])
    assert (parsed.take("--output"), parsed.words()) == ("x", ["record", *left])


def test_a_row_of_the_host_sets_its_field_by_its_type():
    table = Usage("try", "", "", "", (Row("", "--quiet", "", FLAG, "less", "quiet"), Row(
        "", "--colour", "COLOUR", CHOICE, "which", "colour", words=("red", "green"))))
    given, _ = grammar.parse(table, ["--quiet", "--colour", "RED"])
    assert grammar.fields(given) == {"quiet": True, "colour": "red"}
    with pytest.raises(BadRequest, match="unknown colour 'blue'"):
        grammar.fields(grammar.parse(table, ["--colour=blue"])[0])


def test_after_a_workload_only_the_exact_name_is_a_machine_option():
    parsed = command.parse("stat --SMP 2 --file a/busybox busybox echo --Version --smp 3".split())
    assert parsed.operands == ["busybox", "echo", "--Version"]
    assert [option.value for option in parsed.machine_options] == ["2", "a/busybox", "3"]


def test_all_that_follows_a_program_from_the_path_is_its_own():
    parsed = command.parse("stat echo --help --smp 3".split())
    assert parsed.operands[1:] == ["--help", "--smp", "3"]


def test_a_bad_option_is_left_to_the_image(fake_qemu):
    fake_qemu.run("stat --json=1 -z loop ; info")
    assert fake_qemu.commands() == [["stat", "--json=1", "-z", "loop"], ["info"]]


def test_of_repeated_input_files_the_type_says_which_are_kept(fake_qemu, tmp_path):
    for name in "bcd":
        (tmp_path / name).write_text(name)
    fake_qemu.run("bench -code absent -code ./b -config ./c -config ./d")
    assert fake_qemu.commands() == [["bench", "-code", "b", "-config", "c", "-config", "d"]]


def test_the_layout_of_help():
    """The longest shown form has 14 columns, so 61 are left for the text."""
    assert help.of_command(TABLE) == (
        "usage: try [OPTIONS]\n\nA summary.\n\nDetails,\n  as they are.\n\nOptions:\n"
        f"  -r, --repeat N   {'x' * 30} {'y' * 30}\n"
        "                   z\n"
        f"  -a, --all        {'w' * 55}\n"
        "                   well-known\n"
        "  --all-cpus       more\n"
        "  -asm TEXT        one dash\n"
        "  -no_mem          likewise\n")
