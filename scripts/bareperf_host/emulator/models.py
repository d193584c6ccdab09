"""The named models: each CPU's identity, features and PMU, put together as CPUID leaves."""

import struct
from typing import NamedTuple

from .cpuid import EXTENDED_LEAF, HYBRID_LEAF, HYPERVISOR_LEAF, Cpuid, Leaf
from .shape import ATOM_CORE, BIG_CORE, IBS_LEAF, KVM_SIGNATURE

# The features that the emulator can have, by leaf, sub-leaf and register, under Linux's names.
FEATURE_BITS = {
    (1, 0, "edx"): dict(fpu=0, de=2, pse=3, tsc=4, msr=5, pae=6, mce=7, cx8=8, apic=9, sep=11,
                        mtrr=12, pge=13, mca=14, cmov=15, pat=16, pse36=17, clflush=19, dts=21,
                        mmx=23, fxsr=24, sse=25, sse2=26),
    (1, 0, "ecx"): dict(pni=0, pclmulqdq=1, dtes64=2, est=7, ssse3=9, fma=12, cx16=13, pdcm=15,
                        sse4_1=19, sse4_2=20, x2apic=21, movbe=22, popcnt=23, aes=25, xsave=26,
                        avx=28, f16c=29, rdrand=30, hypervisor=31),
    (6, 0, "eax"): dict(ida=1, arat=2, hwp=7, hwp_epp=10),
    (6, 0, "ecx"): dict(aperfmperf=0),
    (7, 0, "ebx"): dict(fsgsbase=0, bmi1=3, hle=4, avx2=5, smep=7, bmi2=8, erms=9, rdseed=18,
                        adx=19, smap=20, clflushopt=23, clwb=24, sha_ni=29),
    (7, 0, "ecx"): dict(umip=2, pku=3, vaes=9, rdpid=22),
    (7, 0, "edx"): dict(fsrm=4, hybrid_cpu=15, arch_lbr=19, spec_ctrl=26),
    (7, 1, "eax"): dict(cmpccxadd=7, arch_perfmon_ext=8),
    (0x80000001, 0, "edx"): dict(syscall=11, nx=20, mmxext=22, pdpe1gb=26, rdtscp=27, lm=29,
                                 amd3dnowext=30, amd3dnow=31),
    (0x80000001, 0, "ecx"): dict(lahf_lm=0, svm=2, cr8_legacy=4, abm=5, sse4a=6, prefetchw=8,
                                 ibs=10, topoext=22, perfctr_core=23, perfctr_llc=28),
    (0x80000007, 0, "edx"): dict(hw_pstate=7, constant_tsc=8, cpb=9, rapl=14),
    (0x80000008, 0, "ebx"): dict(amd_ibpb=12, cppc=27),
    (0x80000021, 0, "eax"): dict(lfence_rdtsc=2, prefetch_control=13),
}

PENTIUM3 = "fpu de pse tsc msr pae mce cx8 apic sep mtrr pge mca cmov pat pse36 mmx fxsr sse"
YONAH = f"{PENTIUM3} clflush sse2 pni nx pdcm aperfmperf est"
CORE2 = f"{YONAH} ssse3 cx16 sse4_1 xsave syscall lm lahf_lm dts dtes64"
SKYLAKE = (f"{CORE2} pclmulqdq fma sse4_2 x2apic movbe popcnt aes avx f16c rdrand arat fsgsbase "
           "bmi1 avx2 smep bmi2 erms rdseed adx smap clflushopt pdpe1gb rdtscp abm prefetchw "
           "constant_tsc spec_ctrl ida hwp hwp_epp")
ICELAKE = f"{SKYLAKE} sha_ni umip pku vaes rdpid fsrm"
ALDERLAKE = f"{ICELAKE} clwb hybrid_cpu arch_lbr"
LUNARLAKE = f"{ALDERLAKE} cmpccxadd arch_perfmon_ext"
HIDDEN_BY_KVM = ("aperfmperf", "est", "ida", "hwp", "hwp_epp", "dts", "dtes64")
KVM_GUEST = " ".join(name for name in f"{ICELAKE} clwb hle hypervisor".split()
                     if name not in HIDDEN_BY_KVM)

K7 = f"{PENTIUM3} syscall mmxext amd3dnowext amd3dnow"
K8 = f"{K7} clflush sse2 pni nx lm lahf_lm"
BULLDOZER = (f"{PENTIUM3} syscall mmxext clflush sse2 pni nx lm lahf_lm pclmulqdq ssse3 cx16 "
             "sse4_1 sse4_2 popcnt aes xsave avx aperfmperf pdpe1gb rdtscp svm cr8_legacy abm "
             "sse4a prefetchw perfctr_core constant_tsc amd_ibpb hw_pstate cpb ibs")
ZEN2 = (f"{BULLDOZER} fma x2apic movbe f16c rdrand arat fsgsbase bmi1 avx2 smep bmi2 rdseed adx "
        "smap clflushopt clwb sha_ni umip rdpid rapl topoext perfctr_llc")
ZEN4 = f"{ZEN2} erms pku vaes fsrm lfence_rdtsc prefetch_control cppc"

INTEL, AMD = "GenuineIntel", "AuthenticAMD"
Leaves = dict[tuple[int, int], Leaf]


class Model(NamedTuple):
    summary: str
    cores: tuple[Cpuid, ...]


def _words(text: str, count: int) -> tuple[int, ...]:
    return struct.unpack(f"<{count}I", text.encode().ljust(4 * count, b"\0"))


def _signature(family: int, model: int, stepping: int) -> int:
    base_family = min(family, 0xF)
    return ((family - base_family) << 20 | (model >> 4) << 16 | base_family << 8
            | (model & 0xF) << 4 | stepping)


def _core(vendor: str, brand: str, identity: tuple[int, int, int], highest: tuple[int, int],
          features: str, others: Leaves | None = None) -> Cpuid:
    """IDENTITY is family, model and stepping; HIGHEST the last basic and extended leaves."""
    ebx, edx, ecx = _words(vendor, 3)
    cpuid = Cpuid({(0, 0): Leaf(highest[0], ebx, ecx, edx), (1, 0): Leaf(_signature(*identity)),
                   (7, 0): Leaf(1 if "arch_perfmon_ext" in features else 0),
                   (EXTENDED_LEAF, 0): Leaf(highest[1]), (0x80000008, 0): Leaf(), **(others or {})})
    brand_words = _words(f"{brand} (emulated)", 12)
    for index in range(3):
        cpuid[0x80000002 + index, 0] = Leaf(*brand_words[4 * index:4 * index + 4])
    for (leaf, subleaf, register), named_bits in FEATURE_BITS.items():
        word = sum(1 << bit for name, bit in named_bits.items() if name in features.split())
        cpuid[leaf, subleaf] = cpuid.get((leaf, subleaf), Leaf())._replace(**{register: word})
    return cpuid


def _perfmon(version: int, general: int, fixed: int, width: int = 48, events: int = 7,
             absent: int = 0, any_thread: bool = True) -> Leaves:
    fixed_field = fixed | width << 5 if fixed else 0
    return {(0xA, 0): Leaf(version | general << 8 | width << 16 | events << 24, absent,
                           (1 << fixed) - 1 if version >= 5 else 0,
                           fixed_field | (0 if any_thread else 1 << 15))}


def _clock(crystal_khz: int, ratio: int, states_crystal: bool = True) -> Leaves:
    nominal_mhz = crystal_khz * ratio // 1000
    return {(0x15, 0): Leaf(2, 2 * ratio, crystal_khz * 1000 if states_crystal else 0),
            (0x16, 0): Leaf(nominal_mhz, nominal_mhz * 6 // 5, 100)}


def _alder_lake(core_type: int) -> Cpuid:
    return _core(INTEL, "Intel Alder Lake", (6, 0x97, 2), (0x20, 0x80000008), ALDERLAKE,
                 {**_perfmon(5, 6, 3, any_thread=False), **_clock(38_400, 75),
                  (HYBRID_LEAF, 0): Leaf(core_type << 24 | 1)})


def _lunar_lake(core_type: int, general: int, fixed: int, events: int) -> Cpuid:
    sub_leaves, second_unit_mask_and_equal = 0b1011, 0b11
    slots_and_bad_speculation = 1 << 7 | 1 << 9
    return _core(INTEL, "Intel Lunar Lake", (6, 0xBD, 1), (0x23, 0x80000008), LUNARLAKE,
                 {**_perfmon(6, 8, 3, events=13, absent=slots_and_bad_speculation,
                             any_thread=False),
                  **_clock(38_400, 75), (HYBRID_LEAF, 0): Leaf(core_type << 24 | 3),
                  (0x23, 0): Leaf(sub_leaves, second_unit_mask_and_equal),
                  (0x23, 1): Leaf(general, fixed), (0x23, 3): Leaf(events)})


MODELS = {
    "skylake": Model("Intel, version 4: 4 general and 3 fixed counters", (
        _core(INTEL, "Intel Skylake", (6, 0x5E, 3), (0x16, 0x80000008), SKYLAKE,
              {**_perfmon(4, 4, 3), **_clock(24_000, 125, states_crystal=False)}),)),
    "core2": Model("Intel, version 2: 2 general and 3 fixed counters of 40 bits", (
        _core(INTEL, "Intel Core 2", (6, 0x17, 10), (0xD, 0x80000008), CORE2,
              _perfmon(2, 2, 3, width=40)),)),
    "icelake": Model("Intel, version 5: 8 general and 4 fixed counters", (
        _core(INTEL, "Intel Ice Lake", (6, 0x7E, 5), (0x1B, 0x80000008), ICELAKE,
              {**_perfmon(5, 8, 4, events=8, any_thread=False), **_clock(38_400, 75)}),)),
    "alderlake": Model("Intel, hybrid: even CPUs are P-cores (8 + 4), odd ones E-cores (6 + 3)",
                       (_alder_lake(BIG_CORE), _alder_lake(ATOM_CORE))),
    "lunarlake": Model("Intel, version 6, hybrid: P-cores (10 + 4) and E-cores (8 + 6)",
                       (_lunar_lake(BIG_CORE, general=0x3FF, fixed=0x0F, events=0x1DFF),
                        _lunar_lake(ATOM_CORE, general=0xFF, fixed=0x77, events=0x1F7F))),
    "kvm-intel": Model("an imitation of KVM's Intel PMU: version 2, 8 + 3 counters, strict #GP", (
        _core(INTEL, "Intel Sapphire Rapids under KVM", (6, 0x8F, 8), (0x1F, 0x80000008),
              KVM_GUEST, {**_perfmon(2, 8, 3, events=8, any_thread=False),
                          (HYPERVISOR_LEAF, 0): Leaf(HYPERVISOR_LEAF + 1, *KVM_SIGNATURE)}),)),
    "k8": Model("AMD: the 4 legacy counters", (
        _core(AMD, "AMD K8", (0xF, 0x2F, 0), (1, 0x80000018), K8),)),
    "bulldozer": Model("AMD family 15h: 6 counters, each for some events only", (
        _core(AMD, "AMD Bulldozer", (0x15, 0x01, 2), (0xD, 0x8000001E), BULLDOZER,
              {(IBS_LEAF, 0): Leaf(0xFF)}),)),
    "zen2": Model("AMD: 6 counters, no global control", (
        _core(AMD, "AMD Zen 2", (0x17, 0x31, 0), (0x10, 0x80000020), ZEN2,
              {(IBS_LEAF, 0): Leaf(0x3FF)}),)),
    "zen4": Model("AMD PerfMonV2: 6 counters with global control", (
        _core(AMD, "AMD Zen 4", (0x19, 0x61, 2), (0x10, 0x80000028), ZEN4,
              {(IBS_LEAF, 0): Leaf(0xBFF), (0x80000022, 0): Leaf(eax=7, ebx=16 << 4 | 6)}),)),
    "k7": Model("AMD, 32-bit: the 4 legacy counters", (
        _core(AMD, "AMD K7", (6, 0x0A, 0), (1, 0x80000008), K7),)),
    "yonah": Model("Intel, 32-bit, version 1: 2 general counters, no global control", (
        _core(INTEL, "Intel Core Duo", (6, 0x0E, 8), (0xA, 0x80000008), YONAH,
              _perfmon(1, 2, 0, width=40)),)),
}
