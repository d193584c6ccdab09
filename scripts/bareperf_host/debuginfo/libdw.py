"""An ELF file's call frame information, as elfutils' libdw reads it (see its libdw.h)."""

import contextlib
import ctypes
import functools
from collections.abc import Callable, Iterator
from ctypes import POINTER, byref, c_bool, c_int, c_size_t, c_uint8, c_uint64, c_void_p
from pathlib import Path
from typing import NamedTuple

from .. import packages
from ..errors import Unavailable

EV_CURRENT, ELF_C_READ, DWARF_C_READ = 1, 1, 0

# The psABI's numbers.
RBP, RSP, RIP = 6, 7, 16

# An operation of a DWARF expression, and its two operands.
Operation = tuple[int, int, int]


class Rules(NamedTuple):
    """Expressions for the frame's address (the CFA), and for where two registers are saved.

    One is empty if its register is unchanged or lost.
    """

    frame: tuple[Operation, ...]
    return_address: tuple[Operation, ...]
    frame_pointer: tuple[Operation, ...]
    is_signal_frame: bool


class _Operation(ctypes.Structure):
    _fields_ = [("atom", c_uint8), ("number", c_uint64), ("number2", c_uint64),
                ("offset", c_uint64)]


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libdw.so.1")
    except OSError as error:
        raise Unavailable("libdw, which unwinds the stacks, is not installed; install it with: "
                          f"{packages.SETUP} run") from error
    for name in ("elf_begin", "dwarf_getcfi_elf", "dwarf_begin_elf", "dwarf_getcfi"):
        getattr(library, name).restype = c_void_p
    library.elf_version(EV_CURRENT)
    return library


def _expression(function: Callable[..., int], *arguments: object) -> tuple[Operation, ...]:
    operations, count = POINTER(_Operation)(), c_size_t()
    if function(*arguments, byref(operations), byref(count)):
        return ()
    return tuple((each.atom, each.number, each.number2) for each in operations[:count.value])


def _rules_in(table: c_void_p, address: int) -> Rules | None:
    library, frame, is_signal_frame = _library(), c_void_p(), c_bool()
    if not table or library.dwarf_cfi_addrframe(table, c_uint64(address), byref(frame)):
        return None
    room = (_Operation * 3)()
    column = library.dwarf_frame_info(frame, None, None, byref(is_signal_frame))
    rules = Rules(_expression(library.dwarf_frame_cfa, frame),
                  _expression(library.dwarf_frame_register, frame, c_int(column), room),
                  _expression(library.dwarf_frame_register, frame, c_int(RBP), room),
                  is_signal_frame.value)
    library.free(frame)
    return rules


@contextlib.contextmanager
def call_frames(path: Path) -> Iterator[Callable[[int], Rules | None]]:
    """Gives the rules for an address of the file's, from .eh_frame or else .debug_frame."""
    library = _library()
    with path.open("rb") as file, contextlib.ExitStack() as stack:
        elf = c_void_p(library.elf_begin(file.fileno(), ELF_C_READ, None))
        stack.callback(library.elf_end, elf)
        for_exceptions = c_void_p(library.dwarf_getcfi_elf(elf) if elf else None)
        stack.callback(library.dwarf_cfi_end, for_exceptions)

        @functools.cache
        def for_debuggers() -> c_void_p:
            dwarf = c_void_p(library.dwarf_begin_elf(elf, DWARF_C_READ, None) if elf else None)
            stack.callback(library.dwarf_end, dwarf)
            return c_void_p(library.dwarf_getcfi(dwarf))

        yield lambda address: (_rules_in(for_exceptions, address)
                               or _rules_in(for_debuggers(), address))
