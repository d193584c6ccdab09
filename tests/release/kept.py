"""What users of release 0.1.0 have kept. fixtures/make-fixtures says how each file was made."""

import shutil
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
LOGS = FIXTURES / "logs"
WORKLOADS = FIXTURES / "workloads"


def with_workloads(folder):
    """Copies the built workloads into FOLDER, so that a run writes nothing among the fixtures."""
    return shutil.copytree(WORKLOADS, folder, dirs_exist_ok=True)
