"""The dashboard, in headless Chromium."""

import os
import shutil
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from stored_runs import HOSTILE, many, record, write_run

BROKEN = "core/add.out/float16/out=transposed"
GONE = "core/sub/float32/dense"
FFT = {"reason": "no FFT library", "rule": "/etc/acme.yaml:7", "expires": "2026-01-15"}


def acme_results(day):
    results = [record(case) for case in many("pass", 150)]
    results += [
        record("core/mm/float32/dense", "fail" if day < 31 else "pass"),
        record("dynamo/cond/float32/backend=inductor", "crash"),
    ]
    if day > 1:
        results.append(record("core/fft/float32/dense", "skip", link="javascript:alert(1)", **FFT))
    if day < 31:
        return [*results, record(BROKEN), record(GONE)]
    return [
        *results,
        record(BROKEN, "fail", reason="35 of 35 values differ", detail="worst at [0, 1]"),
        record("core/mul/int8/it's", "fail", reason="2 of 7 values differ"),
    ]


@pytest.fixture(scope="module")
def site(tmp_path_factory, run_program):
    folder = tmp_path_factory.mktemp("dashboard")
    runs = [
        write_run(folder / str(day), acme_results(day), started=f"2026-01-{day:02}T00:00:00Z")
        for day in (31, 1, 11)
    ]
    runs.append(
        write_run(folder / "cpu", {BROKEN: "pass"}, device="cpu", fallback_detection="none")
    )
    fields = dict.fromkeys(("op", "reason", "detail", "rule", "link", "backend"), HOSTILE)
    hostile = [record(f"core/{HOSTILE}{status}", status, **fields) for status in ("fail", "skip")]
    facts = {"device": HOSTILE, "hardware": HOSTILE, "complete": False, "planned": 3}
    runs.append(write_run(folder / "hostile", hostile, **facts))
    run_program("devgauge", "report", *runs, "--format", "html", "--out", folder / "site")
    return folder / "site"


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    if not driver:
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for word in (
        "--headless",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--window-size=1400,900",
    ):
        options.add_argument(word)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


class Page:
    def __init__(self, browser, site):
        self.browser = browser
        self.url = (site / "index.html").as_uri()

    def open(self, **view):
        self.browser.get("about:blank")
        self.browser.get(f"{self.url}#{urlencode(view)}")

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)"
        return [" ".join(text.split()) for text in self.browser.execute_script(script, selector)]

    def wait_for(self, selector, text):
        WebDriverWait(self.browser, 60, 0.05).until(
            lambda _: text in self.texts(selector), f"{selector} never read {text!r}"
        )

    def click(self, text):
        self.browser.find_element(By.PARTIAL_LINK_TEXT, text).click()

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    @property
    def focused(self):
        return self.browser.switch_to.active_element


@pytest.fixture
def page(browser, site):
    yield Page(browser, site)
    # A script's error shows here, and so does any request, which the page's policy refuses.
    assert browser.get_log("browser") == []


def test_the_overview_puts_devices_side_by_side(page):
    page.open()
    assert page.texts(".card dd:not(.meaning)")[:8] == [
        *["98.05%", "99.35%", "97.41%", "1 of 4"],
        *["100.00%", "100.00%", "100.00%", "1 of 1"],
    ]
    assert page.texts(".panel h2")[0] == "What to fix first"
    assert page.texts(".card .caveats")[1].startswith("no fallback detection")
    assert page.texts(".card .chip") == ["✕ 3 unexpected", "✓ nothing unexpected", "? incomplete"]
    assert page.texts(".since")[0] == "▼ 3 worse ▲ 1 fixed since the last run"
    assert "dynamo · inductor" in page.texts("tbody th")
    assert "none" in page.texts("td")
    line = page.browser.find_elements(By.CSS_SELECTOR, "figure:nth-child(3) .series-0 title")
    assert [point.get_attribute("textContent") for point in line] == [
        "acme, 2026-01-01 00:00 UTC: 98.70%",
        "acme, 2026-01-11 00:00 UTC: 98.06%",
        "acme, 2026-01-31 00:00 UTC: 97.41%",
    ]


def test_failures_lead_down_to_one_case_whose_link_keeps_the_view(page):
    page.open(view="failures")
    assert page.texts(".panel h2")[0].startswith("3 cases, ")
    assert "‼ crash or hang" in page.texts(".cause .chip")
    page.browser.find_element(By.XPATH, "//tr[contains(., 'add')]//a").click()
    page.wait_for(".finding pre", f"{BROKEN} 35 of 35 values differ worst at [0, 1]")
    assert page.texts(".finding code")[0].startswith("devgauge repro --device acme ")
    listed = page.texts(".panel h2")
    page.click(BROKEN)
    page.wait_for("dialog[open] h2", BROKEN)
    page.browser.refresh()
    assert page.texts("dialog[open] pre") == ["worst at [0, 1]"]
    assert page.texts("dialog .chip") == ["✕ fail", "✓ pass", "absent"]
    assert page.texts("dialog code")[0] == f"devgauge run --device acme --case '{BROKEN}'"
    page.browser.back()
    page.wait_for("dialog:not([open]) h2", BROKEN)
    assert page.texts(".panel h2") == listed


def test_levels_lead_and_other_selections_are_never_beside_them(page, devgauge, tmp_path):
    level = {"selection": {"level": "inference", "level_version": 1}}
    calls = {f"models/{name}/mm/float32/a": "pass" for name in ("bert", "llama", "vit")}
    worse = calls | {"models/llama/mm/float32/a": "fail", "models/vit/mm/float32/a": "skip"}
    models = {"selection": {"suites": ["models"]}}
    runs = [
        write_run(tmp_path / "a", worse, **models),
        write_run(tmp_path / "b", calls, device="bolt", **models),
        write_run(tmp_path / "c", {GONE: "pass"}, started="2026-01-01T00:00:00Z", **level),
        write_run(tmp_path / "d", {GONE: "missing"}, started="2026-01-02T00:00:00Z", **level),
    ]
    devgauge("report", *runs, "--format=html", "--out=page.html")
    page.url = (tmp_path / "page.html").as_uri()
    page.open()
    assert page.texts(".selection strong") == ["Level inference v1"]
    assert page.texts(".card h2") == ["acme"]
    assert page.texts(".wanted a") == ["sub"]
    assert page.texts("figcaption strong") == ["Pass", "Coverage", "Score", "Ops"]
    assert len(page.browser.find_elements(By.CSS_SELECTOR, "figure:first-child title")) == 2
    assert page.texts(".matrix tbody tr") == [
        "bert ✓ all recorded calls pass ✓ all recorded calls pass",
        "llama ✕ 0 of 1 pass ✓ all recorded calls pass",
        "vit ◔ partly tested: 0 pass ✓ all recorded calls pass",
    ]
    page.click("0 of 1 pass")
    page.wait_for("td.case a", "models/llama/mm/float32/a")
    page.open()
    page.click("--suite models")
    page.wait_for(".card h2", "bolt")
    assert page.texts("figure") == []
    assert page.texts(".card dd:not(.meaning)")[4::5] == ["1 of 3", "3 of 3"]


def test_a_rerun_command_is_quoted_for_the_shell(page):
    page.open(case="core/mul/int8/it's")
    assert page.texts("dialog code") == [
        "devgauge run --device acme --case 'core/mul/int8/it'\\''s'"
    ]


def test_changes_since_the_last_run(page):
    page.open(view="changes")
    assert page.texts(".panel h2")[0].endswith("of regressions")
    assert page.texts("tr:not(.cause) a.message") == [
        "New failures",
        "Passed before, and now gone",
        "Failures in added cases",
        "Fixed",
    ]
    page.click("now gone")
    page.wait_for("tbody tr", f"{GONE} absent was pass absent absent")


def test_skips_show_their_age_and_rule(page):
    page.open(view="skips")
    assert page.texts("td.tight") == ["20 days since 2026-01-11"]
    assert page.texts("td.rule") == ["acme.yaml:7 ! expired 2026-01-15 javascript:alert(1)"]
    assert page.texts("td.rule a") == []


@pytest.mark.parametrize(
    ("words", "found"),
    [("ADD.out/float16/o", "1 case"), ("values int8", "1 case"), ("core/m*", "2 cases")],
)
def test_search_finds_ids_and_messages(page, words, found):
    page.open()
    page.press("/", words)
    page.wait_for(".panel h2", found)
    page.browser.refresh()
    assert page.texts(".panel h2") == [found]


def test_long_lists_are_drawn_a_page_at_a_time(page):
    page.open(view="cases", status="pass")
    assert len(page.texts("tbody tr")) == 100
    page.browser.find_element(By.CSS_SELECTOR, ".more").send_keys(Keys.ENTER)
    assert len(page.texts("tbody tr")) == 151


def test_the_heat_map_works_by_keyboard_and_without_colour(page):
    page.open(view="heatmap")
    assert page.texts("thead th") == ["Op", "int8", "float16", "float32"]
    assert page.texts("tbody tr")[:2] == ["dynamo/cond ‼ 0%", "add ✕ 0% ✓"]
    page.browser.find_element(By.CSS_SELECTOR, "tbody th a").send_keys(Keys.DOWN, Keys.RIGHT)
    assert page.focused.accessible_name.startswith("add, float16: 0 of 1 pass")
    page.press(Keys.ENTER)
    page.wait_for(".panel h2", "1 case")
    page.browser.find_element(By.LINK_TEXT, BROKEN).send_keys(Keys.ENTER)
    page.wait_for("dialog[open] h2", BROKEN)
    page.press(Keys.ESCAPE)
    assert page.focused.text == BROKEN


def test_dark_mode_follows_the_system_until_it_is_switched(page):
    def background():
        return page.browser.execute_script("return getComputedStyle(document.body).backgroundColor")

    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    page.open()
    assert background() == "rgb(14, 17, 23)"
    page.browser.find_element(By.ID, "theme").click()
    page.browser.refresh()
    assert background() == "rgb(244, 245, 248)"


def test_messages_stay_text_in_every_view(page):
    page.open(view="failures")
    page.click("calc")
    page.wait_for(".warning", "? The run is incomplete: 1 of 3 cases did not run.")
    for view in ("Overview", "Heat map", "Failures", "Skips", "Cases"):
        page.click(view)
        page.wait_for("h1", view)
        assert "</script><img src=x" in page.texts(".panel tbody")[-1]
        assert page.texts("img[src=x]") == []
    page.browser.find_element(By.CSS_SELECTOR, "td.case a").click()
    page.wait_for("dialog[open] .chip", "✕ fail")
    assert "\\x1b[31m\\x00" in page.texts("dialog pre")[0]


def test_a_flood_of_messages_is_shortened_and_says_so(page, devgauge, tmp_path):
    results = [record(case, "fail", detail=case + "x" * 3900) for case in many("fail", 2000)]
    results.append(record(GONE, "fail", detail="the last op's"))
    devgauge("report", write_run(tmp_path / "out", results), "--format=html", "--out=page.html")
    assert (tmp_path / "page.html").stat().st_size < 4_000_000
    page.url = (tmp_path / "page.html").as_uri()
    page.open(case="core/add/float32/fail1999")
    assert page.texts("dialog .message") == ["because of fail"]
    assert page.texts("dialog .muted")[0].startswith("Shortened")
    page.open(case=GONE)
    assert page.texts("dialog pre") == ["the last op's"]


def test_each_device_has_a_badge(site):
    badges = {path.name: ElementTree.parse(path).getroot()[0].text for path in site.glob("*.svg")}
    assert badges.pop("badge-cpu.svg") == (
        "cpu: pass 100.00%, coverage 100.00%, score 100.00%, ops 1/1"
    )
    assert badges.pop("badge-acme.svg").endswith("score 97.41%, ops 1/4, 3 unexpected")
    assert ["incomplete" in title for title in badges.values()] == [True]
