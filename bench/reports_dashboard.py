"""How quick the dashboard is with five devices of 200,000 cases, each with an earlier run.

    python bench/reports_dashboard.py [CASES]

Needs `devgauge`, `chromium` and `chromedriver` on PATH, and selenium. Times are the CPU time of
the page's main thread, which other work on the machine hardly changes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from selenium import webdriver
from synthetic_runs import write_run

VIEWS = [
    "overview",
    "heatmap",
    "failures",
    "changes",
    "skips",
    "cases",
    "cases&q=out/float16+differ",
]
DRAW = "history.replaceState(null, '', arguments[0]); draw(); document.body.offsetHeight"


def write_site(folder: Path, count: int) -> Path:
    for device in "abcde":
        for day in (0, 1):
            write_run(folder / f"{device}{day}", count, device, day)
    runs = sorted(folder.iterdir())
    subprocess.run(["devgauge", "report", *runs, "--format=html", f"--out={folder}"], check=True)
    return folder / "index.html"


def milliseconds(browser: webdriver.Chrome) -> float:
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return 1000 * next(float(each["value"]) for each in metrics if each["name"] == "ThreadTime")


def measure(page: Path) -> None:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for word in ["--headless", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(word)
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        browser.execute_cdp_cmd("Performance.enable", {})
        browser.get(page.as_uri())
        print(f"{'load':30} {milliseconds(browser):5.0f} ms, {page.stat().st_size / 1e6:.1f} MB")
        for view in VIEWS:
            start = milliseconds(browser)
            browser.execute_script(DRAW, f"#view={view}")
            print(f"{view:30} {milliseconds(browser) - start:5.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(write_site(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 200_000))
