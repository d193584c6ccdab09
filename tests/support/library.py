"""Builds the library's archives and the kernels that embed it, and boots those."""

import functools
import subprocess

from .paths import BUILD, ROOT
from .running import bareperf

DEBUG_EXIT_SUCCESS = 1


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@functools.cache
def built(name):
    output_of("make", "-C", ROOT, f"build/{name}")
    return BUILD / name


def boot(kernel, model, status=DEBUG_EXIT_SUCCESS, cpus=1, **machine):
    return bareperf("emulate -- -nic none -serial stdio -device isa-debug-exit,iobase=0xf4 "
                    f"-smp {cpus} -kernel", built(kernel), model=model, status=status,
                    **machine).stdout
