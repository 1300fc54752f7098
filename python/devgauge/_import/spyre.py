"""torch-spyre's YAML: files, their tests' modes, and the device's ops and dtypes."""

import re
from dataclasses import replace
from typing import Any

from devgauge._import import reading
from devgauge._import.conversion import BadListError, Conversion, Effect, regex_as_glob
from devgauge._upstream import ids

_MUST_PASS = "mandatory_success"
_MODES = {
    _MUST_PASS: ("run", True),
    "xfail": ("xfail", False),
    "xfail_strict": ("xfail", True),
    "skip": ("skip", True),
}
_EVERY_DTYPE = ("all", "wide_unsigned", "complex32", "float8")
# In the order in which they override each other.
_UNLISTED, _BY_REGEX, _LISTED, _FORCED, _UNSUPPORTED, _INCLUDED, _EXCLUDED, _PRECISION = range(8)

_Map = dict[str, Any]


class _Reader:
    def __init__(self, into: Conversion, device: _Map) -> None:
        self.into = into
        self.dtypes = self.named(device, "supported_dtypes")
        self.ops = self.named(device, "supported_ops")
        self.leave(device, {"supported_dtypes", "supported_ops"}, "global")
        if self.ops:
            cause = "skips OpInfo tests of the ops not listed, which no rule can select"
            into.refuse("global.supported_ops", cause)

    def map(self, value: object, what: str) -> _Map:
        return reading.expect({} if value is None else value, dict, self.into.path, what)

    def items(self, parent: _Map, key: str) -> list[Any]:
        return reading.expect(parent.get(key) or [], list, self.into.path, key)

    def text(self, value: object, what: str) -> str:
        return reading.expect(value, str, self.into.path, what)

    def named(self, parent: _Map, key: str) -> dict[str, _Map]:
        """Read a list of names or of {name: ...}."""
        maps = [
            item if isinstance(item, dict) else {"name": item} for item in self.items(parent, key)
        ]
        return {self.text(item.get("name"), f"each name in {key}"): item for item in maps}

    def leave(self, parent: _Map, handled: set[str], where: str) -> None:
        for key in sorted(parent.keys() - handled - {"tags", "labels", "description"}):
            self.into.refuse(f"{where}: {key}", "a setting that rules do not have")

    def effect(self, mode: object, why: str, stage: int) -> Effect:
        if not isinstance(mode, str) or mode not in _MODES:
            raise BadListError(
                f"{self.into.path}: unknown mode {mode!r}; the modes are {', '.join(_MODES)}"
            )
        expect, strict = _MODES[mode]
        return Effect(f"{why} in {self.into.path.name}", expect, strict, stage=stage)

    def forced(self) -> list[Effect]:
        """Return what turns a test that must pass into an expected failure."""
        effect = self.effect("xfail", "force_xfail", _FORCED)
        ops = tuple(name for name, op in self.ops.items() if op.get("force_xfail"))
        dtypes = tuple(name for name, dtype in self.dtypes.items() if dtype.get("force_xfail"))
        effects = [replace(effect, ops=ops), replace(effect, dtypes=dtypes)]
        return [each for each in effects if each != effect]

    def tolerances(self) -> list[Effect]:
        scopes: list[tuple[tuple[str, ...], dict[str, _Map]]] = [((), self.dtypes)]
        scopes += [((name,), self.named(op, "dtypes")) for name, op in self.ops.items()]
        base = replace(self.effect("skip", "precision", _PRECISION), expect=None)
        return [
            replace(base, ops=ops, dtypes=(name,), tolerance=tolerance)
            for ops, dtypes in scopes
            for name, dtype in dtypes.items()
            if (tolerance := self.tolerance(self.map(dtype.get("precision"), "precision")))
        ]

    def tolerance(self, precision: _Map) -> tuple[tuple[str, float], ...]:
        try:
            return tuple(
                (key, float(precision[key])) for key in ("rtol", "atol") if key in precision
            )
        except (TypeError, ValueError):
            raise BadListError(f"{self.into.path}: {precision} should hold numbers") from None

    def entry_effects(self, entry: _Map, where: str) -> list[Effect]:
        mode = entry.get("mode") or _MUST_PASS
        listed = self.effect(mode, str(mode), _LISTED)
        edits = self.map(entry.get("edits"), "edits")
        dtypes = self.map(edits.get("dtypes"), "edits.dtypes")
        self.leave(entry, {"names", "test", "mode", "edits"}, where)
        self.leave(edits, {"dtypes"}, f"{where}: edits")
        effects = [listed, *(self.forced() if mode == _MUST_PASS else [])]
        if included := tuple(self.named(dtypes, "include").keys() - self.dtypes.keys()):
            effects.append(replace(listed, dtypes=tuple(sorted(included)), stage=_INCLUDED))
        if excluded := tuple(self.named(dtypes, "exclude")):
            effects.append(replace(self.effect("skip", "excluded", _EXCLUDED), dtypes=excluded))
        return effects

    def add_test(self, file: str, name: str, effects: list[Effect]) -> None:
        test_class, _, function = name.rpartition("::")
        glob = regex_as_glob(function)
        # An id goes on past the function's name, so only a pattern with an open end will do.
        if not (
            glob and (glob == function or glob[-1] == "*") and re.fullmatch(r"\w*", test_class)
        ):
            self.into.refuse(f"{file}: {name}", "a regular expression that no pattern equals")
            return
        self.into.converted += 1
        for effect in effects:
            if glob == function:
                self.into.add_function(effect, file, test_class or "*", function)
            else:
                stage = _BY_REGEX if effect.stage == _LISTED else effect.stage
                self.into.add(
                    replace(effect, stage=stage), [ids.case_id(file, test_class or "*", glob)]
                )

    def add_file(self, entry: _Map) -> None:
        file = self.text(entry.get("path", entry.get("rel_path")), "each file's path")
        self.leave(entry, {"path", "rel_path", "unlisted_test_mode", "tests"}, file)
        mode = entry.get("unlisted_test_mode") or "xfail"
        unlisted = self.effect(mode, "not listed", _UNLISTED)
        effects = [unlisted]
        if mode == _MUST_PASS:
            effects = [replace(effect, stage=_UNLISTED) for effect in self.forced()]
        if self.dtypes:
            others = (*_EVERY_DTYPE, *(f"-{name}" for name in self.dtypes))
            effects.append(
                replace(self.effect("skip", "dtype not supported", _UNSUPPORTED), dtypes=others)
            )
        for effect in effects + self.tolerances():
            self.into.add(effect, [ids.case_id(file, "*")])
        for test in (self.map(test, "each test") for test in self.items(entry, "tests")):
            names = self.items(test, "names") or [test.get("test")]
            effects = self.entry_effects(test, f"{file}: {names[0]}")
            for name in names:
                self.add_test(file, self.text(name, "each test's name"), effects)


def read_spyre(into: Conversion) -> None:
    """Read a `test_suite_config`."""
    root = reading.expect(reading.yaml_value(into.path), dict, into.path, "the file")
    config = reading.expect(root.get("test_suite_config"), dict, into.path, "test_suite_config")
    reader = _Reader(into, reading.expect(config.get("global") or {}, dict, into.path, "global"))
    reader.leave(config, {"files", "global"}, "test_suite_config")
    for entry in reader.items(config, "files"):
        reader.add_file(reader.map(entry, "each file"))
