"""A vendor's call of setlocale changes nothing that the library reads or writes."""

import re
import shutil

import pytest

STARTS_COLD = True

# It has a decimal comma, and "I" is not the capital of its "i".
LOCALE = "tr_TR.ISO-8859-9"
VENDOR = f"""
import locale
import devgauge.sim

locale.setlocale(locale.LC_ALL, "{LOCALE}")
assert locale.str(1.5) == "1,5"
"""


@pytest.fixture
def locale_folder(run_program, tmp_path):
    if not shutil.which("localedef"):
        pytest.skip("there is no localedef")
    source, charmap = LOCALE.split(".")
    made = run_program("localedef", "-i", source, "-f", charmap, tmp_path / LOCALE, expect=None)
    if made.returncode:
        pytest.skip(f"localedef needs the package `locales`: {made.stderr}")
    return tmp_path


def test_a_run_reads_and_writes_numbers_as_ever(locale_folder, run_device, write_file):
    write_file("turkish.py", VENDOR)
    layer = write_file("turkish.yaml", "devices: {sim: {import: [turkish]}}")
    wrong, right = "core/exp/float32/dense", "core/add.Tensor/float32/alpha=scalar(-1.5)"
    words = ["--registry", layer, "--jobs", 1, "--case", wrong, "--case", right]
    env = {"LOCPATH": locale_folder, "SIM_FAULTS": "wrong_value:exp"}
    results = run_device("sim", *words, env=env, expect=1)
    assert results.statuses == {wrong: "fail", right: "pass"}
    assert re.search(r"expected \d+\.\d+, allowed \d\.\de", results.records[wrong]["detail"])


def test_the_library_calls_no_function_that_follows_the_locale(source_folder):
    """base/locale/c_locale.h says what to call. The command sets its own locale."""
    call = re.compile(
        r"\b(strto(d|f|ld)|atof|[sf]scanf|strn?casecmp|strcoll|to(low|upp)er|vs?n?printf"
        r"|is(alpha|alnum|space|upper|lower|print|punct))\("
        r'|\b(s|sn|f)?printf\([^"]*"[^"]*%[-+\d.*]*[aefg]'
    )
    parts = ("base", "model", "registry", "decorators", "opinfo", "reports", "harness", "tools")
    found = [
        f"{path.relative_to(source_folder)}: {match[0]}"
        for part in parts
        for path in (source_folder / part).rglob("*.c")
        if path.name != "c_locale.c"
        for match in call.finditer(path.read_text())
    ]
    assert found == []
