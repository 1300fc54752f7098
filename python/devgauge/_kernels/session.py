"""Has the C library run a check, and turns its reply into a return value or an error."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shlex
import sys
import traceback
import warnings
from collections.abc import Mapping, Sequence
from ctypes import CFUNCTYPE, c_char_p, c_void_p
from typing import Any

import torch

from devgauge import _library, _tf32
from devgauge._kernels import Kernel, Report
from devgauge._kernels.call import Call
from devgauge._kernels.example import Example, by_default
from devgauge._kernels.harness import KernelJob
from devgauge._suite.case import CaseEnded, Fact, ending_of
from devgauge._suite.place import HOST
from devgauge._upstream import context

_ONLY = "DEVGAUGE_KERNEL_CASE"
_Runner, _Take = CFUNCTYPE(None, c_void_p, c_char_p), CFUNCTYPE(None, c_char_p)
_check = CFUNCTYPE(None, c_char_p, c_void_p, _Runner, _Take)(("dg_kernel_check", _library.load()))


def _run_case(example: Example, handle: int, request: dict[str, Any]) -> None:
    job, call = KernelJob(handle, request["case"], 0, "", {}, 0), None
    try:
        call = Call(example, job, request)
        call.run()
    except CaseEnded as ending:
        detail = "\n".join(filter(None, (ending.detail, call.describe() if call else "")))
        job.conclude(CaseEnded(ending.fact, ending.reason, detail))
    except Exception as error:
        ours = ending_of(error)
        job.conclude(CaseEnded(Fact.HARNESS_FAIL, f"devgauge failed: {ours.reason}", ours.detail))
    else:
        job.conclude(None)


def _command() -> str:
    """What runs the present test, or program, again."""
    if context.is_started():
        return shlex.join(context.current().command)
    path, _, test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0].partition("::")
    if not test:
        return shlex.join(["python", *sys.orig_argv[1:]])
    # pytest names the file from its root folder, which need not be this one.
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
    file = next((os.path.relpath(each) for each in files if each.endswith(os.sep + path)), path)
    return shlex.join(["pytest", f"{file}::{test}"])


def _recompiling() -> Any:
    """After eight signatures, torch.compile would run the rest of the cases eagerly."""
    config = sys.modules.get("torch._dynamo.config")
    if not config:
        return contextlib.nullcontext()
    return config.patch(recompile_limit=sys.maxsize, accumulated_recompile_limit=sys.maxsize)


def _under_the_plugin() -> tuple[c_void_p | None, dict[str, Any]]:
    if not context.is_started() or not (case := context.current().case):
        return None, {}
    state = context.current()
    state.kernel_reports.append("")
    check = hashlib.sha256(f"{case.id}/{len(state.kernel_reports)}".encode()).hexdigest()
    losses = state.scratch.with_name(f"losses-{check}")
    return state.library.handle, {"losses": str(losses), "tolerance": state.disposition}


def _run(example: Example, request: dict[str, Any]) -> dict[str, Any]:
    replies: list[bytes] = []
    interruptions: list[BaseException] = []

    def run(handle: int, call: bytes) -> None:
        try:
            _run_case(example, handle, json.loads(call))
        except BaseException as error:  # such as Ctrl-C, which cannot be raised through C
            interruptions.append(error)

    session, settings = _under_the_plugin()
    text = json.dumps({**example.as_json(), **request, **settings}, ensure_ascii=False)
    _check(text.encode(errors="replace"), session, _Runner(run), _Take(replies.append))
    if interruptions:
        raise interruptions[0]
    reply: dict[str, Any] = json.loads(replies[0])
    if session:
        context.current().kernel_reports[-1] = reply.get("text", "")
    return reply


def check(
    kernel: Kernel,
    reference: Kernel,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    without: Sequence[str],
) -> Report:
    __tracebackhide__ = True
    example = Example(kernel, reference, args, kwargs)
    with (
        by_default(HOST),
        _recompiling(),
        warnings.catch_warnings(),
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.random.fork_rng(devices=[]),
    ):
        warnings.simplefilter("ignore")
        try:
            example.study()
        except Exception as error:
            cause = ending_of(error).reason
            words = (
                f"{example.name} was not checked, since the reference failed on the CPU: {cause}"
            )
            raise AssertionError(words) from error
        name, _, case = os.environ.get(_ONLY, "").partition("/")
        only = case if name == example.name else None
        request = {
            "without": without,
            "only": only,
            "command": _command(),
            "tf32": _tf32.in_matrix_products(),
        }
        reply = _run(example, request)
    if "error" in reply:
        raise ValueError(reply["error"])
    text = reply["text"] + (f"\n{_ONLY} has left out every other case" if only is not None else "")
    if not reply["passed"]:
        raise AssertionError(text)
    if reply["refuses"] or only is not None:
        try:
            warnings.warn(text, stacklevel=3)
        except UserWarning:  # a filter makes it an error, which a refusal is not
            print(text, file=sys.stderr)
    return Report(reply["cases"], text)
