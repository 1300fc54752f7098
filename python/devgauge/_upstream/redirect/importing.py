"""Chooses the modules that are test code, and imports them rewritten."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from devgauge._upstream import context
from devgauge._upstream.redirect import usage
from devgauge._upstream.redirect.rewriting import RUNTIME, Rewriter

_FOLDERS = "DEVGAUGE_UPSTREAM_FOLDERS"  # a variable, so that ranks inherit it
# The parts of torch.testing._internal that hold tests' bodies. The rest hold lists for each
# device, of which `like` decides.
_SHIPPED = ("common_distributed", "common_fsdp", "common_nn", "distributed", "autocast_test_lists")


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """It is never cached, since the result depends on the profile."""
        source = self.get_data(self.path)
        tree = Rewriter(context.current().device_type).visit(ast.parse(source, self.path))
        usage.note(fullname, ast.fix_missing_locations(tree))
        explains = any(type(each).__name__ == "AssertionRewritingHook" for each in sys.meta_path)
        if explains and Path(self.path).name.startswith("test_"):
            from _pytest.assertion.rewrite import rewrite_asserts

            rewrite_asserts(tree, source, self.path)
        return compile(tree, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        from devgauge._upstream.redirect import runtime

        vars(module)[RUNTIME] = runtime.namespace()
        super().exec_module(module)


class _Finder:
    def __init__(self, takes: Callable[[str, Path], bool]) -> None:
        self.takes = takes

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin and type(spec.loader) is SourceFileLoader):
            return None
        if not self.takes(name, Path(spec.origin).absolute()):
            return None
        spec.loader = _Loader(name, spec.origin)
        return spec


def _is_shipped(name: str, file: Path) -> bool:
    parts = name.split(".")
    return parts[:3] == ["torch", "testing", "_internal"] and "".join(parts[3:4]) in _SHIPPED


def _folders() -> list[str]:
    return list(filter(None, os.environ.get(_FOLDERS, "").split(os.pathsep)))


def _is_beside_tests(name: str, file: Path) -> bool:
    """A vendor's package, or an environment, may lie in the same folder."""
    imported = context.current().library.profile.get("import") or []
    packages = {"torch", "devgauge", *(each.partition(".")[0] for each in imported)}
    if name.partition(".")[0] in packages and not file.name.startswith("test_"):
        return False
    inside = (file.relative_to(each) for each in _folders() if file.is_relative_to(each))
    is_library = file.is_relative_to(os.path.dirname(os.__file__))
    return not is_library and any("site-packages" not in each.parts for each in inside)


_beside_tests = _Finder(_is_beside_tests)


def install() -> None:
    """Call it before patching.when_imported, whose finders must come first."""
    sys.meta_path[:0] = [_beside_tests, _Finder(_is_shipped)]


def cover(file: Path) -> None:
    """Takes in a test file's folder or, in PyTorch's tree, all of test/."""
    trees = (each for each in file.parents if (each / "run_test.py").is_file())
    folder = str(next(trees, file.parent))
    os.environ[_FOLDERS] = os.pathsep.join(dict.fromkeys([*_folders(), folder]))
    sys.meta_path.remove(_beside_tests)
    sys.meta_path.insert(0, _beside_tests)  # ahead of pytest's own
