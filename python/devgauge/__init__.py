"""Conformance tests for PyTorch device backends.

pytest imports this package at every start, so it imports nothing itself until asked.
The plugin's worker imports it before pytest starts, hence: PYTEST_DONT_REWRITE
"""


def __getattr__(name: str) -> object:
    if name == "__version__":
        from devgauge._library import data_folder

        return (data_folder() / "VERSION").read_text().strip()
    if name == "compare":
        from devgauge._live.comparison import compare

        return compare
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
