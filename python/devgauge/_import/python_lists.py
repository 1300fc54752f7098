"""The lists kept as Python: Intel's and XLA's. Only their literals are read."""

import ast
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import PurePosixPath

from devgauge._import.conversion import DTYPES, BadListError, Conversion, regex_as_glob
from devgauge._import.reading import PythonFile
from devgauge._upstream import ids

_COMPUTED = "computed when the file runs"
_MOST_WILDCARDS = 3  # more could take `re` very long
_DTYPE_STARTS = {dtype[:end] for dtype in DTYPES for end in range(len(dtype))}


def _tables(into: Conversion, source: PythonFile, wanted: str) -> Iterator[tuple[str, ast.Dict]]:
    """Yield the dict literals whose names match, and refuse the statements that change them."""
    tables: dict[str, ast.Dict] = {}
    for statement in source.tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Dict() as table) | ast.AnnAssign(
                ast.Name(name), _, ast.Dict() as table
            ) if fnmatchcase(name.lower(), wanted) and name not in tables:
                tables[name] = table
            case _ if _changes(statement, set(tables)):
                into.refuse(source.place(statement), _COMPUTED)
    if not tables:
        raise BadListError(
            f"{into.path}: no dict literal has a name like {wanted}; is --from right?"
        )
    yield from tables.items()


def _changes(statement: ast.stmt, names: set[str]) -> bool:
    for node in ast.walk(statement):
        if isinstance(node, ast.Call):
            reads = getattr(node.func, "attr", "get") in ("get", "items", "keys", "values", "copy")
            target = None if reads else node.func
        else:
            stores = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
            target = node if stores and isinstance(node, ast.expr) else None
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name) and target.id in names:
            return True
    return False


def _rows(into: Conversion, source: PythonFile, table: ast.Dict) -> dict[str, list[ast.expr]]:
    """Return each key's items. As in Python, the last of two equal keys wins."""
    rows: dict[str, list[ast.expr]] = {}
    for key, value in zip(table.keys, table.values, strict=True):
        match key:
            case ast.Constant(str(name)):
                pass
            case ast.JoinedStr([*_, ast.Constant(str(name))]) | ast.BinOp(
                _, ast.Add(), ast.Constant(str(name))
            ) if "/" in name:
                pass
            case _:
                into.refuse(source.place(key or value), _COMPUTED)
                continue
        for item in rows.pop(name, []):
            into.refuse(source.place(item), "its key is given again, so Python drops it too")
        match value:
            case ast.Constant(None) | ast.Dict([]) | ast.Call(ast.Name("set"), []):
                rows[name] = []
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                rows[name] = items
            case _:
                rows[name] = [value]
    return rows


def _text(into: Conversion, source: PythonFile, item: ast.expr) -> str | None:
    if isinstance(item, ast.Constant) and isinstance(item.value, str):
        return item.value
    into.refuse(source.place(item), _COMPUTED)
    return None


def _substring_patterns(into: Conversion, text: str) -> list[str]:
    """Return the patterns for the tests whose names held `text` while they held the device's."""
    device = re.escape(into.device_type)
    if (test_class := into.generic_class(text)) not in (text, ""):
        return [f"*{test_class}/*"]
    parts = re.fullmatch(rf"(?:(.*)_)?{device}(?:_(\w*))?", text)
    if not parts:
        return [f"*{text}*"]
    name, tail = ids.generic_stem(parts[1] or ""), parts[2]
    if tail is None:
        return [f"*{text}*", f"*{name}", *(f"*{name}_{dtype}" for dtype in DTYPES)]
    if (
        into.generic_test(f"x_{into.device_type}_{tail}") == f"x_{tail}"
        and tail not in _DTYPE_STARTS
    ):
        return [f"*{name}_{tail}"]
    return [f"*{name}_{dtype}" for dtype in DTYPES if dtype.startswith(tail)] or [f"*{text}*"]


def read_xpu(into: Conversion) -> None:
    """Read {file: None or (substring, ...)}, whose substrings are given to `pytest -k`."""
    source = PythonFile(into.path)
    for _, table in _tables(into, source, "*skip*"):
        rows = _rows(into, source, table)
        stems = {
            file: PurePosixPath(file).stem.removesuffix(f"_{into.device_type}") for file in rows
        }
        for file, items in rows.items():
            stem = stems[file]
            if items and (twins := [each for each in rows if each != file and stems[each] == stem]):
                cause = "an id holds no folder, so one file's rules also select the other's tests"
                into.refuse(f"the difference between {file} and {', '.join(twins)}", cause)
            comment, line = "", 0
            for item in items:
                # A comment speaks for the entries under it, up to an empty line.
                comment = source.comment_above(item) or (comment if item.lineno <= line + 1 else "")
                line = item.lineno
                if (text := _text(into, source, item)) is None:
                    continue
                if not re.fullmatch(r"[\w\[\].+-]+", text) or text.lower() == into.device_type:
                    into.refuse(source.place(item), "not a part of a test's name")
                    continue
                into.converted += 1
                patterns = (ids.case_id(stem, part) for part in _substring_patterns(into, text))
                into.add(into.skip(source.comment_beside(item) or comment), patterns)


def _regex_patterns(into: Conversion, regex: str) -> list[str] | None:
    """Return the patterns for the names that start with a match of `regex`."""
    glob = regex_as_glob(regex.removesuffix("$") if regex.endswith("$") else regex + ".*")
    if glob is None:
        return None
    name, device, tail = glob.rpartition(f"_{into.device_type}")
    if not device or tail[:1] not in ("", "_", "*"):
        return [glob]
    # Only dtypes follow the device, so a wildcard there must not take in a longer test's name.
    tails = ["", *(f"_{dtype}" for dtype in DTYPES)]
    if tail != "*":
        tails += (f"_{first}_{second}" for first in DTYPES for second in DTYPES)
    if tail.count("*") > _MOST_WILDCARDS:
        return None
    wanted = re.compile(re.escape(tail).replace(r"\*", ".*").replace(r"\?", "."))
    name = ids.generic_stem(name)
    return [name + ending for ending in tails if wanted.fullmatch(ending)] or None


def _refuse_xla_settings(into: Conversion, source: PythonFile) -> None:
    """The file's other settings, of which a profile has its own."""
    causes = {
        "*preci*on*": "a precision: give the tests that need one a `tolerance`",
        "unsupported_dtypes": "dtypes that the device lacks: take them out of its `dtypes`",
    }
    classes = (each.body for each in source.tree.body if isinstance(each, ast.ClassDef))
    for statement in chain(source.tree.body, *classes):
        match statement:
            case ast.Assign([ast.Name(name)], value) if not isinstance(value, ast.Name):
                for pattern, cause in causes.items():
                    if fnmatchcase(name.lower(), pattern):
                        into.refuse(source.place(statement), cause)


def read_xla(into: Conversion) -> None:
    """Read {Class: {function, test or regular expression, ...}}, for all chips or for one."""
    source = PythonFile(into.path)
    _refuse_xla_settings(into, source)
    for name, table in _tables(into, source, "disabled_*"):
        if table.values and all(
            isinstance(value, ast.Call) and value.args for value in table.values
        ):
            continue  # the table that picks, by chip, from the others
        chip = re.fullmatch(r"DISABLED_TORCH_TESTS_(?!ANY$)(\w+?)(?:_ONLY)?", name)
        for key, items in _rows(into, source, table).items():
            test_class = into.generic_class(key)
            for item in items:
                if (text := _text(into, source, item)) is None:
                    continue
                effect = into.skip(source.comment_beside(item), (chip[1],) if chip else ())
                function = text.removesuffix(f"_{into.device_type}")
                if not re.fullmatch(r"\w+", text):
                    tests = _regex_patterns(into, text)
                elif into.generic_test(function) != function:
                    tests = [into.generic_test(text)]
                else:
                    into.add_function(effect, "*", test_class, function)
                    tests = []
                if tests is None:
                    into.refuse(source.place(item), "a regular expression that no pattern equals")
                    continue
                into.converted += 1
                into.add(effect, (ids.case_id("*", test_class, test) for test in tests))
