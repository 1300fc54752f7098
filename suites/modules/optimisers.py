"""Each optimiser in its single-tensor, foreach and fused forms, against the CPU's plainest form."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from devgauge._suite import oracle
from devgauge._suite.case import FLOATS, WIDE_FLOATS, Case, Depth, refusal_allowed
from devgauge._suite.job import Job
from devgauge._suite.layouts import of_parameter
from devgauge._suite.place import Place

# RAdam changes its formula at the sixth step.
_STEPS = 7
_SHAPES = ((5, 7), (1031,), (3, 4, 2, 3), ())

# Large steps and short memories, so that an update shows even in 16 bits.
_MOMENTS = {"lr": 0.25, "betas": (0.75, 0.9375), "eps": 2**-7}
_DECAY = {"weight_decay": 0.125, "maximize": True}
_TABLE: dict[str, tuple[dict[str, Any], dict[str, dict[str, Any]]]] = {
    "SGD": (
        {"lr": 0.25},
        {
            "momentum": {"momentum": 0.75, "dampening": 0.25},
            "nesterov": {"momentum": 0.75, "nesterov": True, **_DECAY},
        },
    ),
    "Adam": (_MOMENTS, {"amsgrad": {"amsgrad": True}, "decay": _DECAY}),
    "AdamW": (_MOMENTS, {"amsgrad": {"amsgrad": True}, "decay": _DECAY}),
    "Adamax": (_MOMENTS, {"decay": _DECAY}),
    "NAdam": (_MOMENTS, {"decay": _DECAY, "decoupled": {**_DECAY, "decoupled_weight_decay": True}}),
    "RAdam": (_MOMENTS, {"decay": _DECAY, "decoupled": {**_DECAY, "decoupled_weight_decay": True}}),
    "Adadelta": ({"lr": 2.0, "rho": 0.75, "eps": 2**-7}, {"decay": _DECAY}),
    "Adagrad": (
        {"lr": 0.25, "eps": 2**-7},
        {"decay": {"lr_decay": 0.25, "initial_accumulator_value": 0.5, **_DECAY}},
    ),
    "RMSprop": (
        {"lr": 0.25, "alpha": 0.875, "eps": 2**-7},
        {"centered": {"centered": True, "momentum": 0.5, **_DECAY}},
    ),
    "Rprop": ({"lr": 0.25}, {"limits": {"step_sizes": (0.125, 0.3125), "maximize": True}}),
    "ASGD": ({"lr": 0.25, "lambd": 0.125}, {"averaging": {"t0": 2, **_DECAY}}),
    "Adafactor": ({"lr": 0.25, "eps": (2**-7, 2**-7)}, {"decay": _DECAY}),
    "Muon": ({"lr": 0.25}, {"heavy_ball": {"nesterov": False, "momentum": 0.5}}),
}
# Whatever the parameters' dtype, Muon orthogonalises in bfloat16 and ASGD's rate is a float32.
_COARSER = {"Muon": "bfloat16", "ASGD": "float32"}
# The layouts of the parameters and of their gradients.
_LAYOUTS = {
    "dense": ("dense", "dense"),
    "transposed": ("transposed", "transposed"),
    "reversed": ("reversed", "reversed"),
    "sliced": ("sliced", "sliced"),
    "scattered": ("scattered", "scattered"),
    "offset": ("offset", "offset"),
    "grad=transposed": ("dense", "transposed"),
}


@dataclass(frozen=True)
class _Setting:
    name: str
    options: dict[str, Any]
    form: str

    def parameters(self, place: Place, layout: str) -> list[Tensor]:
        shapes = ((5, 7), (19, 6)) if self.name == "Muon" else _SHAPES
        return [
            place.tensor(*shape, layout=of_parameter(layout, len(shape)), grad=True)
            for shape in shapes
        ]

    def build(self, place: Place, parameters: list[Tensor]) -> torch.optim.Optimizer:
        form = "single" if place.reference else self.form
        forms = {name: name == form for name in _forms(self.name)[1:]}
        optimiser: torch.optim.Optimizer = getattr(torch.optim, self.name)(
            parameters, **self.options, **forms
        )
        return optimiser


def _forms(name: str) -> list[str]:
    accepted = inspect.signature(getattr(torch.optim, name)).parameters
    return ["single", *(form for form in ("foreach", "fused") if form in accepted)]


def cases() -> Iterator[Case]:
    for name, (common, variants) in _TABLE.items():
        if name == "Muon" and not hasattr(torch.optim, name):  # it came with torch 2.9
            continue
        for variant, options in {"plain": {}, **variants}.items():
            for form in _forms(name):
                yield from _cases(_Setting(name, {**common, **options}, form), variant)
    for dtype in WIDE_FLOATS:
        for layout in ("dense", "transposed"):
            run = partial(oracle.check, trial=partial(_lbfgs, layout))
            scenario = f"plain,single,{layout}"
            yield Case("modules", "optim.LBFGS", dtype, scenario, run, module="optim.LBFGS")


def _cases(setting: _Setting, variant: str) -> Iterator[Case]:
    name = f"optim.{setting.name}"
    trials = {label: partial(_descend, setting, *pair) for label, pair in _LAYOUTS.items()}
    if variant != "plain":
        del trials["reversed"], trials["scattered"]
    if setting.form == "fused" and variant != "plain":  # one kernel serves every variant
        del trials["sliced"], trials["grad=transposed"]
    trials["state_dict"] = partial(_resume, setting)
    takes_complex = setting.form != "fused" and setting.name not in ("Adafactor", "Muon")
    for dtype in (*FLOATS, "complex64") if takes_complex else FLOATS:
        for label, trial in trials.items():
            quick = (setting.name, variant, dtype, label) == ("AdamW", "plain", "float32", "dense")
            yield Case(
                "modules",
                name,
                dtype,
                f"{variant},{setting.form},{label}",
                partial(_run, setting, label, trial),
                Depth.SMOKE if quick else Depth.STANDARD,
                needs=("fused_optimizers",) if setting.form == "fused" else (),
                other_dtypes=("bfloat16",) if setting.name == "Muon" else (),
                module=name,
                cost=20000,
            )


def _run(setting: _Setting, label: str, trial: Callable[[Place], None], job: Job) -> None:
    with refusal_allowed(setting.form == "fused" and label not in ("dense", "state_dict")):
        oracle.check(job, trial, precision=_COARSER.get(setting.name))


def _step(place: Place, optimiser: torch.optim.Optimizer, layout: str, count: int) -> None:
    parameters = optimiser.param_groups[0]["params"]
    for _ in range(count):
        for parameter in parameters:
            parameter.grad = place.tensor(
                *parameter.shape, layout=of_parameter(layout, parameter.dim())
            )
        optimiser.step()


def _keep(place: Place, when: str, optimiser: torch.optim.Optimizer) -> None:
    parameters = optimiser.param_groups[0]["params"]
    place.keep(f"{when}, parameter", parameters)
    for index, parameter in enumerate(parameters):
        for key, value in optimiser.state[parameter].items():
            if key == "step":
                place.keep(f"{when}, step[{index}]", int(value))
            elif key not in ("eta", "mu", "mu_product"):  # scalars that some forms keep on the host
                place.keep(f"{when}, {key}[{index}]", value)


def _descend(setting: _Setting, layout: str, grad_layout: str, place: Place) -> None:
    optimiser = setting.build(place, setting.parameters(place, layout))
    _step(place, optimiser, grad_layout, 1)
    _keep(place, "after one step", optimiser)
    _step(place, optimiser, grad_layout, _STEPS - 1)
    _keep(place, f"after {_STEPS} steps", optimiser)


def _resume(setting: _Setting, place: Place) -> None:
    parameters = setting.parameters(place, "dense")
    first, second = setting.build(place, parameters), setting.build(place, parameters)
    _step(place, first, "dense", 2)
    state = copy.copy(first.state_dict())
    state["state"] = {
        index: {key: place.read(value) for key, value in values.items()}
        for index, values in state["state"].items()
    }
    second.load_state_dict(state)
    _step(place, second, "dense", 2)
    _keep(place, "after resuming", second)


def _lbfgs(layout: str, place: Place) -> None:
    x = place.tensor(5, 7, grad=True)
    target = place.tensor(5, 7, layout=layout)
    curvature = place.tensor(5, 7, low=0.5, high=2, layout=layout)
    optimiser = torch.optim.LBFGS([x], lr=0.5, max_iter=4)

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = (curvature * (x - target).square()).sum()
        torch.autograd.backward(value)
        return value

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    place.keep("parameter", x)
