"""The HTML page, used in a real browser."""

import re

import pytest
from support import ROOT, SANITIZED, makespan
from verdict.browser import Browser, find_chromium
from verdict.reports import (
    AWKWARD_NAMES,
    QUANTITIES,
    plain_report,
    quantities_report,
    saved,
    schedule_awkward_names,
    table,
)

FIRST_LANE = 40  # pixels from the top of the timeline

pytestmark = [
    pytest.mark.skipif(not find_chromium(), reason="Chromium is not installed"),
    pytest.mark.skipif(SANITIZED, reason="the page is the same in both builds"),
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def show(browser, tmp_path):
    def open_page_of(*arguments):
        makespan(*arguments, "--html", tmp_path / "page.html")
        browser.open(tmp_path / "page.html")

    return open_page_of


@pytest.fixture
def release(show):
    show("schedule", ROOT / "examples/schedule/release.yaml")


def shown_range(browser):
    return [int(number) for number in re.findall(r"\d+", browser.texts(".range")[0])]


def test_the_verdict_comes_first_and_needs_no_network(browser, release):
    assert browser.texts("main > :first-child h1")[0].startswith("Makespan 54 minutes")
    assert browser.texts("h2")[:3] == ["Load", "What if", "Schedule"]
    requests = browser.seen("Network.requestWillBeSent")
    assert [request["request"]["url"][:5] for request in requests] == ["file:"]


def test_the_timeline_hovers_zooms_and_pans(browser, release):
    browser.mouse("mouseMoved", "canvas", 300, FIRST_LANE)
    assert browser.texts("#tip > *") == [
        "build core",
        "4 cpu",
        "5 minutes to 17 minutes (12 minutes)",
        "cpu, critical path",
    ]
    browser.mouse("mouseWheel", "canvas", 600, FIRST_LANE, deltaX=0, deltaY=-450)
    first, last = shown_range(browser)
    assert 0 < first < last < first + 20
    browser.mouse("mousePressed", "canvas", 600, FIRST_LANE, button="left", clickCount=1)
    for kind in ("mouseMoved", "mouseReleased"):
        browser.mouse(kind, "canvas", 200, FIRST_LANE, button="left")
    assert shown_range(browser)[0] > first + 2
    browser.click(".controls button:nth-child(3)")
    assert shown_range(browser) == [0, 54]


def test_a_table_sorts_both_ways(browser, release):
    for descending in (True, False):
        browser.click("th:nth-child(3)")
        ends = list(map(int, browser.texts("td:nth-child(3)")[:18]))
        assert ends == sorted(ends, reverse=descending)


def luminance(colour):
    channels = [((int(value) / 255 + 0.055) / 1.055) ** 2.4 for value in re.findall(r"\d+", colour)]
    return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2] + 0.05


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_text_stands_out_and_the_critical_path_is_marked(browser, release, scheme):
    def brightness(selector, style):
        styles = f"getComputedStyle(document.querySelector('{selector}'))"
        return luminance(browser.evaluate(f"{styles}.{style}"))

    browser.use_scheme(scheme)
    for selector in ("h1", ".faint", ".tag.warning"):
        contrast = brightness(selector, "color") / brightness(".card", "backgroundColor")
        assert (contrast if scheme == "dark" else 1 / contrast) > 4.5
    pen = "document.querySelector('canvas').getContext('2d')"
    red, _, blue, _ = browser.evaluate(f"[...{pen}.getImageData(300, {FIRST_LANE}, 1, 1).data]")
    assert red > 2 * blue


def test_awkward_names_stay_text(browser, tmp_path):
    schedule_awkward_names(tmp_path, "--html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    spelt = [re.sub(r"[\x00-\x1f\x9b]", lambda c: f"\\x{ord(c[0]):02x}", n) for n in AWKWARD_NAMES]
    assert browser.texts("td:first-child")[: len(spelt)] == spelt
    browser.mouse("mouseMoved", "canvas", 200, FIRST_LANE)
    assert browser.texts("#tip strong") == spelt[:1]
    assert browser.evaluate("window.broken") is None
    assert browser.texts("img, b") == []


def test_quantities_read_as_they_do_in_text(browser, show, tmp_path):
    show("report", saved(tmp_path / "a.json", quantities_report()))
    assert browser.texts("td.number") == [row[2] for row in QUANTITIES]


def test_plots_source_and_findings_are_drawn(browser, show, tmp_path):
    def plot(style, points):
        axis = {"label": "size", "unit": "B", "logarithmic": True}
        series = [{"name": name, "style": style, "points": points} for name in "ab"]
        return {"kind": "plot", "title": style, "x": axis, "y": axis, "series": series}

    sections = {
        "line": plot("line", [[0, 1], [1e3, 10], [1e6, 1e9, "peak"]]),
        "bars": plot("bars", [[3, 0, "first"], [4, 0, "second"]]),
        "code": table([{"line": 2, "slots": 7}]) | {"kind": "source", "text": "a;\nb < c;\n"},
    }
    finding = {"severity": "error", "message": "m", "line": 1, "column": 5, "excerpt": "中 here;"}
    show("report", saved(tmp_path / "a.json", plain_report(sections=sections, findings=[finding])))
    assert [len(browser.texts(shape)) for shape in ("polyline", "circle", "rect")] == [2, 4, 4]
    assert {"1 kB", "1 MB", "peak", "second"} <= set(browser.texts("svg text"))
    assert not browser.evaluate("/NaN|Infinity/.test(document.querySelector('main').innerHTML)")
    assert browser.texts(".source td") == ["", "1", "a;", "7", "2", "b < c;"]
    assert browser.texts("mark") == ["here"]


def test_the_cost_of_a_frame_follows_the_pixels_and_not_the_spans(browser, show, tmp_path):
    tasks = [{"name": str(i), "duration": 1 + i % 3} for i in range(100_000)]
    show("schedule", saved(tmp_path / "a.json", {"tasks": tasks}), "--workers", 8, "--first")
    pen = "CanvasRenderingContext2D.prototype"
    counting = "function (...box) { window.count++; fill.apply(this, box); }"
    browser.evaluate(f"{{ const fill = {pen}.fillRect; {pen}.fillRect = {counting}; count = 0; }}")
    browser.click(".controls button")
    assert 1000 < browser.evaluate("window.count") < 5000
