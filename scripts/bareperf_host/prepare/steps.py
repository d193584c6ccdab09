"""Turns the user's commands into ones that the image can run, with the files that they need."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ..options import sweep
from ..options.command import BUILT_IN_WORKLOADS, Command, names_file
from ..options.table import INPUT_FILE, INPUT_FILES
from . import function_names, program, snippets, tables, workload
from .request import Alias, Request


def _add_workload(command: Command, request: Request) -> None:
    # After an unknown option, the word may be its value. The image names the option.
    if names_file(command.workload) and not command.mistake and not command.has("--program"):
        path = Path(command.workload)
        name = request.add_file(path, request.free_name(path)
                                if path.name in request.shared_names else None)
        command.operands[0] = f"./{name}" if name.lower() in BUILT_IN_WORKLOADS else name


def _add_input_files(command: Command, request: Request) -> None:
    for row in command.usage.of_type(INPUT_FILE, INPUT_FILES):
        names = command.take_all(row.name)
        for name in names if row.type == INPUT_FILES else names[-1:]:
            from_file_option = name in request.files and not os.path.lexists(name)
            command.add(row.name, name if from_file_option else request.add_file(Path(name)))


# Each step sees every command. It may rewrite the command's options and operands, make files in
# request.folder and hand them over with request.add_file.
STEPS: tuple[Callable[[Command, Request], None], ...] = (
    workload.compile_source, program.find, _add_workload, snippets.assemble_options,
    _add_input_files)


def _take_steps(command: Command, request: Request) -> None:
    for step in STEPS:
        step(command, request)


def _shared_names(commands: Iterable[Command]) -> set[str]:
    """The base names that stand for more than one workload, such as old/sort and new/sort."""
    meanings = defaultdict(set)
    for word, command in {each.workload: each for each in commands if each.workload}.items():
        is_built_in = word.lower() in BUILT_IN_WORKLOADS
        meanings[Path(word).name].add(
            word if is_built_in else os.path.realpath(command.program_on_path or word))
    return {name for name, each in meanings.items() if len(each) > 1}


def _alias_target(prepared: Command) -> str:
    """The path of a program that the image is to fetch has a slash, and a file's name has none."""
    if not prepared.has("--program"):
        return Path(prepared.workload).name
    path = prepared.values("--program")[-1]
    return path if "/" in path else os.path.join(os.curdir, path)


def _prepare_by_alias(command: Command, request: Request) -> None:
    """Its workload's word stays as it is, and the image is told what that stands for."""
    word = command.workload
    if word in request.operands:
        command.operands[0] = str(request.operands[word])
    _take_steps(command, request)
    if not word or word.lower() in BUILT_IN_WORKLOADS or command.mistake:
        return
    title = word if Path(word).name in request.shared_names else Path(word).name
    request.aliases[word] = Alias(_alias_target(command), title)
    command.operands[0] = word


def _prepare_runs(command: Command, runs: Sequence[sweep.Run], request: Request) -> None:
    code_words = snippets.leave_to_aliases(command, runs[0].point if runs else {})
    for run, point in runs:
        _prepare_by_alias(run, request)
        for option, word in code_words.items():
            request.aliases[sweep.substitute(word, point)] = Alias(run.values(option)[-1], "")


def prepare(request: Request, is_for_image: bool = False) -> None:
    request.given_names = set(request.files)
    for command in request.commands:
        program.fill_in_environment(command)
        snippets.name_after_text(command)
    expanded = [(command, sweep.runs(command)) for command in request.commands]
    request.shared_names = _shared_names(run.command for _, runs in expanded for run in runs)
    for command, runs in expanded:
        if sweep.has_several_runs(command):
            _prepare_runs(command, runs, request)
        elif Path(command.workload).name in request.shared_names:
            _prepare_by_alias(command, request)
        else:
            _take_steps(command, request)
    request.add_aliases()
    function_names.add_to(request)
    names = {command.name for command in request.commands}
    tables.add_to(request, is_for_image or not names or "shell" in names)
