"""Makes instantiate_device_type_tests give one class, for the profile's device."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from typing import Any

from devgauge._upstream import context, variants
from devgauge._upstream.marks import Instantiated, Restriction, attach
from devgauge._upstream.patching import lacks, needed, replaces

_HOSTS = {"cpu", "meta"}
_OVERRIDDEN = (
    "get_primary_device",
    "get_all_devices",
    "_get_dtypes",
    "_apply_precision_override_for_test",
    "_should_stop_test_suite",
)


def as_names(devices: str | Iterable[str] | None) -> tuple[str, ...]:
    """PyTorch takes a device type, or several."""
    return (devices,) if isinstance(devices, str) else tuple(devices or ())


def only_on(devices: tuple[str, ...]) -> Restriction:
    if set(devices) <= _HOSTS and context.current().device_type not in devices:
        return Restriction(final=True, why=f"meant only for {', '.join(devices)}")
    return Restriction(only_on=devices)


def parameters_of(test: Any) -> dict[str, Any]:
    """The arguments that an instantiated test was made for: its op, dtype and so on."""
    while inspect.isfunction(test):
        if test.__code__.co_varnames[: test.__code__.co_argcount][-1:] == ("param_kwargs",):
            return dict((test.__defaults__ or [{}])[-1])
        test = getattr(test, "__wrapped__", None)
    return {}


def _upstream_base(module: Any) -> Any:
    """PyTorch's own base class for an in-tree device holds facts that its tests read."""
    kind = context.current().device_type
    known = needed(module, "DeviceTypeTestBase").__subclasses__()
    ours = (base for base in known if base.__module__ == module.__name__)
    return next((base for base in ours if base.device_type == kind), None)


def _make_base(module: Any) -> type:
    state = context.current()
    device, parent = state.device, _upstream_base(module)
    for name in _OVERRIDDEN:
        needed(module.DeviceTypeTestBase, name)

    class ProfileTestBase(Instantiated, parent or module.DeviceTypeTestBase):  # type: ignore[misc]
        device_type = state.device_type
        device_mod = device.module

        if parent is None:
            primary_device = device.name

            @classmethod
            def get_primary_device(cls) -> str:
                return device.name

            @classmethod
            def get_all_devices(cls) -> list[str]:
                others = (f"{cls.device_type}:{index}" for index in range(1, device.count))
                return [device.name, *others]

        @classmethod
        def distributed_backend(cls) -> str:
            return state.first_collective_backend()

        @classmethod
        def _get_dtypes(cls, test: Any) -> tuple[Any, ...] | None:
            """Those of every device's list, so that all devices have the same cases."""
            if super()._get_dtypes(test) is None:
                return None
            listed = (entry for entries in test.dtypes.values() for entry in entries)
            return tuple({variants.as_tuple(entry): entry for entry in listed}.values())

        def _apply_precision_override_for_test(self, test: Any, parameters: Any) -> None:
            super()._apply_precision_override_for_test(test, parameters)
            self.precision: float = max(self.precision, state.disposition.get("atol", 0))
            self.rel_tol: float = max(self.rel_tol, state.disposition.get("rtol", 0))

        def _should_stop_test_suite(self) -> bool:
            return False  # a worker whose device has died is replaced instead

    return ProfileTestBase


def _check_parameters_are_readable(base: type, module: Any) -> None:
    import torch

    sample: Any = type("Sample", (base,), {})
    sample.instantiate_test("test", module.dtypes(torch.bool)(lambda self, dtype: None))
    made = [test for name, test in vars(sample).items() if name.startswith("test_")]
    if [parameters_of(test) for test in made] != [{"dtype": torch.bool}]:
        raise lacks("the `param_kwargs` of the tests that DeviceTypeTestBase instantiates")


def install(module: Any) -> None:
    """Takes torch.testing._internal.common_device_type."""
    state = context.current()
    base = _make_base(module)
    _check_parameters_are_readable(base, module)
    needed(module, "device_type_test_bases")[:] = [base]
    if state.library.profile.get("setup"):
        module.lazy_ts_backend_init = True  # `setup` has run, and a second call would raise

    @replaces(module, "get_desired_device_type_test_bases")
    def bases(original: Any, *args: Any, **kwargs: Any) -> list[type]:
        return [base]

    @replaces(module, "instantiate_device_type_tests")
    def instantiate(original: Any, *args: Any, **kwargs: Any) -> None:
        given = inspect.signature(original).bind(*args, **kwargs).arguments
        template, scope = list(given.values())[:2]
        variants.expand(template, supplies_device=False)
        original(*args, **kwargs)
        name = template.__name__ + state.device_type.upper()
        if name not in scope:
            raise lacks(f"the usual naming of device classes: {name} was not made")
        if devices := as_names(given.get("only_for")):
            attach(scope[name], only_on(devices))
        if devices := as_names(given.get("except_for")):
            why = f"the class is not instantiated for {', '.join(devices)}"
            attach(scope[name], Restriction(skip_on=devices, why=why))
