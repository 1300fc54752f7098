"""Where the program is: its step, module and source line, also while it takes a gradient.

They are read from Python's stack. Hooks on the modules would change what Dynamo compiles.
"""

from __future__ import annotations

import array
import functools
import os
import sys
import threading
import weakref
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch._C._autograd import _get_sequence_nr

_MODULE_CALL = torch.nn.Module._call_impl.__code__
_BACKWARD = torch.autograd.graph._engine_run_backward.__code__
_REMEMBERED = 1 << 17  # autograd nodes


class Site(NamedTuple):
    module: str | None  # its path in the outermost one
    kind: str | None  # its class
    line: str | None  # the innermost outside torch


class _Nodes:
    """The sites of one thread's latest autograd nodes, by their sequence numbers."""

    def __init__(self) -> None:
        self.next = _get_sequence_nr()
        self._numbers = array.array("q", [-1]) * _REMEMBERED
        self._sites: list[Site | None] = [None] * _REMEMBERED

    def extend(self, end: int, site: Site) -> None:
        for number in range(max(self.next, end - _REMEMBERED), end):
            self._numbers[number % _REMEMBERED], self._sites[number % _REMEMBERED] = number, site
        self.next = end

    def find(self, number: int) -> Site | None:
        slot = number % _REMEMBERED
        return self._sites[slot] if self._numbers[slot] == number else None


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


class Places:
    """No line is given in `packages`."""

    def __init__(self, packages: Iterable[str]) -> None:
        self.step = 1
        self.optimiser: str | None = None  # the one that is taking its step
        files = (getattr(sys.modules.get(name), "__file__", None) for name in packages)
        folders = (os.path.dirname(f) + os.sep for f in files if f and f.endswith("__init__.py"))
        self._hidden = (*folders, "<frozen", "<eval_with_key")
        self._thread = threading.get_ident()
        self._nodes = {self._thread: _Nodes()}
        self._paths: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self._site = functools.cache(self._new_site)

    def follow(self) -> None:
        """Call it for every op, whose node autograd has just made."""
        thread = threading.get_ident()
        nodes = self._nodes.get(thread) or self._nodes.setdefault(thread, _Nodes())
        if (end := _get_sequence_nr()) != nodes.next:
            nodes.extend(end, self._site_of(sys._getframe(1)))

    def here(self) -> tuple[Site, bool]:
        """With whether the program is taking the gradient of that site."""
        frame = sys._getframe(1)
        site, node = self._site_of(frame), torch._C._current_autograd_node()
        if node is None or site.module:  # a checkpoint calls its module again
            return site, False
        # A device's nodes run on a thread of its own, and belong to the one that called backward().
        calls = any(each.f_code is _BACKWARD for each in _stack(frame))
        thread = threading.get_ident() if calls else self._thread
        nodes = self._nodes.get(thread)
        if made_at := nodes and nodes.find(node._sequence_nr()):
            return made_at, True
        return self._site_of(sys._current_frames()[thread], stops=False), False

    def describe(self) -> str:
        site, backward = self.here()
        words = [f"in step {self.step}"]
        if site.module:
            name = site.module if site.module == site.kind else f"{site.module} ({site.kind})"
            words.append(f"{'the gradient of ' if backward else ''}module {name}")
        elif backward:
            words.append("a gradient")
        elif self.optimiser:
            words.append(f"the optimiser {self.optimiser}")
        return ", ".join([*words, f"at {site.line}"] if site.line else words)

    def _site_of(self, start: FrameType, stops: bool = True) -> Site:
        frame: FrameType | None = start
        file, number = None, 0
        path = kind = None
        while frame and not (file and path):
            code = frame.f_code
            if code is _MODULE_CALL and not path:
                module = frame.f_locals["self"]
                path, kind = self._paths.get(module) or self._name(frame), type(module).__name__
            elif code is _BACKWARD and stops:
                break
            elif not file and not code.co_filename.startswith(self._hidden):
                file, number = code.co_filename, frame.f_lineno
            frame = frame.f_back
        return self._site(path, kind, file, number)

    @staticmethod
    def _new_site(path: str | None, kind: str | None, file: str | None, number: int) -> Site:
        return Site(path, kind, file and f"{file}:{number}")

    def _name(self, frame: FrameType) -> str:
        """Names the frame's module and all others in the outermost; that one by its class."""
        running = [each.f_locals["self"] for each in _stack(frame) if each.f_code is _MODULE_CALL]
        for root in reversed(running):
            if running[0] not in self._paths:
                for path, module in root.named_modules():
                    self._paths.setdefault(module, path.replace("_orig_mod.", ""))
                self._paths[root] = self._paths[root] or type(root).__name__
        return self._paths[running[0]]
