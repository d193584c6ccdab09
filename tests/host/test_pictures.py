"""`report --plot` and `--html`."""

import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from bareperf_host.log import benchmarks, capture
from bareperf_host.pictures import series
from support import bareperf
from support.made_logs import count, done, make_log

AWKWARD = "_<script>$x^$ & \"y\"</script>"
SVG = "{http://www.w3.org/2000/svg}"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts += [data.strip()] * bool(data.strip())

    def row_after(self, first, length):
        return self.texts[self.texts.index(first):][:length]


def labels(svg):
    """Each text of a picture, with its horizontal place."""
    return {each.text.strip(): float(each.get("x", 0))
            for each in ElementTree.fromstring(svg).iter(f"{SVG}text")}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for name, rounds, fault in (("a", 1000, []), ("b", 1100, ["no-automask"])):
        bareperf("stat -e instructions,cycles --sweep n=1K..1M*4 loop {n} ; compare -e branches "
                 "--sweep k=1..3 'loop {k}' 'loop 2' ; record -c 99991 hotspots ; check pmi ; "
                 "stat --name", AWKWARD, "loop", str(rounds), log=folder / name, fault=fault,
                 status=len(fault))
    return folder


@pytest.mark.slow
def test_the_three_cache_sizes_are_steps_in_the_curve(tmp_path):
    bareperf("stat -e cycles --sweep size=4K..64M*2 chase {size}", log=tmp_path / "log")
    [boot] = capture.read_boots(str(tmp_path / "log"))
    [sweep] = series.sweeps([series.Source("log", boot, benchmarks.read(boot))])
    points = sweep.charts[0].points
    assert [int(point.x) for point, after in zip(points, points[1:]) if after.y > 2 * point.y] == [
        32 << 10, 512 << 10, 8 << 20]


@pytest.mark.parametrize("numbers, is_geometric", [
    ([1, 2, 4, 8], True), ([1, 2, 5, 10, 20, 50], True), ([10, 100, 1000], True),
    ([1, 2, 3, 4], False), ([0, 1, 2, 4], False), ([1, 100], False), ([8, 16, 24, 30], False)])
def test_which_steps_are_geometric(numbers, is_geometric):
    assert series.is_geometric(numbers) == is_geometric


@pytest.mark.slow
def test_a_plot_has_a_logarithmic_axis_and_marks_what_is_modelled(logs, tmp_path):
    bareperf(f"report a --plot {tmp_path}/p.svg", cwd=logs)
    found = labels((tmp_path / "p.svg").read_bytes())
    assert found["16K"] - found["4K"] == pytest.approx(found["256K"] - found["64K"], abs=0.1)
    assert {"cycles (modelled)", "instructions", "loop {k}", "loop 2"} <= set(found)
    for _ in range(2):
        bareperf(f"report a b --plot {tmp_path}/p.PNG", cwd=logs, status=1)
    assert (tmp_path / "p.PNG").read_bytes().startswith(b"\x89PNG")


def test_names_stay_text_in_a_plot(tmp_path):
    bareperf("stat -e branches --sweep", f"a={AWKWARD},z", "--sweep", "n=1,2", "--name",
             AWKWARD + "{a}", "loop", "{n}", log=tmp_path / "log")
    bareperf("report log --plot p.svg", cwd=tmp_path)
    assert {f"a={AWKWARD}", AWKWARD + "{a} (origin: emulator)"} <= set(
        labels((tmp_path / "p.svg").read_bytes()))


def test_a_point_that_failed_is_not_drawn(tmp_path):
    bareperf("stat -e branches --expect 'branches<3' --sweep n=1..3 loop {n}", log=tmp_path / "log",
             status=1)
    assert "are not drawn: 1" in bareperf("report log --plot p.svg", cwd=tmp_path, status=1).stderr
    [boot] = capture.read_boots(str(tmp_path / "log"))
    [sweep] = series.sweeps([series.Source("log", boot, benchmarks.read(boot))])
    assert [point.x for point in sweep.charts[0].points] == ["1", "2"]


def test_the_page_has_everything_and_needs_nothing_else(logs, tmp_path):
    (tmp_path / "cut").write_bytes((logs / "a").read_bytes()[:-200])
    bareperf(f"report a b {tmp_path}/cut --html {tmp_path}/p.html", cwd=logs, status=3)
    page = Page(tmp_path / "p.html")
    assert "script" not in page.tags and "svg" in page.tags and len(page.links) == 3
    assert all(labels(base64.b64decode(link.removeprefix("data:image/svg+xml;base64,")))
               for link in page.links)
    assert ["instructions", "+10.00%", "2,000", "2,200"] in [
        page.texts[index + 1:][:4] for index, text in enumerate(page.texts)
        if text == f"stat {AWKWARD}"]
    assert "broken" in page.row_after("verdict on sampling", 4)
    assert ["loop 2 [k=1]", "2", "2.0000", "more"] in [
        page.texts[index:][:4] for index in range(len(page.texts))]
    assert {"cycles (modelled)", "Intel Skylake (emulated)", "pmi.auto-mask"} <= set(page.texts)
    assert any(re.match(r"hot_70 \d", text) for text in page.texts)
    assert any("cut is left out: the log is unfinished" in text for text in page.texts)


def test_two_thousand_benchmarks_all_reach_the_page_and_the_gate(tmp_path):
    for name, rise in (("a", 0), ("b", 1)):
        (tmp_path / name).write_bytes(make_log(*(each for n in range(2000) for each in (
            count("instructions", 10 * n + rise, n, benchmark=f"n{n}"), done("stat", command=n)))))
    bareperf("report a b --html p.html", cwd=tmp_path)
    assert sum(text.startswith("stat n") for text in Page(tmp_path / "p.html").texts) == 2000
    assert bareperf("diff --fail-above 1 a b", cwd=tmp_path, status=1).stdout.count("FAIL") == 10


@pytest.mark.parametrize("options, cause", [
    ("--plot p.svg", "no sweep"), ("--plot p.pdf", ".svg or .png"),
    ("--html log", "something else"), ("--html mine.html", "is not a page of bareperf's")])
def test_what_cannot_be_drawn_or_written_is_refused(options, cause, tmp_path):
    (tmp_path / "log").write_bytes(make_log(count("cycles", 1), done("stat")))
    (tmp_path / "mine.html").write_text("<!DOCTYPE html><p>mine")
    assert cause in bareperf(f"report log {options}", cwd=tmp_path, status=2).stderr
    assert sorted(each.name for each in tmp_path.iterdir()) == ["log", "mine.html"]
