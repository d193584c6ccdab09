"""Set-up that all tests share. The helpers are in support/."""

import pytest

pytest.register_assert_rewrite("support")
