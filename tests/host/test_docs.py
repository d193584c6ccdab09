"""Runs the commands that the README and the docs show, page by page, in a copy of the examples.

A command is a line of a fenced block that starts with `$ `. It must exit 0, unless it ends in
`# exits N` or `# needs hardware`.
"""

import os
import re
import shutil
import signal
import subprocess

import pytest

from support import BAREPERF, ROOT
from support.running import environment

# bareperf, and the tools that make its inputs or read its outputs. Others, such as make, sudo and
# dd, reach outside the scratch folder.
RUN = re.compile(r"(\w+=('[^']*'|\"[^\"]*\"|\S*) +)*"
                 r"((\./)?(scripts/)?bareperf|gcc|g\+\+|cc|musl-gcc|nasm|perf|grep|jq|prove|cat|"
                 r"head|tail|seq|printf|echo|cp|mcopy|mdir|mtype) ")
TIME_LIMIT_SECONDS = 900


def commands_of(page):
    blocks = re.findall(r"^ *```.*?\n(.*?)^ *```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = re.findall(r"^ *\$ ((?:.*\\\n)*.*)", "".join(blocks), re.MULTILINE)
    return [line for line in lines if RUN.match(line) and not line.endswith("# needs hardware")]


def pages():
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]:
        if any("bareperf" in command for command in commands_of(page)):
            marks = [] if page.parent == ROOT else [pytest.mark.slow]
            yield pytest.param(page, id=str(page.relative_to(ROOT)), marks=marks)


@pytest.mark.parametrize("page", pages())
def test_the_commands_of_a_page_work(page, tmp_path):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    (tmp_path / "scripts").symlink_to(BAREPERF.parent)
    env = {**environment(), "PATH": f"{BAREPERF.parent}:{os.environ['PATH']}"}
    for command in commands_of(page):
        stated = re.search(r"# exits (\d+)$", command)
        allowed = [int(stated[1]) if stated else 0]
        allowed += [128 + signal.SIGPIPE] if "| head" in command else []
        done = subprocess.run(["timeout", str(TIME_LIMIT_SECONDS), "bash", "-o", "pipefail", "-c",
                               command], cwd=tmp_path, env=env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace")
        assert done.returncode in allowed, f"{command}\n{done.stdout[-2000:]}{done.stderr}"


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
