"""Runs a function in a new process that has imported sim with the given settings.

sim reads its settings once, so each test needs a process. They are forked from one that has
already imported torch.
"""

import functools
import importlib
import multiprocessing
import os
import traceback

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["torch", "pytest", "devgauge._cache"])


def _serve(pipe, settings, module, name, arguments, keywords):
    try:
        for variable in [variable for variable in os.environ if variable.startswith("SIM_")]:
            del os.environ[variable]
        os.environ.update({variable: str(value) for variable, value in settings.items()})
        importlib.import_module("devgauge.sim")
        function = getattr(importlib.import_module(module), name)
        pipe.send((None, getattr(function, "__wrapped__", function)(*arguments, **keywords)))
    except BaseException:
        pipe.send((traceback.format_exc(), None))


def start(settings, function, *arguments, **keywords):
    """Returns the process, and the pipe on which its outcome will arrive."""
    ours, theirs = _CONTEXT.Pipe()
    task = (theirs, settings, function.__module__, function.__name__, arguments, keywords)
    process = _CONTEXT.Process(target=_serve, args=task, daemon=True)
    process.start()
    theirs.close()
    return process, ours


def call(settings, function, *arguments, **keywords):
    """The function's result. Raises AssertionError, with its traceback, if it raises."""
    process, pipe = start(settings, function, *arguments, **keywords)
    try:
        assert pipe.poll(900), "the process hung"  # the first import may compile sim
        problem, result = pipe.recv()
    finally:
        process.kill()
        process.join()
    assert problem is None, problem
    return result


def on_sim(**settings):
    """Decorates a test so that its body runs in such a process."""

    def decorate(test):
        @functools.wraps(test)
        def run(**keywords):
            call(settings, test, **keywords)

        return run

    return decorate
