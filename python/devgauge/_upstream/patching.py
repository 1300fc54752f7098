"""Changes modules as they are imported, and stops the run when one is not as expected."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from devgauge._upstream import context
from devgauge._upstream.library import UNAVAILABLE, Stop


def lacks(what: str) -> Stop:
    """Noted as well as raised, since a test file may catch it and then run fewer tests."""
    version = sys.modules["torch"].__version__
    message = f"the pytest plugin cannot work with torch {version}, which lacks {what}"
    stop = context.current().fatal = Stop(message, UNAVAILABLE)
    return stop


def needed(owner: Any, name: str) -> Any:
    if not hasattr(owner, name):
        module = f"{owner.__module__}." if isinstance(owner, type) else ""
        raise lacks(f"{module}{owner.__name__}.{name}")
    return getattr(owner, name)


def replaces(owner: Any, name: str, *, optional: bool = False) -> Callable[[Any], Any]:
    """Puts the decorated function in place of an attribute. It gets the original first."""

    def install(function: Any) -> Any:
        if optional and not hasattr(owner, name):
            return function
        original = needed(owner, name)

        def replacement(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            return function(original, *args, **kwargs)

        replacement.__name__ = name
        setattr(owner, name, replacement)
        return function

    return install


class _Finder:
    def __init__(self, name: str, change: Callable[[Any], None]) -> None:
        self.name, self.change, self.searching = name, change, False

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.name or self.searching:
            return None
        self.searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.searching = False
        if spec is not None:
            spec.loader = _Loader(spec.loader, self.change)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any, change: Callable[[Any], None]) -> None:
        self.loader, self.change = loader, change

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self.loader.exec_module(module)
        self.change(module)


def when_imported(name: str, change: Callable[[Any], None]) -> None:
    """PyTorch's testing modules take seconds to import, so only those that a file uses are."""
    if name in sys.modules:
        change(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Finder(name, change))
