"""For the bridge, which gets only the name and the text of what a Python kernel raises."""

from __future__ import annotations


def is_not_implemented_error(name: str) -> bool:
    kinds: list[type[Exception]] = [NotImplementedError]
    for kind in kinds:
        kinds.extend(kind.__subclasses__())
    return any(kind.__name__ == name for kind in kinds)
