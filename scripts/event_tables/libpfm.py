"""The names that the installed libpfm4 knows, and the CPUs that each of its models is for."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from . import blends
from .binding import Encoding, Library, Name
from .model import ATOM, CORE, Cpus, Entry, Table, lines_of, short

ALDER_LAKE = (0x97, 0x9A, 0xB7, 0xBA, 0xBF)


def _intel(*models: int, steppings: int = 0xFFFF, core_type: int = 0) -> list[Cpus]:
    return [Cpus("INTEL", "UNKNOWN", 6, (model, model), steppings, core_type) for model in models]


def _amd(family: int, first: int = 0, last: int = 0xFF, steppings: int = 0xFFFF) -> list[Cpus]:
    return [Cpus("AMD", "UNKNOWN", family, (first, last), steppings)]


def _cores(*cores: str) -> list[Cpus]:
    return [Cpus(core=core) for core in cores]


# The first model that fits a CPU is its table. Those that libpfm4 lacks are passed over.
MODELS = {
    "core": _cores("CORE2"),
    "nhm_ex": _intel(0x2E),
    "nhm": _cores("NEHALEM"),
    "wsm": _intel(0x25),
    "wsm_dp": _cores("WESTMERE"),
    "snb_ep": _intel(0x2D),
    "snb": _cores("SANDY_BRIDGE"),
    "ivb_ep": _intel(0x3E),
    "ivb": _cores("IVY_BRIDGE"),
    "hsw_ep": _intel(0x3F),
    "hsw": _cores("HASWELL"),
    "bdw_ep": _intel(0x4F, 0x56),
    "bdw": _cores("BROADWELL"),
    "skx": _intel(0x55, steppings=0x001F),
    "clx": _intel(0x55),
    "skl": _cores("SKYLAKE"),
    "icx": _intel(0x6A, 0x6C),
    "icl": _cores("ICE_LAKE"),
    "emr": _intel(0xCF),
    "spr": _intel(0x8F, 0xCF),
    "gnr": _intel(0xAD, 0xAE),
    "adl_glc": _intel(*ALDER_LAKE, core_type=CORE),
    "adl_grt": _intel(*ALDER_LAKE, core_type=ATOM) + _intel(0xBE),
    "atom": _cores("BONNELL"),
    "slm": _cores("SILVERMONT"),
    "knm": _intel(0x85),
    "knl": _cores("KNIGHTS_LANDING"),
    "glm": _cores("GOLDMONT"),
    "tmt": _cores("TREMONT"),
    "amd64_k7": _cores("K7"),
    "amd64_k8_revb": _amd(0xF, 4, 4, steppings=0x1) + _amd(0xF, 5, 5, steppings=0x3),
    "amd64_k8_revc": _amd(0xF, 0x00, 0x0F),
    "amd64_k8_revd": _amd(0xF, 0x10, 0x1F),
    "amd64_k8_reve": _amd(0xF, 0x20, 0x3F),
    "amd64_k8_revg": _amd(0xF, 0x60, 0x8F),
    "amd64_k8_revf": _amd(0xF),
    "amd64_fam10h_shanghai": _amd(0x10, 4, 6),
    "amd64_fam10h_istanbul": _amd(0x10, 8, 10),
    "amd64_fam10h_barcelona": _amd(0x10),
    "amd64_fam11h_turion": _amd(0x11),
    "amd64_fam12h_llano": _amd(0x12),
    "amd64_fam14h_bobcat": _cores("BOBCAT"),
    "amd64_fam15h_interlagos": _cores("BULLDOZER"),
    "amd64_fam16h": _cores("JAGUAR"),
    "amd64_fam17h_zen1": _cores("ZEN1"),
    "amd64_fam17h_zen2": _cores("ZEN2"),
    "amd64_fam19h_zen3": _cores("ZEN3"),
    "amd64_fam19h_zen4": _cores("ZEN4"),
    "amd64_fam1ah_zen5": _cores("ZEN5"),
}

# On Skylake, libpfm4's ANY_REQUEST has the "any response" bit, which overrides a choice of
# supplier: L3_MISS by itself would count hits too.
ANY_RESPONSE = 0x10000
SUPPLIERS = 0x7FFE0000


@cache
def _library() -> Library:
    return Library()


@cache
def _corrections(model: str) -> dict[str, Encoding]:
    rows = [words for _, words in lines_of(Path(__file__).with_name("corrections.txt"))]
    return {name: Encoding(int(select, 16), int(extra[0], 16) if extra else 0)
            for models, name, select, *extra in rows if model in models.split(",")}


def _encode(model: str, name: str) -> Encoding | None:
    code = _corrections(model).get(name) or _library().encode(f"{model}::{name}")
    if code and model == "skl" and name.startswith("OFFCORE") and code.extra & SUPPLIERS:
        return Encoding(code.select, code.extra & ~ANY_RESPONSE)
    return code


def _entry(name: Name, encoding: Encoding | None) -> Entry:
    select, extra = encoding or (None, 0)
    description = "" if name.description.lower() == "tbd" else short(name.description)
    return Entry(name.name.lower(), description, select, extra)


def _event(model: str, event: Name, names: list[Name]) -> Entry:
    masks = [(name, code) for name in names if (code := _encode(model, f"{event.name}:{name[0]}"))]
    corrected = any(name.startswith(f"{event.name}:") for name in _corrections(model))

    def pair(a: int, b: int) -> Encoding | None:
        text = f"{event.name}:{masks[a][0].name}:{masks[b][0].name}"
        return None if corrected else _encode(model, text)

    joined = blends.infer([code for _, code in masks], pair)
    entries = [replace(_entry(*mask), blend=blend) for mask, blend in zip(masks, joined)]
    return replace(_entry(event, _encode(model, event.name)), masks=tuple(entries))


@cache
def events(model: str) -> tuple[Entry, ...]:
    """A model's events, by name."""
    entries = [_event(model, event, masks) for event, masks in _library().events(model)]
    usable = [entry for entry in entries if entry.select is not None or entry.masks]
    return tuple(sorted(usable, key=lambda entry: entry.name))


def tables() -> list[Table]:
    known = _library().first_events
    found = [Table("LIBPFM", model, cpus, events(model))
             for model in MODELS if model in known for cpus in MODELS[model]]
    if "spr" in known and "adl_glc" not in known:
        # Alder Lake's P-core is the core of Sapphire Rapids; what lies outside the core differs.
        inner = tuple(event for event in events("spr")
                      if not event.name.startswith(("ocr", "offcore_response")))
        found += [Table("LIBPFM", "adl_glc", cpus, inner) for cpus in MODELS["adl_glc"]]
    return found
