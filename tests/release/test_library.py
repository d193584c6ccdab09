"""Kernels that were written against the release's library."""

import re
import shutil
import subprocess

import pytest

from release.kept import FIXTURES
from support import BUILD, ROOT, SEVEN_EVENTS, bareperf

pytestmark = pytest.mark.xdist_group("release-library")

EXAMPLE = FIXTURES / "library" / "embed"
DEBUG_EXIT_SUCCESS = 1

COMPILE = ("-O2 -Wall -Wextra -Werror -ffreestanding -fno-stack-protector -fcf-protection=none "
           "-fno-asynchronous-unwind-tables -mgeneral-regs-only -fno-pie")
LINK = "-nostdlib -static -no-pie -Wl,--build-id=none,-z,noexecstack"
I386 = "-m32 -march=i686"
X86_64 = "-m64 -mno-red-zone"


def build(folder, command, *files):
    done = subprocess.run([*command.split(), *files], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """The documented recipe: copy pmu/ and compile its *.c, with no include path of ours."""
    folder = tmp_path_factory.mktemp("kernel")
    shutil.copytree(ROOT / "pmu", folder / "pmu")
    build(folder, f"gcc -std=c11 {COMPILE} {I386} -c", *folder.glob("pmu/*.c"))
    return folder


@pytest.fixture(scope="module")
def example(copy):
    build(copy, f"gcc -std=c11 {COMPILE} -Wno-unused-parameter {I386} {LINK} -I. -o embed.elf -T",
          *(EXAMPLE / name for name in ("embed.ld", "start.S", "machine.c", "main.c")),
          *copy.glob("*.o"))
    return copy / "embed.elf"


@pytest.fixture(scope="module")
def archives():
    """By the compiler's flags."""
    build(ROOT, "make library")
    return {flags: [folder / "libpmu-events.a", folder / "libpmu.a"]
            for flags, folder in ((X86_64, BUILD), (I386, BUILD / "i386"))}


def link_public_names(folder, compiler, *library):
    build(folder, f"{compiler} {COMPILE} {LINK} -Wl,-e,0 -I. -o names.elf",
          FIXTURES / "library" / "public_names.c", "-x", "none", *library)


@pytest.mark.parametrize("model", ["k7", "yonah", "skylake", "zen4"])
def test_the_example_kernel_counts_and_samples(example, model):
    text = bareperf("emulate -- -nic none -serial stdio -device isa-debug-exit,iobase=0xf4 -kernel",
                    example, model=model, status=DEBUG_EXIT_SUCCESS).stdout
    counts = {event: int(value.replace(",", ""))
              for value, event in re.findall(r"^ *([\d,]+)  (\S+)", text, re.MULTILINE)}
    assert tuple(counts) == SEVEN_EVENTS
    assert (counts["instructions"], counts["branches"]) == (1 + 2 * 1_000_000, 1_000_000)
    # One sample for every 10,000 instructions, of which the handler adds up to 4%.
    assert 200 <= int(re.search(r"(\d+) samples", text)[1]) <= 208


@pytest.mark.parametrize("compiler", ["gcc -std=c11", "g++ -std=c++11 -x c++"], ids=["c", "c++"])
@pytest.mark.parametrize("flags", [X86_64, I386], ids=["x86-64", "i386"])
def test_every_public_name_is_in_the_headers_and_archives(copy, archives, compiler, flags):
    link_public_names(copy, f"{compiler} {flags}", *archives[flags])


def test_the_copied_sources_define_every_public_name_outside_events(copy, archives):
    link_public_names(copy, f"gcc -std=c11 {I386}", *copy.glob("*.o"), archives[I386][0])


def test_a_clock_reads_as_its_own_value_whether_or_not_it_is_started(archives, tmp_path):
    build(tmp_path, f"gcc -std=c11 -Wall -Wextra -Werror -I{ROOT} -o clocks",
          ROOT / "tests/release/clocks.c", *archives[X86_64])
    done = subprocess.run([tmp_path / "clocks"], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout.splitlines()) == (0, [
        f"{clock}: raw" for clock in ["CPU's TSC", "task's TSC", "CPU's ref-cycles by the TSC",
                                      "CPU's ref-cycles by MPERF"]])
