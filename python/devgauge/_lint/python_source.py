"""Device-specific code in Python tests."""

import ast
import itertools
import re
from collections.abc import Iterator

from devgauge._lint.findings import GENERIC_BACKEND, GENERIC_DEVICE, Edit, Finding, Names

Function = ast.FunctionDef | ast.AsyncFunctionDef

# Naming a device is the purpose of these.
_GENERIC_DECORATORS = {"skipIfDevice", "xfailIfDevice", "onlyOn"}
# What the modules of all accelerators have, under the same name and with the same meaning.
_PORTABLE = {
    *("synchronize", "device_count", "current_device"),
    *("Stream", "Event", "stream", "current_stream"),
}
_DECORATOR_ADVICE = {
    "only": "use `@requires(CAPABILITY)`",
    "require": "use `@requires(CAPABILITY)`",
    "dtypes": "use `@dtypes(...)`, and list the device's dtypes in its profile",
    "skip": "add a rule with `expect: skip` to the profile, or use `@skipIfDevice`",
    "expectedFailure": "add a rule with `expect: xfail` to the profile, or use `@xfailIfDevice`",
    "xfail": "add a rule with `expect: xfail` to the profile, or use `@xfailIfDevice`",
}


def _last_name(node: ast.AST) -> str:
    """The `c` of `a.b.c` or of `a.b.c(...)`."""
    if isinstance(node, ast.Call):
        node = node.func
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def _parameters(function: Function | ast.Lambda) -> list[str]:
    return [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]


def _is_test(node: ast.AST) -> bool:
    return isinstance(node, Function) and node.name.startswith("test")


class _Checker:
    def __init__(self, source: bytes, names: Names) -> None:
        self.source, self.names = source, names
        self.tree = ast.parse(source.decode())
        self.line_starts = [0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]
        self.nodes = list(ast.walk(self.tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.instantiated = {
            _last_name(argument)
            for node in self.nodes
            if isinstance(node, ast.Call) and _last_name(node) == "instantiate_device_type_tests"
            for argument in (*node.args[:1], *(keyword.value for keyword in node.keywords))
        }

    def findings(self) -> Iterator[Finding]:
        for node in self.nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield from self._literal(node, node.value)
            elif isinstance(node, ast.Attribute):
                yield from self._attribute(node)
            elif isinstance(node, ast.Name):
                yield from self._flag(node)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                yield from self._import(node)
            elif isinstance(node, ast.ClassDef):
                yield from self._class(node)
            for decorator in getattr(node, "decorator_list", ()):
                yield from self._decorator(decorator)

    def _ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each enclosing node, with its child that leads to `node`."""
        while node in self.parents:
            yield self.parents[node], node
            node = self.parents[node]

    def _literal(self, node: ast.Constant, value: str) -> Iterator[Finding]:
        is_device = self.names.device_in(value)
        if not is_device and not self.names.backend_in(value):
            return
        if any(
            isinstance(outer, ast.Call) and _last_name(outer) in _GENERIC_DECORATORS
            for outer, _ in self._ancestors(node)
        ):
            return
        edits: tuple[Edit, ...] = ()
        if is_device and value.partition(":")[2] in ("", "0") and self._places_a_tensor(node):
            edits = self._rewrite(node, *self._span(node), "device")
        advice = GENERIC_DEVICE if is_device else GENERIC_BACKEND
        yield Finding(node.lineno, f'"{value}"', advice, edits)

    def _places_a_tensor(self, node: ast.AST) -> bool:
        parent = self.parents[node]
        if isinstance(parent, ast.keyword):
            return parent.arg in ("device", "map_location")
        return isinstance(parent, ast.Call) and (
            _last_name(parent) == "to" or (_last_name(parent) == "device" and len(parent.args) == 1)
        )

    def _attribute(self, node: ast.Attribute) -> Iterator[Finding]:
        parent, line = self.parents[node], node.end_lineno or node.lineno
        start, end = self._span(node)
        edits: tuple[Edit, ...] = ()
        if node.attr.startswith("is_") and node.attr[3:] in self.names.device_types:
            yield Finding(line, f".{node.attr}", "compare `.device` with the test's `device`")
        elif node.attr not in self.names.device_types:
            yield from self._flag(node)
        elif isinstance(node.value, ast.Name) and node.value.id == "torch":
            member = getattr(parent, "attr", None)
            generic = "torch.get_device_module(device)"
            if member in _PORTABLE:
                edits = self._rewrite(node, start, end, generic)
            what = ".".join(filter(None, ("torch", node.attr, member)))
            yield Finding(line, what, f"use `{generic}`, or `@requires(CAPABILITY)`", edits)
        elif isinstance(parent, ast.Call) and parent.func is node:
            call = re.compile(rb"\s*\(").match(self.source, end)
            if call and not parent.args and all(k.arg == "non_blocking" for k in parent.keywords):
                text = "to(device, " if parent.keywords else "to(device"
                edits = self._rewrite(node, end - len(node.attr), call.end(), text)
            yield Finding(line, f".{node.attr}()", "use `.to(device)`", edits)

    def _flag(self, node: ast.Name | ast.Attribute) -> Iterator[Finding]:
        name = _last_name(node)
        if re.match("(TEST|HAS|RUN)_", name) and self.names.word_in(name):
            yield Finding(node.lineno, name, "use `@requires(CAPABILITY)`")

    def _import(self, node: ast.Import | ast.ImportFrom) -> Iterator[Finding]:
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            package, module, *_ = f"{prefix}{alias.name}.".split(".")
            if package == "torch" and module in self.names.device_types:
                advice = "use `torch.get_device_module(device)`"
                yield Finding(node.lineno, f"an import of torch.{module}", advice)
                return

    def _decorator(self, node: ast.expr) -> Iterator[Finding]:
        name = _last_name(node)
        word = self.names.word_in(name)
        if name.startswith("onlyNativeDevice"):
            yield Finding(node.lineno, f"@{name}", 'use `@requires("native")`')
        elif word in self.names.backends and word not in self.names.device_types:
            yield Finding(node.lineno, f"@{name}", GENERIC_BACKEND)
        elif word is not None:
            kinds = (text for start, text in _DECORATOR_ADVICE.items() if name.startswith(start))
            yield Finding(node.lineno, f"@{name}", next(kinds, "add a rule to the profile"))

    def _class(self, node: ast.ClassDef) -> Iterator[Finding]:
        tests = [test for test in node.body if isinstance(test, Function) and _is_test(test)]
        is_unittest = any("TestCase" in _last_name(base) for base in node.bases)
        if not tests or not (is_unittest or node.name.startswith("Test")):
            return
        bases = (base for other in self.nodes for base in getattr(other, "bases", ()))
        if node.name in self.instantiated or node.name in map(_last_name, bases):
            return
        takes_device = any("device" in _parameters(test) for test in tests)
        if takes_device and (not is_unittest or b"devgauge" in self.source):
            return
        advice = f"call `instantiate_device_type_tests({node.name}, globals())`"
        if not takes_device:
            advice = f"give its tests a `device` parameter and {advice}"
        yield Finding(node.lineno, f"class {node.name} is never instantiated by device", advice)

    def _span(self, node: ast.expr | ast.arg) -> tuple[int, int]:
        return (
            self.line_starts[node.lineno - 1] + node.col_offset,
            self.line_starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0),
        )

    def _rewrite(self, node: ast.AST, start: int, end: int, text: str) -> tuple[Edit, ...]:
        """The edits that put `text`, which uses `device`, in place; none if that is not safe."""
        test = None
        for outer, child in self._ancestors(node):
            if isinstance(outer, ast.JoinedStr):
                return ()  # before Python 3.12, places inside an f-string are not exact
            if isinstance(outer, ast.If | ast.IfExp) and self._mentions_a_device(outer.test):
                return ()  # written for that device on purpose
            if isinstance(outer, Function) and child in outer.body:
                test = outer
        supply = self._supply_device(test) if test else None
        return () if supply is None else (*supply, Edit(start, end, text))

    def _mentions_a_device(self, condition: ast.expr) -> bool:
        return any(
            self.names.word_in(str(node.value) if isinstance(node, ast.Constant) else name)
            for node in ast.walk(condition)
            for name in [_last_name(node)]
        )

    def _supply_device(self, function: Function) -> tuple[Edit, ...] | None:
        """The edits after which `device` is the device under test all through the function."""
        bindings = [
            node
            for node in ast.walk(function)
            if (isinstance(node, ast.arg) and node.arg == "device")
            or (isinstance(node, ast.Name) and node.id == "device" and not self._is_read(node))
        ]
        if "device" in _parameters(function):
            return () if len(bindings) == 1 else None
        owner = self.parents[function]
        is_given = owner is self.tree or getattr(owner, "name", None) in self.instantiated
        arguments = function.args
        if (
            not (_is_test(function) and is_given)
            or bindings
            or any(isinstance(n, ast.Name) and n.id == "device" for n in ast.walk(function))
            or "devices" in _parameters(function)
            or len(_parameters(function)) != len(arguments.args)
            or arguments.defaults
        ):
            return None
        if arguments.args:
            end = self._span(arguments.args[-1])[1]
            return (Edit(end, end, ", device"),)
        end = self.source.index(b"(", self.line_starts[function.lineno - 1]) + 1
        return (Edit(end, end, "device"),)

    @staticmethod
    def _is_read(node: ast.Name) -> bool:
        return isinstance(node.ctx, ast.Load)


def check(text: str, names: Names) -> Iterator[Finding]:
    """Raises SyntaxError for a text that is not Python."""
    return _Checker(text.encode(), names).findings()
