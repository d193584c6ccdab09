"""Answers the image's questions, which come through a virtio console that QEMU joins to us."""

import contextlib
import errno
import os
import re
import socket
import threading

from .. import outfile
from ..prepare import function_names
from ..prepare.request import Request
from . import standard_input
from .files import Files
from .messages import CALLER, HEAD, INPUT_PATH, STILL_WAITING, Answer, InputKind, Question

SETTING = "host=virtio"
LONGEST_PATH = 4096


class Server:
    """It works inside a `with`. If it KEEPS them, ANSWERS has all that it has given."""

    def __init__(self, request: Request, keeps: bool = False) -> None:
        self.answers: dict[tuple[int, bytes], Answer] = {}
        self._keeps = keeps
        self._ours, self._qemus = socket.socketpair()
        self._stream = standard_input.Stream()
        has_shell = any(command.name == "shell" for command in request.commands)
        self._input_kind = InputKind.NONE if has_shell else standard_input.kind()
        is_sealed = all(command.has("--sealed") for command in request.programs)
        workloads = {request.name_of(word) for word in (
            *request.aliases, *(command.workload for command in request.commands))}
        data = {name: path for name, path in request.files.items() if name not in workloads}
        self._files = None if is_sealed else Files(data, request.folder)
        self._patterns = function_names.patterns_of(request.commands)
        self._umask = outfile.umask()

    @property
    def descriptor(self) -> int:
        """For QEMU to inherit."""
        return self._qemus.fileno()

    @property
    def qemu_arguments(self) -> list[str]:
        """Firmware has no driver for the legacy device, and so writes nothing to it."""
        return ["-chardev", f"socket,id=view,fd={self.descriptor}",
                "-device", "virtio-serial-pci,max_ports=1,vectors=0,disable-modern=on",
                "-device", "virtconsole,chardev=view"]

    def __enter__(self) -> "Server":
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._qemus.close()

    def _caller(self) -> bytes:
        try:
            folder = os.getcwdb()
        except OSError:
            folder = b"/"
        return CALLER.pack(os.geteuid(), os.getegid(), self._umask,
                           self._input_kind) + folder + b"\0"

    def _input(self, path: bytes) -> bytes:
        numbers = re.fullmatch(rb"(\d+) \d+ (\d+)", path)
        if not numbers:
            raise OSError(errno.EINVAL, "no piece has that name")
        return self._stream.piece(int(numbers[1]), int(numbers[2]) / 1e9,
                                  lambda: self._ours.sendall(STILL_WAITING))

    def _data(self, question: int, path: bytes, most: int) -> bytes:
        is_input_file = path == INPUT_PATH and self._input_kind == InputKind.FILE
        match question:
            case Question.CALLER:
                return self._caller()
            case Question.INPUT if self._input_kind == InputKind.STREAM:
                return self._input(path)
            case Question.ATTRIBUTES if is_input_file:
                return standard_input.file_attributes()
            case Question.CONTENT if is_input_file:
                return standard_input.file_content(most)
            case Question.ATTRIBUTES if self._files:
                return self._files.attributes(path)
            case Question.LISTING if self._files:
                return self._files.listing(path)
            case Question.CONTENT if self._files:
                return self._files.content(path, most)
            case Question.NAMES if self._files:
                return function_names.pairs([self._files.regular_file(path)], self._patterns)
        raise OSError(errno.ENOENT, "not part of the view")

    def _answer(self, question: int, path: bytes, most: int) -> Answer:
        try:
            return Answer(question, path, data=self._data(question, path, most))
        except OSError as error:
            return Answer(question, path, error.errno or errno.EIO)

    def _serve(self) -> None:
        with contextlib.suppress(OSError), self._ours, self._ours.makefile("rb") as line:
            while len(head := line.read(HEAD.size)) == HEAD.size:
                question, _, path_size, most = HEAD.unpack(head)
                path = line.read(min(path_size, LONGEST_PATH)).partition(b"\0")[0]
                answer = self._answer(question, path, most)
                if self._keeps:
                    self.answers[question, path] = answer
                self._ours.sendall(answer.head() + answer.data)
