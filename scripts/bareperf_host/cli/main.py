"""The command line: reads it, hands it to a host command or a live run, and ends cleanly."""

import contextlib
import importlib
import io
import os
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FrameType

from .. import build, paths
from ..commands import live
from ..errors import DISK_FULL, BadRequest, Failure, Status, note
from ..options import command, grammar, machine, suite, usage
from ..options.command import Command
from ..options.host_commands import SURVEY_LOG
from ..options.suite import SETTING

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Signalled(BaseException):
    """Unwinds the stack, so that the machine is stopped and scratch files go."""


def _help(topics: Sequence[str]) -> str:
    from . import help
    if topics and topics[0].lower() == "faults":
        return help.of_faults()
    return help.of_command(usage.find(topics[0])) if topics else help.overview()


def _read_leading_words(argv: Sequence[str]) -> tuple[list[grammar.Option], list[str], list[str]]:
    """The machine options, the image's NAME=VALUE settings, and the words of the commands."""
    settings = []
    given, words = grammar.parse(machine.OVERVIEW, argv)
    while words and SETTING.fullmatch(words[0]):
        settings.append(words[0])
        more, words = grammar.parse(machine.OVERVIEW, words[1:])
        given += more
    return given, settings, words


def _split_commands(words: Sequence[str]) -> list[list[str]]:
    """A single word may hold a whole request, such as 'info; stat loop 1000'."""
    if len(words) == 1 and re.search(r"[\s;]", words[0]):
        return command.split_text(words[0])
    return command.split_words(words)


def _advice(option: str, commands: list[Command]) -> str:
    if any(each.name == "image" for each in commands):
        return "; for an image it belongs in --run"
    return "; --timeout limits the whole run" if option == "--limit" else ""


def _pass_on(given: Sequence[grammar.Option], commands: list[Command]) -> None:
    """They go first, so that a command's own option wins."""
    for row, value, _ in reversed([each for each in given if each.row.name in machine.PASSED_ON]):
        takers = [each for each in commands if row.name in each.usage.options]
        if not takers:
            raise BadRequest(f"none of the commands has a {row.name}" + _advice(row.name, commands))
        words = (row.name,) if value is None else (row.name, value)
        for each in takers:
            each.options.insert(0, grammar.Option(each.usage.options[row.name], value, words))


def _run_on_host(commands: list[Command], chosen: machine.MachineOptions,
                 leading: Sequence[str]) -> int:
    """LEADING are the names of the machine options that were given, and the settings."""
    own = next(each for each in commands if each.usage.on_host)
    if len(commands) > 1:
        raise BadRequest(f"{own.name} runs on the host, so ';' cannot join it to other commands")
    if own.mistake:
        raise own.mistake
    if unused := [word for word in dict.fromkeys(leading) if word not in own.usage.machine_options]:
        note(f"{own.name} has no use for {', '.join(unused)}")
    module = importlib.import_module(f"..commands.{own.name}", __package__)
    return int(module.main(own, chosen, **grammar.fields(own.options)))


def _dispatch(argv: Sequence[str]) -> int:
    given, settings, words = _read_leading_words(argv)
    commands = [command.parse(each, given) for each in _split_commands(words)]
    given += [option for each in commands for option in each.machine_options]
    if any(option.row.name == "--help" for option in given):
        print(_help([each.name for each in commands[-1:]]), end="")
        return Status.OK
    if [each.name for each in commands] == ["help"]:
        print(_help(commands[0].operands), end="")
        return Status.OK
    if any(option.row.name == "--version" for option in given):
        print(f"bareperf {build.version()}")
        return Status.OK
    commands = list(suite.expand(commands, settings, given))
    chosen = machine.from_given(given)
    _pass_on(given, commands)
    if any(each.usage.on_host for each in commands):
        return _run_on_host(commands, chosen, settings + [
            option.row.name for option in given if option.row.name not in machine.PASSED_ON])
    if chosen.on == "labgrid":
        from ..commands import lab
        from ..machines import labgrid
        if not (found := labgrid.find(chosen.device)).is_named:
            return lab.run(found, settings, commands, chosen)
    if any(each.is_of_survey for each in commands) and not chosen.log:
        chosen.log = Path(SURVEY_LOG)
        note(f"the log goes to {SURVEY_LOG}")
    return live.run(settings, commands, chosen)


def _raise_signalled(number: int, _frame: FrameType | None) -> None:
    for each in ENDING_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise Signalled(number)


def _die_of(number: int) -> int:
    """Ends by the signal itself, which tells a calling shell to stop its script too."""
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    return Status.FAILED


def _explanation(error: OSError) -> str:
    """A failed write names no file. Those that get here were to scratch files or to the cache."""
    if error.errno in DISK_FULL and (advice := paths.advice_on_full_disk()):
        return advice
    return f"{error.filename or 'standard output'}: {error.strerror}"


def _guarded(argv: Sequence[str]) -> int:
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
        return status
    except Failure as failure:
        note(str(failure))
        return failure.status
    except BrokenPipeError:
        raise
    except OSError as error:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        note(_explanation(error))
        return Status.BAD_REQUEST


def main(argv: Sequence[str]) -> int:
    if not argv:
        print(_help([]), end="", file=sys.stderr)
        return Status.BAD_REQUEST
    if sys.stdout is None or sys.stderr is None:
        return Status.BAD_REQUEST
    if sys.stdin is None:
        os.open(os.devnull, os.O_RDONLY)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _raise_signalled)
    try:
        return _guarded(argv)
    except Signalled as signalled:
        return _die_of(signalled.args[0])
    except BrokenPipeError:
        return _die_of(signal.SIGPIPE)
