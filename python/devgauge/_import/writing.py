"""Writes a conversion as a registry file."""

import json
import re
from collections.abc import Iterator

from devgauge._import.conversion import Conversion, Effect

_Variant = tuple[str, ...]


def quoted(value: str) -> str:
    """Return a YAML string. It escapes what cannot be seen: YAML refuses some of that."""
    text = json.dumps(value.replace("\0", ""), ensure_ascii=False)
    text = re.sub("[\ud800-\udfff]", "\ufffd", text)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)


def _list(key: str, values: list[str]) -> Iterator[str]:
    if len(values) == 1:
        yield f"{key}: {quoted(values[0])}"
    else:
        yield f"{key}:"
        yield from (f"  - {quoted(value)}" for value in values)


def _rule(effect: Effect, patterns: list[str], functions: list[str]) -> Iterator[str]:
    yield f"reason: {quoted(effect.reason)}"
    if effect.link:
        yield f"link: {quoted(effect.link)}"
    if effect.expect:
        yield f"expect: {effect.expect}"
    if effect.expect == "xfail":
        yield f"strict: {json.dumps(effect.strict)}"
    if effect.tolerance:
        yield f"tolerance: {{{', '.join(f'{key}: {value:e}' for key, value in effect.tolerance)}}}"
    for key, names in (("ops", effect.ops), ("dtypes", effect.dtypes)):
        if names:
            yield f"{key}: [{', '.join(map(quoted, names))}]"
    yield from _list("match", patterns)
    if functions:
        yield from _list("tests", functions)


def _applies(given: _Variant, variant: _Variant) -> bool:
    """Whether a profile holds rules given for a variant. It inherits the device's own."""
    if not given or not variant:
        return given == variant
    return all(part in ("", own) for part, own in zip(given, variant, strict=True))


def _profiles(given: set[_Variant], device: str) -> dict[str, list[_Variant]]:
    """Name the variants, and each chip in each mode where the two are given rules apart."""
    pairs = [variant for variant in given if len(variant) == 2]
    crossed = {
        (chip, mode) for chip, _ in pairs for any_chip, mode in pairs if chip and not any_chip
    }
    profiles: dict[str, list[_Variant]] = {}
    for variant in sorted({(), *given, *crossed}):
        profiles.setdefault("_".join([*filter(None, variant), device]), []).append(variant)
    return profiles


def _head(device: str, variant: _Variant) -> Iterator[str]:
    """A variant's parent, and for one of Gaudi's modes the setting that starts it."""
    mode = variant[1] if len(variant) == 2 else ""
    yield f"extends: {quoted('gaudi_lazy' if (device, mode) == ('hpu', 'lazy') else device)}"
    if mode:
        yield f'env: {{PT_HPU_LAZY_MODE: "{int(mode == "lazy")}"}}'


def registry_text(conversion: Conversion) -> str:
    """Return the file. Each chip or mode is a profile that extends the device's."""
    rules: list[tuple[Effect, list[str], list[str]]] = [
        *(
            (effect, list(patterns), [])
            for effect, patterns in conversion.patterns.items()
            if patterns
        ),
        *(
            (effect, [place], list(names))
            for (effect, place), names in conversion.functions.items()
        ),
    ]
    rules.sort(key=lambda rule: rule[0].stage)
    lines = [f"# Imported from {quoted(conversion.path.name)}.", "version: 1", "devices:"]
    given = {effect.variant for effect, _, _ in rules}
    for name, variants in _profiles(given, conversion.device).items():
        lines.append(f"  {quoted(name)}:")
        if name != conversion.device:
            lines += (f"    {line}" for line in _head(conversion.device, variants[0]))
        own = [rule for rule in rules if any(_applies(rule[0].variant, v) for v in variants)]
        lines.append("    rules:" if own else "    rules: []")
        for rule in own:
            first, *rest = _rule(*rule)
            lines += [f"      - {first}", *(f"        {line}" for line in rest)]
    for cause, entries in conversion.refused.items():
        lines += ["", f"# Not converted: {quoted(cause)}"]
        lines += (f"#   {quoted(entry)}" for entry in entries)
    return "\n".join(lines) + "\n"
