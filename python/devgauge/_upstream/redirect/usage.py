"""Tells, from the names that a test's code uses, whether any of it was rewritten.

It follows the module's own names, imports from other rewritten modules, and `self.NAME`.
"""

from __future__ import annotations

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from devgauge._upstream.redirect.rewriting import CHANGED

REWRITTEN = "<rewritten>"
_SELF = "self."
_GATE = re.compile(r"(?i)skip|require|only")  # in the name of a decorator that can close a test
_FIXTURES = ("__init__", "setUp", "setUpClass", "perThreadSetUp", "_run", "_init_pg")
_EXIT_CODES = "TEST_SKIPS"  # every test with ranks uses this table, which has a key "nccl"
_Names = defaultdict[str, set[str]]


@dataclass
class _Module:
    """The keys are "name" and "Class.member"."""

    uses: _Names = field(default_factory=lambda: defaultdict(set))
    gates: _Names = field(default_factory=lambda: defaultdict(set))  # what decides if it runs
    imports: dict[str, tuple[str, str]] = field(default_factory=dict)


_modules: dict[str, _Module] = {}


def _names(*nodes: ast.AST) -> set[str]:
    """Another object's attribute starts with a dot, so that it is taken for no definition."""
    found = set()
    for node in (each for root in nodes for each in ast.walk(root)):
        if hasattr(node, CHANGED):
            found.add(REWRITTEN)
        if isinstance(node, ast.Name):
            found.add(node.id)
        elif isinstance(node, ast.Attribute):
            is_own = getattr(node.value, "id", None) in ("self", "cls")
            found.add((_SELF if is_own else ".") + node.attr)
    return found


def _gates(decorators: list[ast.expr]) -> set[str]:
    closing = (d for d in decorators if _GATE.search(ast.unparse(getattr(d, "func", d))))
    return _names(*closing)


def _read_simple(module: _Module, statement: ast.stmt, prefix: str, conditions: set[str]) -> None:
    if isinstance(statement, ast.ImportFrom):
        for alias in statement.names:
            module.imports[alias.asname or alias.name] = (statement.module or "", alias.name)
    elif isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        for name in _names(*targets):
            module.uses[prefix + name] |= _names(statement) | conditions
    elif (
        isinstance(call := getattr(statement, "value", None), ast.Call)
        and "instantiate_device_type_tests" in ast.unparse(call.func)
        and call.args
    ):
        devices = (each for each in call.keywords if each.arg == "only_for")
        module.gates[ast.unparse(call.args[0])] |= _names(*devices) | conditions


def _read(module: _Module, body: list[ast.stmt], prefix: str, conditions: set[str]) -> None:
    for statement in body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            key = prefix + statement.name
            module.uses[key] |= _names(statement)
            module.gates[key] |= _gates(statement.decorator_list) | conditions
            if isinstance(statement, ast.ClassDef):
                _read(module, statement.body, f"{key}.", set())
        elif isinstance(statement, ast.If):
            inner = conditions | _names(statement.test)
            _read(module, statement.body + statement.orelse, prefix, inner)
        elif isinstance(statement, ast.Try | ast.With | ast.For):
            _read(module, statement.body, prefix, conditions)
        else:
            _read_simple(module, statement, prefix, conditions)


def note(name: str, rewritten: ast.Module) -> None:
    _modules[name] = _Module()
    _read(_modules[name], rewritten.body, "", set())


class Usage:
    """Of the test `name` in the class `owner`, or in none."""

    def __init__(self, test: Any, name: str, owner: type | None) -> None:
        self._classes = [
            (each.__module__, each.__qualname__)
            for each in getattr(owner, "__mro__", ())
            if each.__module__ in _modules
        ]
        written = inspect.unwrap(test) if callable(test) else None
        # A generated test is written inside the function that makes it.
        place = getattr(written, "__qualname__", name).partition(".<locals>")[0]
        own = [(getattr(written, "__module__", ""), place), *self._members(name)]
        gates = [
            (module, each)
            for module, key in (*own, *self._classes)
            if module in _modules
            for each in _modules[module].gates.get(key, ())
        ]
        self.gates = self._reach(gates)
        fixtures = (member for fixture in _FIXTURES for member in self._members(fixture))
        self.is_rewritten = REWRITTEN in self.gates | self._reach([*own, *fixtures])

    def _members(self, name: str) -> list[tuple[str, str]]:
        return [(module, f"{owner}.{name}") for module, owner in self._classes]

    def _reach(self, start: Iterable[tuple[str, str]]) -> set[str]:
        waiting, seen = list(start), set()
        while waiting:
            place = module, name = waiting.pop()
            if place in seen or name == _EXIT_CODES or module not in _modules:
                continue
            seen.add(place)
            if name.startswith(_SELF):
                waiting += self._members(name.removeprefix(_SELF))
            elif name in _modules[module].imports:
                waiting.append(_modules[module].imports[name])
            # A test that names its own class, as old calls of super() do, uses little of it.
            if place not in self._classes:
                waiting += ((module, each) for each in _modules[module].uses.get(name, ()))
        return {name.rpartition(".")[2] for _, name in seen if "." not in name[1:]}
