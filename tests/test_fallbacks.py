"""Fallback verdicts on a backend that keeps its own count. test_written.py has the other kinds."""

import re
import sys


def test_verdicts_on_lazy_agree_with_its_counters(run_program, source_folder):
    selection = ["--op", "add,sum,cumprod,atan2,equal", "--dtype", "float32", "--depth", "smoke"]
    done = run_program(sys.executable, source_folder / "bench" / "lazy_fallbacks.py", *selection)
    cases, fallen_back, differing = map(int, re.findall(r"\d+", done.stdout))
    assert 0 < fallen_back < cases
    assert differing == 0
