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
PEBS_TRAPS, PEBS_HAS_REGISTERS, PEBS_BASELINE = 1 << 6, 1 << 7, 1 << 14
LBR_LEAF, IBS_LEAF = 0x1C, 0x8000001B
DEBUG_STORE, ARCHITECTURAL_LBR, ARCHITECTURAL_LBR_FORMAT = 21, 19, 0x3F

# CPUID tells none of this: the models, the formats of PEBS and of the LBR, and the LBR's depth.
RECORD_FORMATS = (
    (CORE2_MODELS, 0, 2, 4),
    ((0x1C, 0x26, 0x27, 0x35, 0x36), 0, 1, 8),
    ((0x1A, 0x1E, 0x1F, 0x2E, 0x25, 0x2C, 0x2F, 0x2A, 0x2D, 0x3A, 0x3E), 1, 3, 16),
    ((0x37, 0x4A, 0x4C, 0x4D, 0x5A, 0x75), 2, 3, 8),
    ((0x3C, 0x3F, 0x45, 0x46), 2, 4, 16),
    ((0x3D, 0x47, 0x4F, 0x56), 2, 5, 16),
    ((0x5C, 0x5F), 3, 6, 32),
    ((0x4E, 0x55, 0x5E, 0x8E, 0x9E, 0xA5, 0xA6), 3, 5, 32),
    ((0x7A,), 3, 7, 32),
    ((0x86, 0x96, 0x9C), 4, 7, 32),
    (ICELAKE_MODELS, 4, 5, 32),
)
MOST_GENERAL, MOST_FIXED = 12, 7
DEFAULT_TSC_KHZ = 3_000_000
SLOWEST_TSC_KHZ, FASTEST_TSC_KHZ = 100_000, 10_000_000
BUS_KHZ = 100_000

# Leaves taken from a description. The others concern the topology and the caches, which are the
# emulator's own, or features that it lacks.
TAKEN_LEAVES = ((0, 0), (1, 0), (6, 0), (7, 0), (7, 1), (0xA, 0), (0x15, 0), (0x16, 0), (0x1A, 0),
                (0x23, 0), (0x23, 1), (0x23, 3),
                *((EXTENDED_LEAF + offset, 0)
                  for offset in (0, 1, 2, 3, 4, 7, 8, 0x1B, 0x21, 0x22)))
ALL = 0xFFFFFFFF
KEPT_BITS = {
    (1, 0): Leaf(ALL, ALL, ALL & ~(1 << 3), ALL),  # QEMU's MWAIT spins.
    (7, 0): Leaf(ALL, ALL & ~(1 << 14), ALL, ALL),  # MPX would slow every branch.
    (0x23, 0): Leaf(0b1011, ALL, ALL, ALL),  # No auto-reload.
    (0x80000021, 0): Leaf(1 << 2 | 1 << 13),  # A serialising LFENCE, and prefetch control.
    (IBS_LEAF, 0): Leaf(0x9FD),  # Ops, and no fetches.
    (0x80000022, 0): Leaf(7, 0x3FF),  # The core counters and the LBR, without the fabric.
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
    branch_records: int = 0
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
        return Shape(dialect, version=2, general=_first(bits(perfmon.ebx, 3, 0)),
                     branch_records=min(bits(perfmon.ebx, 9, 4), 32) * has_bit(perfmon.eax, 1))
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


def _records(cpuid: Cpuid) -> tuple[int, int]:
    """What IA32_PERF_CAPABILITIES says of PEBS and the LBR, and the LBR's depth."""
    if cpuid.is_guest or not has_bit(cpuid.leaf(1).edx, DEBUG_STORE):
        return 0, 0
    if has_bit(cpuid.leaf(7).edx, ARCHITECTURAL_LBR):
        generation = bits(cpuid.leaf(HYBRID_LEAF).eax, 23, 0)
        pebs, lbr, depth = 5 if generation >= 2 else 4, ARCHITECTURAL_LBR_FORMAT, 32
    else:
        pebs, lbr, depth = next((row[1:] for row in RECORD_FORMATS if cpuid.model in row[0]),
                                (3, 0, 0))
    return lbr | PEBS_TRAPS | PEBS_HAS_REGISTERS | pebs << 8 | PEBS_BASELINE * (pebs >= 4), depth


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
    formats, branch_records = _records(cpuid)
    capabilities = (formats | (FULL_WIDTH_WRITES if is_sandy_bridge_or_later else 0)
                    | (SMM_FREEZE if version >= 3 and not cpuid.is_guest else 0)
                    | (PERF_METRICS if has_bit(fixed, 3) and not cpuid.is_guest else 0))
    return Shape(dialect, version, general & _first(MOST_GENERAL), fixed & _first(MOST_FIXED),
                 width, _width(bits(leaf.edx, 12, 5), width),
                 absent_events=(leaf.ebx | ~_first(bits(leaf.eax, 31, 24))) & ALL,
                 capabilities=capabilities if has_bit(cpuid.leaf(1).ecx, 15) else 0,
                 branch_records=branch_records, tsc_khz=_tsc_khz(cpuid),
                 bus_divisor=_bus_divisor(cpuid, dialect), kvm=kvm)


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
    if not _records(cpuid)[0] or not from_cpuid(cpuid).general:
        for key, bit in ((1, 0), DEBUG_STORE), ((7, 0), ARCHITECTURAL_LBR):
            if key in leaves:
                leaves[key] = leaves[key]._replace(edx=leaves[key].edx & ~(1 << bit))
    # Depths of 8, 16 and 32; all filters; mispredictions, cycles and types.
    leaves[LBR_LEAF, 0] = Leaf(0b1011, 0b111, 0b111) if has_bit(
        leaves.leaf(7).edx, ARCHITECTURAL_LBR) else Leaf()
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
