"""devgauge.testing.check_kernel. harness/kernels/ is its other half. This file imports no torch."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Kernel = Callable[..., Any] | str


@dataclass(frozen=True)
class Report:
    """What a check that passed did. Print it to see what was refused, or not judged."""

    cases: Mapping[str, str]  # each one's status; "unsupported" for a refusal
    text: str

    def __str__(self) -> str:
        return self.text


class KernelCheck:
    """Varies one example call of a kernel, and compares each call with a reference."""

    def __init__(self, without: tuple[str, ...] = ()) -> None:
        self._without = without

    def __call__(self, kernel: Kernel, reference: Kernel, /, *args: Any, **kwargs: Any) -> Report:
        """Raises AssertionError, with the causes, unless every call is right or is refused.

        Args:
            kernel: a callable, or the name of an op such as "acme::rms_norm". It gets its tensors
                on the devices of the example's.
            reference: the same in plain torch. It gets CPU tensors, in float64 too.
            args: the example, with `kwargs`. Its tensors are left as they are.
        """
        __tracebackhide__ = True
        from devgauge._kernels import session

        return session.check(kernel, reference, args, kwargs, self._without)

    def without(self, *words: str) -> KernelCheck:
        """The same check, less the cases with a word that matches one of these globs.

        "layouts", "sizes", "dtypes" and "values" stand for all the words of a kind, and "unchanged"
        for the check that inputs are left as they were.
        """
        if not all(isinstance(word, str) for word in words):
            raise TypeError(f"check_kernel.without takes words such as '*=nan', not {words!r}")
        return KernelCheck(self._without + words)
