"""Looks at a backend in a process of its own, since importing one may crash or hang.

`python -m devgauge._examine QUESTION PROFILE FILE` writes the answer to FILE as a JSON object.
PROFILE is JSON too. An answer has `unavailable` when the device did not start.
"""

from __future__ import annotations

import contextlib
import ctypes
import importlib.metadata
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from devgauge import _device, _library

Answer = dict[str, Any]

_COMPOSITE_KEYS = (
    "CompositeExplicitAutograd",
    "CompositeExplicitAutogradNonFunctional",
    "CompositeImplicitAutograd",
)


def _has_kernel(op: str, key: str) -> bool:
    import torch

    return torch._C._dispatch_has_kernel_for_dispatch_key(op, key)


def _key_of(device_type: str) -> str:
    import torch

    return torch._C._dispatch_key_for_device(device_type)


def registrations(profile: Answer, answer: Answer) -> None:
    """For each ATen overload, what the dispatcher has for the device."""
    _device.load(profile)
    import torch

    _device.start(profile, opens=False)
    key = _key_of(profile["device_type"])
    catch_all = torch._C._dispatch_has_backend_fallback(getattr(torch._C.DispatchKey, key))

    def registration(op: str) -> str:
        if _has_kernel(op, key) or _has_kernel(op, f"Autograd{key}"):
            return "native"
        if any(_has_kernel(op, composite) for composite in _COMPOSITE_KEYS):
            return "decomposed"
        return "fallback" if catch_all else "missing"

    names = (name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::"))
    answer["ops"] = {name.removeprefix("aten::"): registration(name) for name in names}


def _allocating_types(candidates: list[str]) -> set[str]:
    """Those that torch knows and has a kernel to make tensors on."""
    found = set()
    for candidate in candidates:
        with contextlib.suppress(RuntimeError):
            if _has_kernel("aten::empty.memory_format", _key_of(candidate)):
                found.add(candidate)
    return found


def _load_and_find_type(profile: Answer) -> str:
    """The device type that the imports bring, or else torch's own accelerator."""
    _device.load({**profile, "import": []})
    import torch

    before = _allocating_types(profile["known_types"])
    _device.load(profile)
    private = torch._C._get_privateuse1_backend_name()
    if _allocating_types([private]) or private != "privateuseone":
        return private
    added = sorted(_allocating_types(profile["known_types"]) - before)
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if len(added) == 1:
        return added[0]
    if not added and accelerator is not None:
        return accelerator.type
    raise _device.Absent(
        f"importing {', '.join(profile['import'])} adds no one device type to torch; "
        "name it with --device-type"
    )


def _compile_backends(profile: Answer, device_type: str) -> list[str]:
    """Those that the vendor's packages define, or that are named after the device."""
    from torch._dynamo.backends import registry

    packages = {name.partition(".")[0] for name in profile.get("import") or []}
    owners = {
        point.name: point.module
        for point in importlib.metadata.entry_points(group="torch_dynamo_backends")
    }
    names = registry.list_backends(exclude_tags=())
    for name in names:
        if name not in owners:
            owners[name] = getattr(registry.lookup_backend(name), "__module__", "")
    return [
        name
        for name in names
        if owners[name].partition(".")[0] in packages or name.endswith(device_type)
    ]


def _has_inductor(device_type: str) -> bool:
    from torch._inductor.codegen import common

    common.init_backend_registration()
    return common.get_scheduling_for_device(device_type) is not None


def _available_collectives() -> list[str]:
    import torch.distributed as dist

    names = dist.Backend.backend_capability if dist.is_available() else {}
    return [name for name in names if dist.is_backend_available(name)]


def _is_for(backend: str, device_type: str) -> bool:
    """A general backend, such as the fake one, lists many devices and is the default of none."""
    from torch.distributed import Backend

    types = Backend.backend_capability[backend]
    is_default = Backend.default_device_backend_map.get(device_type) == backend
    return is_default or types == [device_type]


def discovery(profile: Answer, answer: Answer) -> None:
    """What a backend has registered with torch."""
    if profile.get("device_type"):
        _device.load(profile)
    else:
        profile["device_type"] = _load_and_find_type(profile)
    kind = answer["device_type"] = profile["device_type"]
    import torch

    from devgauge import _survey

    answer["hooks"] = hooks = {}
    if setup := _survey.find_setup(profile):
        hooks["setup"] = setup
    device = _device.start(profile)
    if _survey.ignores_seed(device) and (seed := _survey.find_seed(device)):
        hooks["seed"] = seed
    answer.update(torch=str(torch.__version__), devices=device.count)
    with _device.starting("listing the compile backends"):
        general = ["eager", "aot_eager", *(["inductor"] if _has_inductor(kind) else [])]
        answer["dynamo_backends"] = general + _compile_backends(profile, kind)
        answer["registered_dynamo"] = torch.compiler.list_backends(exclude_tags=())
    with _device.starting("listing the collective backends"):
        answer["registered_distributed"] = registered = _available_collectives()
        answer["distributed_backends"] = [name for name in registered if _is_for(name, kind)]


def _openmp_runtimes() -> list[str]:
    loaded: list[bytes] = []
    _library.load().dg_libraries_visit(ctypes.CFUNCTYPE(None, ctypes.c_char_p)(loaded.append))
    paths = {os.path.realpath(os.fsdecode(path)) for path in loaded}
    return sorted(path for path in paths if re.search(r"/lib[gi]?omp5?[-.][^/]*$", path))


def health(profile: Answer, answer: Answer) -> None:
    """What `doctor` can learn only by importing."""
    _device.load({**profile, "import": []})
    import torch

    from devgauge import _survey

    answer["cxx11_abi"] = torch.compiled_with_cxx11_abi()
    if bridge := profile.get("bridge"):
        try:
            ctypes.CDLL(bridge)
        except OSError as error:
            answer["bridge_error"] = str(error)
    starts = bool(profile.get("device_type"))
    replaced = _survey.replaced_kernels() if starts else set()
    _device.load(profile, shielded=starts)
    answer["imported"] = True
    answer["openmp"] = _openmp_runtimes()
    if not starts:
        return
    answer["has_kernels"] = bool(_allocating_types([profile["device_type"]]))
    try:
        device = _device.start(profile, shielded=True)
    except _device.Broken:
        answer["setup"] = _survey.find_setup(profile)
        raise
    answer["device"] = f"{device.name}, one of {device.count}"
    answer["subclass"] = _survey.describe_tensors(device)
    answer["shielded_from"] = _survey.describe_shield()
    answer["replaced_kernels"] = sorted(_survey.replaced_kernels() - replaced)
    if _survey.ignores_seed(device):
        answer.update(ignores_seed=True, seed=_survey.find_seed(device))


def main(question: str, profile: str, path: str) -> None:
    answer: Answer = {}
    ask = {"registrations": registrations, "discovery": discovery, "health": health}[question]
    try:
        ask(json.loads(profile), answer)
    except _device.Unavailable as error:
        answer.update(unavailable=str(error), phrase=error.phrase)
    Path(path).write_text(json.dumps(answer))
    # A backend's own exit handlers may hang or crash, and the answer is whole.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
