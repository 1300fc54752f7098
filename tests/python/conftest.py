"""Runs of the pytest plugin."""

import pytest
from plugin_runs import PYTEST


@pytest.fixture
def plugin(run_program, read_results, source_folder, tmp_path):
    registry = source_folder / "tests/python/samples" / "profiles.yaml"

    def run(*words, device="fragile", out="out", cwd=tmp_path, **options):
        ours = (f"--device={device}", f"--devgauge-registry={registry}", f"--devgauge-out={out}")
        done = run_program(*PYTEST, *ours, *words, cwd=cwd, **options)
        results = read_results(cwd / out)
        results.output = done.stdout
        results.short = {case.split("/", 1)[1]: s for case, s in results.statuses.items()}
        return results

    return run
