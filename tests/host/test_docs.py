"""Runs the commands that the README and the docs show, page by page, in a copy of the examples.

A command is a line of a fenced block that starts with `$ `. It must exit 0, unless its comment says
`exits N` or `needs hardware`. The lines below it, if there are any, must be its whole output but
for blank lines, where `...` stands for any lines. Notes count only if one is shown. With `figures
vary`, which is for compiled code, any numbers will do.
"""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
import yaml

from bareperf_host.machines import kvm
from support import BAREPERF, BUILD, ROOT
from support.running import environment
from support.workloads import assembly

# bareperf, and the tools that make its inputs or read its outputs. Others, such as make, sudo and
# dd, reach outside the scratch folder.
RUN = re.compile(r"(\w+=('[^']*'|\"[^\"]*\"|\S*) +)*"
                 r"(bareperf|gcc|g\+\+|cc|musl-gcc|nasm|perf|grep|jq|prove|cat|for|"
                 r"head|tail|seq|printf|echo|cp|mcopy|mdir|mtype) ")
# These depend on the host, and on how busy it is.
INCIDENTAL_NOTES = re.compile(
    "^(bareperf: (running on|building build/)|waiting for another make).*", re.MULTILINE)
TIME_LIMIT_SECONDS = 900


def commands_of(page):
    """Each with the output that is shown."""
    blocks = re.findall(r"^ *```.*?\n(.*?)^ *```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(command, shown) for block in blocks for command, shown in re.findall(
        r"^ *\$ ((?:.*\\\n)*.*)\n((?:(?! *\$ ).*\n)*)", block, re.MULTILINE)
        if RUN.match(command) and not command.endswith("# needs hardware")]


def is_as_shown(output, shown, figures_vary=False):
    def lines(text):
        text = re.sub(r" *\d[\d,.]*", " 0", re.sub(" +", " ", text)) if figures_vary else text
        return [line.rstrip() + "\n" for line in text.splitlines() if line.strip()]

    pattern = "".join("(?:.*\n)*?" if line.strip() == "..." else re.escape(line)
                      for line in lines(shown))
    return bool(re.fullmatch(pattern, "".join(lines(output))))


def test_what_counts_as_the_output_that_is_shown():
    assert is_as_shown("\na 1\nb\nc\n", "a 1\n...\nc") and is_as_shown("a  12", "a 1,000", True)
    assert not any(is_as_shown("a 1\nb\n", shown)
                   for shown in ("a 1", "a 2\nb", "a  1\nb", "b\n..."))


def pages():
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]:
        if any("bareperf" in command for command, _ in commands_of(page)):
            marks = [] if page.parent == ROOT else [pytest.mark.slow]
            yield pytest.param(page, id=str(page.relative_to(ROOT)), marks=marks)


def shell_environment(*folders):
    path = os.pathsep.join([*map(str, folders), str(BAREPERF.parent), os.environ["PATH"]])
    return {**environment(), "PATH": path}


@pytest.mark.parametrize("page", pages())
def test_the_commands_of_a_page_work(page, tmp_path):
    folder = shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    (tmp_path / "build").symlink_to(BUILD)
    is_on_emulator = any(finding.rules_out_kvm(True) for finding in kvm.diagnose())
    wrong = []
    for command, shown in commands_of(page):
        stated = re.search(r"# exits (\d+)", command)
        allowed = [int(stated[1]) if stated else 0]
        allowed += [128 + signal.SIGPIPE] if "| head" in command else []
        shows_notes = re.search("^bareperf: ", shown, re.MULTILINE)
        done = subprocess.run(
            ["timeout", str(TIME_LIMIT_SECONDS), "bash", "-o", "pipefail", "-c", command],
            cwd=folder, env=shell_environment(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if shows_notes else subprocess.PIPE, text=True,
            errors="replace")
        assert done.returncode in allowed, f"{command}\n{done.stdout[-2000:]}{done.stderr}"
        output = INCIDENTAL_NOTES.sub("", done.stdout)
        if shown.strip() and is_on_emulator and not is_as_shown(output, shown,
                                                                "figures vary" in command):
            wrong.append(f"$ {command}\n{output[-3000:]}")
    assert not wrong, "\n".join(wrong)


def test_the_generated_tables_are_up_to_date():
    subprocess.run([sys.executable, ROOT / "mk" / "generate-docs", "--check"], check=True,
                   env={**environment(), "PYTHONPATH": str(ROOT / "scripts")})


@pytest.mark.parametrize("nops, status, row", [
    (1020, 1, "| FAIL | hot | 1,000 | 1,020 | +20 | +2.00% | above 1% |"),
    (900, 0, "| ok | hot | 1,000 | 900 | -100 | -10.00% |"), ("?", 2, "cannot read 'head.log'")])
def test_the_recipe_for_a_pull_request_posts_the_table(nops, status, row, tmp_path):
    [recipe] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "ci.md").read_text(), re.DOTALL)
    steps = [step for step in yaml.safe_load(recipe)["jobs"]["counts"]["steps"] if "name" in step]
    project, tools = tmp_path / "project", tmp_path / "tools"
    for folder in (project, tools):
        folder.mkdir()
    (tools / "gh").write_text(f'#!/bin/sh\n{{ echo "$@"; cat; }} >{tmp_path}/posted\n')
    (tools / "gh").chmod(0o755)
    env = {**shell_environment(tools), "RUNNER_TEMP": str(tmp_path), "NUMBER": "7",
           "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}

    def shell(script):
        return subprocess.run(["sh", "-ec", script], cwd=project, env=env).returncode

    (project / "benchmarks.txt").write_text("stat --name hot hot.asm\n")
    for count in (1000, nops):
        assembly(project, "hot.asm", f"times {count} nop")
        assert not shell("git init -q; git add .; git -c user.name=a -c user.email=a commit -qm a")
    assert [shell(step["run"]) for step in steps] == [0, status, 0]
    posted = (tmp_path / "posted").read_text()
    assert posted.startswith("pr comment 7 ") and row in posted
    assert row in (tmp_path / "summary").read_text()


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
