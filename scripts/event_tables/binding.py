"""The few calls of libpfm4 that the generator makes (perfmon/pfmlib.h)."""

import ctypes
import os
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p, sizeof
from typing import NamedTuple

from .model import SourceError

PFM_OS_NONE = 0
PFM_ATTR_UMASK = 1
PFM_PLM0_AND_3 = 0x9
# No header is read, so PFM_PMU_MAX is not known; the library refuses numbers past its own.
MOST_PMUS = 4096
# The user, kernel, interrupt and enable bits, which libpfm4 sets in every code.
CONTROL_BITS = 0x530000


class PmuInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("desc", c_char_p), ("size", c_size_t), ("pmu", c_int),
                ("type", c_int), ("nevents", c_int), ("first_event", c_int), ("rest", c_int * 4)]


class EventInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("desc", c_char_p), ("equiv", c_char_p), ("size", c_size_t),
                ("code", c_uint64), ("pmu", c_int), ("dtype", c_int), ("idx", c_int),
                ("nattrs", c_int), ("rest", c_int * 2)]


class AttributeInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("desc", c_char_p), ("equiv", c_char_p), ("size", c_size_t),
                ("code", c_uint64), ("type", c_int), ("idx", c_int), ("rest", c_uint64 * 2)]


class EncodeArgument(ctypes.Structure):
    _fields_ = [("codes", POINTER(c_uint64)), ("fstr", c_void_p), ("size", c_size_t),
                ("count", c_int), ("idx", c_int)]


class Encoding(NamedTuple):
    select: int
    extra: int


class Name(NamedTuple):
    name: str
    description: str


def _name(info: EventInfo | AttributeInfo) -> Name:
    return Name(info.name.decode(), (info.desc or b"").decode(errors="replace"))


class Library:
    def __init__(self) -> None:
        # The tables must not depend on the machine that builds them, nor on its settings.
        for variable in [name for name in os.environ if name.startswith("LIBPFM_")]:
            del os.environ[variable]
        os.environ["LIBPFM_ENCODE_INACTIVE"] = "1"
        try:
            self._pfm = ctypes.CDLL("libpfm.so.4")
        except OSError as error:
            raise SourceError(f"{error}: install libpfm4, as scripts/setup does") from error
        if self._pfm.pfm_initialize() != 0:
            raise SourceError("libpfm4 does not start")
        self._codes = (c_uint64 * 8)()
        self._argument = EncodeArgument(codes=self._codes, size=sizeof(EncodeArgument))
        self.first_events: dict[str, int] = {}
        for pmu in range(MOST_PMUS):
            info = PmuInfo(size=sizeof(PmuInfo))
            if self._pfm.pfm_get_pmu_info(pmu, byref(info)) == 0:
                self.first_events[info.name.decode()] = info.first_event

    def events(self, model: str) -> Iterator[tuple[Name, list[Name]]]:
        """Each event of a model, with its unit masks."""
        index = self.first_events[model]
        while index != -1:
            info = EventInfo(size=sizeof(EventInfo))
            if self._pfm.pfm_get_event_info(index, PFM_OS_NONE, byref(info)) == 0:
                yield _name(info), list(self._masks(index, info.nattrs))
            index = self._pfm.pfm_get_event_next(index)

    def _masks(self, event: int, attributes: int) -> Iterator[Name]:
        for index in range(attributes):
            info = AttributeInfo(size=sizeof(AttributeInfo))
            failed = self._pfm.pfm_get_event_attr_info(event, index, PFM_OS_NONE, byref(info))
            if not failed and info.type == PFM_ATTR_UMASK:
                yield _name(info)

    def encode(self, text: str) -> Encoding | None:
        """The encoding of "model::EVENT:MASK...", or None if libpfm4 refuses it."""
        argument = self._argument
        argument.count = len(self._codes)
        if self._pfm.pfm_get_os_event_encoding(text.encode(), PFM_PLM0_AND_3, PFM_OS_NONE,
                                               byref(argument)):
            return None
        return Encoding(self._codes[0] & ~CONTROL_BITS, self._codes[1] if argument.count > 1 else 0)
