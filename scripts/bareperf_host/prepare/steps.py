"""Turns the user's commands into ones that the image can run, with the files that they need."""

from collections.abc import Callable
from pathlib import Path

from ..options.command import BUILT_IN_WORKLOADS, Command, names_file
from . import snippets, workload
from .request import Request


def _add_workload(command: Command, request: Request) -> None:
    if command.usage.takes_workload and command.operands and names_file(command.operands[0]):
        name = request.add_file(Path(command.operands[0]))
        command.operands[0] = f"./{name}" if name.lower() in BUILT_IN_WORKLOADS else name


# Each step sees every command. It may rewrite the command's options and operands, make files in
# request.folder and hand them over with request.add_file.
STEPS: tuple[Callable[[Command, Request], None], ...] = (
    workload.compile_source, _add_workload, snippets.prepare)


def prepare(request: Request) -> None:
    for command in request.commands:
        for step in STEPS:
            step(command, request)
