"""Turns the user's commands into ones that the image can run, with the files that they need."""

import os
from collections.abc import Callable
from pathlib import Path

from ..options.command import BUILT_IN_WORKLOADS, Command, names_file
from ..options.table import INPUT_FILE, INPUT_FILES
from . import function_names, program, snippets, workload
from .request import Request


def _add_workload(command: Command, request: Request) -> None:
    # After an unknown option, the word may be its value. The image names the option.
    if names_file(command.workload) and not command.mistake and not command.has("--program"):
        name = request.add_file(Path(command.workload))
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


def prepare(request: Request) -> None:
    for command in request.commands:
        for step in STEPS:
            step(command, request)
    function_names.add_to(request)
