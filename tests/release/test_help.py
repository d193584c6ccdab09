"""Today's help still names all that the release's did, in whatever words."""

import re

import pytest

from release import helps
from support import bareperf

HOST_TOPICS = {helps.OVERVIEW, "diff", "emulate", "image", "report"}
IMAGE_TOPICS = sorted({*helps.TOPICS} - HOST_TOPICS)


def missing(topic, text):
    names = [name for names in helps.options(topic).values() for name in names]
    # These are the commands, machines, models, faults and settings.
    names += re.findall(r"^  ([a-z][\w-]*)(?:=|  )", helps.released(topic), re.MULTILINE)
    return [name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", text)]


@pytest.mark.parametrize("topic", helps.TOPICS)
def test_the_hosts_help_names_everything(topic):
    text = bareperf("help" if topic == helps.OVERVIEW else f"help {topic}").stdout
    assert text.startswith("usage: ") and topic in text.splitlines()[0]
    assert missing(topic, text) == []


@pytest.mark.parametrize("request_form", ["help {}", "{} --help", "{} -h"])
def test_the_images_help_names_everything(tmp_path, request_form):
    (tmp_path / "bareperf.conf").write_text("\n".join(map(request_form.format, IMAGE_TOPICS)))
    texts = bareperf("--file bareperf.conf", cwd=tmp_path).stdout.split("usage: ")[1:]
    assert [text.split()[0] for text in texts] == IMAGE_TOPICS
    assert not any(map(missing, IMAGE_TOPICS, texts))
