"""Waits for what another process does."""

import time

from .running import TIME_LIMIT_SECONDS


def wait_until(condition, what="a condition", seconds=TIME_LIMIT_SECONDS, pause=0.01):
    """Gives the condition's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return result
