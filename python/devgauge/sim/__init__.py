"""sim: a simulated accelerator in host memory. Importing this package registers it with torch.

Its modes and faults are set by environment variables, which docs/sim.md lists.
"""

import os

import torch
from torch.utils import backend_registration

from devgauge.sim import _collectives, _module, _native, _on_import, _settings
from devgauge.sim._module import fallback_count

__all__ = ["fallback_count"]

_every_op = torch.library.Library("_", "IMPL")  # type: ignore[no-untyped-call]


def _register() -> None:
    problem = _native.library.sim_plant(os.fsencode(_settings.kernel_faults()))
    if problem:
        raise ValueError(os.fsdecode(problem))
    backend_registration.rename_privateuse1_backend(_module.NAME)
    _native.library.sim_register()
    key = torch._C.DispatchKey.AutogradPrivateUse1
    if not torch._C._dispatch_has_backend_fallback(key):  # older torches have none of their own
        _every_op.fallback(torch.library.fallthrough_kernel, key.name)  # type: ignore[no-untyped-call]
    torch._register_device_module(_module.NAME, _module)
    backend_registration.generate_methods_for_privateuse1_backend(for_storage=True)
    _collectives.register()
    # Dynamo and Inductor take seconds to import, so sim waits until something else needs them.
    _on_import.follow("torch._dynamo", "devgauge.sim._compilers")


_register()
