"""What the tests share: running the host command, and reading its log independently of it."""

from .paths import BAREPERF, BUILD, KERNEL, ROOT, data_path
from .records import Log, read_log
from .running import MODELS, SEVEN_EVENTS, Run, bareperf

__all__ = ["BAREPERF", "BUILD", "KERNEL", "MODELS", "ROOT", "SEVEN_EVENTS", "Log", "Run",
           "bareperf", "data_path", "read_log"]
