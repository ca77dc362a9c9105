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

CTRL = 2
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
    def open_page_of(command, *arguments, **options):
        makespan(command, "--html", tmp_path / "page.html", *arguments, **options)
        browser.open(tmp_path / "page.html")

    return open_page_of


@pytest.fixture
def phone(browser):
    browser.use_phone(True)
    yield
    browser.use_phone(False)


@pytest.fixture
def release(show):
    show("schedule", ROOT / "examples/schedule/release.yaml")


def shown_range(browser):
    return [int(re.sub(r"[^\d]", "", text)) for text in range_texts(browser)]


def range_texts(browser):
    return browser.evaluate("[...document.querySelectorAll('.range input')].map(e => e.value)")


def test_the_verdict_comes_first_and_needs_no_network(browser, release):
    assert browser.texts("main > :first-child h1")[0].startswith("Makespan 54 minutes")
    assert browser.texts("h2")[:3] == ["Load", "What if", "Schedule"]
    requests = browser.seen("Network.requestWillBeSent")
    assert [request["request"]["url"][:5] for request in requests] == ["file:"]


def test_the_timeline_hovers_zooms_and_pans(browser, release):
    browser.mouse("mouseMoved", "canvas", 300, FIRST_LANE)
    assert browser.tip() == [
        "build core",
        "4 cpu",
        "5 minutes to 17 minutes (12 minutes)",
        "cpu, critical path",
    ]
    browser.mouse("mouseWheel", "canvas", 600, FIRST_LANE, deltaX=0, deltaY=-300, modifiers=CTRL)
    assert browser.tip() == []
    first, last = shown_range(browser)
    assert 0 < first < last < first + 20
    browser.mouse("mousePressed", "canvas", 600, FIRST_LANE, button="left", clickCount=1)
    for kind in ("mouseMoved", "mouseReleased"):
        browser.mouse(kind, "canvas", 200, FIRST_LANE, button="left")
    assert shown_range(browser)[0] > first + 2
    browser.click(".controls button:nth-child(3)")
    assert shown_range(browser) == [0, 54]


def test_the_plain_wheel_scrolls_the_page_even_when_zoomed(browser, release):
    browser.click(".controls button")
    before = shown_range(browser)
    browser.evaluate("addEventListener('wheel', (event) => (window.held = event.defaultPrevented))")
    for delta in (-200, 200):
        browser.mouse("mouseWheel", "canvas", 600, FIRST_LANE, deltaX=0, deltaY=delta)
        assert (shown_range(browser), browser.evaluate("window.held")) == (before, False)


def test_a_tap_shows_a_span_and_two_fingers_zoom(browser, phone, release):
    browser.touch("canvas", [(130, FIRST_LANE)])
    assert browser.tip()[0] == "build core"
    browser.touch("canvas", *([(280 - far, 60), (280 + far, 60)] for far in (15, 30, 45, 60)))
    first, last = shown_range(browser)
    assert 25 < first < last < first + 20
    assert browser.tip() == []  # its span has left the view
    browser.touch("canvas", *([(x, 60)] for x in (150, 200, 250, 300)))
    assert shown_range(browser)[0] < first - 3


def test_keys_go_from_span_to_span(browser, release):
    browser.focus("canvas")
    browser.press("ArrowRight")
    first = browser.tip()
    browser.press("ArrowRight")
    assert (first[2], browser.tip()[0]) == ("2 minutes to 5 minutes (3 minutes)", "build core")
    browser.press("ArrowLeft")
    assert browser.tip() == first
    browser.press(*["ArrowDown"] * 20)
    assert browser.tip()[0] == "announce"
    browser.press("ArrowUp")
    assert browser.tip()[:2] == ["uplink", "0 of 2"]
    browser.press("Escape", "w", "w")
    assert browser.tip() == [] and shown_range(browser) != [0, 54]
    browser.press("Home")
    assert shown_range(browser) == [0, 54]


def test_a_range_is_typed_and_a_span_is_found_by_name_or_from_its_row(browser, release):
    for field, text in ((":first-child", "30"), (":last-child", "40")):
        browser.type(f".range {field}", text)
        browser.press("Enter")
    assert shown_range(browser) == [30, 40]
    browser.type(".search input", "BUILD")
    names = [browser.tip()[0]]
    browser.press("Enter")
    assert browser.texts(".found")[0].startswith("2 of") and shown_range(browser)[0] < 17
    assert (
        all("build" in name for name in {*names, browser.tip()[0]}) and browser.tip()[0] != names[0]
    )
    browser.click("tbody tr:nth-child(18) td:nth-child(2)")
    assert browser.tip()[0] == browser.texts("tbody tr:nth-child(18) .link")[0]


@pytest.fixture
def trace(show, tmp_path):
    """Two kernels, with the host late for the second."""
    events = []
    for number, start in enumerate((0, 900)):
        link = {"correlation": number, "stream": 7}
        call = {"cat": "cuda_runtime", "name": "cudaLaunchKernel", "ts": start, "dur": 4}
        kernel = {"cat": "kernel", "name": f"k{number}", "ts": start + 5, "dur": 100}
        events += [event | {"ph": "X", "args": link} for event in (call, kernel)]
    show("triage", saved(tmp_path / "trace.json", {"traceEvents": events}))


def test_a_gap_in_a_trace_has_its_length_and_cause(browser, trace):
    browser.mouse("mouseMoved", "canvas", 600, FIRST_LANE)
    said = browser.tip()
    assert (said[0], said[2]) == ("idle: host work", "100 us to 900 us (800 us)")
    browser.type(".range :first-child", "0.5 ms")
    browser.press("Enter")
    assert range_texts(browser) == ["500 us", "1 ms"]
    browser.type(".range :last-child", "0.9")  # in the unit that is shown
    browser.press("Enter")
    assert range_texts(browser) == ["500 us", "900 us"]
    browser.evaluate(
        "[...document.querySelectorAll('.link')].find(e => e.textContent == '100 us').click()"
    )
    assert browser.tip() == said


def test_a_stuck_wait_is_red(browser, show):
    show("check", ROOT / "examples/sync/missing-arrival.sync", status=1)
    row = "document.querySelector('canvas').getContext('2d').getImageData(0, 75, 1100, 1).data"
    colours = bytes(browser.evaluate(f"[...{row}]"))
    assert colours.count(bytes.fromhex("f2726fff")) >= 8
    browser.mouse("mouseMoved", "canvas", colours.find(bytes.fromhex("f2726fff")) / 4 + 5, 75)
    assert "never passes" in browser.tip()[1]


def test_a_plot_is_readable_on_a_phone_and_answers_taps_and_keys(browser, phone, show):
    show("triage", ROOT / "examples/triage/llm-decode.yaml")
    assert browser.evaluate("document.documentElement.scrollWidth") == 390
    assert browser.box("svg text")["height"] >= 11
    browser.touch("svg circle", [(-6, 4)])
    assert browser.tip()[1].startswith("FLOPs a byte")
    browser.press("Home")
    assert browser.tip()[0] == "MLP"
    browser.press("ArrowRight")
    assert browser.tip()[0] == "attention"
    assert browser.texts("dt")[:2] == ["1 FLOPs", "2 Bytes"]
    (mark,) = (text for text in browser.texts("svg text") if text.startswith("balance"))
    assert f"the balance of {mark.split()[1]}" in " ".join(browser.texts("dd"))


def test_a_label_is_beside_its_own_dot_or_joined_to_it(browser, show, tmp_path):
    points = [[10, 10, "one"], [10, 10.1, "two"], [10.1, 10, "three"], [2, 2, "alone"]]
    axis = {"label": "size", "unit": ""}
    plot = {"kind": "plot", "x": axis, "y": axis, "series": [{"style": "points", "points": points}]}
    show("report", saved(tmp_path / "a.json", plain_report(sections={"plot": plot})))
    assert browser.texts(".leader + .label") == ["one", "two", "three"]
    dot, label = browser.box("circle:last-child"), browser.box(".label:last-of-type")
    assert 0 < label["left"] - dot["right"] < 8 and label["top"] < dot["top"] < label["bottom"]


def test_source_shows_its_code_on_a_phone(browser, phone, show, tmp_path):
    row = {"line": 1} | {f"a long heading {n}": 10**n for n in range(6)}
    code = table([row]) | {"kind": "source", "text": "sum += table[order[i]];"}
    show("report", saved(tmp_path / "a.json", plain_report(sections={"code": code})))
    assert browser.evaluate("document.querySelector('.code').getBoundingClientRect().right") < 390


def test_a_long_name_does_not_push_its_numbers_off_a_phone(browser, phone, show, tmp_path):
    rows = [{"name": "kernel_" * 12, "count": 7, "time": 0.5}]
    show("report", saved(tmp_path / "a.json", plain_report(sections={"top": table(rows)})))
    last = "document.querySelector('td:last-child').getBoundingClientRect()"
    assert 0 < browser.evaluate(f"{last}.right") < 390


def test_changes_sort_as_numbers_and_are_judged(browser, show, tmp_path):
    def times(*seconds):
        rows = [{"name": str(n), "time": time} for n, time in enumerate(seconds)]
        return plain_report(sections={"times": table(rows, unit="s")})

    before = saved(tmp_path / "a.json", times(1, 1, 1, 1, 1))
    show("report", before, saved(tmp_path / "b.json", times(1.09, 3, 0.5, 1.0001, 1.1)))
    browser.click("th:nth-child(5)")
    assert browser.texts("td:nth-child(5)") == ["3.00x", "+10.0%", "+9.0%", "<0.1% more", "-50.0%"]
    assert browser.texts(".judged") == ["worse"] * 4 + ["better"]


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
