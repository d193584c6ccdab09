"""Which PMU a core with given CPUID leaves has, and telling the emulator so."""

from dataclasses import asdict, dataclass

from .cpuid import (EXTENDED_LEAF, HYBRID_LEAF, HYPERVISOR_LEAF, SECOND_HYPERVISOR_LEAF, Cpuid,
                    Leaf, bits, has_bit)

AMD_VENDORS = ("AuthenticAMD", "HygonGenuine")
ZHAOXIN_VENDORS = ("CentaurHauls", "  Shanghai  ")
AMD_DIALECTS = ("k7", "bulldozer", "zen", "zen4")

CORE2_MODELS = (0x0E, 0x0F, 0x16, 0x17, 0x1D)
SILVERMONT_MODELS = (0x1C, 0x26, 0x27, 0x35, 0x36, 0x37, 0x4A, 0x4C, 0x4D, 0x5A, 0x75, 0x57, 0x85,
                     0x5C, 0x5F, 0x7A)
GRACEMONT_MODELS = (0x86, 0x96, 0x9C, 0xBE, 0xAF, 0xB6, 0xDD)
ICELAKE_MODELS = (0x6A, 0x6C, 0x7D, 0x7E, 0x8C, 0x8D, 0x9D, 0xA7)
GOLDEN_COVE_MODELS = (0x8F, 0xAD, 0xAE, 0xCF)
ATOM_CORE, BIG_CORE = 0x20, 0x40

KVM_SIGNATURE = (0x4B4D564B, 0x564B4D56, 0x4D)
SMM_FREEZE, FULL_WIDTH_WRITES, PERF_METRICS = 1 << 12, 1 << 13, 1 << 15
MOST_GENERAL, MOST_FIXED = 12, 7
DEFAULT_TSC_KHZ = 3_000_000
SLOWEST_TSC_KHZ, FASTEST_TSC_KHZ = 100_000, 10_000_000
BUS_KHZ = 100_000

# Leaves taken from a description. The others concern the topology and the caches, which are the
# emulator's own, or features that it lacks.
TAKEN_LEAVES = ((0, 0), (1, 0), (6, 0), (7, 0), (7, 1), (0xA, 0), (0x15, 0), (0x16, 0), (0x1A, 0),
                (0x23, 0), (0x23, 1), (0x23, 3),
                *((EXTENDED_LEAF + offset, 0) for offset in (0, 1, 2, 3, 4, 7, 8, 0x21, 0x22)))
ALL = 0xFFFFFFFF
KEPT_BITS = {
    (1, 0): Leaf(ALL, ALL, ALL & ~(1 << 3), ALL),  # QEMU's MWAIT spins.
    (7, 0): Leaf(ALL, ALL & ~(1 << 14), ALL, ALL),  # MPX would slow every branch.
    (0x23, 0): Leaf(0b1011, ALL, ALL, ALL),  # No auto-reload.
    (0x80000021, 0): Leaf(1 << 2 | 1 << 13),  # A serialising LFENCE, and prefetch control.
    (0x80000022, 0): Leaf(1, 0xF),  # The core counters, without LBR or fabric.
}
SYSCALL = 1 << 11


@dataclass
class Shape:
    """The fields of emulator/model/core.h. GENERAL and FIXED are bitmaps."""

    dialect: str
    version: int = 0
    general: int = 0
    fixed: int = 0
    general_width: int = 48
    fixed_width: int = 48
    absent_events: int = 0
    capabilities: int = 0
    width: int = 4
    tsc_khz: int = DEFAULT_TSC_KHZ
    bus_divisor: int = 1
    kvm: int = 0


def _first(count: int) -> int:
    return (1 << count) - 1


def core_type(cpuid: Cpuid) -> int:
    return bits(cpuid.leaf(HYBRID_LEAF).eax, 31, 24)


def _amd_shape(cpuid: Cpuid) -> Shape:
    family, model = cpuid.family, cpuid.model
    is_zen4 = family > 0x19 or family == 0x19 and (0x10 <= model <= 0x1F or model >= 0x60)
    dialect = ("zen4" if is_zen4 else "zen" if family >= 0x17 else
               "bulldozer" if family == 0x15 else "k7")
    if not has_bit(cpuid.leaf(0x80000001).ecx, 23):
        # Without the six-counter addresses, family 15h would have nowhere to count some events.
        return Shape(dialect.replace("bulldozer", "k7"), general=_first(4) if family >= 6 else 0)
    perfmon = cpuid.leaf(0x80000022)
    if has_bit(perfmon.eax, 0):
        return Shape(dialect, version=2, general=_first(bits(perfmon.ebx, 3, 0)))
    return Shape(dialect, general=_first(6))


def _intel_dialect(cpuid: Cpuid) -> str:
    if cpuid.vendor in ZHAOXIN_VENDORS:
        return "zhaoxin"
    if cpuid.family != 6:
        return "none" if cpuid.family <= 0xF else "icelake"
    if cpuid.model in CORE2_MODELS:
        return "core2"
    if cpuid.model in SILVERMONT_MODELS:
        return "silvermont"
    if cpuid.model in GRACEMONT_MODELS or core_type(cpuid) == ATOM_CORE:
        return "gracemont"
    is_recent = (cpuid.model in ICELAKE_MODELS + GOLDEN_COVE_MODELS or core_type(cpuid) == BIG_CORE
                 or bits(cpuid.leaf(0xA).eax, 7, 0) >= 5)
    return "icelake" if is_recent else "nehalem"


def _intel_counters(cpuid: Cpuid, version: int, dialect: str) -> tuple[int, int]:
    if has_bit(cpuid.leaf(7, 1).eax, 8) and has_bit(cpuid.leaf(0x23).eax, 1):
        return cpuid.leaf(0x23, 1).eax, cpuid.leaf(0x23, 1).ebx
    leaf = cpuid.leaf(0xA)
    general = _first(bits(leaf.eax, 15, 8))
    fixed = _first(bits(leaf.edx, 4, 0)) | (leaf.ecx if version >= 5 else 0)
    if version < 2:
        return general, 0
    if cpuid.is_guest:
        return general, fixed
    if has_bit(cpuid.leaf(7).edx, 15) and core_type(cpuid) == BIG_CORE:
        return _first(8), _first(4)  # Alder Lake's leaf 0xA shows only what all its cores have.
    if dialect in ("core2", "silvermont"):
        fixed |= _first(3)  # The first steppings understate it.
    return general, fixed


def _tsc_khz(cpuid: Cpuid) -> int:
    ratio = cpuid.leaf(0x15)
    rates = (ratio.ecx * ratio.ebx // ratio.eax // 1000 if ratio.eax else 0,
             bits(cpuid.leaf(0x16).eax, 15, 0) * 1000)
    return next((khz for khz in rates if SLOWEST_TSC_KHZ <= khz <= FASTEST_TSC_KHZ),
                DEFAULT_TSC_KHZ)


def _bus_divisor(cpuid: Cpuid, dialect: str) -> int:
    """Event 0x013C ticks with the TSC on recent cores, before them with the crystal or the bus."""
    if dialect == "gracemont" or dialect == "icelake" and cpuid.model not in ICELAKE_MODELS:
        return 1
    ratio = cpuid.leaf(0x15)
    return max(1, ratio.ebx // ratio.eax if ratio.eax else _tsc_khz(cpuid) // BUS_KHZ)


def _width(stated: int, otherwise: int) -> int:
    return stated if 32 <= stated <= 64 else otherwise


def _intel_shape(cpuid: Cpuid) -> Shape:
    leaf = cpuid.leaf(0xA)
    version = bits(leaf.eax, 7, 0)
    dialect = _intel_dialect(cpuid)
    kvm = cpuid.leaf(HYPERVISOR_LEAF)[1:] == KVM_SIGNATURE
    if version == 0:
        return Shape(dialect, tsc_khz=_tsc_khz(cpuid), kvm=kvm)
    general, fixed = _intel_counters(cpuid, version, dialect)
    width = _width(bits(leaf.eax, 23, 16), 48)
    is_sandy_bridge_or_later = has_bit(cpuid.leaf(1).ecx, 28) or dialect == "gracemont"
    capabilities = ((FULL_WIDTH_WRITES if is_sandy_bridge_or_later else 0)
                    | (SMM_FREEZE if version >= 3 and not cpuid.is_guest else 0)
                    | (PERF_METRICS if has_bit(fixed, 3) and not cpuid.is_guest else 0))
    return Shape(dialect, version, general & _first(MOST_GENERAL), fixed & _first(MOST_FIXED),
                 width, _width(bits(leaf.edx, 12, 5), width),
                 absent_events=(leaf.ebx | ~_first(bits(leaf.eax, 31, 24))) & ALL,
                 capabilities=capabilities if has_bit(cpuid.leaf(1).ecx, 15) else 0,
                 tsc_khz=_tsc_khz(cpuid), bus_divisor=_bus_divisor(cpuid, dialect), kvm=kvm)


def _width_of(cpuid: Cpuid, dialect: str) -> int:
    """The slots a cycle that the vendor's top-down formulas take for granted."""
    if dialect in ("zen", "zen4"):
        return 8 if cpuid.family > 0x19 else 6
    if dialect not in ("icelake", "gracemont"):
        return 4
    if cpuid.model in ICELAKE_MODELS:
        return 5
    generation = bits(cpuid.leaf(HYBRID_LEAF).eax, 23, 0)
    return 8 if generation >= 3 else 5 if dialect == "gracemont" and generation < 2 else 6


def from_cpuid(cpuid: Cpuid) -> Shape:
    shape = _amd_shape(cpuid) if cpuid.vendor in AMD_VENDORS else _intel_shape(cpuid)
    shape.width = _width_of(cpuid, shape.dialect)
    return shape


def _emulated_leaves(cpuid: Cpuid) -> Cpuid:
    leaves = Cpuid()
    for key in TAKEN_LEAVES:
        if key in cpuid:
            kept = KEPT_BITS.get(key, Leaf(ALL, ALL, ALL, ALL))
            leaves[key] = Leaf(*(word & mask for word, mask in zip(cpuid[key], kept)))
    # Intel shows SYSCALL only to 64-bit code, so a dump made by a 32-bit program hides it.
    extended = leaves[0x80000001, 0]
    leaves[0x80000001, 0] = extended._replace(edx=extended.edx | SYSCALL)
    if cpuid.is_guest and (HYPERVISOR_LEAF, 0) in cpuid:
        leaves[SECOND_HYPERVISOR_LEAF, 0] = cpuid[HYPERVISOR_LEAF, 0]._replace(
            eax=SECOND_HYPERVISOR_LEAF + 1)
    return leaves


def describe(cpuid: Cpuid) -> str:
    """The core as the emulator's `cores` property takes it."""
    fields = [f"{name}:{value}" if isinstance(value, str) else f"{name}:{value:x}"
              for name, value in asdict(from_cpuid(cpuid)).items()]
    leaves = ["cpuid:" + ":".join(f"{word:x}" for word in (*key, *leaf))
              for key, leaf in _emulated_leaves(cpuid).items()]
    return "/".join(fields + leaves)
