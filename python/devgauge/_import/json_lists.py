"""The lists kept as JSON: PyTorch's disabled tests, Ascend's form of them, and Gaudi's."""

import re
from collections.abc import Iterable, Iterator

from devgauge._import import reading
from devgauge._import.conversion import DTYPES, BadListError, Conversion, Effect
from devgauge._upstream import ids

# All that follows __main__ is the class: one named after its parameters may hold dots.
_TEST_AND_CLASS = re.compile(r"(\S.{0,1000}?) +\((?:__main__\.|(?:\w+\.)*)(\w+(?:\.\w+){0,20})\)")
_DEVICE_CLASS = re.compile(r"[\w.]+?(CPU|CUDA|META|MPS|XPU|XLA|HPU|NPU|LAZY)")
# Ascend's loader applies entries marked A1 to every chip.
_EVERY_CHIP = {"", "A1"}
_NO_ESCAPE = "a pattern cannot spell a literal * or ?"


def _entries(into: Conversion) -> Iterator[tuple[str, str, list[str]]]:
    for key, value in reading.json_pairs(into.path):
        match value:
            case [str(comment), [*labels]] if all(isinstance(label, str) for label in labels):
                yield key, comment, [label.strip() for label in labels]
            case _:
                raise BadListError(
                    f'{into.path}: the value of {key!r} should be ["reason", ["label", ...]];'
                    " is --from right?"
                )


def _generic_classes(into: Conversion, keys: Iterable[str]) -> set[str]:
    names = {parts[2] for key in keys if (parts := _TEST_AND_CLASS.fullmatch(key.strip()))}
    return {generic for name in names if (generic := into.generic_class(name)) != name}


def _is_other_devices(test_class: str, test: str) -> bool:
    device = _DEVICE_CLASS.fullmatch(test_class)
    return bool(device and ids.generic_names(test_class, test, device[1].lower())[1] != test)


def _add_disabled(into: Conversion, key: str, effects: list[Effect], classes: set[str]) -> None:
    """Add an entry. `classes` are those that the list shows to be device-generic."""
    parts = _TEST_AND_CLASS.fullmatch(key.strip())
    if not parts or parts[2].startswith("__main__"):
        into.refuse(key, 'not of the form "test (module.Class)"')
        return
    test, test_class = parts.groups()
    names = [ids.generic_names(test_class, test, into.device_type)]
    if re.search(r"[*?]", test):
        into.refuse(key, _NO_ESCAPE)
        return
    if names == [(test_class, test)]:
        if _is_other_devices(test_class, test):
            into.refuse(key, f"another device's test, which a run on {into.device_type} never has")
            return
        if (generic := into.generic_class(test_class)) in classes:
            # PyTorch takes a name with no device for each of the test's dtypes. The name as it
            # stands is kept too, since a plain class's name may end with the device's.
            names += [(generic, f"{ids.generic_stem(test)}_{dtype}") for dtype in DTYPES]
    into.converted += 1
    for effect in effects:
        into.add(effect, (ids.case_id("*", *name) for name in names))


def read_npu(into: Conversion) -> None:
    """Read {"test (module.Class)": [reason, [chip, ...]]}. Some put the reason with the chips."""
    entries = list(_entries(into))
    classes = _generic_classes(into, (key for key, _, _ in entries))
    for key, comment, labels in entries:
        chips = [label for label in labels if re.fullmatch(r"[\w-]{0,32}", label, re.ASCII)]
        reason = " ".join([comment, *(label for label in labels if label not in chips)])
        everywhere = not chips or _EVERY_CHIP.intersection(chips)
        variants: list[tuple[str, ...]] = [()] if everywhere else [(chip,) for chip in chips]
        _add_disabled(into, key, [into.skip(reason, variant) for variant in variants], classes)


def read_pytorch(into: Conversion) -> None:
    """Read {"test (module.Class)": [link, [platform, ...]]}."""
    entries = list(_entries(into))
    classes = _generic_classes(into, (key for key, _, _ in entries))
    for key, link, platforms in entries:
        if not platforms or {"", "linux", into.device}.intersection(platforms):
            _add_disabled(into, key, [into.skip(link)], classes)
        else:
            into.refuse(key, f"disabled only on {', '.join(sorted(platforms))}")


def _add_node(into: Conversion, node: str, effect: Effect) -> None:
    head, bracket, parameters = node.strip().partition("[")
    file, *names = head.split("::")
    if not names or not file.endswith(".py"):
        into.refuse(node, 'not of the form "file.py::test"')
    elif re.search(r"[*?]", node):
        into.refuse(node, _NO_ESCAPE)
    else:
        if len(names) > 1:
            names[-2:] = ids.generic_names(names[-2], names[-1], into.device_type)
        into.converted += 1
        into.add(effect, [ids.case_id(file, *names) + bracket + parameters])


def read_hpu(into: Conversion) -> None:
    """Read {chip: {mode: [pytest node id, ...]}}."""
    for chip, modes in reading.json_pairs(into.path):
        for mode, nodes in reading.expect_pairs(modes, into.path, repr(chip)):
            variant = ("" if chip == "all_gaudi" else chip, "" if mode == "all" else mode)
            effect = into.skip(variant=variant if any(variant) else ())
            for node in reading.expect(nodes, list, into.path, f"{chip}.{mode}"):
                text = reading.expect(node, str, into.path, f"each item of {chip}.{mode}")
                _add_node(into, text, effect)
