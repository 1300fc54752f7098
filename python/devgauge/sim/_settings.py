"""What the environment asks of sim."""

import os
import re

#: Faults of the compile backends and the process group, which are written in Python.
PYTHON_KINDS = frozenset(
    {
        "miscompile",
        "dropped_mutation",
        "stale_shape",
        "unregistered",
        "dropped_share",
        "strided_collective",
        "hung_rank",
        "dead_rank",
    }
)


def backend_name() -> str:
    name = os.environ.get("SIM_NAME") or "sim"
    if not re.fullmatch(r"[a-z][a-z_]*", name):
        raise ValueError(f"SIM_NAME: {name!r} is not a device type: use lower-case letters")
    return name


def _faults() -> list[tuple[str, str]]:
    """Each entry of SIM_FAULTS as its kind and the rest."""
    entries = "".join(os.environ.get("SIM_FAULTS", "").split()).split(",")
    parts = (entry.partition(":") for entry in entries if entry)
    return [(kind.replace("-", "_"), rest) for kind, _, rest in parts]


def kernel_faults() -> str:
    """The entries that the C++ half plants. It also refuses those that name no op."""
    return ",".join(
        f"{kind}:{rest}" for kind, rest in _faults() if kind not in PYTHON_KINDS or not rest
    )


def planted(kind: str) -> set[str]:
    """What the entries of one of PYTHON_KINDS name."""
    return {rest for other, rest in _faults() if other == kind}
