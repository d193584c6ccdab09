"""What bindgen makes of pmu.h, against what the C compiler finds in it."""

import re
import shutil

import pytest
from support import ROOT
from support.library import built, output_of

HEADER = ROOT / "pmu" / "pmu.h"
# Attributes, not constants.
NOT_CONSTANTS = {"PMU_INLINE", "PMU_EXTERN_INLINE", "PMU_PMI_STEP"}

pytestmark = [pytest.mark.skipif(not shutil.which("bindgen"), reason="bindgen is not installed"),
              pytest.mark.xdist_group("library-bindings")]


@pytest.fixture(scope="module")
def bindings():
    return output_of("bindgen", "--no-prepend-enum-name", HEADER)


def public_text():
    """All the headers that pmu.h includes, less their comments and overflow.h's implementation."""
    paths = re.findall(r"\S+\.h", output_of("gcc", "-MM", "-ffreestanding", HEADER))
    texts = [(ROOT / path).read_text().split("The rest of this file is the implementation")[0]
             for path in paths]
    return "".join(re.sub(r"/\*.*?(\*/|\Z)", "", text, flags=re.DOTALL) for text in texts)


def test_bindgen_finds_every_constant_with_the_value_that_it_has_in_c(bindings, tmp_path):
    text = public_text()
    macros = re.findall(r"^#define (PMU_\w+) +\S", text, re.MULTILINE)
    enumerators = re.findall(r"^ +(PMU_\w+)", "\n".join(re.findall(r"enum[\w ]*\{[^}]*", text)),
                             re.MULTILINE)
    names = sorted({*macros, *enumerators} - NOT_CONSTANTS)
    assert {"PMU_PMI_LATE", "PMU_PMI_NOT_OURS", "PMU_COUNTER_SLOTS", "PMU_OK"} <= set(names)

    prints = "".join(f'printf("%llu\\n", (unsigned long long){name});' for name in names)
    output_of("gcc", "-include", HEADER, "-x", "c", "-", "-o", tmp_path / "values",
              input=f"#include <stdio.h>\nint main(void) {{ {prints} }}")
    in_c = dict(zip(names, map(int, output_of(tmp_path / "values").split()), strict=True))
    # Without rustfmt, bindgen puts a blank between any two tokens.
    in_rust = {name: int(sign + digits) % 2**64 for name, sign, digits
               in re.findall(r"pub const (\w+) ?: \w+ =\s+(-?) ?(\d+) ?;", bindings)}
    assert {name: in_rust.get(name) for name in names} == in_c


@pytest.mark.parametrize("archive", ["libpmu.a", "i386/libpmu.a"])
def test_bindgen_finds_every_function_and_the_archive_has_each(bindings, archive):
    functions = set(re.findall(r"\b(pmu_\w+)\(", public_text())) - {"pmu_reader"}  # a type
    assert {"pmu_probe", "pmu_first_slot", "pmu_overflow_fast_path"} <= functions
    in_rust = set(re.findall(r"pub fn (pmu_\w+)", bindings))
    symbols = set(re.findall(r" T (\w+)", output_of("nm", built(archive))))
    assert functions - in_rust == set()
    assert in_rust - symbols == set()


@pytest.mark.parametrize("archive", ["libpmu-extra.a", "i386/libpmu-extra.a"])
@pytest.mark.parametrize("name", ["extra.h", "lbr.h", "precise.h"])
def test_so_it_is_with_the_functions_of_the_extra_headers(name, archive):
    header = ROOT / "pmu" / "extra" / name
    code = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)
    functions = set(re.findall(r"^\w[\w *]*\b(pmu_\w+)\(", code, re.MULTILINE))
    in_rust = set(re.findall(r"pub fn (pmu_\w+)", output_of("bindgen", header)))
    symbols = set(re.findall(r" T (\w+)", output_of("nm", built(archive))))
    assert functions and functions - (in_rust & symbols) == set()
